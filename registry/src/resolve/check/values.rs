//! Values that are valid, and still do not do what the user wanted.

use crate::declare::{Rule, Value};
use crate::report::{Diagnostic, Problem, leftover_quotes, unexpanded_variable};
use crate::resolve::{SettingExplanation, Snapshot};
use crate::source::{Advice, EntryKind, Layer, winner};

/// Quotes and `${NAME}` that a shell would have replaced.
pub(super) fn shell_syntax(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let in_setting = |state: &SettingExplanation| {
        // Resolution has checked the host's folders.
        let is_folder = matches!(state.setting().rule, Rule::Home | Rule::Folder);
        let layer = winner(state.layers()).filter(|_| !is_folder)?;
        let (value, place) = (layer.value()?, layer.location()?);
        let variable = place.variable_name().and_then(|name| snapshot.environment().text(name));
        let text = variable.map_or_else(|| value.exposed(), str::to_owned);
        // Other text may be a template or a command, which the host expands itself.
        let is_literal = matches!(value, Value::Secret(_) | Value::Path(_))
            || (text.contains("://") && !text.contains(' '))
            || (text.starts_with("${") && text.find('}') == Some(text.len() - 1));
        let finding =
            leftover_quotes(&text).or_else(|| unexpanded_variable(&text).filter(|_| is_literal));
        Some(finding?.at(place.clone()))
    };
    snapshot.settings.iter().filter_map(in_setting).collect()
}

pub(super) fn ignored(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let flags =
        snapshot.flags.iter().flat_map(|state| ignored_layers(state.flag().id(), state.layers()));
    let settings = snapshot.settings.iter().flat_map(|state| {
        ignored_layers(state.setting().config_key().unwrap_or_default(), state.layers())
    });
    flags.chain(settings).collect()
}

/// A note for each variable or key that differs from the layer that wins.
fn ignored_layers<T: PartialEq>(key: &str, layers: &[Layer<T>]) -> Vec<Diagnostic> {
    let Some(winner) = winner(layers) else {
        return Vec::new();
    };
    // A broken file counts as opting out, though it may have no such key.
    let is_written = |layer: &Layer<T>| layer.has_entry && layer.value().is_some();
    let losers = layers.iter().filter(|layer| !layer.wins() && is_written(layer));
    let notes = losers.filter_map(|layer| {
        let (subject, owner) = match layer.source().info().entry? {
            EntryKind::Variable => ("this variable".to_owned(), "the variable"),
            EntryKind::Key => (format!("`{key}`"), "the file"),
        };
        let note = match winner.advice.as_deref() {
            _ if let (true, Some(rule)) = (layer.is_refused(), &layer.advice) => {
                let message = format!("{subject} has no effect: {}", rule.cause);
                Diagnostic::note(Problem::Overridden, message).with_fix(&rule.undo)
            }
            Some(Advice { name: Some(_), .. }) if layer.value() == winner.value() => return None,
            Some(Advice { name: Some(name), undo, .. }) => {
                Diagnostic::note(Problem::Overridden, format!("{subject} is hidden by {name}"))
                    .with_fix(format!("{undo} to let {owner} decide"))
            }
            _ => Diagnostic::note(
                Problem::Overridden,
                format!("{subject} is ignored: it {}", winner.remark()),
            ),
        };
        Some(note.at(layer.location()?.clone()))
    });
    notes.collect()
}
