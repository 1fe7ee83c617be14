//! Mistakes in the `api_key` and `base_url` of a provider or a model.

use jarvis_registry::user_text::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

use crate::address::web_url;
use crate::names::normalised;

pub(crate) fn check_table(table: ConfigValue<'_>) -> impl Iterator<Item = Diagnostic> {
    ["api_key", "base_url"].into_iter().filter_map(move |key| check_value(key, table.get(key)?))
}

pub(crate) fn check_value(key: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
    let finding = if value.is_text() {
        let text = value.text()?;
        let is_url = normalised(key).ends_with("base_url");
        leftover_quotes(text).or_else(|| unexpanded_variable(text)).or_else(|| {
            (is_url && web_url(text).is_none()).then(|| {
                Diagnostic::warning(Problem::InvalidValue, format!("`{key}` is not a web address"))
                    .with_fix("write the whole URL, starting with https:// or http://")
            })
        })?
    } else {
        Diagnostic::warning(Problem::InvalidValue, format!("`{key}` is not text, so it is ignored"))
            .with_fix("put its value in quotes")
    };
    Some(finding.at(value.location()))
}
