//! Which model a run uses.

use jarvis_registry::{Diagnostic, KeyExplanation, Problem, Severity, Snapshot, Source};
use serde::Serialize;

use super::{configured, effort, temporary};
use crate::policy_rules::Rule;
use crate::provider::Provider;
use crate::tables::CONFIG;

/// What chose the model: `-m`, or the source of `JARVIS_MODEL_NAME` or `default_model`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelSource {
    /// `-m` on the command line.
    Argument,
    /// The variable `JARVIS_MODEL_NAME`.
    Env,
    /// `default_model` in config.toml.
    Config,
    /// The administrator's policy.
    Policy,
    /// The overrides of one session.
    Session,
    /// The overrides of one run, such as `--set`.
    CommandLine,
    /// A trusted project's file.
    Project,
    /// A named layer that the host added.
    Profile,
    /// A file in the home's folder of drop-ins.
    DropIn,
    /// The administrator's defaults.
    System,
    /// The host's named defaults.
    Default,
}

impl ModelSource {
    pub(super) fn of(source: Source) -> Self {
        match source {
            Source::Policy => Self::Policy,
            Source::Session => Self::Session,
            Source::CommandLine => Self::CommandLine,
            Source::Env => Self::Env,
            Source::Project => Self::Project,
            Source::Profile => Self::Profile,
            Source::DropIn => Self::DropIn,
            Source::System => Self::System,
            Source::Default => Self::Default,
            _ => Self::Config,
        }
    }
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
    /// What its table lacks, what is ignored, and the credentials that are withheld.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The model that `argument` (from `-m`) names, else the temporary one of `JARVIS_MODEL_*`, else
/// `default_model`. A `default_model` from a stronger source beats the temporary model, and a model
/// that the policy names in either way beats `argument` too. The policy's rule for `default_model`
/// binds `argument`, and rules out the temporary model.
///
/// # Errors
/// If `JARVIS_MODEL_*` lacks its key or has an invalid value, or nothing chooses a model.
pub fn choose(snapshot: &Snapshot, argument: Option<&str>) -> Result<Model, Diagnostic> {
    let temporary = temporary::model(snapshot)?;
    let default = snapshot.explain_key("default_model")?;
    let is_locked = default.as_ref().is_some_and(KeyExplanation::is_locked);

    let mut argument = argument;
    let mut refusals = Vec::new();
    if let Some(rule) = Rule::on(snapshot, "default_model") {
        if argument.is_some_and(|alias| !rule.allows(alias)) {
            argument = None;
            refusals.push(rule.refusal("`-m`"));
        }
        if temporary::is_ruled_out(snapshot) {
            refusals.push(rule.refusal("JARVIS_MODEL_NAME"));
        }
    }
    match (choose_among(snapshot, argument, temporary, is_locked), refusals.first()) {
        (Ok(mut model), _) => {
            model.diagnostics.append(&mut refusals);
            model.diagnostics.extend(effort::refusal_of_variable(snapshot));
            Ok(model)
        }
        (Err(_), Some(refusal)) => Err(refusal.clone().with_severity(Severity::Error)),
        (Err(error), None) => Err(error),
    }
}

/// `is_locked` is about `default_model`. A value that a rule of the policy gives is no lock.
fn choose_among(
    snapshot: &Snapshot,
    argument: Option<&str>,
    temporary: Option<Model>,
    is_locked: bool,
) -> Result<Model, Diagnostic> {
    let default = snapshot.merged(&CONFIG).get("default_model");
    if let Some(blank) = default.filter(|value| value.source().is_lock() && value.text().is_none())
        && temporary::lock_warning(snapshot).is_none()
    {
        let error =
            Diagnostic::error(Problem::Missing, "the policy locks `default_model` with no model");
        return Err(error.at(blank.location()).with_fix("ask your administrator to name one"));
    }
    let default = default.and_then(|value| Some((value.text()?, value.source())));
    let beats_temporary = |source: Source| source.beats(temporary::source(snapshot));
    match (argument, temporary, default) {
        (Some(_), Some(locked), _) if let Some(warning) = temporary::lock_warning(snapshot) => {
            Ok(Model { diagnostics: vec![warning], ..locked })
        }
        (Some(other), _, Some((alias, source))) if is_locked => {
            let mut model = configured::model(snapshot, alias, ModelSource::of(source));
            if other != alias {
                model.diagnostics.push(no_effect(snapshot, "`-m`", source));
            }
            Ok(model)
        }
        (Some(alias), ..) => Ok(configured::model(snapshot, alias, ModelSource::Argument)),
        (_, Some(_), Some((alias, source))) if beats_temporary(source) => {
            let mut model = configured::model(snapshot, alias, ModelSource::of(source));
            model.diagnostics.push(no_effect(snapshot, "JARVIS_MODEL_NAME", source));
            Ok(model)
        }
        (_, Some(temporary), _) => Ok(temporary),
        (.., Some((alias, source))) => {
            Ok(configured::model(snapshot, alias, ModelSource::of(source)))
        }
        _ => Err(no_model(snapshot)),
    }
}

fn no_model(snapshot: &Snapshot) -> Diagnostic {
    let fix = match Rule::on(snapshot, "default_model") {
        Some(rule) => format!(
            "pass `-m ALIAS`, or put `default_model` in config.toml; {}",
            rule.note.message()
        ),
        None => "pass `-m ALIAS`, set JARVIS_MODEL_NAME, or put `default_model` in config.toml"
            .to_owned(),
    };
    Diagnostic::error(Problem::Missing, "no model is chosen").with_fix(fix)
}

/// The warning that `default_model` from `source` beats `what`.
fn no_effect(snapshot: &Snapshot, what: &str, source: Source) -> Diagnostic {
    let verb = if source.is_lock() { "locks" } else { "sets" };
    let message = format!("{what} has no effect: {} {verb} `default_model`", source.phrase());
    let warning = Diagnostic::warning(Problem::Overridden, message);
    let state = snapshot.explain_key("default_model").ok().flatten();
    match state.as_ref().and_then(|state| state.overridden()?.fix()) {
        Some(fix) => warning.with_fix(fix),
        None => warning,
    }
}
