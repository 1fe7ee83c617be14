//! The lines that the registry itself writes to the log. Each public function here logs one kind of
//! event.

use std::path::Path;

use super::{Actor, LoggedValue, OWN_TARGET};
use crate::environment::Environment;
use crate::load::Layer;
use crate::model::{Diagnostic, Severity, Source, Value};
use crate::resolve::{KeyChange, KeyExplanation, Snapshot};

/// One event logs at most this many table keys, one key per line. Without a limit, a large table
/// could push everything else out of the log.
const MAX_KEY_LINES: usize = 100;

/// Logs the engine, the enabled flags and the diagnostics at start-up.
pub(crate) fn start(snapshot: &Snapshot) {
    // The log cuts off long lines, so a long list of flags is split over several lines.
    const FLAGS_PER_LINE: usize = 40;
    // Write `id(source)`, not `id=source`. An id such as `x-token` looks like a credential's name,
    // so the log would mask the text after `=`.
    let enabled: Vec<_> = snapshot
        .flags
        .iter()
        .filter(|explanation| explanation.enabled())
        .map(|explanation| format!("{}({})", explanation.flag().id(), explanation.source()))
        .collect();
    let mut lines = enabled.chunks(FLAGS_PER_LINE).map(|flags| flags.join(","));
    let engine = snapshot.engine().name();
    let Actor { program, user, pid } = Actor::current(snapshot.environment());
    tracing::info!(target: OWN_TARGET, engine, enabled = lines.next().unwrap_or_default(), program, user, pid, "started");
    for enabled in lines {
        tracing::info!(target: OWN_TARGET, enabled, pid, "also enabled");
    }
    log_easily_missed_values(snapshot);
    snapshot.diagnostics().iter().for_each(diagnostic);
}

/// Users easily overlook some sources, such as a policy. This function logs one line for each value
/// that such a source decides. For a setting, the line gives the name but not the value.
fn log_easily_missed_values(snapshot: &Snapshot) {
    let is_logged = |explanation: &&KeyExplanation| {
        explanation
            .winner()
            .is_some_and(|row| row.is_logged() && row.source() == explanation.source())
    };
    let has_logged_part = snapshot
        .tables
        .iter()
        .flat_map(|table| &table.input.parts)
        .any(|part| part.origin.is_logged() && part.item.is_some())
        || snapshot.layers.of(Source::Policy).iter().any(|policy| policy.contents.file.exists);
    let table_keys = if has_logged_part { snapshot.explain_all_table_keys() } else { Vec::new() };
    let table_keys = Vec::from_iter(table_keys.iter().filter(is_logged));
    let mut declared = Vec::from_iter(snapshot.flags_and_settings().filter(is_logged));
    declared.sort_by_key(|explanation| explanation.source().rank());

    let pid = std::process::id();
    for explanation in declared.iter().chain(table_keys.iter().take(MAX_KEY_LINES)) {
        let at = explanation.winner().and_then(|row| row.location()).map(tracing::field::display);
        let phrase = explanation.source().phrase();
        match explanation.declaration().flag() {
            Some(flag) => {
                let (flag, enabled) = (flag.id(), explanation.is_on());
                tracing::info!(target: OWN_TARGET, flag, enabled, at, pid, "set by {phrase}");
            }
            None => {
                let setting = explanation.for_variable().name();
                tracing::info!(target: OWN_TARGET, setting, at, pid, "set by {phrase}");
            }
        }
    }
    log_omitted_key_count(table_keys.len(), "set");
}

/// If `key_count` is over [`MAX_KEY_LINES`], logs how many keys were omitted. `verb` says what
/// happened to the keys, such as "set".
fn log_omitted_key_count(key_count: usize, verb: &str) {
    if key_count > MAX_KEY_LINES {
        tracing::info!(target: OWN_TARGET, count = key_count - MAX_KEY_LINES, pid = std::process::id(), "more keys of tables {verb}");
    }
}

pub(crate) fn trust_saved(root: &Path, trusted: bool, changed: bool, environment: &Environment) {
    let project = root.display();
    let Actor { program, user, pid } = Actor::current(environment);
    tracing::info!(target: OWN_TARGET, %project, trusted, changed, program, user, pid, "project trust set");
}

/// One key that was saved to a file.
pub(crate) struct Save<'a> {
    /// The key's state after the save.
    pub explanation: &'a KeyExplanation,
    /// The file as it was before the save.
    pub old_file: &'a Layer,
    /// The path of that file, if it is in a project. The log is shared by all projects.
    pub project_file: Option<&'a Path>,
    /// The value that the file has now.
    pub value: Option<&'a Value>,
    pub changed: bool,
    pub is_overridden: bool,
}

