//! Chooses the thinking effort, which says how much a model reasons before it answers.
//!
//! The effort can be set by the environment variable `JARVIS_MODEL_THINKING_EFFORT` and by the
//! config key `thinking.effort`. An administrator's policy may lock the key, or limit its values
//! with a rule.

use jarvis_registry::{ConfigValue, Diagnostic, Snapshot, Source};

use crate::Sourced;
use crate::domains::model::THINKING_EFFORT;
use crate::domains::tables::CONFIG;
use crate::resolve::policy_rules::Rule;
use crate::resolve::ranking::is_lock_over;

const EFFORT_CONFIG_KEY: &str = "thinking.effort";

/// Returns the effort for a model under `[models]`. `supported_efforts` is that model's
/// `support_efforts` list. If this function returns `None`, the caller uses the model's
/// `default_effort`.
pub(super) fn for_configured_model(
    snapshot: &Snapshot,
    supported_efforts: Option<ConfigValue<'_>>,
) -> Option<String> {
    if !is_variable_ignored(snapshot)
        && let Some(effort) = snapshot.get(&THINKING_EFFORT)
    {
        return Some(effort);
    }
    let configured_effort = config_value(snapshot)?;
    let effort = configured_effort.text()?;
    // Skip an effort that the model does not support. But keep an effort that the policy locks, or
    // the user could bypass the lock by editing `support_efforts`.
    if let Some(list) = supported_efforts
        && !is_lock_over(configured_effort, list)
    {
        let names = Vec::from_iter(list.items().filter_map(ConfigValue::text));
        if !names.is_empty() && !names.contains(&effort) {
            return None;
        }
    }
    Some(effort.to_owned())
}

/// Whether the environment variable is ignored, because `thinking.effort` has a source with higher
/// precedence, or because the policy's rule refuses the variable's value.
pub(super) fn is_variable_ignored(snapshot: &Snapshot) -> bool {
    let source = Sourced::from_setting(snapshot, &THINKING_EFFORT)
        .map_or(Source::Env, |effort| effort.source);
    config_value(snapshot).is_some_and(|effort| effort.source().beats(source))
        || warning_if_variable_is_refused(snapshot).is_some()
}

/// Returns a warning if the policy's rule for `thinking.effort` does not allow the environment
/// variable's value.
pub(super) fn warning_if_variable_is_refused(snapshot: &Snapshot) -> Option<Diagnostic> {
    let effort = snapshot.get(&THINKING_EFFORT)?;
    let rule = Rule::for_key(snapshot, EFFORT_CONFIG_KEY)?;
    if rule.allows(&effort) || snapshot.explain_setting(THINKING_EFFORT.info())?.is_locked() {
        return None;
    }
    Some(rule.refusal(THINKING_EFFORT.info().name()))
}

/// Whether the policy's rule for `thinking.effort` lets a model have this `default_effort`.
pub(super) fn is_allowed_default(snapshot: &Snapshot, default_effort: ConfigValue<'_>) -> bool {
    match (default_effort.text(), Rule::for_key(snapshot, EFFORT_CONFIG_KEY)) {
        (Some(effort), Some(rule)) => default_effort.source().is_lock() || rule.allows(effort),
        _ => true,
    }
}

/// Returns the value of `thinking.effort`.
pub(super) fn config_value(snapshot: &Snapshot) -> Option<ConfigValue<'_>> {
    snapshot.merged(&CONFIG).get("thinking")?.get("effort")
}
