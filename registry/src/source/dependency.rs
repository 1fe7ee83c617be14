//! `dependency`: a flag stays off while one that it requires is off. Nothing is turned on for it.

use super::{Advice, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::declare::{Flag, Subject};

pub(crate) struct Dependencies;

impl SourceReader for Dependencies {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_immediate: true,
                ..SourceInfo::new("dependency", "a flag it needs", Kind::Condition)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let Subject::Flag(flag) = query.subject else { return };
        for needed in flag.requires() {
            let is_on = query.resolved.is_on(needed);
            let remark = format!(
                "needs the flag `{}`, which is {}",
                needed.id(),
                if is_on { "on" } else { "off" }
            );
            let unmet = (!is_on).then(|| {
                let steps = steps_to_enable(needed, query.resolved.layers_of_flag(needed));
                Advice::in_steps(format!("it {remark}"), steps)
            });
            query.add_condition(Source::Dependency, remark, unmet);
        }
    }
}

/// Every step, since the flag may itself be held off by others.
fn steps_to_enable(flag: &Flag, layers: &[Layer]) -> Vec<String> {
    const MAX_STEPS: usize = 10;
    let mut steps = Vec::new();
    for layer in layers
        .iter()
        .filter(|layer| layer.decides)
        .take_while(|layer| layer.value() == Some(&false))
    {
        // The user's file and all that is weaker give way to a toggle.
        if !layer.source().beats(Source::Config) {
            steps.push(format!("enable `{}`", flag.id()));
            break;
        }
        let Some(advice) = &layer.advice else { continue };
        let more: Vec<_> =
            advice.each_step().filter(|step| !steps.contains(step)).cloned().collect();
        steps.extend(more);
    }
    if steps.is_empty() {
        steps.push(format!("restart, which turns `{}` on", flag.id()));
    }
    steps.truncate(MAX_STEPS);
    steps
}
