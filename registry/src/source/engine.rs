//! `engine`: which engine runs, and whether it has the flag or the setting.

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
        let needed = scope.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(" or ");
        let cause = format!("it needs the {needed} engine, and {} is running", running.engine);
        let way = running.way_into(scope, query.resolved);
        let advice = Advice::condition(cause, way.unwrap_or(format!("choose the {needed} engine")));
        let remark = format!("needs the {needed} engine; {}", running.remark);
        query.add_condition(Source::Engine, remark, Some(advice));
    }
}

#[derive(Debug)]
pub(crate) struct RunningEngine {
    pub engine: &'static Engine,
    chosen_by: Chooser,
    remark: String,
    /// Set if the host asked for another engine than a lock allows.
    pub warning: Option<Diagnostic>,
}

#[derive(Debug)]
enum Chooser {
    Host,
    /// With the way to turn that switch off.
    Switch(String),
    Default,
}

impl RunningEngine {
    pub fn default_of(host: &Host) -> Self {
        Self::new(host.engines()[0], Chooser::Default)
    }

    fn new(engine: &'static Engine, chosen_by: Chooser) -> Self {
        Self { engine, chosen_by, remark: format!("running {engine}"), warning: None }
    }

    /// A lock, else the host's choice, else the first engine whose switch is on.
    pub fn select(inputs: &Inputs, resolved: &dyn Resolved) -> Self {
        let switched_on = inputs.host().engines().iter().filter_map(|&engine| {
            Some((engine, switch_of(engine, resolved).filter(|layer| is_on(layer))?))
        });
        let switched_on = switched_on.min_by_key(|(_, layer)| !layer.source().is_lock());
        let by_switches = match switched_on
            .and_then(|(engine, layer)| Some((engine, layer.advice.as_deref()?)))
        {
            Some((engine, Advice { name, undo, .. })) => Self {
                remark: format!("running {engine}, by {}", name.as_deref().unwrap_or_default()),
                ..Self::new(engine, Chooser::Switch(undo.clone()))
            },
            None => Self::default_of(inputs.host()),
        };
        let Some(wanted) = inputs.options.engine else {
            return by_switches;
        };
        let locked_on =
            switched_on.map(|(_, layer)| layer).filter(|layer| layer.source().is_lock());
        match locked_on.or(locked_off(wanted, resolved)).and_then(|lock| lock.advice.as_deref()) {
            None => Self::new(wanted, Chooser::Host),
            Some(_) if wanted == by_switches.engine => by_switches,
            Some(Advice { name, undo, .. }) => {
                let name = name.as_deref().unwrap_or_default();
                let message =
                    format!("{name} rules out the {wanted} engine, so {} runs", by_switches.engine);
                Self {
                    warning: Some(Diagnostic::warning(Problem::Overridden, message).with_fix(undo)),
                    ..by_switches
                }
            }
        }
    }

    /// How to get to an engine in `scope`, if switches can do it.
    fn way_into(&self, scope: &[&Engine], resolved: &dyn Resolved) -> Option<String> {
        let switch_on = scope.iter().find_map(|engine| {
            let variable = engine.switch?;
            // Setting the variable is no use while something stronger turns the switch off.
            let stronger = switch_of(engine, resolved)
                .filter(|layer| layer.source().info().entry != Some(EntryKind::Variable))
                .and_then(|layer| layer.advice.as_ref());
            Some(stronger.map_or_else(|| format!("set {variable}=1"), |advice| advice.undo.clone()))
        });
        match (&self.chosen_by, switch_on) {
            (Chooser::Switch(switch_off), Some(switch_on)) => {
                Some(format!("{switch_off}, {switch_on}"))
            }
            (Chooser::Switch(switch_off), None) => Some(switch_off.clone()),
            (Chooser::Default, switch_on) => switch_on,
            (Chooser::Host, switch_on) => switch_on
                .filter(|_| scope.iter().all(|engine| locked_off(engine, resolved).is_some())),
        }
    }
}

fn switch_of<'a>(engine: &Engine, resolved: &'a dyn Resolved) -> Option<&'a Layer<Value>> {
    winner(resolved.layers_of_switch(engine.switch?))
}

fn locked_off<'a>(engine: &Engine, resolved: &'a dyn Resolved) -> Option<&'a Layer<Value>> {
    switch_of(engine, resolved).filter(|layer| layer.source().is_lock() && !is_on(layer))
}

fn is_on(layer: &Layer<Value>) -> bool {
    layer.value() == Some(&Value::Bool(true))
}
