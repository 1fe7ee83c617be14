//! The `dependency` source: a flag is off while a flag that it requires is off. The required flag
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
        for required_flag in flag.requires() {
            let is_on = query.resolved.is_on(required_flag);
            let remark = format!(
                "needs the flag `{}`, which is {}",
                required_flag.id(),
                if is_on { "on" } else { "off" }
            );
            let advice_if_unmet = if is_on {
                None
            } else {
                let steps =
                    steps_to_enable(required_flag, query.resolved.layers_of_flag(required_flag));
                Some(Advice::in_steps(format!("it {remark}"), steps))
            };
            query.add_condition(Source::Dependency, remark, advice_if_unmet);
        }
    }
}

/// All the steps that are needed to turn `flag` on. Several sources may be keeping `flag` off, and
/// `flag` may itself require other flags that are off.
fn steps_to_enable(flag: &Flag, layers: &[Layer]) -> Vec<String> {
    const MAX_STEPS: usize = 10;
    let mut steps = Vec::new();
    for layer in layers
        .iter()
        .filter(|layer| layer.can_win)
        .take_while(|layer| layer.value() == Some(&false))
    {
        // The `enable` command writes to the user's config file. That one step overrides this row
        // and all rows of lower precedence.
        if !layer.source().beats(Source::Config) {
            steps.push(format!("enable `{}`", flag.id()));
            break;
        }
        let Some(advice) = &layer.advice else { continue };
        let new_steps: Vec<_> =
            advice.each_step().filter(|step| !steps.contains(step)).cloned().collect();
        steps.extend(new_steps);
    }
    if steps.is_empty() {
        steps.push(format!("restart, which turns `{}` on", flag.id()));
    }
    steps.truncate(MAX_STEPS);
    steps
}
