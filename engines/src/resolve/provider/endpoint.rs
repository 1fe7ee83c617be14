//! Decides whether a credential may be sent to a provider's server, which we call its endpoint.
//!
//! A user can choose a server for one run only, for example with `--set`. Such a server must not
//! receive a saved credential. Several config keys can affect the choice of the server, so we check
//! the source of each such key.

use jarvis_registry::{ConfigValue, Diagnostic, Problem};

/// The config keys that decided which server gets the requests, as pairs of name and value.
#[derive(Clone, Default)]
pub(crate) struct EndpointKeys<'a>(Vec<(&'static str, ConfigValue<'a>)>);

impl<'a> EndpointKeys<'a> {
    /// Adds the config key `name`, unless it has no value.
    pub fn with(mut self, name: &'static str, value: Option<ConfigValue<'a>>) -> Self {
        if let Some(value) = value {
            self.0.push((name, value));
        }
        self
    }

    /// Returns a warning if `credential` must not be sent to this server, and otherwise `None`.
    /// `noun` is the word for the credential in the message, such as "key".
    pub fn warning_if_withheld(
        &self,
        noun: &str,
        credential: ConfigValue<'_>,
    ) -> Option<Diagnostic> {
        let (name, value) = self.0.iter().find(|(_, value)| !credential.may_be_sent_to(*value))?;
        let source = value.source().phrase();
        let message =
            format!("a stored {noun} is not sent, since `{name}` from {source} chose the endpoint");
        let warning = Diagnostic::warning(Problem::Overridden, message).at(credential.location());
        Some(warning.with_fix(format!("take `{name}` out of {source}, and set it in config.toml")))
    }
}
