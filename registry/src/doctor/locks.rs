//! Finding the flags that a policy turns on ("locks on"), but that a user can still turn off.

use crate::declare::{Engine, Flag};
use crate::model::{Diagnostic, Problem, Severity};
use crate::resolve::{Explanation, Row, Snapshot};

/// Reports each flag that a policy locks on, but that a user can still turn off. The user could
/// turn off a required flag, or could choose an engine that does not support the locked flag.
pub(super) fn bypassable_locks(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for explanation in &snapshot.flags {
        let Some(place) = lock_that_enables(explanation).and_then(Row::location) else {
            continue;
        };
        let id = explanation.flag().id();
        let finding = |cause: String, fix: String| {
            let message = format!("`{id}` is locked on, but {cause}");
            Diagnostic::warning(Problem::Conflict, message)
                .at(place.clone())
                .with_fix(fix)
                .about(explanation.declaration().key_or_variable())
        };
        for required_flag in explanation.flag().requires() {
            if snapshot.of_flag(required_flag).and_then(lock_that_enables).is_none() {
                let required_flag = required_flag.id();
                findings.push(finding(
                    format!("it is off whenever `{required_flag}` is, which is not locked on"),
                    format!("lock `{required_flag}` on too"),
                ));
            }
        }
        // This is only a note, since an administrator may well mean to leave the engine to the
        // user.
        if let Some((engine, switch)) = selectable_unsupported_engine(explanation.flag(), snapshot)
        {
            let note = finding(
                format!("it is off under the {engine} engine, which a user can choose"),
                format!("add `{switch} = false` under [env]"),
            );
            findings.push(note.with_severity(Severity::Note));
        }
    }
    findings
}

fn lock_that_enables(explanation: &Explanation) -> Option<&Row> {
    let lock = explanation.rows().iter().find(|row| row.has_answer() && row.source().is_lock())?;
    if lock.is_on() { Some(lock) } else { None }
}

/// Finds an engine that users may choose although it does not support `flag`. Returns the engine
/// and the environment variable that selects it.
fn selectable_unsupported_engine(
    flag: &Flag,
    snapshot: &Snapshot,
) -> Option<(&'static Engine, &'static str)> {
    let catalog = snapshot.catalog();
    let lock_of = |engine: &Engine| {
        let explanation = snapshot.explanation_at(catalog.index_of_variable(engine.switch?)?);
        explanation.winner().filter(|row| row.source().is_lock())
    };
    let engines = catalog.host().engines().iter().copied();
    let is_locked_on = |engine| lock_of(engine).is_some_and(|lock| lock.is_on());
    if engines.clone().any(is_locked_on) {
        return None;
    }
    let mut selectable_engines =
        engines.filter(|engine| !flag.engines().contains(engine) && lock_of(engine).is_none());
    selectable_engines.find_map(|engine| Some((engine, engine.switch?)))
}
