//! One flag or setting on its way through the sources.

use std::path::Path;

use super::{Advice, Inputs, Kind, Layer, RunningEngine, Source};
use crate::catalog::Index;
use crate::declare::{Flag, SettingInfo, Subject, Value};
use crate::environment::{Environment, Reading};
use crate::report::{Diagnostic, Location, Problem, leftover_quotes, unexpanded_variable};
use crate::tables::{Part, TableInfo};

/// The values that others depend on. The catalog's order has them ready in time.
pub(crate) trait Resolved {
    fn is_on(&self, flag: &Flag) -> bool;
    fn layers_of_flag(&self, flag: &Flag) -> &[Layer];
    /// Another host's setting has none.
    fn layers_of(&self, setting: &SettingInfo) -> &[Layer<Value>];
    /// The layers of the master switch or of an engine's.
    fn layers_of_switch(&self, variable: &str) -> &[Layer<Value>];
}

pub(crate) struct Query<'a> {
    pub subject: Subject<'a>,
    pub index: Index,
    pub inputs: &'a Inputs,
    pub engine: &'a RunningEngine,
    pub resolved: &'a dyn Resolved,
    /// A setting's layers before this reload.
    pub earlier: &'a [Layer<Value>],
    pub layers: Vec<Layer<Value>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One table on its way through the sources.
pub(crate) struct TableQuery<'a> {
    /// Among the host's tables.
    pub position: usize,
    pub table: &'static TableInfo,
    pub inputs: &'a Inputs,
    /// What the layers give it.
    pub files: &'a [Part],
}

impl<'a> Query<'a> {
    pub fn add(&mut self, layer: Layer<Value>) {
        self.layers.push(layer);
    }

    pub fn environment(&self) -> &'a Environment {
        &self.inputs.options.environment
    }

    /// Adds the row of a condition. If it is `unmet`, a flag is off and a setting has its default.
    pub fn add_condition(&mut self, source: Source, remark: String, unmet: Option<Advice>) {
        self.add(match (unmet, self.subject) {
            (None, _) => Layer::new(source, None, remark),
            (Some(advice), Subject::Flag(_)) => {
                Layer::deciding(source, Some(Value::Bool(false)), remark).with_advice(|_| advice)
            }
            (Some(advice), Subject::Setting(info)) => {
                Layer::deciding(source, info.default_value(), remark).with_advice(|_| advice)
            }
        });
    }

    /// Reports a value that is not valid, and returns the row for it, which is on the safe side.
    /// The value is never shown: it may be a secret that was pasted in the wrong place.
    pub fn invalid(
        &mut self,
        source: Source,
        name: &str,
        accepted: &str,
        at: Location,
    ) -> Layer<Value> {
        let mut layer = Layer::read(source, Reading::Invalid, at.clone());
        let info = self.subject.setting();
        let is_fatal = info.is_some_and(SettingInfo::is_fatal);
        let mut effect = "it is ignored";
        if info.is_some_and(SettingInfo::is_opt_out) {
            effect = "it counts as opting out";
            layer = opted_out(layer, "not valid");
        } else if is_fatal && let Some(value) = self.last_good_value(&layer) {
            layer =
                layer.with_value_and_remark(Some(value), "not valid, so the last good value stays");
        }

        // What is not read cannot stop start-up.
        let is_unread = self.layers.iter().any(|layer| {
            layer.decides && matches!(layer.source().info().kind, Kind::Condition | Kind::Lock)
        });
        let diagnostic = if is_fatal && !is_unread {
            Diagnostic::error(Problem::InvalidValue, format!("{name} is not valid"))
        } else {
            Diagnostic::warning(Problem::InvalidValue, format!("{name} is not valid, so {effect}"))
        };
        let text = at.variable_name().and_then(|variable| self.environment().text(variable));
        let cause =
            text.and_then(|text| leftover_quotes(text).or_else(|| unexpanded_variable(text)));
        let fix = match cause {
            Some(cause) => format!("set it to {accepted}; {}", cause.fix().unwrap_or_default()),
            None => format!("set it to {accepted}"),
        };
        self.diagnostics.push(diagnostic.at(at).with_fix(fix));
        layer
    }

    /// One file may have several rows, so this is the one that was in the same position among them.
    fn last_good_value(&self, layer: &Layer<Value>) -> Option<Value> {
        fn origin(layer: &Layer<Value>) -> (Source, Option<&Path>) {
            (layer.source(), layer.location().and_then(Location::path))
        }
        let has_same_origin = |other: &&Layer<Value>| origin(other) == origin(layer);
        let position = self.layers.iter().filter(has_same_origin).count();
        self.earlier.iter().filter(has_same_origin).nth(position)?.value().cloned()
    }
}

pub(super) fn opted_out(layer: Layer<Value>, cause: &str) -> Layer<Value> {
    layer.with_value_and_remark(
        Some(Value::Bool(true)),
        format!("{cause}, so it counts as opting out"),
    )
}
