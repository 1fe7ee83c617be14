//! Locks that a user can still undo.

use crate::declare::{Engine, Flag, Value};
use crate::report::{Diagnostic, Problem, Severity};
use crate::resolve::{Explanation, Snapshot};
use crate::source::{Layer, winner};

/// A flag that is locked on is still off without a flag that it requires, or under an engine that lacks it.
pub(super) fn undoable(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for state in &snapshot.flags {
        let Some(place) = lock_on(state).and_then(Layer::location) else { continue };
        let id = state.flag().id();
        let finding = |cause: String, fix: String| {
            let message = format!("`{id}` is locked on, but {cause}");
            Diagnostic::warning(Problem::Conflict, message).at(place.clone()).with_fix(fix)
        };
        for needed in state.flag().requires() {
            if snapshot.explain(needed).and_then(lock_on).is_none() {
                let needed = needed.id();
                found.push(finding(
                    format!("it is off whenever `{needed}` is, which is not locked on"),
                    format!("lock `{needed}` on too"),
                ));
            }
        }
        // This is only a note, since an administrator may well mean to leave the engine to the user.
        if let Some((engine, switch)) = open_engine_without(state.flag(), snapshot) {
            let note = finding(
                format!("it is off under the {engine} engine, which a user can choose"),
                format!("add `{switch} = false` under [env]"),
            );
            found.push(note.with_severity(Severity::Note));
        }
    }
    found
}

fn lock_on(state: &Explanation) -> Option<&Layer> {
    let lock = state.layers().iter().find(|row| row.decides && row.source().is_lock())?;
    if lock.value() == Some(&true) { Some(lock) } else { None }
}

/// An engine that lacks `flag`, and its switch, if no lock keeps users from turning that on.
fn open_engine_without(
    flag: &Flag,
    snapshot: &Snapshot,
) -> Option<(&'static Engine, &'static str)> {
    let catalog = snapshot.catalog();
    let lock_of = |engine: &Engine| {
        let state = &snapshot.settings[catalog.index_of_variable(engine.switch?)?];
        winner(state.layers()).filter(|row| row.source().is_lock())
    };
    let engines = catalog.host().engines().iter().copied();
    let is_locked_on =
        |engine| lock_of(engine).is_some_and(|lock| lock.value() == Some(&Value::Bool(true)));
    if engines.clone().any(is_locked_on) {
        return None;
    }
    let mut open =
        engines.filter(|engine| !flag.engines().contains(engine) && lock_of(engine).is_none());
    open.find_map(|engine| Some((engine, engine.switch?)))
}
