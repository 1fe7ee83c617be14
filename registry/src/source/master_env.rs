//! The `master-env` source: the master switch, one environment variable that turns on every
//! experimental and beta flag. The switch is itself a setting, so a policy can set it too.

use super::{Advice, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::declare::{Subject, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem};

pub(crate) struct MasterSwitch;

impl SourceReader for MasterSwitch {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("master-env", "the master switch", Kind::Explicit) }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let (Subject::Flag(flag), Some(variable)) =
            (query.subject, query.inputs.host().master_switch)
        else {
            return;
        };
        if !flag.stage().is_on_trial() {
            let remark = format!("does not apply, since the flag is {}", flag.stage());
            return query
                .add(Layer::new(Source::MasterEnv, None, remark).at(Location::variable(variable)));
        }
        let all_layers = query.resolved.layers_of_switch(variable);
        let switch_layers = || all_layers.iter().filter(|layer| layer.source().is_choice());
        let switch_layer = switch_layers()
            .find(|layer| layer.wins)
            .or_else(|| switch_layers().find(|layer| layer.has_entry));
        let reading = match switch_layer.map(Layer::value) {
            None => Reading::Unset,
            Some(None) => Reading::Invalid,
            Some(Some(Value::Bool(true))) => Reading::Valid(Value::Bool(true)),
            Some(Some(_)) => Reading::Neutral,
        };
        let place =
            switch_layer.and_then(Layer::location).cloned().unwrap_or(Location::variable(variable));
        let layer = Layer::read(Source::MasterEnv, reading, place);
        let set_by = switch_layer.map(Layer::source).and_then(|source| match source.info().entry {
            Some(EntryKind::Variable) => Some(&*query.inputs.options.origins.get(variable)?.name),
            _ => Some(source.phrase()),
        });
        let layer = match set_by {
            Some(name) => layer.with_remark_prefix(&format!("set by {name}")),
            None => layer,
        };
        // In the message, use the variable's label if it has one, because the label says where the
        // variable was set, such as in a `.env` file.
        let variable_layer =
            switch_layer.filter(|layer| layer.source().info().entry == Some(EntryKind::Variable));
        let switch_label = variable_layer
            .and_then(|layer| layer.advice.as_ref()?.name.as_deref())
            .unwrap_or(variable);
        query.add(layer.with_advice(|_| {
            Advice {
                name: Some(variable.to_owned()),
                cause: format!("the master switch {switch_label} keeps it on"),
                undo: switch_layer
                    .and_then(|layer| layer.advice.as_ref())
                    .map(|advice| advice.undo.clone())
                    .unwrap_or_default(),
                alternative: flag.variable().map(|name| format!("set {name}=0")),
                steps: Vec::new(),
            }
        }));
    }

    /// Warns if the master switch turns on a flag that a file turns off. The user may not expect
    /// the switch to override that choice.
    fn review(&self, own_layer: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        if !own_layer.wins {
            return None;
        }
        let switch = query.inputs.host().master_switch?;
        let overridden_layer = query.layers.iter().find(|layer| layer.can_win && !layer.wins)?;
        if overridden_layer.source().info().entry.is_none()
            || overridden_layer.value() != Some(&Value::Bool(false))
        {
            return None;
        }
        let id = query.subject.name();
        let action = match query.subject.variable() {
            Some(variable) => format!("set {variable}=0"),
            None => own_layer.advice.as_ref()?.undo.clone(),
        };
        let message = format!("{switch} turns `{id}` on, although the file turns it off");
        let warning = Diagnostic::warning(Problem::Overridden, message)
            .with_fix(format!("{action} to keep it off"));
        Some(warning.at(overridden_layer.location()?.clone()))
    }
}
