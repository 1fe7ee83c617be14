//! Choosing among keys that mean the same, such as a model's `name` and `model`.

use std::cmp::Ordering;

use jarvis_registry::ConfigValue;

/// The stronger layer's values come first, and those of one layer keep their order. A lock hides all
/// that is weaker, even if it is blank.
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

/// The strongest value that has text, or else a blank lock.
pub(crate) fn strongest_text<'a>(
    values: impl IntoIterator<Item = Option<ConfigValue<'a>>>,
) -> Option<ConfigValue<'a>> {
    let values = strongest_first(values);
    let with_text = values.iter().find(|value| value.text().is_some());
    with_text.or_else(|| values.iter().find(|value| value.source().is_lock())).copied()
}

/// Whether `value` is a policy's, and stronger than `other`.
pub(crate) fn is_lock_over(value: ConfigValue<'_>, other: ConfigValue<'_>) -> bool {
    value.source().is_lock() && value.beats(other)
}
