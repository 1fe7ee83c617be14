//! Decides whether a credential may be sent to a provider's server, which we call its endpoint.
//!
//! A server that is chosen for one run, as with `--set`, gets no saved credential. One that a user
//! chose gets none of the policy's. Several keys can affect the choice, so each of them is asked.

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Problem, Snapshot, Source};

use crate::domains::headers::CUSTOM_HEADERS;
use crate::resolve::header_rules::may_receive_header;

/// The keys that decided which server gets the requests, each with its short name.
#[derive(Clone, Default)]
pub(crate) struct EndpointKeys(Vec<(&'static str, KeyExplanation)>);

impl EndpointKeys {
    /// Adds `key`, unless it has no value.
    pub fn with(mut self, name: &'static str, key: &KeyExplanation) -> Self {
        if key.value().is_some() {
            self.0.push((name, key.clone()));
        }
        self
    }

    /// Returns a warning if `credential` must not be sent to this server. `noun` is the word for the
    /// credential in the message, such as "key".
    pub fn warning_if_withheld(
        &self,
        noun: &str,
        credential: ConfigValue<'_>,
    ) -> Option<Diagnostic> {
        let mut keys = self.keys_that_count_for(credential.source());
        let (name, key) = keys.find(|(_, key)| !key.may_receive(credential))?;
        Some(warning(noun, credential, name, key))
    }

    /// Whether a credential in `JARVIS_CODE_CUSTOM_HEADERS` may be sent to this server.
    pub fn may_receive_env_credentials(&self, snapshot: &Snapshot) -> bool {
        let Some(headers) = snapshot.explain_setting(CUSTOM_HEADERS.info()) else { return true };
        self.keys_that_count_for(headers.source()).all(|(_, key)| headers.may_be_sent_to(key))
    }

    fn keys_that_count_for(
        &self,
        credential: Source,
    ) -> impl Iterator<Item = &(&'static str, KeyExplanation)> {
        // Whatever the type, the requests go to a URL that the policy has set.
        let is_url_locked = credential.is_lock()
            && self.0.iter().any(|(name, key)| *name == "base_url" && key.is_locked());
        self.0.iter().filter(move |(name, _)| !(*name == "type" && is_url_locked))
    }

    /// The same for the header `name`, which need not be a credential.
    pub fn warning_if_header_withheld(
        &self,
        name: &str,
        header: ConfigValue<'_>,
    ) -> Option<Diagnostic> {
        if self.0.iter().all(|(_, key)| may_receive_header(key, name, header)) {
            return None;
        }
        self.warning_if_withheld("header", header)
    }
}

fn warning(
    noun: &str,
    credential: ConfigValue<'_>,
    name: &str,
    key: &KeyExplanation,
) -> Diagnostic {
    let source = key.source().phrase();
    let (owner, other_way) = match credential.source().is_lock() {
        true => ("the policy's", "or ask your administrator to set it in the policy"),
        false => ("a stored", "and set it in config.toml"),
    };
    let message =
        format!("{owner} {noun} is not sent, since `{name}` from {source} chose the endpoint");
    let warning = Diagnostic::warning(Problem::Overridden, message).at(credential.location());
    warning.with_fix(format!("take `{name}` out of {source}, {other_way}"))
}
