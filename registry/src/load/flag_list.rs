//! The variable that lists flags, as in `a,b=false,all`.

use std::sync::Arc;

use super::variable_origin;
use crate::declare::{Catalog, Host};
use crate::environment::Environment;
use crate::load::Inputs;
use crate::model::{Diagnostic, Location, Origin, Problem, Severity, Undo};
use crate::text::{BOOLEAN_WORDS, is_same_name, parse_bool, quoted};

/// More mistakes than this mean that the variable holds something else altogether.
const MAX_WARNINGS: usize = 20;

/// What the host's [list of flags](Host::flag_list) says.
#[derive(Debug, Default)]
pub(crate) struct FlagList {
    /// Each entry's flag, by its index in the catalog, or `None` for `all`.
    entries: Vec<(Option<usize>, ListEntry)>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct ListEntry {
    /// The name as the user wrote it.
    name: String,
    /// This is `None` if the value is not valid.
    pub is_on: Option<bool>,
}

impl FlagList {
    pub fn read(catalog: &Catalog, environment: &Environment) -> Self {
        let mut list = Self::default();
        let Some(variable) = catalog.host().flag_list else { return list };
        let text = environment.get(variable).unwrap_or_default().to_string_lossy();
        for entry in text.split(',').filter(|entry| !entry.trim().is_empty()) {
            let (name, value) = entry.split_once('=').unwrap_or((entry, "true"));
            if let Some(warning) = list.add(name.trim(), value, catalog)
                && list.warnings.len() < MAX_WARNINGS
            {
                list.warnings.push(warning.at(Location::variable(variable)));
            }
        }
        list
    }

    /// Adds one entry, and returns the warning about it, if there is one.
    fn add(&mut self, name: &str, value: &str, catalog: &Catalog) -> Option<Diagnostic> {
        let index = catalog.index_of_id(name);
        if index.is_none() && !is_same_name(name, Host::ALL_FLAGS) {
            return unknown_name_warning(name, catalog);
        }
        let is_on = parse_bool(value);
        self.entries.push((index, ListEntry { name: name.to_owned(), is_on }));
        if is_on.is_some() {
            return catalog.deprecation(name);
        }
        let message = format!("the value of {} is not valid", quoted(name));
        let error = Diagnostic::error(Problem::InvalidValue, message);
        let warning = error.with_fix(format!("set it to {BOOLEAN_WORDS}")).into_ignored();
        Some(match index {
            Some(index) => warning.about(catalog.declaration(index).key_or_variable()),
            None => warning,
        })
    }

    /// The entry that counts for the flag at `index`, or for `all` if that is `None`. The last valid
    /// one wins.
    pub fn entry(&self, index: Option<usize>) -> Option<&ListEntry> {
        let entries = self.entries.iter().filter(|(own, _)| *own == index);
        entries.map(|(_, entry)| entry).max_by_key(|entry| entry.is_on.is_some())
    }
}

impl ListEntry {
    /// The origin of this entry of the list in `variable`.
    pub fn origin(&self, variable: &'static str, inputs: &Inputs) -> Arc<Origin> {
        let whole = variable_origin(Location::variable(variable), &[variable], inputs);
        let undo = Undo::Steps(format!("take `{}` out of {}", self.name, whole.name));
        Arc::new(Origin { undo, ..Origin::clone(&whole) })
    }
}

fn unknown_name_warning(name: &str, catalog: &Catalog) -> Option<Diagnostic> {
    if let Some(removed) = catalog.removed_flag(name) {
        return Some(removed.warning("take it off the list"));
    }
    let warning = catalog.find_flag(name).err()?.with_severity(Severity::Warning);
    let meant = catalog.likely_flag_id(name).and_then(|id| catalog.index_of_id(id));
    Some(match meant {
        Some(index) => warning.about(catalog.declaration(index).key_or_variable()),
        None => warning,
    })
}
