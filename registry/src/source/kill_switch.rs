//! `kill-switch`: the publisher has turned a broken feature off.

use super::rollout::rules_for;
use super::{Advice, Inputs, Kind, Layer, Meaning, Provider, Query, Source};
use crate::declare::Value;

pub(crate) struct KillSwitch;

impl Provider for KillSwitch {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                is_logged: true,
                ..Meaning::new("kill-switch", "a kill switch", Kind::Choice)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let Some((status, decision)) = rules_for(query) else { return };
        if decision.and_then(|decision| decision.killed) != Some(true) {
            return query.add(Layer::new(Source::KillSwitch, None, "not set"));
        }
        let subject = query.subject;
        query.add(
            Layer::new(Source::KillSwitch, Some(Value::Bool(false)), status.origin()).with_advice(
                |layer| {
                    let undo = "wait until the publisher lifts the switch".to_owned();
                    let advice = Advice::choice(
                        "the publisher's kill switch".to_owned(),
                        subject,
                        layer.value(),
                        undo,
                    );
                    let alternative = subject.variable().map(|name| format!("set {name}=1"));
                    Advice { alternative, ..advice }
                },
            ),
        );
    }
}
