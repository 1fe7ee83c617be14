//! The requests that the resolver passes to each source in turn. A [`Query`] is for a flag or a
//! setting, and a [`TableQuery`] is for a table.
//!
//! A source answers a `Query` by adding rows to the value's explanation. Each row is a [`Layer`].

use std::path::Path;

use super::{Advice, Inputs, Kind, Layer, RunningEngine, Source};
use crate::catalog::Index;
use crate::declare::{Flag, SettingInfo, Subject, Value};
use crate::environment::{Environment, Reading};
use crate::report::{Diagnostic, Location, Problem, leftover_quotes, unexpanded_variable};
use crate::tables::{Part, TableInfo};

/// Access to the flags and settings that are already resolved. The resolver works in dependency
/// order, so every dependency of the current flag or setting is available.
pub(crate) trait Resolved {
    fn is_on(&self, flag: &Flag) -> bool;
    fn layers_of_flag(&self, flag: &Flag) -> &[Layer];
    /// The rows of `setting`. There are no rows if the setting belongs to another program.
    fn layers_of(&self, setting: &SettingInfo) -> &[Layer<Value>];
    /// The rows of the setting whose environment variable is `variable`. That setting is the master
    /// switch or an engine's switch.
    fn layers_of_switch(&self, variable: &str) -> &[Layer<Value>];
}

/// The state of resolving one flag or setting. Each source adds its rows to `layers`.
pub(crate) struct Query<'a> {
    pub subject: Subject<'a>,
    pub index: Index,
    pub inputs: &'a Inputs,
    pub engine: &'a RunningEngine,
    pub resolved: &'a dyn Resolved,
    /// The setting's rows from the previous load. They supply the last valid value if the new value
    /// is not valid.
    pub previous_layers: &'a [Layer<Value>],
    pub layers: Vec<Layer<Value>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A request for one source's parts of a table. A [`Part`] holds the values that one file,
/// environment variable or override gives the table.
pub(crate) struct TableQuery<'a> {
    /// The table's index in the program's list of tables.
    pub position: usize,
    pub table: &'static TableInfo,
    pub inputs: &'a Inputs,
    /// The parts that the config files give the table.
    pub files: &'a [Part],
}

impl<'a> Query<'a> {
    pub fn add(&mut self, layer: Layer<Value>) {
        self.layers.push(layer);
    }

    pub fn environment(&self) -> &'a Environment {
        &self.inputs.options.environment
    }

    /// Adds the row for a condition. Pass advice in `unmet` if the condition is not met: a flag is
    /// then off, and a setting has its default.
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

    /// Reports a value that is not valid, and returns a row for that value. `accepted` describes
    /// the valid values.
    ///
    /// Usually an invalid value is ignored, but there are two exceptions. For an opt-out, the user
    /// counts as having opted out. A setting that is declared `fatal` keeps its last valid value.
    ///
    /// The message never shows the value, which may be a misplaced secret.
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
            let remark = "not valid, so it counts as opting out";
            layer = layer.with_value_and_remark(Some(Value::Bool(true)), remark);
        } else if is_fatal && let Some(value) = self.last_valid_value(&layer) {
            layer =
                layer.with_value_and_remark(Some(value), "not valid, so the last good value stays");
        }

        // The invalid value is not used if an unmet condition or a policy has already decided the
        // setting. An unused value must not stop start-up.
        let is_overruled = self.layers.iter().any(|layer| {
            layer.can_win && matches!(layer.source().info().kind, Kind::Condition | Kind::Lock)
        });
        let diagnostic = if is_fatal && !is_overruled {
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

    /// The value that this source gave before the reload. One file can give several rows, such as
    /// one for each profile. We therefore match a file's old and new rows by position.
    fn last_valid_value(&self, layer: &Layer<Value>) -> Option<Value> {
        fn origin(layer: &Layer<Value>) -> (Source, Option<&Path>) {
            (layer.source(), layer.location().and_then(Location::path))
        }
        let has_same_origin = |other: &&Layer<Value>| origin(other) == origin(layer);
        let row_number = self.layers.iter().filter(has_same_origin).count();
        self.previous_layers.iter().filter(has_same_origin).nth(row_number)?.value().cloned()
    }
}
