//! The `kill-switch` source: a roll-out rule with which the program's publisher turns off a broken
//! feature.

use super::rollout::status_and_decision;
use super::{Advice, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::Value;
use crate::report::{Diagnostic, FixKind, Problem};

pub(crate) struct KillSwitch;

impl SourceReader for KillSwitch {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_logged: true,
                ..SourceInfo::new("kill-switch", "a kill switch", Kind::Explicit)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let Some((status, decision)) = status_and_decision(query) else { return };
        if decision.and_then(|decision| decision.killed) != Some(true) {
            return query.add(Layer::new(Source::KillSwitch, None, "not set"));
        }
        let (subject, reason) = (query.subject, reason_suffix(query));
        let row =
            Layer::new(Source::KillSwitch, Some(Value::Bool(false)), status.origin() + &reason);
        query.add(row.with_advice(|row| {
            let name = "the publisher's kill switch".to_owned();
            let undo = "wait until the publisher lifts the switch".to_owned();
            let mut advice = Advice::choice(name, subject, row.value(), undo);
            advice.cause += &reason;
            advice.alternative = subject.variable().map(|name| format!("set {name}=1"));
            advice
        }));
    }

    /// Tells the user if a source of higher precedence keeps a flag on despite the kill switch. The
    /// user may have turned the flag on long before the feature was found to be broken.
    fn review(&self, _own_row: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        let row = winner(&query.layers).filter(|row| row.value() == Some(&Value::Bool(true)))?;
        let advice = row.advice.as_ref()?;
        let (id, reason) = (query.subject.name(), reason_suffix(query));
        let message = format!("the publisher has killed `{id}`{reason}, but {}", advice.cause);
        let note = Diagnostic::note(Problem::Overridden, message).with_fix_of_kind(
            format!("{} to let the kill switch turn it off", advice.undo),
            FixKind::NamesOrigin,
        );
        Some(match row.location() {
            Some(place) => note.at(place.clone()),
            None => note,
        })
    }
}

/// The publisher's reason, formatted as ` (reason: "...")` for the end of a sentence. The text is
/// empty if the publisher gave no reason.
fn reason_suffix(query: &Query<'_>) -> String {
    let decision = status_and_decision(query).and_then(|(_, decision)| decision);
    match decision.and_then(|decision| decision.reason.as_deref()) {
        Some(reason) => format!(" (reason: \"{reason}\")"),
        None => String::new(),
    }
}
