//! The JSON form of explanations, as the commands print it.

use serde::{Serialize, Serializer};

use super::{Explanation, SettingExplanation};
use crate::declare::{Engine, Host, Stage, Value};
use crate::source::{Layer, Source};

/// One flag, as `list --json` prints it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FlagRow {
    id: &'static str,
    title: &'static str,
    description: String,
    env: Option<&'static str>,
    engines: Vec<&'static str>,
    default_enabled: bool,
    enabled: bool,
    source: Source,
    config_value: Option<bool>,
    restart_required: bool,
    stage: Stage,
}

impl From<&Explanation> for FlagRow {
    fn from(explanation: &Explanation) -> Self {
        let flag = explanation.flag();
        Self {
            id: flag.id(),
            title: flag.title(),
            description: flag.summary(),
            env: flag.variable(),
            engines: engine_names(flag.engines()),
            default_enabled: flag.default_enabled(),
            enabled: explanation.enabled(),
            source: explanation.source(),
            config_value: explanation.config_value(),
            restart_required: flag.restart_required(),
            stage: flag.stage(),
        }
    }
}

/// One setting, or one flag's environment variable, as `settings --json` prints it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs)]
pub struct SettingRow {
    pub env: Option<String>,
    config_key: Option<String>,
    value: Option<Value>,
    /// The value as it would be written in a config file. For an opt-out, this field is the
    /// opposite of `value`.
    key_value: Option<Value>,
    pub source: Source,
    default: Option<Value>,
    engines: Vec<&'static str>,
    secret: bool,
    description: String,
}

impl From<&SettingExplanation> for SettingRow {
    fn from(explanation: &SettingExplanation) -> Self {
        let setting = explanation.setting();
        Self {
            env: setting.variable().map(str::to_owned),
            config_key: setting.config_key().map(str::to_owned),
            value: explanation.value().cloned(),
            key_value: setting
                .config_key()
                .and(explanation.value())
                .map(|value| explanation.as_key_says(value)),
            source: explanation.source(),
            default: setting.default_value(),
            engines: engine_names(setting.engines()),
            secret: setting.is_secret(),
            description: setting.description(),
        }
    }
}

impl SettingRow {
    /// The name of the environment variable, or the config key if there is no variable.
    pub fn name(&self) -> &str {
        self.env.as_deref().or(self.config_key.as_deref()).unwrap_or_default()
    }

    /// The row for a flag. The `settings` command lists flags too, so that the output has every
    /// environment variable.
    pub fn of_flag(explanation: &Explanation, host: &Host) -> Self {
        let flag = explanation.flag();
        Self {
            env: flag.variable().map(str::to_owned),
            config_key: Some(format!("{}.{}", host.flags_table, flag.id())),
            value: Some(Value::Bool(explanation.enabled())),
            key_value: Some(Value::Bool(explanation.enabled())),
            source: explanation.source(),
            default: Some(Value::Bool(flag.default_enabled())),
            engines: engine_names(flag.engines()),
            secret: false,
            description: flag.summary(),
        }
    }

    /// Adds the JSON key `layers`, which lists what each source said.
    pub fn with_layers<T: Serialize>(self, layers: &[Layer<T>]) -> impl Serialize {
        #[derive(Serialize)]
        struct WithLayers<'a, T> {
            #[serde(flatten)]
            row: SettingRow,
            layers: &'a [Layer<T>],
        }
        WithLayers { row: self, layers }
    }
}

fn engine_names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// What `explain ID --json` prints.
impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct WithLayers<'a> {
            #[serde(flatten)]
            row: FlagRow,
            layers: &'a [Layer],
        }
        WithLayers { row: self.into(), layers: self.layers() }.serialize(serializer)
    }
}

/// What `settings NAME --json` prints. Secrets are masked.
impl Serialize for SettingExplanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SettingRow::from(self).with_layers(self.layers()).serialize(serializer)
    }
}
