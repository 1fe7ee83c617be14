//! The `rollout` source: the publisher's roll-out rules, which act as a default that can differ
//! between installations.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Advice, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::decisions::{RolloutDecision, RolloutStatus};
use crate::declare::{Subject, Value};
use crate::report::Diagnostic;

pub(crate) struct Rollout {
    status: Option<Arc<RolloutStatus>>,
    /// Where the rules came from, in words. The text is the same for every flag, so it is formatted
    /// only once.
    origin: String,
}

impl SourceReader for Rollout {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_logged: true,
                ..SourceInfo::new("rollout", "a roll-out", Kind::Default)
            }
        }
    }

    /// Reads no file. The registry has already read the cached rules, because finding the cache
    /// requires the values of the roll-out settings.
    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        let active_status = inputs.rollout.as_deref().filter(|status| status.target.is_some());
        Self {
            status: inputs.rollout.clone(),
            origin: active_status.map(RolloutStatus::origin).unwrap_or_default(),
        }
    }

    fn read(&self, query: &mut Query<'_>) {
        let Some((status, decision)) = status_and_decision(query) else { return };
        let (subject, host) = (query.subject, query.inputs.host());
        let value = decision.and_then(|decision| decision.rollout);
        let remark = match value {
            Some(_) => self.origin.clone(),
            None if status.paused => "paused, while `rollout.enabled` is not valid".to_owned(),
            None if status.kills_only => {
                "refused: `rollout.kills_only` is true, or not valid".to_owned()
            }
            None if decision.is_some_and(|decision| !decision.broken.is_empty()) => {
                format!(
                    "no usable rule {}; `{}` says why",
                    self.origin,
                    host.command_line("rollout status")
                )
            }
            None => format!("no rule {}", self.origin),
        };
        query.add(Layer::new(Source::Rollout, value.map(Value::Bool), remark).with_advice(
            |layer| {
                let (verb, cause) = match layer.value() {
                    Some(Value::Bool(true)) => ("disable", "the publisher's roll-out turns it on"),
                    _ => ("enable", "the publisher's roll-out turns it off"),
                };
                let undo = ["run `", &host.command_line(verb), " ", subject.name(), "`"].concat();
                Advice::condition(cause.to_owned(), undo)
            },
        ));
    }

    fn warnings(&self) -> &[Diagnostic] {
        self.status.as_ref().map_or(&[], |status| &status.warnings)
    }

    fn watched_paths(&self, _: &Inputs) -> Vec<PathBuf> {
        let Some(target) = self.status.as_ref().and_then(|status| status.target.as_ref()) else {
            return Vec::new();
        };
        target.cache.watched().into_iter().chain([&target.installation]).cloned().collect()
    }
}

/// Returns the status of the roll-out rules, and their decision for the query's flag, if any.
/// Returns `None` unless rules are in use and the query is for a `remote` flag.
pub(super) fn status_and_decision<'a>(
    query: &Query<'a>,
) -> Option<(&'a RolloutStatus, Option<&'a RolloutDecision>)> {
    let status = query.inputs.rollout.as_deref().filter(|status| status.target.is_some())?;
    match query.subject {
        Subject::Flag(flag) if flag.is_remote() => Some((status, status.decision(flag))),
        _ => None,
    }
}
