//! Choosing between `JARVIS_MODEL_THINKING_EFFORT` and `thinking.effort`.

use jarvis_registry::{ConfigValue, Snapshot, Source};

use super::THINKING_EFFORT;
use crate::Sourced;
use crate::ranking::is_lock_over;
use crate::tables::CONFIG;

/// `supported` is the model's `support_efforts`. `None` leaves it to the model's `default_effort`.
pub(super) fn for_configured(
    snapshot: &Snapshot,
    supported: Option<ConfigValue<'_>>,
) -> Option<String> {
    if over_variable(snapshot).is_none()
        && let Some(effort) = snapshot.get(&THINKING_EFFORT)
    {
        return Some(effort);
    }
    let chosen = chosen(snapshot)?;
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
    chosen(snapshot).filter(|effort| effort.source().beats(source))
}

fn chosen(snapshot: &Snapshot) -> Option<ConfigValue<'_>> {
    snapshot.merged(&CONFIG).get("thinking")?.get("effort")
}
