//! Keeping other headers from replacing, or joining, what a policy sets.

use jarvis_registry::{Diagnostic, Problem, Secret};

use super::{AUTHORIZATION, Header, HeaderSource};
use crate::Sourced;

/// The headers in which the protocols send a provider's key.
const KEY_HEADERS: [&str; 3] = [AUTHORIZATION, "x-api-key", "x-goog-api-key"];

pub(crate) fn enforce_locks(
    headers: &mut Vec<Header>,
    api_key: Option<&Sourced<Secret>>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let locked = headers.iter().filter(|header| header.source == HeaderSource::Policy);
    let mut names = Vec::from_iter(locked.map(|header| header.name.clone()));
    if api_key.is_some_and(|key| key.source.is_lock()) {
        names.extend(KEY_HEADERS.map(str::to_owned));
    }
    headers.retain(|header| {
        if matches!(header.source, HeaderSource::Policy | HeaderSource::Identity) {
            return true;
        }
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&header.name)) else {
            return true;
        };
        let message = format!("a custom `{name}` is dropped: the policy decides that header");
        diagnostics.push(Diagnostic::warning(Problem::Overridden, message).with_fix("remove it"));
        false
    });
}
