//! A setting's value, with the reasons for it.

use std::sync::Arc;

use super::trail::Trail;
use crate::config::ConfigValue;
use crate::declare::{SettingInfo, SettingType, Value};
use crate::report::{Diagnostic, Severity};
use crate::source::{Layer, Source};

/// The value of a setting, with the reasons for that value.
#[derive(Debug, Clone)]
pub struct SettingExplanation {
    setting: Arc<SettingInfo>,
    trail: Arc<Trail<Value>>,
}

impl SettingExplanation {
    pub(crate) fn new(
        setting: Arc<SettingInfo>,
        layers: Vec<Layer<Value>>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        Self { setting, trail: Arc::new(Trail::new(layers, diagnostics)) }
    }

    /// The setting that is explained.
    pub fn setting(&self) -> &SettingInfo {
        &self.setting
    }

    /// The value, or `None` if no source sets the setting and the setting has no default.
    pub fn value(&self) -> Option<&Value> {
        self.trail.value()
    }

    /// Returns `value` as it would be written in a config file. This inverts an opt-out, whose
    /// config key is `false` when its environment variable is true. A setting without a config key
    /// is never inverted.
    #[doc(hidden)]
    pub fn as_key_says(&self, value: &Value) -> Value {
        match self.setting.config_key() {
            Some(_) => self.setting.rule.inverted_for_opt_out(value.clone()),
            None => value.clone(),
        }
    }

    /// The source that decided the value.
    pub fn source(&self) -> Source {
        self.trail.source()
    }

    /// Whether the value was set on purpose. A user's or an administrator's choice counts. So does
    /// a named default, which comes from a defaults file or text that the program supplies. The
    /// default in the declaration does not count.
    #[doc(hidden)]
    pub fn is_given(&self) -> bool {
        match self.source() {
            // A named default has a location, and the default in the declaration has no location.
            Source::Default => self.trail.winner().is_some_and(|row| row.location().is_some()),
            source => source.is_choice(),
        }
    }

    /// One row for each source that was consulted, highest precedence first.
    pub fn layers(&self) -> &[Layer<Value>] {
        &self.trail.layers
    }

    /// If the deciding source has higher precedence than the user's config file, returns a note
    /// that names the source and says how to remove its effect.
    pub fn overridden(&self) -> Option<Diagnostic> {
        self.trail.overridden().cloned()
    }

    /// Whether a policy sets the setting directly. If a policy rule only replaced a forbidden
    /// value, the setting is not locked, since the user can still choose an allowed value.
    pub fn is_locked(&self) -> bool {
        self.trail.is_locked()
    }

    /// Whether the endpoint in this setting may receive the credentials and headers that are stored
    /// in the user's config file. The answer depends on which source supplied the endpoint.
    pub fn may_receive_stored_credentials(&self) -> bool {
        self.trail.winner().is_some_and(|layer| layer.credential_rules.may_receive_stored)
    }

    /// Whether the credential in this setting may be sent to `endpoint`.
    ///
    /// A [stored](Self::is_stored) credential may be sent only to an endpoint that is set in the
    /// same file, or to an endpoint that [may receive stored
    /// credentials](Self::may_receive_stored_credentials). Any other credential may be sent to
    /// every endpoint.
    pub fn may_be_sent_to(&self, endpoint: &Self) -> bool {
        fn source_file(explanation: &SettingExplanation) -> Option<&std::path::Path> {
            explanation.trail.winner()?.location()?.path()
        }
        !self.is_stored()
            || endpoint.may_receive_stored_credentials()
            || source_file(self)
                .is_some_and(|credential_file| source_file(endpoint) == Some(credential_file))
    }

    /// Whether the endpoint in this setting may receive `credential`, which is a value from a
    /// [merged](crate::Snapshot::merged) table. The conditions are the same as for
    /// [`may_be_sent_to`](Self::may_be_sent_to).
    pub fn may_receive(&self, credential: ConfigValue<'_>) -> bool {
        let endpoint_file = self.trail.winner().and_then(|layer| layer.location()?.path());
        credential.origin().is_some_and(|origin| !origin.is_stored)
            || self.may_receive_stored_credentials()
            || (endpoint_file.is_some() && endpoint_file == credential.location().path())
    }

    /// Whether the value was saved in a file, as opposed to being given for this run. A project's
    /// file does not count. A stored credential may be sent only to certain endpoints: see
    /// [`may_be_sent_to`](Self::may_be_sent_to).
    pub fn is_stored(&self) -> bool {
        self.trail.winner().is_some_and(|layer| layer.credential_rules.is_stored)
    }

    /// The value, converted to the Rust type that the setting is declared with.
    pub(crate) fn typed<T: SettingType>(&self) -> T {
        match self.value() {
            // This setting is not a secret, but its value comes from a fallback setting that is a
            // secret. Parse the secret's text as this setting's type.
            Some(Value::Secret(secret)) if !self.setting().is_secret() => {
                T::from_value(self.setting().rule.read(secret.expose()).valid().as_ref())
            }
            value => T::from_value(value),
        }
    }

    /// Fails with the first error from reading this setting. Warnings are ignored.
    pub(crate) fn ensure_valid(&self) -> Result<(), Diagnostic> {
        let error =
            self.diagnostics().iter().find(|diagnostic| diagnostic.severity() == Severity::Error);
        error.cloned().map_or(Ok(()), Err)
    }

    /// The warnings and errors from reading this setting.
    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.trail.diagnostics
    }
}
