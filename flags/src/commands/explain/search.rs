//! Finding a flag or a setting by name, and suggesting similar names when the name is not exact.

use std::io::Write;

use jarvis_registry::user_text::quoted;
use jarvis_registry::{Catalog, KeyExplanation, Problem, Snapshot, Stage};

use crate::commands::{Context, Failure};
use crate::console::BOLD;
use crate::wording::searchable;

struct Suggestion {
    /// All names of the flag or the setting, separated by commas.
    names: String,
    description: String,
}

/// Explains the flag or the key called `word`. If there is no exact match, lists on stderr the
/// flags and settings whose names or descriptions contain `word`, and then fails.
pub(super) fn find_or_suggest(
    context: &Context,
    snapshot: &Snapshot,
    word: &str,
) -> Result<KeyExplanation, Failure> {
    let error = match context.explain(snapshot, word) {
        Ok(exact_match) => return Ok(exact_match),
        Err(error) => error,
    };
    let suggestions = suggestions(snapshot.catalog(), word);
    if suggestions.is_empty() || error.problem() == Problem::Removed {
        return Err(error.into());
    }
    let mut console = context.console.on_stderr();
    writeln!(console, "These match {}. Give one of their names to see its value.", quoted(word))?;
    for Suggestion { names, description } in suggestions {
        writeln!(console, "\n  {BOLD}{names}{BOLD:#}")?;
        console.paragraph("      ", &description)?;
    }
    Err(Failure::Reported)
}

/// The settings and flags that match `word`. Matches in a name come before matches in a
/// description.
fn suggestions(catalog: &Catalog, word: &str) -> Vec<Suggestion> {
    let mut candidates = Vec::new();
    for setting in catalog.settings() {
        let names = Vec::from_iter(setting.config_key().into_iter().chain(setting.variable()));
        candidates.push(Suggestion { names: names.join(", "), description: setting.description() });
    }
    for flag in catalog.flags().iter().filter(|flag| flag.stage() != Stage::Internal) {
        let names = Vec::from_iter([flag.id()].into_iter().chain(flag.variable()));
        let description = format!("{}: {}", flag.title(), flag.summary());
        candidates.push(Suggestion { names: names.join(", "), description });
    }
    let search_text = searchable(word);
    let has_word = |text: &str| !search_text.is_empty() && searchable(text).contains(&search_text);
    candidates
        .retain(|suggestion| has_word(&suggestion.names) || has_word(&suggestion.description));
    candidates.sort_by_key(|suggestion| !has_word(&suggestion.names));
    candidates
}
