//! Protects the headers that an administrator's policy sets. A user cannot replace such a header,
//! or add a second one whose name differs only in case.

use jarvis_registry::user_text::is_credential;
use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Problem, Source};

use super::{AUTHORIZATION, Header, HeaderSource};

/// The headers in which the protocols send a provider's API key.
const API_KEY_HEADERS: [&str; 3] = [AUTHORIZATION, "x-api-key", "x-goog-api-key"];

/// Whether `endpoint` may be sent the header `name`. A policy's header that is no credential, such as
/// a team's name, must also reach the endpoints that users choose, or they could escape it.
pub(crate) fn may_receive_header(
    endpoint: &KeyExplanation,
    name: &str,
    header: ConfigValue<'_>,
) -> bool {
    endpoint.may_receive(header)
        || (header.source().is_lock()
            && !is_credential(name)
            && endpoint.may_receive_stored_credentials())
}

/// Removes each custom header that has the same name as a header from the policy, ignoring case. If
/// the policy sets `api_key`, this also removes the custom headers that could carry another API
/// key.
pub(crate) fn enforce_locks(
    headers: &mut Vec<Header>,
    has_locked_key: bool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let policy_headers =
        headers.iter().filter(|header| header.source == HeaderSource::Configured(Source::Policy));
    let mut locked_names = Vec::from_iter(policy_headers.map(|header| header.name.clone()));
    if has_locked_key {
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
