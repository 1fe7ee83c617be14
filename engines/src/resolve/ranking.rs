//! Chooses between config keys that mean the same thing, such as a model's `name` and `model`.
//!
//! Each key may come from a different source. One value is stronger than another if its source has
//! the higher precedence: the command line is stronger than config.toml, for example. A value is
//! locked if it comes from an administrator's policy.

use std::cmp::Ordering;

use jarvis_registry::ConfigValue;

/// Drops each `None`, and sorts the rest with the strongest first. Equally strong values keep their
/// order.
///
/// If the strongest value is locked, all weaker values are dropped. They are dropped even if the
/// locked value is blank, because a policy uses a blank value to forbid setting a key.
pub(crate) fn strongest_first<'a>(
    values: impl IntoIterator<Item = Option<ConfigValue<'a>>>,
) -> Vec<ConfigValue<'a>> {
    let mut values = Vec::from_iter(values.into_iter().flatten());
    values.sort_by(|&a, &b| {
        if a.beats(b) {
            Ordering::Less
        } else if b.beats(a) {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    });
    if let Some(&strongest) = values.first() {
        values.retain(|&value| !is_lock_over(strongest, value));
    }
    values
}

/// Returns the strongest value that is non-blank text. If no value has text, returns any locked
/// blank value, so that the caller can tell "locked as blank" from "not set".
pub(crate) fn strongest_text<'a>(
    values: impl IntoIterator<Item = Option<ConfigValue<'a>>>,
) -> Option<ConfigValue<'a>> {
    let values = strongest_first(values);
    let text_value = values.iter().find(|value| value.text().is_some());
    text_value.or_else(|| values.iter().find(|value| value.source().is_lock())).copied()
}

/// Whether `value` is locked by a policy and is stronger than `other`.
pub(crate) fn is_lock_over(value: ConfigValue<'_>, other: ConfigValue<'_>) -> bool {
    value.source().is_lock() && value.beats(other)
}
