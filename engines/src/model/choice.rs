//! Which model a run uses.

use jarvis_registry::__private::quoted;
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Severity, Snapshot};
use serde::Serialize;

use super::{THINKING_EFFORT, temporary};
use crate::provider::{self, Provider};

/// What chose the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelSource {
    /// `-m` on the command line.
    Argument,
    /// `JARVIS_MODEL_NAME`.
    Env,
    /// `default_model` in config.toml.
    Config,
}

/// The model for a run. A `None` is left to the engine's own detection.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Model {
    /// What chose it.
    pub source: ModelSource,
    /// Its table under `[models]`. The temporary model has none.
    pub alias: Option<String>,
    /// The id that the API knows.
    pub model: Option<String>,
    /// The name to show.
    pub display_name: Option<String>,
    /// Who serves it.
    pub provider: Option<Provider>,
    /// The context window, in tokens.
    pub max_context_size: Option<u64>,
    /// Capabilities to add to the detected ones.
    pub capabilities: Vec<String>,
    /// The most tokens in one reply.
    pub max_output_size: Option<u64>,
    /// The field in which it returns its reasoning.
    pub reasoning_key: Option<String>,
    /// The thinking effort to ask for.
    pub thinking_effort: Option<String>,
    /// Whether it thinks adaptively.
    pub adaptive_thinking: Option<bool>,
    /// What config.toml lacks for it.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The model that `argument` (from `-m`) names, else the temporary one of `JARVIS_MODEL_*`, else
/// `default_model`. A temporary model that the policy names beats `argument` too.
///
/// # Errors
/// If `JARVIS_MODEL_*` lacks its key or has an invalid value, or nothing chooses a model.
pub fn choose(snapshot: &Snapshot, argument: Option<&str>) -> Result<Model, Diagnostic> {
    let default = snapshot.config().get("default_model").and_then(ConfigValue::text);
    match (argument, temporary::model(snapshot)?, default) {
        (Some(_), Some(locked), _) if let Some(warning) = temporary::lock(snapshot) => {
            Ok(Model { diagnostics: vec![warning], ..locked })
        }
        (Some(alias), ..) => Ok(configured(snapshot, alias, ModelSource::Argument)),
        (_, Some(temporary), _) => Ok(temporary),
        (.., Some(alias)) => Ok(configured(snapshot, alias, ModelSource::Config)),
        _ => Err(Diagnostic::error(Problem::Missing, "no model is chosen").with_fix(
            "pass `-m ALIAS`, set JARVIS_MODEL_NAME, or put `default_model` in config.toml",
        )),
    }
}

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = temporary::check(snapshot);
    match (choose(snapshot, None), snapshot.config().get("default_model")) {
        (Ok(model), Some(default)) if model.source == ModelSource::Env => {
            found.push(
                Diagnostic::note(
                    Problem::Overridden,
                    "`default_model` is hidden by JARVIS_MODEL_NAME",
                )
                .at(default.location()),
            );
        }
        (Ok(model), _) => {
            // A file with no models at all has yet to be filled in by a login.
            let severity = if snapshot.config().get("models").is_some() {
                Severity::Warning
            } else {
                Severity::Note
            };
            found.extend(
                model.diagnostics.into_iter().map(|finding| finding.with_severity(severity)),
            );
        }
        _ => {}
    }
    found
}

fn configured(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Model {
    let mut diagnostics = Vec::new();
    let table = snapshot.config().get("models").and_then(|models| models.get(alias));
    if table.is_none() {
        // A diagnostic never quotes a value from the file.
        let name = if source == ModelSource::Config {
            "`default_model`".to_owned()
        } else {
            quoted(alias)
        };
        let warning = Diagnostic::warning(
            Problem::UnknownName,
            format!("{name} matches no table under [models]"),
        );
        diagnostics.push(
            warning
                .at(snapshot.config().location())
                .with_fix("correct the alias, or add its table"),
        );
    }
    let field = |key| table?.get(key);
    let text = |key| field(key)?.text().map(str::to_owned);
    let provider = field("provider").and_then(|name| {
        let found = provider::named(snapshot, name.text()?);
        if found.is_err() {
            let warning = Diagnostic::warning(
                Problem::UnknownName,
                "`provider` names no usable table under [providers]",
            );
            diagnostics.push(
                warning
                    .at(name.location())
                    .with_fix("correct the name, or add a table with a `type`"),
            );
        }
        found.ok()
    });
    let capabilities = field("capabilities").into_iter().flat_map(ConfigValue::items);
    Model {
        source,
        alias: Some(alias.to_owned()),
        model: text("model"),
        display_name: text("display_name").or_else(|| text("model")),
        provider,
        max_context_size: field("max_context_size").and_then(ConfigValue::integer),
        capabilities: capabilities.filter_map(|tag| tag.text().map(str::to_owned)).collect(),
        max_output_size: field("max_output_size").and_then(ConfigValue::integer),
        reasoning_key: text("reasoning_key"),
        thinking_effort: snapshot.get(&THINKING_EFFORT),
        adaptive_thinking: field("adaptive_thinking").and_then(ConfigValue::boolean),
        diagnostics,
    }
}
