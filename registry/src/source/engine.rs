//! The `engine` source. If the running engine does not support a flag, this source turns the flag
//! off. An unsupported setting keeps its default.
//!
//! This file also decides which engine runs. An engine's "switch" is the environment variable that
//! selects the engine. A policy can lock a switch on or off.

use super::{
    Advice, EntryKind, Inputs, Kind, Layer, Query, Resolved, Source, SourceInfo, SourceReader,
    winner,
};
use crate::declare::{Engine, Host, Value};
use crate::report::{Diagnostic, Problem};

pub(crate) struct EngineScope;

impl SourceReader for EngineScope {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("engine", "the engine", Kind::Condition) }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let (running, scope) = (query.engine, query.subject.engines());
        if scope.contains(&running.engine) {
            return query.add_condition(Source::Engine, running.remark.clone(), None);
        }
        let needed_engines =
            scope.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(" or ");
        // This code runs at every start-up, so it uses `concat`, which is faster than `format!`.
        let needs = ["needs the ", &needed_engines, " engine"].concat();
        let cause = ["it ", &needs, ", and ", running.engine.name(), " is running"].concat();
        let steps = running
            .how_to_switch_to(scope, query.resolved)
            .unwrap_or_else(|| format!("choose the {needed_engines} engine"));
        let advice = Advice::condition(cause, steps);
        let remark = [&needs, "; ", &running.remark].concat();
        query.add_condition(Source::Engine, remark, Some(advice));
    }
}

/// The engine that this process runs, and how it was chosen.
#[derive(Debug)]
pub(crate) struct RunningEngine {
    pub engine: &'static Engine,
    chosen_by: ChosenBy,
    remark: String,
    /// A warning if the program asked for an engine that the policy does not allow.
    pub warning: Option<Diagnostic>,
}

#[derive(Debug)]
enum ChosenBy {
    Host,
    /// An engine's switch is on. The text says how to turn the switch off.
    Switch(String),
    Default,
}

impl RunningEngine {
    pub fn default_of(host: &Host) -> Self {
        Self::new(host.engines()[0], ChosenBy::Default)
    }

    fn new(engine: &'static Engine, chosen_by: ChosenBy) -> Self {
        Self { engine, chosen_by, remark: format!("running {engine}"), warning: None }
    }

    /// Chooses the engine. A policy's lock comes first, then the program's own choice, then the
    /// first engine whose switch is on, and last the default engine.
    pub fn select(inputs: &Inputs, resolved: &dyn Resolved) -> Self {
        let switched_on_engines = inputs.host().engines().iter().filter_map(|&engine| {
            Some((engine, winning_switch_row(engine, resolved).filter(|layer| is_on(layer))?))
        });
        // Take the first engine that is switched on, but prefer an engine that a policy has
        // switched on.
        let switched_on = switched_on_engines.min_by_key(|(_, layer)| !layer.source().is_lock());
        let chosen_by_switches = match switched_on
            .and_then(|(engine, layer)| Some((engine, layer.advice.as_deref()?)))
        {
            Some((engine, Advice { name, undo, .. })) => Self {
                remark: format!("running {engine}, by {}", name.as_deref().unwrap_or_default()),
                ..Self::new(engine, ChosenBy::Switch(undo.clone()))
            },
            None => Self::default_of(inputs.host()),
        };
        let Some(requested_engine) = inputs.options.engine else {
            return chosen_by_switches;
        };
        let locked_on_row =
            switched_on.map(|(_, layer)| layer).filter(|layer| layer.source().is_lock());
        match locked_on_row
            .or(locked_off_row(requested_engine, resolved))
            .and_then(|lock| lock.advice.as_deref())
        {
            None => Self::new(requested_engine, ChosenBy::Host),
            Some(_) if requested_engine == chosen_by_switches.engine => chosen_by_switches,
            Some(Advice { name, undo, .. }) => {
                let name = name.as_deref().unwrap_or_default();
                let message = format!(
                    "{name} rules out the {requested_engine} engine, so {} runs",
                    chosen_by_switches.engine
                );
                Self {
                    warning: Some(Diagnostic::warning(Problem::Overridden, message).with_fix(undo)),
                    ..chosen_by_switches
                }
            }
        }
    }

    /// What the user must do to run one of the engines in `scope`. Returns `None` if changing
    /// switches cannot select any of these engines.
    fn how_to_switch_to(&self, scope: &[&Engine], resolved: &dyn Resolved) -> Option<String> {
        let how_to_turn_on = scope.iter().find_map(|engine| {
            let variable = engine.switch?;
            // If another source, such as a policy, decides the switch, give that source's advice.
            // Setting the variable might not help.
            let overriding_advice = winning_switch_row(engine, resolved)
                .filter(|layer| layer.source().info().entry != Some(EntryKind::Variable))
                .and_then(|layer| layer.advice.as_ref());
            Some(
                overriding_advice
                    .map_or_else(|| format!("set {variable}=1"), |advice| advice.undo.clone()),
            )
        });
        match (&self.chosen_by, how_to_turn_on) {
            (ChosenBy::Switch(how_to_turn_off), Some(how_to_turn_on)) => {
                Some(format!("{how_to_turn_off}, {how_to_turn_on}"))
            }
            (ChosenBy::Switch(how_to_turn_off), None) => Some(how_to_turn_off.clone()),
            (ChosenBy::Default, how_to_turn_on) => how_to_turn_on,
            (ChosenBy::Host, how_to_turn_on) => {
                // The program's own choice overrides the switches. So the switches matter only if a
                // policy has locked off every engine in `scope`.
                let all_locked_off =
                    scope.iter().all(|engine| locked_off_row(engine, resolved).is_some());
                if all_locked_off { how_to_turn_on } else { None }
            }
        }
    }
}

fn winning_switch_row<'a>(engine: &Engine, resolved: &'a dyn Resolved) -> Option<&'a Layer<Value>> {
    winner(resolved.layers_of_switch(engine.switch?))
}

fn locked_off_row<'a>(engine: &Engine, resolved: &'a dyn Resolved) -> Option<&'a Layer<Value>> {
    winning_switch_row(engine, resolved).filter(|layer| layer.source().is_lock() && !is_on(layer))
}

fn is_on(layer: &Layer<Value>) -> bool {
    layer.value() == Some(&Value::Bool(true))
}
