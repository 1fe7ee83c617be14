//! The layers of a flag, in their order of precedence.

use super::{Inputs, RunningEngine};
use crate::config::experimental;
use crate::environment::Reading;
use crate::{Diagnostic, Explanation, Flag, Layer, Location, Problem, Source};

pub(super) fn resolve(
    inputs: &Inputs,
    engine: &RunningEngine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Explanation> {
    let master = master_layer(inputs, diagnostics);
    let entries = experimental::read(&inputs.config, &inputs.catalog, diagnostics);
    let mut explanations = Vec::with_capacity(entries.len());
    for (&flag, (reading, place)) in inputs.catalog.flags().iter().zip(entries) {
        let mut layers = Vec::with_capacity(6);
        layers.push(engine.layer(flag.engines(), false));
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
        let own = inputs.environment.switch(flag.env(), diagnostics);
        layers.push(Layer::read(Source::Env, own, Location::variable(flag.env())));
        layers.extend(master.clone());
        let overridden = overridden(flag, &layers, engine);
        layers.push(match (&inputs.config_error, reading) {
            (Some(_), Reading::Unset) => {
                Layer::new(Source::Config, None, "cannot be read").at(place.clone())
            }
            _ => Layer::read(Source::Config, reading, place.clone()),
        });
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
    explanations
}

fn master_layer(inputs: &Inputs, diagnostics: &mut Vec<Diagnostic>) -> Option<Layer> {
    let variable = inputs.catalog.host().master_switch?;
    let location = Location::variable(variable);
    Some(match inputs.environment.switch(variable, diagnostics) {
        Reading::Valid(false) => {
            Layer::new(Source::MasterEnv, None, "false, the same as not set").at(location)
        }
        reading => Layer::read(Source::MasterEnv, reading, location),
    })
}

/// Names the strongest layer that spoke, and every step that it takes to let the file decide.
fn overridden(flag: &Flag, above_config: &[Layer], engine: &RunningEngine) -> Option<Diagnostic> {
    let (causes, steps): (Vec<_>, Vec<_>) = above_config
        .iter()
        .filter_map(|layer| {
            let state = if *layer.value()? { "on" } else { "off" };
            Some(match (layer.source(), layer.location(), flag.prerequisite()) {
                (Source::MasterEnv, Some(switch), _) => {
                    (format!("the master switch {switch} keeps it on"), format!("unset {switch}"))
                }
                (_, Some(variable), _) => {
                    (format!("{variable} keeps it {state}"), format!("unset {variable}"))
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
