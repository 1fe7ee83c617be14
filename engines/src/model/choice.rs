//! Which model a run uses.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot};
use serde::Serialize;

use super::{configured, temporary};
use crate::provider::Provider;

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
    /// Who serves it, with the model's own `protocol`, `base_url` and `api_key` applied.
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
        (Some(_), Some(locked), _) if let Some(warning) = temporary::lock_warning(snapshot) => {
            Ok(Model { diagnostics: vec![warning], ..locked })
        }
        (Some(alias), ..) => Ok(configured::model(snapshot, alias, ModelSource::Argument)),
        (_, Some(temporary), _) => Ok(temporary),
        (.., Some(alias)) => Ok(configured::model(snapshot, alias, ModelSource::Config)),
        _ => Err(Diagnostic::error(Problem::Missing, "no model is chosen").with_fix(
            "pass `-m ALIAS`, set JARVIS_MODEL_NAME, or put `default_model` in config.toml",
        )),
    }
}
