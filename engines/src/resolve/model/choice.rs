//! Chooses the model that a run uses.
//!
//! An alias is the name of a model's table under `[models]`. An administrator's policy can lock a
//! config key to one value, or limit the key's values with a rule.

use jarvis_registry::{Diagnostic, Problem, Severity, Snapshot, Source};
use serde::Serialize;

use super::{configured, temporary, thinking};
use crate::domains::tables::CONFIG;
use crate::resolve::keys;
use crate::resolve::provider::Provider;

/// The source that chose the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelSource {
    /// The `-m` option, which names a model directly.
    Argument,
    /// The source that sets `default_model` or `JARVIS_MODEL_NAME`.
    #[serde(untagged)]
    Configured(Source),
}

/// The model for a run. If an optional property is `None`, the engine detects that property by
/// itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Model {
    /// Where the choice of this model comes from.
    pub source: ModelSource,
    /// The name of the model's table under `[models]`. It is `None` for the temporary model, which
    /// the `JARVIS_MODEL_*` variables define.
    pub alias: Option<String>,
    /// The model's id in the provider's API.
    pub model: Option<String>,
    /// The name to show to the user.
    pub display_name: Option<String>,
    /// The provider that serves the model, with the model's own `protocol`, `base_url` and
    /// `api_key` applied.
    pub provider: Option<Provider>,
    /// The context window, in tokens.
    pub max_context_size: Option<u64>,
    /// Extra capabilities, in addition to those that the engine detects.
    pub capabilities: Vec<String>,
    /// The maximum number of tokens in one reply.
    pub max_output_size: Option<u64>,
    /// The field of a reply that holds the model's reasoning.
    pub reasoning_key: Option<String>,
    /// Whether the model thinks before it answers.
    pub thinking_enabled: Option<bool>,
    /// The thinking effort to ask for. There is none while thinking is off.
    pub thinking_effort: Option<String>,
    /// Whether the model decides by itself how much to think.
    pub adaptive_thinking: Option<bool>,
    /// Warnings about missing or ignored values, and about credentials that were withheld.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Chooses the model for a run. `argument` is the alias that the user gave with `-m`.
///
/// The first of the following choices that is set wins:
///
/// 1. `argument`.
/// 2. The temporary model, which the `JARVIS_MODEL_*` variables define.
/// 3. The config key `default_model`.
///
/// There are three exceptions:
///
/// - `default_model` wins over the temporary model if `default_model` comes from a source with
///   higher precedence. For example, `--set` has higher precedence than an environment variable.
/// - If an administrator's policy locks `default_model` or `JARVIS_MODEL_NAME`, that model wins over
///   `argument`.
/// - If the policy has a rule that limits `default_model`, then `argument` must follow that rule too,
///   and the user cannot define a temporary model.
///
/// A model's own `base_url` with `protocol`, and its `api_key`, beat its provider's, and a model
/// that has them needs no provider. While its own URL is in use, only a policy's value for the
/// provider beats its protocol and key. If a stronger source gives the provider another URL, the
/// model's key does not follow the requests there.
///
/// A `thinking.effort` from a source that is stronger than a variable beats
/// `JARVIS_MODEL_THINKING_EFFORT`.
///
/// # Errors
/// Fails if the temporary model has no API key or has an invalid value, or if no model is chosen.
/// Also fails if a mistake in the model or its provider would send an API key to the wrong server,
/// or if the policy does not allow that server.
pub fn choose(snapshot: &Snapshot, argument: Option<&str>) -> Result<Model, Diagnostic> {
    let temporary = temporary::model(snapshot)?;
    let default_key = snapshot.explain_name("default_model")?;
    let is_default_locked = default_key.is_locked();

    let mut argument = argument;
    let mut refusals = Vec::new();
    if let Some(rule) = default_key.rule().filter(|_| !is_default_locked)
        && argument.take_if(|alias| !default_key.allows(alias)).is_some()
    {
        refusals.push(keys::no_effect("`-m`", &default_key, &rule));
    }
    refusals.extend(temporary::refusal(snapshot)?);
    // If a rule refused the only model that the user chose, report the refusal instead of "no model
    // is chosen".
    match (choose_among(snapshot, argument, temporary, is_default_locked), refusals.first()) {
        (Ok(mut model), _) => {
            model.diagnostics.extend(no_provider_warning(snapshot, &model));
            model.diagnostics.append(&mut refusals);
            thinking::apply(snapshot, &mut model)?;
            Ok(model)
        }
        (Err(_), Some(refusal)) => Err(refusal.clone().with_severity(Severity::Error)),
        (Err(error), None) => Err(error),
    }
}

