//! Choosing between `JARVIS_MODEL_THINKING_EFFORT` and `thinking.effort`.

use jarvis_registry::{ConfigValue, Diagnostic, Snapshot, Source};

use super::THINKING_EFFORT;
use crate::Sourced;
use crate::policy_rules::Rule;
use crate::ranking::is_lock_over;
use crate::tables::CONFIG;

const KEY: &str = "thinking.effort";

/// `supported` is the model's `support_efforts`. `None` leaves it to the model's `default_effort`.
pub(super) fn for_configured(
    snapshot: &Snapshot,
    supported: Option<ConfigValue<'_>>,
) -> Option<String> {
    if over_variable(snapshot).is_none()
        && refusal_of_variable(snapshot).is_none()
        && let Some(effort) = snapshot.get(&THINKING_EFFORT)
    {
        return Some(effort);
    }
    let chosen = of_key(snapshot)?;
    let effort = chosen.text()?;
    // A user could lift a lock by saying that the model does not support it.
    if let Some(list) = supported.filter(|&list| !is_lock_over(chosen, list)) {
        let names = Vec::from_iter(list.items().filter_map(ConfigValue::text));
        if !names.is_empty() && !names.contains(&effort) {
            return None;
        }
    }
    Some(effort.to_owned())
}

/// `thinking.effort`, if its source is stronger than that of the variable.
pub(super) fn over_variable(snapshot: &Snapshot) -> Option<ConfigValue<'_>> {
    let source = Sourced::of(snapshot, &THINKING_EFFORT).map_or(Source::Env, |set| set.source);
    of_key(snapshot).filter(|effort| effort.source().beats(source))
}

/// The warning that the policy's rule for `thinking.effort` refuses the variable's value.
pub(super) fn refusal_of_variable(snapshot: &Snapshot) -> Option<Diagnostic> {
    let effort = snapshot.get(&THINKING_EFFORT)?;
    let rule = Rule::on(snapshot, KEY)?;
    if rule.allows(&effort) || snapshot.explain_setting(THINKING_EFFORT.info())?.is_locked() {
        return None;
    }
    Some(rule.refusal(THINKING_EFFORT.info().env()))
}

/// Whether the policy's rule for `thinking.effort` lets a model have this `default_effort`.
pub(super) fn is_allowed_default(snapshot: &Snapshot, default: ConfigValue<'_>) -> bool {
    match (default.text(), Rule::on(snapshot, KEY)) {
        (Some(effort), Some(rule)) => default.source().is_lock() || rule.allows(effort),
        _ => true,
    }
}

/// The value of `thinking.effort`.
pub(super) fn of_key(snapshot: &Snapshot) -> Option<ConfigValue<'_>> {
    snapshot.merged(&CONFIG).get("thinking")?.get("effort")
}
