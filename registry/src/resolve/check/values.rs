//! Finding values that are valid, but probably do not do what the user wanted.

use crate::declare::{Rule, Value};
use crate::report::{Diagnostic, Problem, leftover_quotes, unexpanded_variable};
use crate::resolve::{SettingExplanation, Snapshot};
use crate::source::{Advice, EntryKind, Layer, winner};

/// Warns about values that still contain quotes or `${NAME}`. The user probably expected a shell to
/// remove the quotes or to expand the name.
pub(super) fn shell_syntax(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let check_setting = |explanation: &SettingExplanation| {
        // The host's folders were already checked during resolution.
        if matches!(explanation.setting().rule, Rule::Home | Rule::Folder) {
            return None;
        }
        let layer = winner(explanation.layers())?;
        let (value, place) = (layer.value()?, layer.location()?);
        let variable_text =
            place.variable_name().and_then(|name| snapshot.environment().text(name));
        let text = variable_text.map_or_else(|| value.exposed(), str::to_owned);
        // Report `${NAME}` only in a secret, a path or a URL, or if `${NAME}` is the whole value.
        // Other text may be a template or a command that the host expands itself.
        let cannot_be_template = matches!(value, Value::Secret(_) | Value::Path(_))
            || (text.contains("://") && !text.contains(' '))
            || (text.starts_with("${") && text.find('}') == Some(text.len() - 1));
        let mut finding = leftover_quotes(&text);
        if finding.is_none() && cannot_be_template {
            finding = unexpanded_variable(&text);
        }
        Some(finding?.at(place.clone()))
    };
    snapshot.settings.iter().filter_map(check_setting).collect()
}

/// A note for each environment variable or config key that is set, but has no effect.
pub(super) fn ignored(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let flag_notes = snapshot
        .flags
        .iter()
        .flat_map(|explanation| ignored_layers(explanation.flag().id(), explanation.layers()));
    let setting_notes = snapshot.settings.iter().flat_map(|explanation| {
        ignored_layers(explanation.setting().config_key().unwrap_or_default(), explanation.layers())
    });
    flag_notes.chain(setting_notes).collect()
}

/// Returns a note for each layer whose value has no effect. `key` is the config key to name in the
/// notes.
fn ignored_layers<T: PartialEq>(key: &str, layers: &[Layer<T>]) -> Vec<Diagnostic> {
    let Some(winner) = winner(layers) else {
        return Vec::new();
    };
    let losing_layers = layers.iter().filter(|layer| !layer.wins() && layer.value().is_some());
    let notes = losing_layers.filter_map(|layer| {
        let (entry_description, source_description) = match layer.source().info().entry? {
            EntryKind::Variable => ("this variable".to_owned(), "the variable"),
            EntryKind::Key => (format!("`{key}`"), "the file"),
        };
        let note = match winner.advice.as_deref() {
            _ if let (true, Some(rule)) = (layer.is_refused(), &layer.advice) => {
                let message = format!("{entry_description} has no effect: {}", rule.cause);
                Diagnostic::note(Problem::Overridden, message).with_fix(&rule.undo)
            }
            Some(Advice { name: Some(_), .. }) if layer.value() == winner.value() => return None,
            Some(Advice { name: Some(name), undo, .. }) => Diagnostic::note(
                Problem::Overridden,
                format!("{entry_description} is hidden by {name}"),
            )
            .with_fix(format!("{undo} to let {source_description} decide")),
            _ => Diagnostic::note(
                Problem::Overridden,
                format!("{entry_description} is ignored: it {}", winner.remark()),
            ),
        };
        Some(note.at(layer.location()?.clone()))
    });
    notes.collect()
}
