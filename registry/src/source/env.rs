//! `env`: a flag's or a setting's own variable.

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
                ..SourceInfo::new("env", "a variable", Kind::Choice)
            }
        }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    /// Reads the current name, else the first former one with a value. Each former name in use
    /// gets a warning.
    fn read(&self, query: &mut Query<'_>) {
        let (subject, environment) = (query.subject, query.environment());
        let Some(current) = subject.variable() else { return };
        let mut layer = read_variable(query, current.clone());
        let former =
            || subject.former_variables().iter().copied().filter(|name| environment.is_set(name));
        for name in former() {
            let is_needed = layer.value().is_none();
            let warning = renamed(name, &current, is_needed);
            query.diagnostics.push(warning.at(Location::variable(name)));
            if is_needed {
                layer = read_variable(query, name.into());
            }
        }
        let origins = &query.inputs.options.origins;
        let origin = layer.location().and_then(|place| origins.get(place.variable_name()?));
        if let Some(origin) = origin {
            layer = layer.with_remark_prefix(&format!("set by {}", origin.name));
        }
        query.add(layer.with_advice(|layer| {
            let mut set = Vec::from_iter(environment.is_set(&current).then_some(&*current));
            former().for_each(|name| set.push(name));
            let mut name = layer.location().map(Location::to_string).unwrap_or_default();
            name.extend(origin.map(|origin| format!(" (set by {})", origin.name)));
            Advice::choice(name, subject, layer.value(), way_to_remove(&set, origins))
        }));
    }

    fn table_parts(&self, query: &TableQuery<'_>) -> Vec<Part> {
        let (options, catalog) = (&query.inputs.options, &query.inputs.catalog);
        let variables = query.table.variables(&options.environment, catalog, query.files);
        // In reverse, so that `ACME_SYNC__RECORDS` beats a whole table in `ACME_SYNC`.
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

fn way_to_remove(variables: &[&str], origins: &BTreeMap<String, VariableOrigin>) -> String {
    let plain: Vec<_> =
        variables.iter().copied().filter(|&name| !origins.contains_key(name)).collect();
    let unset = (!plain.is_empty()).then(|| format!("unset {}", plain.join(" and ")));
    let others = variables.iter().filter_map(|&name| Some(origins.get(name)?.undo.clone()));
    others.chain(unset).collect::<Vec<_>>().join(", and ")
}

fn read_variable(query: &mut Query<'_>, name: Cow<'static, str>) -> Layer<Value> {
    let (subject, environment) = (query.subject, query.environment());
    let reading = match subject.rule() {
        // A path need not be UTF-8, and may start with a tilde.
        Rule::Home if environment.is_set(&name) => query.inputs.home_value().into(),
        Rule::Path if environment.is_set(&name) && environment.text(&name).is_none() => {
            environment.path(&name).map(Value::Path).into()
        }
        _ => environment.read(&name, |text| subject.read(text)),
    };
    let location = Location::variable(name);
    match (reading, subject.rule()) {
        // A home that cannot be found has been reported at start-up.
        (Reading::Invalid, rule) if !matches!(rule, Rule::Home) => {
            query.invalid(Source::Env, "its value", &rule.in_words(), location)
        }
        (reading, _) => Layer::read(Source::Env, reading, location),
    }
}

/// A warning for each removed flag whose variable is still set.
pub(crate) fn removed_variables(inputs: &Inputs) -> impl Iterator<Item = Diagnostic> {
    inputs.catalog.removed_flags.iter().filter_map(|removed| {
        let name = removed.env.filter(|name| inputs.options.environment.is_set(name))?;
        Some(removed.warning("").with_unset_fix("").at(Location::variable(name)))
    })
}
