//! The layers of a flag, in their order of precedence.

use super::{Explanation, Inputs, RunningEngine, variable};
use crate::config::flags_table;
use crate::declare::Flag;
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem};
use crate::source::{Layer, Source};
use crate::text::{BOOLEAN_WORDS, parse_bool};

pub(super) fn resolve(
    inputs: &Inputs,
    engine: &RunningEngine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Explanation> {
    let master = master_layer(inputs);
    let entries = flags_table::read(&inputs.config, &inputs.catalog, diagnostics);
    let mut explanations = Vec::with_capacity(entries.len());
    for (&flag, (reading, place)) in inputs.catalog.flags().iter().zip(entries) {
        let mut layers = Vec::with_capacity(6);
        layers.push(engine.layer(flag.engines(), Some(false)));
        layers.extend(flag.prerequisite().map(|needed| {
            if inputs.unmet.contains(&needed) {
                Layer::new(
                    Source::Prerequisite,
                    Some(false),
                    format!("needs {needed}, which is missing"),
                )
            } else {
                Layer::new(
                    Source::Prerequisite,
                    None,
                    format!("needs {needed}; not reported missing"),
                )
            }
        }));
        layers.push(variable::layer(
            &inputs.environment,
            flag.env().into(),
            flag.former_env(),
            |text| parse_bool(text).into(),
            || variable::invalid("its value", BOOLEAN_WORDS, variable::Effect::Ignored),
            diagnostics,
        ));
        layers.extend(master.clone());
        let overridden = overridden(flag, &layers, inputs, engine);
        layers.push(inputs.config_layer(reading, place.clone()));
        layers.push(Layer::new(Source::Default, Some(flag.default_enabled()), ""));

        let explanation = Explanation::new(flag, layers, overridden);
        if let (Source::MasterEnv, Reading::Valid(false), Some(switch)) =
            (explanation.source(), reading, inputs.catalog.host().master_switch)
        {
            let message =
                format!("{switch} turns `{}` on, although the file turns it off", flag.id());
            diagnostics.push(
                Diagnostic::warning(Problem::Overridden, message)
                    .at(place)
                    .with_fix(format!("set {}=0 to keep it off", flag.env())),
            );
        }
        explanations.push(explanation);
    }
    for removed in &inputs.catalog.removed_flags {
        let in_use = removed.env.filter(|name| inputs.environment.is_set(name));
        diagnostics.extend(in_use.map(|name| removed.warning().at(Location::variable(name))));
    }
    explanations
}

/// An invalid value gets its warning from the switch's row among the settings.
fn master_layer(inputs: &Inputs) -> Option<Layer> {
    let variable = inputs.catalog.host().master_switch?;
    let reading = match inputs.environment.switch(variable) {
        Reading::Valid(false) => Reading::Neutral,
        reading => reading,
    };
    Some(Layer::read(Source::MasterEnv, reading, Location::variable(variable)))
}

/// Names the strongest layer that spoke, and every step that it takes to let the file decide.
fn overridden(
    flag: &Flag,
    above_config: &[Layer],
    inputs: &Inputs,
    engine: &RunningEngine,
) -> Option<Diagnostic> {
    let (causes, steps): (Vec<_>, Vec<_>) = above_config
        .iter()
        .filter_map(|layer| {
            let state = if *layer.value()? { "on" } else { "off" };
            Some(match (layer.source(), layer.location(), flag.prerequisite()) {
                (Source::MasterEnv, Some(switch), _) => {
                    (format!("the master switch {switch} keeps it on"), format!("unset {switch}"))
                }
                (_, Some(variable), _) => {
                    let names = [flag.env()].into_iter().chain(flag.former_env().iter().copied());
                    let set: Vec<_> =
                        names.filter(|name| inputs.environment.is_set(name)).collect();
                    (format!("{variable} keeps it {state}"), format!("unset {}", set.join(" and ")))
                }
                (Source::Prerequisite, _, Some(needed)) => {
                    (format!("it needs {needed}, which is missing"), format!("set up {needed}"))
                }
                _ => (engine.mismatch(flag.engines()), engine.way_into(flag.engines())),
            })
        })
        .unzip();
    let note = Diagnostic::note(Problem::Overridden, causes.first()?);
    let strongest = above_config.iter().find(|layer| layer.value().is_some())?;
    let steps = steps.join(", and ");
    Some(note.with_fix(match strongest.source() {
        Source::MasterEnv => format!("{steps}, or set {}=0", flag.env()),
        _ => steps,
    }))
}
