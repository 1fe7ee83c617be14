//! Applies the rules of an administrator's policy to Jarvis's providers and models.
//!
//! A rule limits the values of one config key, such as `default_model`. The registry enforces the
//! rule on that key. But Jarvis often has a second way to choose the same thing, such as the option
//! `-m`. This module helps to apply the rule to the second way too, and warns where a user could
//! bypass a rule.

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Problem, Row, Snapshot};

use crate::domains::tables::CONFIG;

/// The keys of a model that can also be set in the model's `overrides` table.
const OVERRIDABLE_KEYS: [&str; 9] = [
    "max_context_size",
    "max_input_size",
    "max_output_size",
    "capabilities",
    "display_name",
    "reasoning_key",
    "adaptive_thinking",
    "default_effort",
    "support_efforts",
];

/// A policy's rule for one key. A rule limits the user's choice, whereas a lock removes the choice.
pub(crate) struct Rule {
    explanation: KeyExplanation,
    /// A note for the user. The message says what the rule allows, and the fix says whom to ask.
    pub note: Diagnostic,
}

impl Rule {
    /// Returns the rule for `key`, or `None` if the key has no rule or is locked.
    pub fn for_key(snapshot: &Snapshot, key: &str) -> Option<Self> {
        let explanation = explain(snapshot, key)?;
        if explanation.is_locked() {
            return None;
        }
        Some(Self { note: explanation.rule()?, explanation })
    }

    pub fn allows(&self, value: &str) -> bool {
        self.explanation.allows(value)
    }

    /// Returns a warning that `option` is ignored because of this rule. `option` is an environment
    /// variable or a command-line option.
    pub fn refusal(&self, option: &str) -> Diagnostic {
        let (key, allowed_values) = (self.explanation.name(), self.note.message());
        let message = format!("{option} has no effect: for `{key}`, {allowed_values}");
        Diagnostic::warning(Problem::Overridden, message)
            .with_fix(self.note.fix().unwrap_or_default())
    }
}

/// Returns the fix to show if a rule refused the provider or model in `[section.name]`.
pub(crate) fn fix_for_refused_entry(
    snapshot: &Snapshot,
    section: &str,
    name: &str,
) -> Option<String> {
    let entry = explain(snapshot, &entry_key(section, name))?;
    if !entry.rows().iter().any(Row::is_refused) {
        return None;
    }
    let rule = explain(snapshot, section)?.rule()?;
    Some(format!("choose another, since {}", rule.message()))
}

/// Reports the rules that a user can bypass, and the models that a policy defines but does not
/// allow.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut reported_bypasses = Vec::new();
    for (key, equivalent_key) in equivalent_keys(snapshot) {
        let Some(rule) = Rule::for_key(snapshot, &key) else { continue };
        let is_equivalent_key_restricted = explain(snapshot, &equivalent_key)
            .is_some_and(|explanation| explanation.is_locked() || explanation.rule().is_some());
        // A rule with `*` covers many keys. Keys with the same rule and the same last segment share
        // one warning.
        let bypass =
            (rule.note.location().cloned(), equivalent_key.rsplit('.').next().map(str::to_owned));
        if is_equivalent_key_restricted || reported_bypasses.contains(&bypass) {
            continue;
        }
        let message = format!("a user can get round this rule with `{equivalent_key}`");
        let mut warning =
            Diagnostic::warning(Problem::Conflict, message).with_fix("give that key a rule too");
        if let Some(location) = rule.note.location() {
            warning = warning.at(location.clone());
        }
        reported_bypasses.push(bypass);
        findings.push(warning);
    }
    findings.extend(unlisted_models(snapshot));
    findings
}

/// Reports the models that the policy defines but leaves out of its rule for `default_model`. The
/// usual cause is a misspelt alias in the rule.
fn unlisted_models(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let Some(rule) = Rule::for_key(snapshot, "default_model") else { return Vec::new() };
    let mut notes = Vec::new();
    for (alias, table) in tables_defined_by_policy(snapshot, "models") {
        if !rule.allows(alias) {
            let message = "the rule for `default_model` does not list this model";
            let note = Diagnostic::note(Problem::Conflict, message).at(table.location());
            notes.push(note.with_fix("list its alias there, if users may choose it"));
        }
    }
    notes
}

/// Returns pairs of config keys. Setting the second key can have the same effect as setting the
/// first.
fn equivalent_keys(snapshot: &Snapshot) -> Vec<(String, String)> {
    let mut synonyms =
        vec![("active_search_provider".to_owned(), "services.active_search_provider".to_owned())];
    for model in table_keys_to_check(snapshot, "models") {
        synonyms.push((format!("{model}.provider"), format!("{model}.provider_id")));
        synonyms.push((format!("{model}.model"), format!("{model}.name")));
        for key in OVERRIDABLE_KEYS {
            synonyms.push((format!("{model}.{key}"), format!("{model}.overrides.{key}")));
        }
    }

    let mut pairs = Vec::new();
    for (first, second) in synonyms {
        pairs.push((first.clone(), second.clone()));
        pairs.push((second, first));
    }
    for provider in table_keys_to_check(snapshot, "providers") {
        let url = format!("{provider}.base_url");
        pairs.push((url.clone(), format!("{provider}.env")));
        pairs.push((url, "models.*.base_url".to_owned()));
    }
    pairs
}

/// Returns `section.*`, and the dotted key of each table that a policy defines under `section`.
fn table_keys_to_check(snapshot: &Snapshot, section: &str) -> Vec<String> {
    let mut keys = vec![format!("{section}.*")];
    keys.extend(
        tables_defined_by_policy(snapshot, section).map(|(name, _)| entry_key(section, name)),
    );
    keys
}

fn tables_defined_by_policy<'a>(
    snapshot: &'a Snapshot,
    section: &str,
) -> impl Iterator<Item = (&'a str, ConfigValue<'a>)> {
    let entries = snapshot.merged(&CONFIG).get(section).into_iter().flat_map(ConfigValue::entries);
    entries.filter(|(_, table)| table.source().is_lock())
}

fn entry_key(section: &str, name: &str) -> String {
    // A JSON string is also a quoted key in TOML.
    format!("{section}.{}", serde_json::Value::from(name))
}

fn explain(snapshot: &Snapshot, key: &str) -> Option<KeyExplanation> {
    snapshot.explain_key(key).ok().flatten()
}
