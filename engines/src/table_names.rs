//! A model's or a provider's name that has a dot and no quotes, which TOML splits into tables.

use jarvis_registry::user_text::masked_value;
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

/// A table with one of these keys describes a model or a provider.
const OWN_KEYS: [&str; 10] = [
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

/// Tables that belong inside a model's or a provider's.
const INNER_TABLES: [&str; 6] =
    ["overrides", "upgrade", "env", "oauth", "custom_headers", "source"];

/// A warning if the table that `name` should find under `section` is split.
pub(crate) fn split_name(file: ConfigValue<'_>, section: &str, name: &str) -> Option<Diagnostic> {
    let table = name.split('.').try_fold(file.get(section)?, ConfigValue::get)?;
    name.contains('.').then(|| warning(section, name, table))
}

/// A warning for each split name whose first part is `name`.
pub(crate) fn split_names(section: &str, name: &str, table: ConfigValue<'_>) -> Vec<Diagnostic> {
    // A complete table may have inner ones that we do not know, but no key starts with a digit.
    let is_complete = has_own_keys(table);
    let parts = table.entries().filter(|(part, inner)| {
        inner.entries().next().is_some()
            && !INNER_TABLES.contains(part)
            && (!is_complete || part.starts_with(|c: char| c.is_ascii_digit()))
    });
    let mut found = Vec::new();
    for (part, inner) in parts {
        let name = format!("{name}.{part}");
        found.extend(has_own_keys(inner).then(|| warning(section, &name, inner)));
        found.extend(split_names(section, &name, inner));
    }
    found
}

pub(crate) fn has_own_keys(table: ConfigValue<'_>) -> bool {
    OWN_KEYS.iter().any(|key| table.get(key).is_some())
}

fn warning(section: &str, name: &str, table: ConfigValue<'_>) -> Diagnostic {
    let name = masked_value(name);
    // The header may be that of an inner table, such as `[models.m-2.7.overrides]`.
    let inner = match Vec::from_iter(table.entries().take(2))[..] {
        [(only, _)] if INNER_TABLES.contains(&only) => format!(".{only}"),
        _ => String::new(),
    };
    Diagnostic::warning(
        Problem::UnknownName,
        "this table's name has a dot and no quotes, so TOML splits it in two",
    )
    .at(table.location())
    .with_fix(format!("write it as [{section}.\"{name}\"{inner}]"))
}
