//! What the registry itself logs.

use std::path::Path;

use crate::config::Toggle;
use crate::declare::Value;
use crate::environment::Environment;
use crate::live::{Actor, Destination, Event, Saved, SavedValue};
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

pub(crate) fn toggle(saved: &Saved, file: Destination, environment: &Environment) {
    let Actor { program, user, pid } = Actor::current(environment);
    let state = &saved.explanation;
    let action = match saved.toggle {
        Toggle::Enable => "enable",
        Toggle::Disable => "disable",
        Toggle::Reset => "reset",
    };
    tracing::info!(target: OWN_TARGET,
        flag = state.flag().id(),
        action,
        changed = saved.changed,
        enabled = state.enabled(),
        source = state.source().name(),
        after_restart = state.pending(),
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

pub(crate) fn saved_value(saved: &SavedValue, file: Destination, environment: &Environment) {
    saved_with_value(saved, unless_secret(saved.saved.as_ref()), file, environment);
}

pub(crate) fn saved_table_key(saved: &SavedValue, file: Destination, environment: &Environment) {
    saved_with_value(
        saved,
        saved.saved.as_ref().and_then(Value::unless_private),
        file,
        environment,
    );
}

fn saved_with_value(
    saved: &SavedValue,
    value: Option<String>,
    file: Destination,
    environment: &Environment,
) {
    let Actor { program, user, pid } = Actor::current(environment);
    let action = if saved.saved.is_some() { "set" } else { "unset" };
    let SavedValue { key: setting, changed, source, .. } = saved;
    let (source, file) = (source.name(), file.source().name());
    tracing::info!(target: OWN_TARGET, setting, action, value, changed, source, file, program, user, pid, "setting saved");
}

pub(crate) fn update(old: &Snapshot, new: &Snapshot, events: &[Event]) {
    let Actor { program, user, pid } = Actor::current(new.environment());
    for event in events {
        match event {
            Event::Flag(change) => {
                let (flag, source) = (change.flag.id(), change.source.name());
                tracing::info!(target: OWN_TARGET, flag, enabled = change.new, source, program, user, pid, "flag changed");
            }
            Event::Setting { new, .. } => {
                let (setting, source) = (new.setting().name(), new.source().name());
                let value = new.value().map(|value| new.setting().value_for_name(value.clone()));
                let value = unless_secret(value.as_ref());
                tracing::info!(target: OWN_TARGET, setting, value, source, program, user, pid, "setting changed");
            }
            Event::Table(change) => {
                for change in change.keys().iter().take(MAX_KEY_LINES) {
                    let (setting, source) = (&change.key, change.source.name());
                    let value = change.new.as_ref().and_then(Value::unless_private);
                    tracing::info!(target: OWN_TARGET, setting, value, source, program, user, pid, "setting changed");
                }
                count_more_keys(change.keys().len(), "changed");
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

fn unless_secret(value: Option<&Value>) -> Option<String> {
    value.filter(|value| !matches!(value, Value::Secret(_))).map(Value::to_string)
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
