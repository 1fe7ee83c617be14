//! Finds shell syntax that is left in the `api_key` or `base_url` of a provider or a model.

use jarvis_registry::user_text::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{ConfigValue, Diagnostic};

/// Checks the table of one provider or model.
pub(crate) fn check_table(table: ConfigValue<'_>) -> impl Iterator<Item = Diagnostic> {
    ["api_key", "base_url"].into_iter().filter_map(move |key| {
        let value = table.get(key)?;
        let text = value.text()?;
        Some(leftover_quotes(text).or_else(|| unexpanded_variable(text))?.at(value.location()))
    })
}
