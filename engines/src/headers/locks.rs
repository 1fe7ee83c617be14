//! Keeping other headers from replacing, or joining, what a policy sets.

use jarvis_registry::{Diagnostic, Problem};

use super::{AUTHORIZATION, Header, HeaderSource};
use crate::provider::Provider;

/// The headers in which the protocols send a provider's key.
const KEY_HEADERS: [&str; 3] = [AUTHORIZATION, "x-api-key", "x-goog-api-key"];

pub(crate) fn enforce(
    headers: &mut Vec<Header>,
    provider: Option<&Provider>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let locked = headers.iter().filter(|header| header.source == HeaderSource::Policy);
    let mut names = Vec::from_iter(locked.map(|header| header.name.clone()));
    let key = provider.and_then(|provider| provider.api_key.as_ref());
    if key.is_some_and(|key| key.source.is_lock()) {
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
