//! Mistakes in the `api_key` and `base_url` of a provider or a model.

use jarvis_registry::__private::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

pub(crate) fn check_table(table: ConfigValue<'_>) -> impl Iterator<Item = Diagnostic> {
    ["api_key", "base_url"].into_iter().filter_map(move |key| check_value(key, table.get(key)?))
}

pub(crate) fn check_value(key: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
    let finding = if value.is_text() {
        value.text().and_then(|text| leftover_quotes(text).or_else(|| unexpanded_variable(text)))?
    } else {
        Diagnostic::warning(Problem::InvalidValue, format!("`{key}` is not text, so it is ignored"))
            .with_fix("put its value in quotes")
    };
    Some(finding.at(value.location()))
}
