//! What the registry itself logs.

use std::path::Path;

use super::Shown;
use crate::config::Toggle;
use crate::declare::{Flag, Host, Value};
use crate::environment::Environment;
use crate::live::{Actor, Destination, Event, KeyChange, Saved, SavedValue};
use crate::logs::OWN_TARGET;
use crate::report::{Diagnostic, Severity};
use crate::resolve::Snapshot;
use crate::source::{Layer, Source, winner};

/// A large table must not push everything else out of the log.
const MAX_KEY_LINES: usize = 100;

pub(crate) fn start(snapshot: &Snapshot) {
    // Few enough for a line to stay under its limit.
    const FLAGS_PER_LINE: usize = 40;
    let enabled = snapshot.explain_all().iter().filter(|state| state.enabled());
    // No `=` or `:`, after which a flag called `x-token` would have its source masked.
    let enabled: Vec<_> =
        enabled.map(|state| format!("{}({})", state.flag().id(), state.source())).collect();
    let mut lines = enabled.chunks(FLAGS_PER_LINE).map(|flags| flags.join(","));
    let engine = snapshot.engine().name();
    let Actor { program, user, pid } = Actor::current(snapshot.environment());
    tracing::info!(target: OWN_TARGET, engine, enabled = lines.next().unwrap_or_default(), program, user, pid, "started");
    lines.for_each(|enabled| tracing::info!(target: OWN_TARGET, enabled, pid, "also enabled"));
    decisions(snapshot);
    snapshot.diagnostics().iter().for_each(diagnostic);
}

/// A line for each value that a source decides which the user may not think of. A setting's value
/// is left out.
fn decisions(snapshot: &Snapshot) {
    fn logged<T>(layers: &[Layer<T>], source: Source) -> Option<&Layer<T>> {
        winner(layers).filter(|layer| layer.is_logged && layer.source() == source)
    }
    let pid = std::process::id();
    for &source in Source::ORDER {
        let phrase = source.phrase();
        for state in snapshot.explain_all() {
            let Some(layer) = logged(state.layers(), source) else { continue };
            let (flag, enabled) = (state.flag().id(), state.enabled());
            let at = layer.location().map(tracing::field::display);
            tracing::info!(target: OWN_TARGET, flag, enabled, at, pid, "set by {phrase}");
        }
        for state in snapshot.explain_all_settings() {
            let Some(layer) = logged(state.layers(), source) else { continue };
            let (setting, at) =
                (state.setting().name(), layer.location().map(tracing::field::display));
            tracing::info!(target: OWN_TARGET, setting, at, pid, "set by {phrase}");
        }
    }
    let leaves = snapshot.logged_table_leaves();
    for leaf in leaves.iter().take(MAX_KEY_LINES) {
        tracing::info!(target: OWN_TARGET, setting = leaf.key, at = %leaf.location, pid, "set by {}", leaf.source.phrase());
    }
    count_more_keys(leaves.len(), "set");
}

fn count_more_keys(count: usize, verb: &str) {
    if count > MAX_KEY_LINES {
        tracing::info!(target: OWN_TARGET, count = count - MAX_KEY_LINES, pid = std::process::id(), "more keys of tables {verb}");
    }
}

pub(crate) fn trust(root: &Path, trusted: bool, changed: bool, environment: &Environment) {
    let (project, Actor { program, user, pid }) = (root.display(), Actor::current(environment));
    tracing::info!(target: OWN_TARGET, %project, trusted, changed, program, user, pid, "project trust set");
}

/// `old` is what the file said before.
pub(crate) fn toggle(saved: &Saved, old: &Shown, file: Destination, environment: &Environment) {
    let Actor { program, user, pid } = Actor::current(environment);
    let state = &saved.explanation;
    let action = match saved.toggle {
        Toggle::Enable => "enable",
        Toggle::Disable => "disable",
        Toggle::Reset => "reset",
    };
    let new = Shown::of(saved.toggle.config_value().map(Value::Bool).as_ref());
    tracing::info!(target: OWN_TARGET,
        flag = state.flag().id(),
        action,
        %old,
        %new,
        changed = saved.changed,
        needs_restart = state.pending().map(|_| true),
        decided_by = saved.overridden.as_ref().map(|_| state.after_restart().source().name()),
        file = file.source().name(),
        program,
        user,
        pid,
        "flag toggled"
    );
}

pub(crate) fn unknown_removed(id: &str, file: Destination, environment: &Environment) {
    let (file, Actor { program, user, pid }) = (file.source().name(), Actor::current(environment));
    tracing::info!(target: OWN_TARGET, flag = id, file, program, user, pid, "unknown flag removed");
}

/// `old` and `new` are what the file said before, and says now.
pub(crate) fn saved_value(
    saved: &SavedValue,
    old: &Shown,
    new: &Shown,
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
        decided_by = saved.overridden.as_ref().map(|_| saved.source.name()),
        file = file.source().name(),
        program,
        user,
        pid,
        "setting saved"
    );
}

/// A line for each change, except those of `saved_keys`, for which the save writes a line itself.
pub(crate) fn update(old: &Snapshot, new: &Snapshot, events: &[Event], saved_keys: &[String]) {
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
                let [old, new] = [old, new].map(|state| {
                    Shown::of(
                        state.value().map(|value| info.value_for_name(value.clone())).as_ref(),
                    )
                });
                tracing::info!(target: OWN_TARGET, setting = info.name(), %old, %new, source, program, user, pid, "setting changed");
            }
            Event::Table(change) => {
                let is_other = |change: &&KeyChange| {
                    !saved_keys.iter().any(|saved| is_at_or_below(&change.key, saved))
                };
                let changes = Vec::from_iter(change.keys().iter().filter(is_other));
                for change in changes.iter().take(MAX_KEY_LINES) {
                    let (setting, source) = (&change.key, change.source.name());
                    let [old, new] =
                        [&change.old, &change.new].map(|value| Shown::in_table(value.as_ref()));
                    tracing::info!(target: OWN_TARGET, setting, %old, %new, source, program, user, pid, "setting changed");
                }
                count_more_keys(changes.len(), "changed");
            }
            Event::FileFixed(path) => {
                tracing::info!(target: OWN_TARGET, at = %path.display(), pid, "the file can be used again");
            }
            // A broken file is among the diagnostics, and a toggle's own line tells of the restart.
            Event::FileBroken(_) | Event::RestartPending { .. } => {}
        }
    }
    new.diagnostics()
        .iter()
        .filter(|found| !old.diagnostics().contains(found))
        .for_each(diagnostic);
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
