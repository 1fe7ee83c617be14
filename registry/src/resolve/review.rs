//! The warnings that depend on which row has won.

use super::advice::kill_reason;
use super::{Reason, Row, Step, own_choice, winner};
use crate::declare::{Flag, Stage, Target};
use crate::model::{Diagnostic, FixKind, Problem, Source, Value};

/// Reviews the decided `rows` of `target`.
pub(super) fn review(rows: &[Row], target: &Target<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::from_iter(override_without_effect(rows, target));
    if let Some(flag) = target.declaration().flag() {
        warnings.extend(overridden_kill(rows, target));
        warnings.extend(master_switch_against_file(rows, target));
        warnings.extend(unmet_requirement(rows, target));
        warnings.extend(unfit_stage(rows, flag, target));
    }
    warnings.into_iter().map(|warning| warning.about(target.key_or_variable())).collect()
}

/// The user has only just given an override, and expects it to apply. Only the strongest one is
/// looked at, since one override beats another on purpose.
fn override_without_effect(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let own = rows.iter().find(|row| row.source.is_override() && row.has_entry())?;
    let obstacle = if own.is_refused() {
        own
    } else {
        winner(rows).filter(|winner| winner.value != own.value)?
    };
    let advice = obstacle.advice(target)?;
    let (name, origin) = (target.name(), own.source.phrase());
    let message = format!("`{name}` from {origin} has no effect: {}", advice.cause);
    Some(Diagnostic::warning(Problem::Overridden, message).with_fix(advice.undo()))
}

/// The user may have turned the flag on long before the feature was found to be broken.
fn overridden_kill(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let kill = rows.iter().find(|row| row.source == Source::KillSwitch && row.has_entry())?;
    let Reason::Remote(status, flag, _) = &kill.reason else { return None };
    let row = winner(rows).filter(|row| row.is_on())?;
    let advice = row.advice(target)?;
    let (id, reason) = (flag.id(), kill_reason(status, flag));
    let message = format!("the publisher has killed `{id}`{reason}, but {}", advice.cause);
    let fix = format!("{} to let the kill switch turn it off", advice.undo());
    Some(at_row(Diagnostic::note(Problem::Overridden, message), row, fix))
}

/// The user may not expect the master switch to override a file that turns the flag off.
fn master_switch_against_file(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let own = winner(rows).filter(|row| row.source == Source::MasterEnv)?;
    let hidden = rows.iter().find(|row| row.has_answer() && !row.wins())?;
    if !hidden.source.beats(Source::System) || hidden.value != Some(Value::Bool(false)) {
        return None;
    }
    let advice = own.advice(target)?;
    let switch = advice.name.as_ref()?;
    let action = advice.alternative.clone().unwrap_or_else(|| advice.undo());
    let message = format!("{switch} turns `{}` on, although the file turns it off", target.name());
    let warning = Diagnostic::warning(Problem::Overridden, message);
    Some(warning.with_fix(format!("{action} to keep it off")).at(hidden.location.clone()?))
}

/// The user has turned a flag on by name, and may not know that it requires another. An override
/// has its own warning, and a policy is not the user's to change.
fn unmet_requirement(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let own = own_choice(rows).filter(|row| row.is_on() && row.source.is_choice())?;
    if own.source.is_override() || own.source.is_lock() || own.source == Source::MasterEnv {
        return None;
    }
    let needs_more_than_a_restart = |row: &&Row| match &row.reason {
        Reason::Requires(_, steps) => steps.iter().any(|step| !matches!(step, Step::Restart(_))),
        _ => false,
    };
    let advice = rows.iter().find(needs_more_than_a_restart)?.advice(target)?;
    let message = format!("`{}` is turned on, but stays off: {}", target.name(), advice.cause);
    Some(at_row(Diagnostic::warning(Problem::Off, message), own, advice.undo()))
}

/// A warning if somebody has turned on a deprecated or internal flag.
fn unfit_stage(rows: &[Row], flag: &Flag, target: &Target<'_>) -> Option<Diagnostic> {
    let (problem, words) = match flag.stage() {
        Stage::Deprecated => (Problem::Deprecated, "is deprecated, and will be removed"),
        Stage::Internal => (Problem::Internal, "is internal, and is not meant for general use"),
        _ => return None,
    };
    let row = rows.iter().find(|row| row.has_answer() && row.source.is_choice())?;
    if !row.is_on() {
        return None;
    }
    let fix = match row.advice(target) {
        Some(advice) if row.source.beats(Source::Config) => advice.undo(),
        Some(advice) if let Some(toggle) = advice.alternative.clone() => toggle,
        _ => "reset it, unless you need it".to_owned(),
    };
    Some(at_row(
        Diagnostic::warning(problem, format!("the flag `{}` {words}", flag.id())),
        row,
        fix,
    ))
}

/// Places `warning` at `row`. The fix is from the row's advice, which knows what set a variable.
fn at_row(warning: Diagnostic, row: &Row, fix: String) -> Diagnostic {
    let warning = warning.with_fix_of_kind(fix, FixKind::NamesOrigin);
    match &row.location {
        Some(place) => warning.at(place.clone()),
        None => warning,
    }
}
