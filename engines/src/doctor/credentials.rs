//! Finds mistakes in the `api_key` and `base_url` of a provider or a model.

use jarvis_registry::user_text::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

use crate::address::web_url;
use crate::resolve::names::normalised;

/// Checks `api_key` and `base_url` in the table of one provider or model.
pub(crate) fn check_table(table: ConfigValue<'_>) -> impl Iterator<Item = Diagnostic> {
    ["api_key", "base_url"]
        .into_iter()
        .filter_map(move |entry_name| check_value(entry_name, table.get(entry_name)?))
}

/// Checks one API key or URL. `entry_name` is the name under which the value is set, such as
/// `base_url` or `OPENAI_API_KEY`.
pub(crate) fn check_value(entry_name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
    let text = value.text()?;
    if let Some(warning) = leftover_quotes(text).or_else(|| unexpanded_variable(text)) {
        return Some(warning.at(value.location()));
    }
    if normalised(entry_name).ends_with("base_url") && web_url(text).is_none() {
        let message = format!("`{entry_name}` is not a web address");
        let fix = "write the whole URL, starting with https:// or http://";
        return Some(
            Diagnostic::warning(Problem::InvalidValue, message).at(value.location()).with_fix(fix),
        );
    }
    None
}
