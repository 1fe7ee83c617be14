//! How a policy's rules on Jarvis's tables bind the other ways to give the same value.

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Layer, Problem, Snapshot};

use crate::tables::CONFIG;

/// The keys of a model that its table `overrides` may set too.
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

/// A policy's rule on a key that the policy does not lock.
pub(crate) struct Rule {
    key: KeyExplanation,
    /// What the rule allows, and whom to ask about it.
    pub note: Diagnostic,
}

impl Rule {
    pub fn on(snapshot: &Snapshot, key: &str) -> Option<Self> {
        let key = explain(snapshot, key)?;
        if key.is_locked() {
            return None;
        }
        Some(Self { note: key.rule()?, key })
    }

    pub fn allows(&self, value: &str) -> bool {
        self.key.allows(value)
    }

    /// The warning that the rule refuses the value of `option`, which is a variable or an argument.
    pub fn refusal(&self, option: &str) -> Diagnostic {
        let (key, allowed) = (self.key.key(), self.note.message());
        let message = format!("{option} has no effect: for `{key}`, {allowed}");
        Diagnostic::warning(Problem::Overridden, message)
            .with_fix(self.note.fix().unwrap_or_default())
    }
}

/// The fix to give if the table of a provider or a model is missing because a rule refuses it.
pub(crate) fn fix_for_refused_entry(
    snapshot: &Snapshot,
    section: &str,
    name: &str,
) -> Option<String> {
    let entry = explain(snapshot, &entry_key(section, name))?;
    if !entry.layers().iter().any(Layer::is_refused) {
        return None;
    }
    let rule = explain(snapshot, section)?.rule()?;
    Some(format!("choose another, since {}", rule.message()))
}

/// Warnings about rules that a user can get round, or that rule out the policy's own models.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (key, other) in equivalent_keys(snapshot) {
        let Some(rule) = Rule::on(snapshot, &key) else { continue };
        let is_bound = explain(snapshot, &other)
            .is_some_and(|other| other.is_locked() || other.rule().is_some());
        // A rule with `*` covers many keys, and needs only one warning for each way round it.
        let way_round =
            (rule.note.location().cloned(), other.rsplit('.').next().map(str::to_owned));
        if is_bound || found.iter().any(|(earlier, _)| *earlier == way_round) {
            continue;
        }
        let message = format!("a user can get round this rule with `{other}`");
        let mut warning =
            Diagnostic::warning(Problem::Conflict, message).with_fix("give that key a rule too");
        if let Some(place) = rule.note.location() {
            warning = warning.at(place.clone());
        }
        found.push((way_round, warning));
    }
    let mut found = Vec::from_iter(found.into_iter().map(|(_, warning)| warning));
    found.extend(unlisted_models(snapshot));
    found
}

/// A misspelt alias in the list for `default_model` shows as a model of the policy's that is left out.
fn unlisted_models(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let Some(rule) = Rule::on(snapshot, "default_model") else { return Vec::new() };
    let mut notes = Vec::new();
    for (alias, table) in entries_of_policy(snapshot, "models") {
        if !rule.allows(alias) {
            let message = "the rule for `default_model` does not list this model";
            let note = Diagnostic::note(Problem::Conflict, message).at(table.location());
            notes.push(note.with_fix("list its alias there, if users may choose it"));
        }
    }
    notes
}

/// Pairs of keys, in which the second can take the place of the first.
fn equivalent_keys(snapshot: &Snapshot) -> Vec<(String, String)> {
    let mut synonyms =
        vec![("active_search_provider".to_owned(), "services.active_search_provider".to_owned())];
    for model in entries_to_check(snapshot, "models") {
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
    for provider in entries_to_check(snapshot, "providers") {
        let url = format!("{provider}.base_url");
        pairs.push((url.clone(), format!("{provider}.env")));
        pairs.push((url, "models.*.base_url".to_owned()));
    }
    pairs
}

/// The key of any entry under `section`, and the keys of the entries that a policy defines.
fn entries_to_check(snapshot: &Snapshot, section: &str) -> Vec<String> {
    let mut keys = vec![format!("{section}.*")];
    keys.extend(entries_of_policy(snapshot, section).map(|(name, _)| entry_key(section, name)));
    keys
}

fn entries_of_policy<'a>(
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
