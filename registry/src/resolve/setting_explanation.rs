//! A setting's value, with the reasons for it.

use std::sync::Arc;

use crate::declare::{SettingInfo, Value};
use crate::report::Diagnostic;
use crate::source::{Layer, Source};

/// What a setting is, and why.
#[derive(Debug, Clone)]
pub struct SettingExplanation {
    pub(crate) setting: Arc<SettingInfo>,
    pub(crate) layers: Vec<Layer<Value>>,
    /// The warnings and errors that reading it raised.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl SettingExplanation {
    /// The setting that is explained.
    pub fn setting(&self) -> &SettingInfo {
        &self.setting
    }

    /// The value, or `None` if nothing sets it and it has no default.
    pub fn value(&self) -> Option<&Value> {
        self.winner()?.value()
    }

    /// The layer that decided the value.
    pub fn source(&self) -> Source {
        self.winner().map_or(Source::Default, Layer::source)
    }

    /// What every layer says, the strongest first.
    pub fn layers(&self) -> &[Layer<Value>] {
        &self.layers
    }

    pub(crate) fn winner(&self) -> Option<&Layer<Value>> {
        self.layers.iter().find(|layer| layer.wins())
    }
}
