//! Warns when the name of a model or a provider contains a dot but is not in quotes.
//!
//! TOML reads `[models.gpt-4.1]` as a table `1` inside a table `gpt-4`. We call that a split name.
//! The user meant `[models."gpt-4.1"]`.

use jarvis_registry::user_text::{closest, masked_value, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

/// A table with one of these keys describes a model or a provider.
const MODEL_OR_PROVIDER_KEYS: [&str; 10] = [
    "provider",
    "model",
    "name",
    "max_context_size",
    "overrides",
    "type",
    "api_key",
    "base_url",
    "env",
    "oauth",
];

/// The tables that are expected inside the table of a model or a provider.
const INNER_TABLES: [&str; 6] =
    ["overrides", "upgrade", "env", "oauth", "custom_headers", "source"];

/// Returns a warning if `name` was written as a split name under `section`, such as `models`.
pub(crate) fn split_name_warning(
    config: ConfigValue<'_>,
    section: &str,
    name: &str,
) -> Option<Diagnostic> {
    let table = name.split('.').try_fold(config.get(section)?, ConfigValue::get)?;
    if name.contains('.') { Some(warning(section, name, table)) } else { None }
}

/// Asks whether the user meant another table under `section` by `name`.
pub(crate) fn similar_name(config: ConfigValue<'_>, section: &str, name: &str) -> Option<String> {
    // Comparing costs time for each table, and `doctor` may ask once for each model.
    const MAX_COMPARED: usize = 500;
    let names = config.get(section)?.entries().map(|(name, _)| name).take(MAX_COMPARED);
    Some(format!("did you mean {}?", quoted(closest(name, names)?)))
}

/// Returns a warning for each split name that starts with `name`. `table` is `[section.name]`.
pub(crate) fn split_name_warnings(
    section: &str,
    name: &str,
    table: ConfigValue<'_>,
) -> Vec<Diagnostic> {
    let describes_model_or_provider = has_model_or_provider_keys(table);
    let mut warnings = Vec::new();
    for (key, inner_table) in table.entries() {
        let is_table = inner_table.entries().next().is_some();
        if !is_table || INNER_TABLES.contains(&key) {
            continue;
        }
        // A model or a provider may have inner tables that we do not know. Treat one as a split
        // name only if its key starts with a digit, like the `1` of `gpt-4.1`.
        if describes_model_or_provider && !key.starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let longer_name = format!("{name}.{key}");
        if has_model_or_provider_keys(inner_table) {
            warnings.push(warning(section, &longer_name, inner_table));
        }
        warnings.extend(split_name_warnings(section, &longer_name, inner_table));
    }
    warnings
}

pub(crate) fn has_model_or_provider_keys(table: ConfigValue<'_>) -> bool {
    MODEL_OR_PROVIDER_KEYS.iter().any(|key| table.get(key).is_some())
}

fn warning(section: &str, name: &str, table: ConfigValue<'_>) -> Diagnostic {
    let name = masked_value(name);
    // The user may have written only an inner table, such as `[models.m-2.7.overrides]`. The fix
    // must then end in `.overrides` too.
    let inner_suffix = match Vec::from_iter(table.entries().take(2))[..] {
        [(only_key, _)] if INNER_TABLES.contains(&only_key) => format!(".{only_key}"),
        _ => String::new(),
    };
    Diagnostic::warning(
        Problem::UnknownName,
        "this table's name has a dot and no quotes, so TOML splits it in two",
    )
    .at(table.location())
    .with_fix(format!("write it as [{section}.\"{name}\"{inner_suffix}]"))
}
