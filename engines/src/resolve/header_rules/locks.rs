//! Protects the headers that an administrator's policy sets. A user cannot replace such a header,
//! or add a second one whose name differs only in case.

use jarvis_registry::{Diagnostic, Problem, Secret, Source};

use super::{AUTHORIZATION, Header, HeaderSource};
use crate::Sourced;

/// The headers in which the protocols send a provider's API key.
const API_KEY_HEADERS: [&str; 3] = [AUTHORIZATION, "x-api-key", "x-goog-api-key"];

/// Removes each custom header that has the same name as a header from the policy, ignoring case. If
/// the policy sets `api_key`, this also removes the custom headers that could carry another API
/// key.
pub(crate) fn enforce_locks(
    headers: &mut Vec<Header>,
    api_key: Option<&Sourced<Secret>>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let policy_headers =
        headers.iter().filter(|header| header.source == HeaderSource::Configured(Source::Policy));
    let mut locked_names = Vec::from_iter(policy_headers.map(|header| header.name.clone()));
    if api_key.is_some_and(|key| key.source.is_lock()) {
        locked_names.extend(API_KEY_HEADERS.map(str::to_owned));
    }
    headers.retain(|header| {
        if matches!(
            header.source,
            HeaderSource::Configured(Source::Policy) | HeaderSource::Identity
        ) {
            return true;
        }
        let Some(name) = locked_names.iter().find(|name| name.eq_ignore_ascii_case(&header.name))
        else {
            return true;
        };
        let message = format!("a custom `{name}` is dropped: the policy decides that header");
        diagnostics.push(Diagnostic::warning(Problem::Overridden, message).with_fix("remove it"));
        false
    });
}
