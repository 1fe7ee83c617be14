//! Searching the names and the descriptions for a word that is no exact name.

use jarvis_registry::user_text::shell_word;
use jarvis_registry::{Diagnostic, KeyExplanation, Problem, Snapshot};

use crate::commands::{Context, settings};
use crate::wording::{in_backticks, searchable};

const MAX_SUGGESTIONS: usize = 8;

/// Adds to the `error` about `word` the names that a search for it finds.
pub(super) fn with_matches(context: &Context, error: Diagnostic, word: &str) -> Diagnostic {
    let snapshot = context.registry.snapshot();
    let names = Vec::from_iter(matches(&snapshot, word).iter().map(KeyExplanation::name));
    if names.is_empty() || error.problem() == Problem::Removed {
        return error;
    }
    let shown = in_backticks(names.iter().take(MAX_SUGGESTIONS));
    let search = context.host().command_line(&format!("settings {}", shell_word(word)));
    error.with_fix(format!("give a whole name, such as {shown}; `{search}` describes them all"))
}

/// The flags and keys that match `word`. Matches in a name come before matches in a description.
pub(in crate::commands) fn matches(snapshot: &Snapshot, word: &str) -> Vec<KeyExplanation> {
    let search_text = searchable(word);
    let has_word = |text: &str| !search_text.is_empty() && searchable(text).contains(&search_text);
    let has_it_in_name = |key: &KeyExplanation| {
        has_word(&key.name()) || key.declaration().variable().is_some_and(has_word)
    };
    let has_it_in_text = |key: &KeyExplanation| {
        has_word(&key.description())
            || key.declaration().flag().is_some_and(|flag| has_word(flag.title()))
    };
    let mut keys = settings::all_keys(snapshot);
    keys.retain(|key| has_it_in_name(key) || has_it_in_text(key));
    keys.sort_by_key(|key| !has_it_in_name(key));
    keys
}