/// Picks the model from `argument`, the temporary model and `default_model`.
///
/// `is_default_locked` is true only if the policy locks `default_model`. A policy's rule can also
/// give `default_model` a value without locking it. Then `is_default_locked` is false, and `-m`
/// still works.
fn choose_among(
    snapshot: &Snapshot,
    argument: Option<&str>,
    temporary: Option<Model>,
    is_default_locked: bool,
) -> Result<Model, Diagnostic> {
    let default_model = snapshot.merged(&CONFIG).get("default_model");
    if let Some(value) = default_model
        && value.source().is_lock()
        && value.text().is_none()
        && !temporary::is_locked(snapshot)
    {
        let error =
            Diagnostic::error(Problem::Missing, "the policy locks `default_model` with no model");
        return Err(error.at(value.location()).with_fix("ask your administrator to name one"));
    }
    let default_model = default_model.and_then(|value| Some((value.text()?, value.source())));
    let beats_temporary = |source: Source| source.beats(temporary::name_source(snapshot));
    match (argument, temporary, default_model) {
        // The policy locks the temporary model, so `-m` is ignored.
        (Some(_), Some(locked_model), _)
            if let Some(warning) = temporary::lock_warning(snapshot) =>
        {
            Ok(Model { diagnostics: vec![warning], ..locked_model })
        }
        // The policy locks `default_model`, so `-m` is ignored.
        (Some(requested_alias), _, Some((alias, source))) if is_default_locked => {
            let mut model = configured::model(snapshot, alias, ModelSource::Configured(source))?;
            if requested_alias != alias {
                model.diagnostics.push(no_effect_warning(snapshot, "`-m`", source));
            }
            Ok(model)
        }
        (Some(alias), ..) => configured::model(snapshot, alias, ModelSource::Argument),
        (_, Some(_), Some((alias, source))) if beats_temporary(source) => {
            let mut model = configured::model(snapshot, alias, ModelSource::Configured(source))?;
            model.diagnostics.push(no_effect_warning(snapshot, "JARVIS_MODEL_NAME", source));
            Ok(model)
        }
        (_, Some(temporary), _) => Ok(temporary),
        (.., Some((alias, source))) => {
            configured::model(snapshot, alias, ModelSource::Configured(source))
        }
        _ => Err(no_model_error(snapshot)),
    }
}

/// Says that `model` has no provider, unless one of its diagnostics has given a better cause.
fn no_provider_warning(snapshot: &Snapshot, model: &Model) -> Option<Diagnostic> {
    if model.provider.is_some() || !model.diagnostics.is_empty() {
        return None;
    }
    let table = snapshot.merged(&CONFIG).get("models")?.get(model.alias.as_deref()?)?;
    let warning = Diagnostic::warning(Problem::Missing, "the model has no `provider`");
    Some(warning.at(table.location()).with_fix("add `provider`, or else `base_url` and `protocol`"))
}

fn no_model_error(snapshot: &Snapshot) -> Diagnostic {
    let fix = match snapshot.explain_name("default_model").ok().and_then(|key| key.rule()) {
        Some(rule) => {
            format!("pass `-m ALIAS`, or put `default_model` in config.toml; {}", rule.message())
        }
        None => "pass `-m ALIAS`, set JARVIS_MODEL_NAME, or put `default_model` in config.toml"
            .to_owned(),
    };
    Diagnostic::error(Problem::Missing, "no model is chosen").with_fix(fix)
}

/// Returns the warning that `ignored_option` has no effect, because `source` sets `default_model`.
fn no_effect_warning(snapshot: &Snapshot, ignored_option: &str, source: Source) -> Diagnostic {
    let verb = if source.is_lock() { "locks" } else { "sets" };
    let message =
        format!("{ignored_option} has no effect: {} {verb} `default_model`", source.phrase());
    let warning = Diagnostic::warning(Problem::Overridden, message);
    let overridden = snapshot.explain_name("default_model").ok().and_then(|key| key.overridden());
    match overridden.as_ref().and_then(Diagnostic::fix) {
        Some(fix) => warning.with_fix(fix),
        None => warning,
    }
}
