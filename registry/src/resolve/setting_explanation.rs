//! A setting's value, with the reasons for it.

use std::sync::Arc;

use super::trail::Trail;
use crate::config::ConfigValue;
use crate::declare::{SettingInfo, SettingType, Value};
use crate::report::{Diagnostic, Severity};
use crate::source::{Layer, Source};

/// What a setting is, and why.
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

    /// The value, or `None` if nothing sets it and it has no default.
    pub fn value(&self) -> Option<&Value> {
        self.trail.value()
    }

    /// `value` as the config key says it, or as the variable does if there is no key. An opt-out's key
    /// says the opposite of its variable.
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

    /// Whether somebody gave the value: a choice, or one of the host's named defaults.
    #[doc(hidden)]
    pub fn is_given(&self) -> bool {
        match self.source() {
            // The declaration's own default is the only one that has no place.
            Source::Default => self.trail.winner().is_some_and(|row| row.location().is_some()),
            source => source.is_choice(),
        }
    }

    /// What every source says, the strongest first.
    pub fn layers(&self) -> &[Layer<Value>] {
        &self.trail.layers
    }

    /// If something stronger than config.toml decides the setting: what it is, and how to undo that.
    pub fn overridden(&self) -> Option<Diagnostic> {
        self.trail.overridden().cloned()
    }

    /// Whether a policy sets it. A value that a policy's rule puts in the place of another is no lock.
    pub fn is_locked(&self) -> bool {
        self.trail.winner().is_some_and(|row| row.source().is_lock() && row.has_entry)
    }

    /// For a setting that is an endpoint: whether it may be sent the credentials and headers that
    /// are stored in the user's file.
    pub fn may_receive_stored_credentials(&self) -> bool {
        self.trail.winner().is_some_and(|layer| layer.credentials.may_receive_stored)
    }

    /// For a setting that is a credential: whether it may be sent to `endpoint`. One from a file
    /// goes only to an endpoint from that same file, or one that
    /// [may receive it](Self::may_receive_stored_credentials).
    pub fn may_be_sent_to(&self, endpoint: &Self) -> bool {
        fn file(state: &SettingExplanation) -> Option<&std::path::Path> {
            state.trail.winner()?.location()?.path()
        }
        !self.is_stored()
            || endpoint.may_receive_stored_credentials()
            || file(self).is_some_and(|own| file(endpoint) == Some(own))
    }

    /// For a setting that is an endpoint: whether it may be sent `credential`, which is a value of a
    /// [merged](crate::Snapshot::merged) table. The rule is that of [`may_be_sent_to`](Self::may_be_sent_to).
    pub fn may_receive(&self, credential: ConfigValue<'_>) -> bool {
        let own_file = self.trail.winner().and_then(|layer| layer.location()?.path());
        credential.origin().is_some_and(|origin| !origin.is_stored)
            || self.may_receive_stored_credentials()
            || (own_file.is_some() && own_file == credential.location().path())
    }

    /// Whether the value was saved in a file, rather than given for this run.
    pub fn is_stored(&self) -> bool {
        self.trail.winner().is_some_and(|layer| layer.credentials.is_stored)
    }

    pub(crate) fn typed<T: SettingType>(&self) -> T {
        match self.value() {
            // It falls back to a secret.
            Some(Value::Secret(secret)) if !self.setting().is_secret() => {
                T::from_value(self.setting().rule.read(secret.expose()).valid().as_ref())
            }
            Some(value) if let Some(longest) = self.setting().rule.longest_timeout_for(value) => {
                T::from_value(Some(&longest))
            }
            value => T::from_value(value),
        }
    }

    pub(crate) fn ensure_valid(&self) -> Result<(), Diagnostic> {
        let error = self.diagnostics().iter().find(|found| found.severity() == Severity::Error);
        error.cloned().map_or(Ok(()), Err)
    }

    /// The warnings and errors that reading it raised.
    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.trail.diagnostics
    }
}
