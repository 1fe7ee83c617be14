//! The lines that the registry itself writes to the log. Each public function here logs one kind of
//! event.

use std::path::Path;

use super::LoggedValue;
use crate::config::Toggle;
use crate::declare::{Flag, Host, Value};
use crate::environment::Environment;
use crate::live::{Actor, Destination, Event, KeyChange, Saved, SavedValue};
use crate::logs::OWN_TARGET;
use crate::report::{Diagnostic, Severity};
use crate::resolve::Snapshot;
use crate::source::{Layer, Source, winner};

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
        .explain_all()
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
    fn winner_to_log<T>(layers: &[Layer<T>], source: Source) -> Option<&Layer<T>> {
        winner(layers).filter(|layer| layer.is_logged && layer.source() == source)
    }
    let pid = std::process::id();
    for &source in Source::ORDER {
        let phrase = source.phrase();
        for explanation in snapshot.explain_all() {
            let Some(layer) = winner_to_log(explanation.layers(), source) else { continue };
            let (flag, enabled) = (explanation.flag().id(), explanation.enabled());
            let at = layer.location().map(tracing::field::display);
            tracing::info!(target: OWN_TARGET, flag, enabled, at, pid, "set by {phrase}");
        }
        for explanation in snapshot.explain_all_settings() {
            let Some(layer) = winner_to_log(explanation.layers(), source) else { continue };
            let (setting, at) =
                (explanation.setting().name(), layer.location().map(tracing::field::display));
            tracing::info!(target: OWN_TARGET, setting, at, pid, "set by {phrase}");
        }
    }
    let leaves = snapshot.logged_table_leaves();
    for leaf in leaves.iter().take(MAX_KEY_LINES) {
        tracing::info!(target: OWN_TARGET, setting = leaf.key, at = %leaf.location, pid, "set by {}", leaf.source.phrase());
    }
    log_omitted_key_count(leaves.len(), "set");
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

/// Logs a saved toggle. `old` is the value that the file had before the save.
pub(crate) fn flag_toggled(
    saved: &Saved,
    old: &LoggedValue,
    file: Destination,
    environment: &Environment,
) {
    let Actor { program, user, pid } = Actor::current(environment);
    let explanation = &saved.explanation;
    let action = match saved.toggle {
        Toggle::Enable => "enable",
        Toggle::Disable => "disable",
        Toggle::Reset => "reset",
    };
    let new = LoggedValue::of(saved.toggle.config_value().map(Value::Bool).as_ref());
    // A field that is `None` is left out of the line.
    let needs_restart = if explanation.pending().is_some() { Some(true) } else { None };
    let deciding_source = explanation.after_restart().source();
    let decided_by = if saved.overridden.is_some() { Some(deciding_source.name()) } else { None };
    tracing::info!(target: OWN_TARGET,
        flag = explanation.flag().id(),
        action,
        %old,
        %new,
        changed = saved.changed,
        needs_restart,
        decided_by,
        file = file.source().name(),
        program,
        user,
        pid,
        "flag toggled"
    );
}

pub(crate) fn unknown_flag_removed(id: &str, file: Destination, environment: &Environment) {
    let file = file.source().name();
    let Actor { program, user, pid } = Actor::current(environment);
    tracing::info!(target: OWN_TARGET, flag = id, file, program, user, pid, "unknown flag removed");
}

/// Logs a saved setting. `old` and `new` are the values in the file before and after the save.
pub(crate) fn setting_saved(
    saved: &SavedValue,
    old: &LoggedValue,
    new: &LoggedValue,
    file: Destination,
    environment: &Environment,
) {
    let Actor { program, user, pid } = Actor::current(environment);
    tracing::info!(target: OWN_TARGET,
        setting = saved.key,
        action = if saved.saved.is_some() { "set" } else { "unset" },
        %old,
        %new,
        changed = saved.changed,
        decided_by = if saved.overridden.is_some() { Some(saved.source.name()) } else { None },
        file = file.source().name(),
        program,
        user,
        pid,
        "setting saved"
    );
}

/// Logs one line for each change, and each new diagnostic. Changes to `saved_keys` are skipped,
/// because the code that saves them also logs them.
pub(crate) fn changes(old: &Snapshot, new: &Snapshot, events: &[Event], saved_keys: &[String]) {
    let Actor { program, user, pid } = Actor::current(new.environment());
    let host = new.catalog().host();
    let is_saved = |key: &str| saved_keys.iter().any(|saved| saved == key);
    for event in events {
        match event {
            Event::Flag(change) if is_saved(&flag_key(host, change.flag)) => {}
            Event::Flag(change) => {
                let (flag, source) = (change.flag.id(), change.source.name());
                tracing::info!(target: OWN_TARGET, flag, old = change.old, new = change.new, source, program, user, pid, "flag changed");
            }
            Event::Setting { new, .. } if new.setting().config_key().is_some_and(is_saved) => {}
            Event::Setting { old, new } => {
                let (info, source) = (new.setting(), new.source().name());
                let [old, new] = [old, new].map(|explanation| {
                    LoggedValue::of(
                        explanation
                            .value()
                            .map(|value| info.value_for_name(value.clone()))
                            .as_ref(),
                    )
                });
                tracing::info!(target: OWN_TARGET, setting = info.name(), %old, %new, source, program, user, pid, "setting changed");
            }
            Event::Table(change) => {
                let is_not_from_save = |change: &&KeyChange| {
                    !saved_keys.iter().any(|saved| is_at_or_below(&change.key, saved))
                };
                let changes = Vec::from_iter(change.keys().iter().filter(is_not_from_save));
                for change in changes.iter().take(MAX_KEY_LINES) {
                    let (setting, source) = (&change.key, change.source.name());
                    let [old, new] = [&change.old, &change.new]
                        .map(|value| LoggedValue::in_table(value.as_ref()));
                    tracing::info!(target: OWN_TARGET, setting, %old, %new, source, program, user, pid, "setting changed");
                }
                log_omitted_key_count(changes.len(), "changed");
            }
            Event::FileFixed(path) => {
                tracing::info!(target: OWN_TARGET, at = %path.display(), pid, "the file can be used again");
            }
            // These two events need no line here. A broken file is logged below as a diagnostic,
            // and the line for a toggle already says whether a restart is needed.
            Event::FileBroken(_) | Event::RestartPending { .. } => {}
        }
    }
    for new_diagnostic in new.diagnostics() {
        if !old.diagnostics().contains(new_diagnostic) {
            diagnostic(new_diagnostic);
        }
    }
}

/// The dotted key of `flag` in a config file.
pub(crate) fn flag_key(host: &Host, flag: &Flag) -> String {
    format!("{}.{}", host.flags_table, flag.id())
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
