//! The source `dependency`: a flag is off while a flag that it requires is off. The required flag
//! is never turned on automatically.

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
            let unmet = if is_on {
                None
            } else {
                let steps = steps_to_enable(needed, query.resolved.layers_of_flag(needed));
                Some(Advice::in_steps(format!("it {remark}"), steps))
            };
            query.add_condition(Source::Dependency, remark, unmet);
        }
    }
}

/// All the steps that are needed to turn `flag` on. Several sources may be keeping it off,
/// including flags that it requires in turn.
fn steps_to_enable(flag: &Flag, layers: &[Layer]) -> Vec<String> {
    const MAX_STEPS: usize = 10;
    let mut steps = Vec::new();
    for layer in layers
        .iter()
        .filter(|layer| layer.decides)
        .take_while(|layer| layer.value() == Some(&false))
    {
        // Enabling the flag writes the user's file, which overrides this source and every weaker
        // one.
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
