//! Compares and checks names.

/// Returns `name` in lower case and with `_` for `-`. Jarvis treats two names as the same if they
/// are equal in this form.
pub(crate) fn normalised(name: &str) -> String {
    name.replace('-', "_").to_ascii_lowercase()
}

/// Whether a shell accepts `name` as the name of a variable: `[A-Za-z_][A-Za-z0-9_]*`.
pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
