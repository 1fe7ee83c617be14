//! The JSON form of explanations, as the commands print it.

use serde::{Serialize, Serializer};

use crate::declare::{Engine, Stage};
use crate::model::{Location, Source, Value};
use crate::redact::masked_value;
use crate::resolve::{Explanation, KeyExplanation, Row};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FlagSummary {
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
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    overdue: bool,
}

#[derive(Serialize)]
struct KeySummary<'a> {
    key: Option<String>,
    env: Option<&'a str>,
    value: Option<&'a Value>,
    source: Source,
    default: Option<Value>,
    engines: Vec<&'static str>,
    secret: bool,
    description: String,
}

#[derive(Serialize)]
struct WithRows<'a, Summary> {
    #[serde(flatten)]
    summary: Summary,
    layers: &'a [Row],
}

impl Explanation {
    /// The flag's object in `list --json`: the explanation without its rows.
    pub fn summary(&self) -> impl Serialize + use<> {
        let flag = self.flag();
        FlagSummary {
            id: flag.id(),
            title: flag.title(),
            description: flag.summary(),
            env: flag.variable(),
            engines: engine_names(flag.engines()),
            default_enabled: flag.default_enabled(),
            enabled: self.enabled(),
            source: self.source(),
            config_value: self.config_value(),
            restart_required: flag.restart_required(),
            stage: flag.stage(),
            since: flag.since(),
            link: flag.link(),
            overdue: flag.is_overdue(),
        }
    }
}

impl KeyExplanation {
    /// The key's object in `settings --json`: the explanation without its rows. Secrets are masked.
    ///
    /// An opt-out's key and variable have opposite values, so its object has only the name that the
    /// values go with.
    pub fn summary(&self) -> impl Serialize + use<'_> {
        let declaration = self.declaration();
        let (mut key, mut env) = (self.key(), declaration.variable());
        let mut description = self.description();
        if declaration.is_opt_out() && self.is_for_variable() {
            key = None;
        } else if declaration.is_opt_out() {
            env = None;
            description = format!("When false: {description}");
        }
        KeySummary {
            key: key.map(|key| masked_value(&key)),
            env,
            value: self.value(),
            source: self.source(),
            default: self.default_value(),
            engines: engine_names(declaration.engines()),
            secret: self.is_secret(),
            description,
        }
    }
}

fn engine_names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// What `explain ID --json` prints for a flag.
impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WithRows { summary: self.summary(), layers: self.rows() }.serialize(serializer)
    }
}

/// What `explain NAME --json` prints for a setting or a table's key. Secrets are masked.
impl Serialize for KeyExplanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WithRows { summary: self.summary(), layers: self.rows() }.serialize(serializer)
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            source: Source,
            value: Option<&'a Value>,
            location: Option<&'a Location>,
            remark: String,
            wins: bool,
        }
        let (source, value, location) = (self.source(), self.value(), self.location());
        Json { source, value, location, remark: self.remark(), wins: self.wins() }
            .serialize(serializer)
    }
}
