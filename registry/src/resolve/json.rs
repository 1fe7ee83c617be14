//! Explanations as the commands' JSON.

use serde::{Serialize, Serializer};

use super::{Explanation, SettingExplanation};
use crate::declare::{Engine, Host, Stage, Value};
use crate::source::{Layer, Source};

/// A flag in `list --json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FlagRow {
    id: &'static str,
    title: &'static str,
    description: String,
    env: &'static str,
    engines: Vec<&'static str>,
    default_enabled: bool,
    enabled: bool,
    source: Source,
    config_value: Option<bool>,
    restart_required: bool,
    stage: Stage,
}

impl From<&Explanation> for FlagRow {
    fn from(state: &Explanation) -> Self {
        let flag = state.flag();
        Self {
            id: flag.id(),
            title: flag.title(),
            description: flag.summary(),
            env: flag.env(),
            engines: names(flag.engines()),
            default_enabled: flag.default_enabled(),
            enabled: state.enabled(),
            source: state.source(),
            config_value: state.config_value(),
            restart_required: flag.restart_required(),
            stage: flag.stage(),
        }
    }
}

/// A variable in `settings --json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs)]
pub struct SettingRow {
    pub env: String,
    config_key: Option<String>,
    value: Option<Value>,
    /// `value` as the key would have it, which for an opt-out is the opposite.
    key_value: Option<Value>,
    pub source: Source,
    default: Option<Value>,
    engines: Vec<&'static str>,
    secret: bool,
    description: String,
}

impl From<&SettingExplanation> for SettingRow {
    fn from(state: &SettingExplanation) -> Self {
        let setting = state.setting();
        Self {
            env: setting.env().to_owned(),
            config_key: setting.config_key().map(str::to_owned),
            value: state.value().cloned(),
            key_value: setting
                .config_key()
                .and(state.value())
                .map(|value| state.as_key_says(value)),
            source: state.source(),
            default: setting.default_value(),
            engines: names(setting.engines()),
            secret: setting.is_secret(),
            description: setting.description(),
        }
    }
}

impl SettingRow {
    /// The variable, or else the config key.
    pub fn name(&self) -> &str {
        match &self.config_key {
            Some(key) if self.env.is_empty() => key,
            _ => &self.env,
        }
    }

    /// Flags' variables are listed too, so that one command shows every variable.
    pub fn of_flag(state: &Explanation, host: &Host) -> Self {
        let flag = state.flag();
        Self {
            env: flag.env().to_owned(),
            config_key: Some(format!("{}.{}", host.flags_table, flag.id())),
            value: Some(Value::Bool(state.enabled())),
            key_value: Some(Value::Bool(state.enabled())),
            source: state.source(),
            default: Some(Value::Bool(flag.default_enabled())),
            engines: names(flag.engines()),
            secret: false,
            description: flag.summary(),
        }
    }

    /// The row, and what each source said.
    pub fn with_layers<T: Serialize>(self, layers: &[Layer<T>]) -> impl Serialize {
        #[derive(Serialize)]
        struct Full<'a, T> {
            #[serde(flatten)]
            row: SettingRow,
            layers: &'a [Layer<T>],
        }
        Full { row: self, layers }
    }
}

fn names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// What `explain ID --json` prints.
impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Full<'a> {
            #[serde(flatten)]
            row: FlagRow,
            layers: &'a [Layer],
        }
        Full { row: self.into(), layers: self.layers() }.serialize(serializer)
    }
}

/// What `settings NAME --json` prints. Secrets are masked.
impl Serialize for SettingExplanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SettingRow::from(self).with_layers(self.layers()).serialize(serializer)
    }
}
