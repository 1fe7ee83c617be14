//! Finding values that are valid, but probably do not do what the user wanted.

use crate::declare::Type;
use crate::model::{Diagnostic, Problem, Source, Value, leftover_quotes, unexpanded_variable};
use crate::resolve::{KeyExplanation, Row, Snapshot};
use crate::text::quoted_key;

/// Warns about values that still contain quotes or `${NAME}`. The user probably expected a shell to
/// remove the quotes or to expand the name.
pub(super) fn shell_syntax(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let check_setting = |explanation: &KeyExplanation| {
        let declaration = explanation.declaration();
        // The host's folders were already checked during resolution.
        if matches!(declaration.value_type, Type::Home | Type::Folder) {
            return None;
        }
        let row = explanation.winner()?;
        let (value, place) = (row.value()?, row.location()?);
        let variable_text =
            place.variable_name().and_then(|name| snapshot.environment().text(name));
        let text = variable_text.map_or_else(|| value.exposed(), str::to_owned);
        // Report `${NAME}` only in a secret, a path or a URL, or if `${NAME}` is the whole value.
        // Other text may be a template or a command that the host expands itself.
        let cannot_be_template = matches!(value, Value::Secret(_) | Value::Path(_))
            || (text.contains("://") && !text.contains(' '))
            || ((text.starts_with("${") || text.starts_with("{env:"))
                && text.find('}') == Some(text.len() - 1));
        let mut finding = leftover_quotes(&text);
        if finding.is_none() && cannot_be_template {
            finding = unexpanded_variable(&text);
        }
        Some(finding?.at(place.clone()).about(declaration.key_or_variable()))
    };
    snapshot.settings.iter().filter_map(check_setting).collect()
}

/// A note for each variable or config key that is set, but has no effect.
pub(super) fn ignored(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let table_keys = snapshot.explain_all_table_keys();
    let mut notes = Vec::new();
    for explanation in snapshot.flags_and_settings().chain(&table_keys) {
        notes.extend(explanation.rows().iter().filter_map(|row| note_on(row, explanation)));
    }
    notes
}

fn note_on(row: &Row, explanation: &KeyExplanation) -> Option<Diagnostic> {
    if row.wins()
        || row.value().is_none()
        || row.rule().is_some()
        || !(row.has_answer() || row.is_refused())
    {
        return None;
    }
    // Defaults are there to be hidden, and an override without effect has had its warning.
    let (entry, holder) = match row.source() {
        Source::Env if row.is_from_list() => (quoted_key(&explanation.name()), "the list"),
        Source::Env => ("this variable".to_owned(), "the variable"),
        source if source.beats(Source::System) && row.origin.as_ref()?.is_file() => {
            (quoted_key(&explanation.name()), "the file")
        }
        _ => return None,
    };
    let target = explanation.target();
    let note = |message: String| Diagnostic::note(Problem::Overridden, message);
    let note = if row.is_refused() {
        let rule = row.advice(&target)?;
        note(format!("{entry} has no effect: {}", rule.cause)).with_fix(rule.undo())
    } else {
        let winner = explanation.winner()?;
        let advice = winner.advice(&target);
        match &advice {
            Some(advice) if advice.name.is_some() && row.value() == winner.value() => return None,
            _ if let Some(line) = line_of_other_name(row, winner) => {
                note(format!("{entry} is also set on line {line}, under a name that wins"))
                    .with_fix("remove one of the two")
            }
            Some(advice) if let Some(name) = &advice.name => {
                note(format!("{entry} is hidden by {name}"))
                    .with_fix(format!("{} to let {holder} decide", advice.undo()))
            }
            _ => note(format!("{entry} is ignored: it {}", winner.remark())),
        }
    };
    Some(note.at(row.location()?.clone()).about(target.key_or_variable()))
}

/// The line of `winner`, if it is the same key under another name in the file of `row`.
fn line_of_other_name(row: &Row, winner: &Row) -> Option<u32> {
    let (own, other) = (row.location()?, winner.location()?);
    other.line().filter(|_| row.other_name() != winner.other_name() && own.path() == other.path())
}

/// A note for each flag that is on by default, but that a roll-out keeps off. The rule probably
/// dates from when the flag was off by default.
pub(super) fn held_back(snapshot: &Snapshot) -> impl Iterator<Item = Diagnostic> {
    snapshot.flags.iter().filter_map(|explanation| {
        let flag = explanation.flag();
        let row = explanation.winner().filter(|row| row.source() == Source::Rollout)?;
        if row.is_on() || !flag.default_enabled() {
            return None;
        }
        let message =
            format!("`{}` is on by default, but a roll-out still holds it back", flag.id());
        let own_way = row.advice(&explanation.target())?.undo();
        let note = Diagnostic::note(Problem::Overridden, message)
            .with_fix(format!("{own_way}, or ask the publisher whether the rule is still needed"));
        Some(note.about(explanation.declaration().key_or_variable()))
    })
}
