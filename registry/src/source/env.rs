//! The `env` source: the environment variable of each flag and setting.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Advice, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, TableQuery,
};
use crate::config::{self, Place};
use crate::declare::{Rule, Value};
use crate::environment::{Reading, VariableOrigin};
use crate::report::{Diagnostic, Location, renamed};
use crate::tables::{Part, nested};

pub(crate) struct Variables;

impl SourceReader for Variables {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Variable),
                ..SourceInfo::new("env", "a variable", Kind::Explicit)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    /// Reads the environment variable under its current name. If that name has no value, tries the
    /// variable's former names in order. Each former name that is set causes a warning.
    fn read(&self, query: &mut Query<'_>) {
        let (subject, environment) = (query.subject, query.environment());
        let Some(current_name) = subject.variable() else { return };
        let mut layer = read_variable(query, current_name.clone());
        let defined_former_names =
            || subject.former_variables().iter().copied().filter(|name| environment.is_set(name));
        for name in defined_former_names() {
            let is_used = layer.value().is_none();
            let warning = renamed(name, &current_name, is_used);
            query.diagnostics.push(warning.at(Location::variable(name)));
            if is_used {
                layer = read_variable(query, name.into());
            }
        }
        let origins = &query.inputs.options.origins;
        let origin = layer.location().and_then(|place| origins.get(place.variable_name()?));
        if let Some(origin) = origin {
            layer = layer.with_remark_prefix(&format!("set by {}", origin.name));
        }
        query.add(layer.with_advice(|layer| {
            let mut defined_names = Vec::new();
            if environment.is_set(&current_name) {
                defined_names.push(&*current_name);
            }
            for name in defined_former_names() {
                defined_names.push(name);
            }
            let mut name = layer.location().map(Location::to_string).unwrap_or_default();
            if let Some(origin) = origin {
                name += &format!(" (set by {})", origin.name);
            }
            Advice::choice(name, subject, layer.value(), removal_advice(&defined_names, origins))
        }));
    }

    fn table_parts(&self, query: &TableQuery<'_>) -> Vec<Part> {
        let (options, catalog) = (&query.inputs.options, &query.inputs.catalog);
        let variables = query.table.variables(&options.environment, catalog, query.files);
        // The variables are sorted by name. Reverse the order, so that `ACME_SYNC__RECORDS` takes
        // precedence over a whole table in `ACME_SYNC`.
        let parts = variables.into_iter().rev().map(|(name, path, node)| {
            let origin = config::Origin {
                place: Place::Whole(Location::variable(name.clone())),
                undo: ("unset ".to_owned(), String::new()),
                name,
                ..Source::Env.origin()
            };
            Part::new(Arc::new(origin), Some(nested(&path, node)))
        });
        parts.collect()
    }
}

/// Tells the user how to remove all of `variables`. Uses the advice in `origins` if a variable has
/// an entry there, and suggests `unset` otherwise.
fn removal_advice(variables: &[&str], origins: &BTreeMap<String, VariableOrigin>) -> String {
    let (mut steps, mut to_unset) = (Vec::new(), Vec::new());
    for &name in variables {
        match origins.get(name) {
            Some(origin) => steps.push(origin.undo.clone()),
            None => to_unset.push(name),
        }
    }
    if !to_unset.is_empty() {
        steps.push(format!("unset {}", to_unset.join(" and ")));
    }
    steps.join(", and ")
}

fn read_variable(query: &mut Query<'_>, name: Cow<'static, str>) -> Layer<Value> {
    let (subject, environment) = (query.subject, query.environment());
    let reading = match subject.rule() {
        // Paths are read separately, because they need not be UTF-8 and may start with a tilde.
        Rule::Home if environment.is_set(&name) => query.inputs.home_value().into(),
        Rule::Path if environment.is_set(&name) && environment.text(&name).is_none() => {
            environment.path(&name).map(Value::Path).into()
        }
        _ => environment.read(&name, |text| subject.read(text)),
    };
    let location = Location::variable(name);
    match (reading, subject.rule()) {
        // An invalid home folder is not reported here, because start-up has already reported it.
        (Reading::Invalid, rule) if !matches!(rule, Rule::Home) => {
            query.invalid(Source::Env, "its value", &rule.in_words(), location)
        }
        (reading, _) => Layer::read(Source::Env, reading, location),
    }
}

/// A warning for each removed flag whose environment variable is still set.
pub(crate) fn removed_variables(inputs: &Inputs) -> impl Iterator<Item = Diagnostic> {
    inputs.catalog.removed_flags.iter().filter_map(|removed| {
        let name = removed.env.filter(|name| inputs.options.environment.is_set(name))?;
        Some(removed.warning("").with_unset_fix("").at(Location::variable(name)))
    })
}
