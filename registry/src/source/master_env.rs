//! `master-env`: the switch that turns every experimental and beta flag on. The switch itself is a setting.

use super::{Advice, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::declare::{Subject, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem};

pub(crate) struct MasterSwitch;

impl SourceReader for MasterSwitch {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("master-env", "the master switch", Kind::Choice) }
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
        let chosen = || {
            query.resolved.layers_of_switch(variable).iter().filter(|row| row.source().is_choice())
        };
        let origin = chosen().find(|row| row.wins).or_else(|| chosen().find(|row| row.has_entry));
        let reading = match origin.map(Layer::value) {
            None => Reading::Unset,
            Some(None) => Reading::Invalid,
            Some(Some(Value::Bool(true))) => Reading::Valid(Value::Bool(true)),
            Some(Some(_)) => Reading::Neutral,
        };
        let place =
            origin.and_then(Layer::location).cloned().unwrap_or(Location::variable(variable));
        let layer = Layer::read(Source::MasterEnv, reading, place);
        let set_by = origin.map(Layer::source).and_then(|source| match source.info().entry {
            Some(EntryKind::Variable) => Some(&*query.inputs.options.origins.get(variable)?.name),
            _ => Some(source.phrase()),
        });
        let layer = match set_by {
            Some(name) => layer.with_remark_prefix(&format!("set by {name}")),
            None => layer,
        };
        // The variable's own row also names what set it.
        let own_row = origin.filter(|row| row.source().info().entry == Some(EntryKind::Variable));
        let name = own_row.and_then(|row| row.advice.as_ref()?.name.as_deref()).unwrap_or(variable);
        query.add(layer.with_advice(|_| {
            Advice {
                name: Some(variable.to_owned()),
                cause: format!("the master switch {name} keeps it on"),
                undo: origin
                    .and_then(|row| row.advice.as_ref())
                    .map(|own| own.undo.clone())
                    .unwrap_or_default(),
                alternative: flag.variable().map(|name| format!("set {name}=0")),
                steps: Vec::new(),
            }
        }));
    }

    /// Whoever turned a flag off had a reason, and may not expect this switch to undo it.
    fn review(&self, own: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        let switch = query.inputs.host().master_switch.filter(|_| own.wins)?;
        let next = query.layers.iter().find(|row| row.decides && !row.wins)?;
        let is_turned_off =
            next.source().info().entry.is_some() && next.value() == Some(&Value::Bool(false));
        let id = query.subject.name();
        let way = match query.subject.variable() {
            Some(variable) => format!("set {variable}=0"),
            None => own.advice.as_ref()?.undo.clone(),
        };
        let message = format!("{switch} turns `{id}` on, although the file turns it off");
        let warning = Diagnostic::warning(Problem::Overridden, message)
            .with_fix(format!("{way} to keep it off"));
        Some(warning.at(next.location().filter(|_| is_turned_off)?.clone()))
    }
}