pub(crate) fn saved(save: &Save<'_>, environment: &Environment) {
    let Actor { program, user, pid } = Actor::current(environment);
    let Save { explanation, changed, .. } = *save;
    let (after_restart, file) = (explanation.after_restart(), save.old_file.source().name());
    let [old, new] = old_and_new(save);
    // A field that is `None` is left out of the line.
    let at = save.project_file.map(|path| tracing::field::display(path.display()));
    let decided_by = if save.is_overridden { Some(after_restart.source().name()) } else { None };
    let Some(flag) = explanation.declaration().flag().map(|flag| flag.id()) else {
        let setting = explanation.target().key_or_variable();
        let action = if save.value.is_some() { "set" } else { "unset" };
        return tracing::info!(target: OWN_TARGET, setting, action, %old, %new, changed, decided_by, file, at, program, user, pid, "setting saved");
    };
    let action = match save.value {
        Some(Value::Bool(true)) => "enable",
        Some(_) => "disable",
        None => "reset",
    };
    let needs_restart =
        if explanation.value() != after_restart.value() { Some(true) } else { None };
    tracing::info!(target: OWN_TARGET, flag, action, %old, %new, changed, needs_restart, decided_by, file, at, program, user, pid, "flag toggled");
}

/// What the file had for the key before the save, and what it has now.
fn old_and_new(save: &Save<'_>) -> [LoggedValue; 2] {
    let target = save.explanation.target();
    let Some(table) = target.table() else {
        let old = match save.old_file.entry(target.index).map(|entry| &entry.value) {
            Some(Ok(value)) => LoggedValue::of(value.as_ref()),
            Some(Err(_)) => LoggedValue::Invalid,
            None => LoggedValue::Unset,
        };
        return [old, LoggedValue::of(save.value)];
    };
    let part = save.old_file.part(target.index);
    let old =
        part.root().and_then(|root| target.read(table.find(root, &target.path)?.node()?).ok()?);
    [old.as_ref(), save.value].map(|value| LoggedValue::in_table(&target, value))
}

pub(crate) fn unknown_flag_removed(id: &str, file: Source, environment: &Environment) {
    let file = file.name();
    let Actor { program, user, pid } = Actor::current(environment);
    tracing::info!(target: OWN_TARGET, flag = id, file, program, user, pid, "unknown flag removed");
}

pub(crate) fn unread_key_removed(key: &str, file: Source, environment: &Environment) {
    let (setting, file) = (key, file.name());
    let Actor { program, user, pid } = Actor::current(environment);
    tracing::info!(target: OWN_TARGET, setting, file, program, user, pid, "unread key removed");
}

/// Logs one line for each change, and each new diagnostic. Changes to `saved_keys` are skipped,
/// because the code that saves them also logs them.
pub(crate) fn changes(
    old: &Snapshot,
    new: &Snapshot,
    changes: &[KeyChange],
    saved_keys: &[String],
) {
    let Actor { program, user, pid } = Actor::current(new.environment());
    for path in old.files_fixed_in(new) {
        tracing::info!(target: OWN_TARGET, at = %path.display(), pid, "the file can be used again");
    }
    let is_saved =
        |change: &&KeyChange| saved_keys.iter().any(|saved| is_at_or_below(&change.key, saved));
    let mut table_key_count = 0;
    for change in changes.iter().filter(|change| !is_saved(change)) {
        let (declaration, source) = (new.catalog().declaration(change.index), change.source.name());
        if let Some(flag) = declaration.flag().map(|flag| flag.id()) {
            let is_on = change.new == Some(Value::Bool(true));
            tracing::info!(target: OWN_TARGET, flag, old = !is_on, new = is_on, source, program, user, pid, "flag changed");
            continue;
        }
        let (setting, [old, new]) = if declaration.table().is_some() {
            table_key_count += 1;
            // No key is declared for the table as a whole, so its texts stay hidden.
            let whole = || new.catalog().target(change.index);
            let key = new.catalog().find(&change.key).unwrap_or_else(|_| whole());
            (
                change.key.clone(),
                [&change.old, &change.new].map(|value| LoggedValue::in_table(&key, value.as_ref())),
            )
        } else {
            let [old, new] =
                [old, new].map(|snapshot| snapshot.explanation_at(change.index).for_variable());
            (new.name(), [old, new].map(|explanation| LoggedValue::of(explanation.value())))
        };
        if table_key_count <= MAX_KEY_LINES {
            tracing::info!(target: OWN_TARGET, setting, %old, %new, source, program, user, pid, "setting changed");
        }
    }
    log_omitted_key_count(table_key_count, "changed");
    for new_diagnostic in new.diagnostics() {
        if !old.diagnostics().contains(new_diagnostic) {
            diagnostic(new_diagnostic);
        }
    }
}

fn is_at_or_below(key: &str, table: &str) -> bool {
    key.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic) {
    let (message, fix) = (diagnostic.message(), diagnostic.fix());
    let at = diagnostic.location().map(tracing::field::display);
    match diagnostic.severity() {
        Severity::Error => tracing::error!(target: OWN_TARGET, at, fix, "{message}"),
        Severity::Warning => tracing::warn!(target: OWN_TARGET, at, fix, "{message}"),
        Severity::Note => tracing::info!(target: OWN_TARGET, at, fix, "{message}"),
    }
}
