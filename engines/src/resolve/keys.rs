//! Asking the registry about the keys of one provider or model, and about the policy's rules on them.

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Problem, Row, Snapshot};

/// As the name of a provider or a model, this stands for one that has no table. The policy's rules
/// for every name bind it, and a list of names leaves it out.
pub(crate) const UNNAMED: &str = "*";

/// Explains the key that `names` lead to.
pub(crate) fn explain(snapshot: &Snapshot, names: &[&str]) -> Result<KeyExplanation, Diagnostic> {
    // A JSON string is also a quoted key in TOML.
    let names = Vec::from_iter(names.iter().map(|&name| serde_json::Value::from(name).to_string()));
    snapshot.explain_name(&names.join("."))
}

/// The value for `key` in `table` that would count, but is not valid or is refused.
pub(crate) fn ignored<'a>(table: ConfigValue<'a>, key: &str) -> Option<ConfigValue<'a>> {
    let is_key = |name: &str| super::names::normalised(name) == key;
    table.ignored_entries().find(|(name, _)| is_key(name)).map(|(_, value)| value)
}

/// Whether a policy sets `value`, and no user can put `other` in its place.
pub(crate) fn is_lock_over(value: ConfigValue<'_>, other: ConfigValue<'_>) -> bool {
    value.source().is_lock() && value.beats(other)
}

/// The warning that `option` is ignored because of `rule`, which is the note on a rule for `key`.
pub(crate) fn no_effect(option: &str, key: &KeyExplanation, rule: &Diagnostic) -> Diagnostic {
    let message = format!("{option} has no effect: for `{}`, {}", pattern(key), rule.message());
    Diagnostic::warning(Problem::Overridden, message).with_fix(rule.fix().unwrap_or_default())
}

/// The error that `subject` cannot be used because of `rule`, which is the note on a rule for `key`.
pub(crate) fn not_allowed(subject: &str, key: &KeyExplanation, rule: &Diagnostic) -> Diagnostic {
    let message = format!("{subject} is not allowed: for `{}`, {}", pattern(key), rule.message());
    let fix = format!("use what the policy allows, or {}", rule.fix().unwrap_or_default());
    Diagnostic::error(Problem::Overridden, message).with_fix(fix)
}

/// Fails if the rules for `key` refuse `value`, which would take that key's place.
pub(crate) fn ensure_allowed_as(
    key: &KeyExplanation,
    value: &KeyExplanation,
) -> Result<(), Diagnostic> {
    let Some(rule) = key.rule_against(value) else { return Ok(()) };
    let error = not_allowed(&format!("`{}`", value.name()), key, &rule);
    Err(match value.winner().and_then(Row::location) {
        Some(location) => error.at(location.clone()),
        None => error,
    })
}

fn pattern(key: &KeyExplanation) -> String {
    key.name().replace("\"*\"", UNNAMED)
}

/// Returns the fix to show if a rule refused the provider or model in `[section.name]`.
pub(crate) fn fix_for_refused_entry(
    snapshot: &Snapshot,
    section: &str,
    name: &str,
) -> Option<String> {
    let entry = explain(snapshot, &[section, name]).ok()?;
    let rule = entry.rule().filter(|_| entry.rows().iter().any(Row::is_refused))?;
    Some(format!("choose another, since {}", rule.message()))
}
