//! What environment variables say, apart from each flag's and setting's own value.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::table_keys::read_untyped;
use super::{Inputs, Part};
use crate::declare::{Shape, TableInfo};
use crate::environment::VariableOrigin;
use crate::model::{Diagnostic, Location, Origin, Source, Undo};
use crate::text::is_same_name;
use crate::toml::{MAX_NAMES, nested};
use crate::typed::Wanted;

/// The origin of the value in the variable at `location`. `names` are all the variables that must go
/// for the value to go: the current name, and any former ones that are set.
pub(crate) fn variable_origin(location: Location, names: &[&str], inputs: &Inputs) -> Arc<Origin> {
    let origins = &inputs.options.origins;
    let set_by = location.variable_name().and_then(|name| origins.get(name));
    let label = set_by.map(|origin| format!("set by {}", origin.name));
    let name = match &label {
        Some(label) => format!("{location} ({label})"),
        None => location.to_string(),
    };
    let undo = Undo::Steps(removal_steps(names, origins));
    Arc::new(Origin { name, label, location, undo, ..Origin::given(Source::Env) })
}

fn removal_steps(variables: &[&str], origins: &BTreeMap<String, VariableOrigin>) -> String {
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

/// A warning for each removed flag whose environment variable is still set.
pub(crate) fn removed_variables(inputs: &Inputs) -> impl Iterator<Item = Diagnostic> {
    inputs.catalog.removed_flags.iter().flat_map(|removed| {
        let names = removed.variables().filter(|name| inputs.options.environment.is_set(name));
        names.map(|name| {
            removed.warning("").with_unset_fix("").at(Location::variable(name)).about(name)
        })
    })
}

/// The parts that variables give the table at `index`, strongest first. With the prefix `ACME_`, for
/// example, `ACME_SYNC__RECORDS` sets `sync.records`.
///
/// A variable's name does not show the case of a key that the user named, so the spelling in `files`
/// is used. An invalid value adds to `warnings`.
pub(crate) fn table_variables(
    index: usize,
    files: &[Part],
    inputs: &Inputs,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Part> {
    let target = inputs.catalog.target(index);
    let Some((table, prefix)) = target.table().and_then(|table| Some((table, table.env_prefix()?)))
    else {
        return Vec::new();
    };
    let mut parts = Vec::new();
    for (name, value) in inputs.options.environment.iter() {
        let start = name.as_encoded_bytes().get(..prefix.len());
        if !start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes())) {
            continue;
        }
        let Some(name) = name.to_str().filter(|name| !inputs.catalog.has_variable(name)) else {
            continue;
        };
        let Some((path, shape, is_field)) = key_of_variable(table, &name[prefix.len()..], files)
        else {
            continue;
        };
        let text = value.to_string_lossy();
        let node = shape.parse(&text);
        let is_blank = text.trim().is_empty() && shape.wanted() != Wanted::Text;
        if is_blank || (shape.is_table() && !is_field && node.as_table().is_none()) {
            continue;
        }
        let origin = variable_origin(Location::variable(name.to_owned()), &[name], inputs);
        let mut part = Part::new(origin, Some(nested(&path, node)));
        if let Some(root) = part.root().filter(|_| !table.is_typed()) {
            let reading = read_untyped(&target, root, false);
            warnings.extend(reading.problems.into_iter().map(Diagnostic::into_ignored));
            part.item = reading.item;
        }
        parts.push(part);
    }
    // The variables are sorted by name, and `ACME_SYNC__RECORDS` must beat a table in `ACME_SYNC`.
    parts.reverse();
    parts
}

/// Converts a variable's name without its prefix, such as `SYNC__RECORDS`, to a path. Also returns
/// the key's shape, and whether its name is a declared field and not one that the user chose.
fn key_of_variable(
    table: &TableInfo,
    words: &str,
    files: &[Part],
) -> Option<(Vec<String>, Shape, bool)> {
    let (mut shape, mut path, mut is_field) = (table.shape().clone(), Vec::new(), false);
    for word in words.split("__") {
        let field = shape.names().into_iter().find(|name| is_same_name(name, word));
        let spelling_in_files = || {
            let mut tables = files.iter().filter_map(|part| table.find(part.root()?, &path));
            tables.find_map(|table| Some(table.spellings(word).next()?.0))
        };
        let name = field
            .or_else(spelling_in_files)
            .map_or_else(|| word.to_ascii_lowercase(), str::to_owned);
        if name.is_empty() || path.len() == MAX_NAMES {
            return None;
        }
        (shape, is_field) = (shape.child(&name)?, field.is_some());
        path.push(name);
    }
    Some((path, shape, is_field))
}
