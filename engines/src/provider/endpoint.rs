//! Which credentials a provider's server may be sent.

use jarvis_registry::{ConfigValue, Diagnostic, Problem};

/// The keys that had a say in which server gets a request, each with its name.
#[derive(Clone, Default)]
pub(crate) struct Endpoint<'a>(Vec<(&'static str, ConfigValue<'a>)>);

impl<'a> Endpoint<'a> {
    /// A key that no source sets has no say.
    pub fn chosen_by(mut self, name: &'static str, value: Option<ConfigValue<'a>>) -> Self {
        self.0.extend(value.map(|value| (name, value)));
        self
    }

    /// Why `credential` is withheld, if it is. `noun` says what it is, such as "key".
    pub fn refusal(&self, noun: &str, credential: ConfigValue<'_>) -> Option<Diagnostic> {
        let (name, value) = self.0.iter().find(|(_, value)| !credential.may_be_sent_to(*value))?;
        let source = value.source().phrase();
        let message =
            format!("a stored {noun} is not sent, since `{name}` from {source} chose the endpoint");
        let warning = Diagnostic::warning(Problem::Overridden, message).at(credential.location());
        Some(warning.with_fix(format!("take `{name}` out of {source}, and set it in config.toml")))
    }
}
