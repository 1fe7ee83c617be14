//! The `prerequisite` source. A flag stays off if the program reports its prerequisite as missing.
//! A setting may need a flag or another setting. It keeps its default until that flag is on, or
//! that setting has a value.

use super::{Advice, Inputs, Kind, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::Subject;

pub(crate) struct Prerequisites;

impl SourceReader for Prerequisites {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_immediate: true,
                ..SourceInfo::new("prerequisite", "its prerequisite", Kind::Condition)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        match query.subject {
            Subject::Flag(flag) => {
                if let Some(needed) = flag.prerequisite() {
                    let is_met = !query.inputs.unmet.contains(&needed);
                    let state =
                        if is_met { "; not reported missing" } else { ", which is missing" };
                    add_row(query, is_met, format!("needs {needed}{state}"), || {
                        format!("set up {needed}")
                    });
                }
            }
            Subject::Setting(info) => {
                if let Some(flag) = info.needs_flag() {
                    let (id, is_on) = (flag.id(), query.resolved.is_on(flag));
                    let state = if is_on { "on" } else { "off" };
                    let remark = format!("needs the flag `{id}`, which is {state}");
                    add_row(query, is_on, remark, || format!("turn `{id}` on"));
                }
                if let Some(needed_setting) = info.needs_setting() {
                    let needed = needed_setting.name();
                    let is_set = winner(query.resolved.layers_of(needed_setting))
                        .is_some_and(|layer| layer.value().is_some());
                    let state = if is_set { "is set" } else { "has no value" };
                    // Many settings get this row at every start, and `concat` is faster than
                    // `format!`.
                    let remark = ["needs ", needed, ", which ", state].concat();
                    add_row(query, is_set, remark, || ["set ", needed].concat());
                }
            }
        }
    }
}

fn add_row(
    query: &mut Query<'_>,
    is_met: bool,
    remark: String,
    how_to_meet: impl FnOnce() -> String,
) {
    let advice_if_unmet = if is_met {
        None
    } else {
        Some(Advice::condition(["it ", &remark].concat(), how_to_meet()))
    };
    query.add_condition(Source::Prerequisite, remark, advice_if_unmet);
}
