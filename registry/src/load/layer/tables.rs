//! What a layer gives the tables that the program declares with `table!`.
//!
//! A table's keys may stand among those of settings, so the layer collects them one by one, and then
//! puts them together as one value for each table.

use super::unused::MAX_WARNINGS;
use super::{FoundKey, Layer, MaySet, Route, TypoCheck};
use crate::declare::{Catalog, TableInfo, Target};
use crate::load::Part;
use crate::load::table_keys::{UnusedKey, read_untyped, unused_typed_keys};
use crate::model::{Diagnostic, Location, Problem, Value, did_you_mean};
use crate::text::quoted_key;
use crate::toml::{ConfigValue, Item, Node, for_each_leaf, retain_leaves};

/// A key in the file that belongs to a declared table.
#[derive(Debug, Clone)]
pub(super) struct KeyOfTable {
    route: Route,
    /// The table's index in the catalog.
    index: usize,
    table: &'static TableInfo,
    path: Vec<String>,
    /// The key's value without what this kind of layer may not set, or `None` if that leaves nothing.
    item: Option<Item>,
}

impl Layer {
    /// Gives `key` to the table that owns it, and returns it as that table's key. Returns `None` if
    /// no table owns it, or if this is a project's file and may set none of it.
    pub(super) fn give_to_table<'a>(
        &mut self,
        root: ConfigValue<'_>,
        key: &FoundKey<'_>,
        catalog: &'a Catalog,
    ) -> Option<Target<'a>> {
        if catalog.table_indexes().is_empty() {
            return None;
        }
        let target =
            catalog.owner_of(&Vec::from_iter(key.route.steps(root).map(|(name, _)| name)))?;
        let table = target.table()?;
        let item = match self.kind.may_set {
            MaySet::ProjectKeys => self.what_a_project_may_set(key.value, &target, table),
            _ => key.value.item().cloned(),
        };
        if !table.is_typed() && self.kind.is_read_by_host {
            self.other_keys.push(key.route.clone());
        }
        let (route, path, is_taken) = (key.route.clone(), target.path.clone(), item.is_some());
        self.table_keys.push(KeyOfTable { route, index: target.index, table, path, item });
        if is_taken { Some(target) } else { None }
    }

    fn what_a_project_may_set(
        &mut self,
        value: ConfigValue<'_>,
        target: &Target<'_>,
        table: &TableInfo,
    ) -> Option<Item> {
        let mut warnings = Vec::new();
        let kept_value = retain_leaves(value, &mut target.path.clone(), &mut |path, leaf| {
            let is_allowed = table.is_for_projects(path, leaf);
            if !is_allowed && warnings.len() < MAX_WARNINGS {
                let key = target.at(path).name();
                let message =
                    format!("a project may not set {}, so it is ignored", quoted_key(&key));
                let warning = Diagnostic::warning(Problem::UnknownName, message)
                    .with_fix("remove it, or move it to your own config file");
                warnings.push(warning.at(leaf.location()).about(key));
            }
            is_allowed
        });
        // If nothing is left, the caller warns of the whole key.
        if kept_value.is_some() {
            self.report_within_limit(warnings);
        }
        kept_value
    }

    /// Puts together the keys of each table, and checks those of an untyped one.
    pub(super) fn read_tables(&mut self, root: ConfigValue<'_>, catalog: &Catalog) {
        for index in catalog.table_indexes() {
            let is_given = |key: &&KeyOfTable| key.index == index && key.item.is_some();
            let mut keys = Vec::from_iter(self.table_keys.iter().filter(is_given));
            keys.sort_by(|a, b| a.path.cmp(&b.path));
            let Some(mut item) = nest(root, &keys, 0) else { continue };
            if !keys[0].table.is_typed() {
                let target = catalog.target(index);
                let value = ConfigValue::from_origin(&item, &self.origin);
                let mut reading = read_untyped(&target, value, self.source().is_lock());
                // The program may read more of the user's own file, so there only `doctor` speaks.
                if !self.kind.is_read_by_host {
                    let unused_keys = reading.unused_keys.iter().take(MAX_WARNINGS);
                    reading
                        .problems
                        .extend(unused_keys.map(|key| self.unused_warning_in(&target, key)));
                }
                reading.problems.sort_by_key(|problem| problem.location().and_then(Location::line));
                self.report_within_limit(reading.problems);
                let Some(read_item) = reading.item else { continue };
                item = read_item;
            }
            self.tables.push((index, item));
        }
    }

    fn report_within_limit(&mut self, problems: Vec<Diagnostic>) {
        for problem in problems {
            let is_fatal = self.source().is_lock() && problem.is_error();
            let count = if is_fatal { self.errors.len() } else { self.warnings.len() };
            if count < 2 * MAX_WARNINGS {
                self.report(problem);
            }
        }
    }

    /// What the layer gives the table at `index`.
    pub(crate) fn part(&self, index: usize) -> Part {
        let item = self.tables.iter().find(|(own, _)| *own == index).map(|(_, item)| item.clone());
        Part::new(self.origin.clone(), item)
    }

    /// Each table key that the layer sets, with its value.
    pub(super) fn table_values(&self, catalog: &Catalog) -> Vec<(String, Value)> {
        let mut values = Vec::new();
        for (index, item) in &self.tables {
            let table = catalog.target(*index);
            let root = ConfigValue::from_origin(item, &self.origin);
            for_each_leaf(root, &mut Vec::new(), &mut |path, leaf| {
                let target = table.at(path);
                if let Some(Ok(Some(value))) = leaf.node().map(|node| target.read(node)) {
                    values.push((leaf.offset(), target.name(), value));
                }
            });
        }
        values.sort_by_key(|(offset, ..)| *offset);
        values.into_iter().map(|(_, key, value)| (key, value)).collect()
    }

    /// The secrets in the layer's table keys, including keys that it may not set.
    pub(crate) fn table_secrets(&self) -> Vec<String> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let values =
            self.table_keys.iter().filter_map(|key| Some((key, key.route.steps(root).last()?.1)));
        values.flat_map(|(key, value)| key.table.secrets_in(&key.path, value)).collect()
    }

    /// Warns about each of the layer's keys that the Rust type of `table` does not read. `merged` is
    /// the whole table.
    pub(crate) fn unused_typed_keys(&self, table: &Target<'_>, merged: &Item) -> Vec<Diagnostic> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let (mut warnings, mut typo_check) = (Vec::new(), None);
        for key in &self.table_keys {
            if key.index != table.index || key.item.is_none() || !key.table.is_typed() {
                continue;
            }
            let Some((_, value)) = key.route.steps(root).last() else { continue };
            for unused in unused_typed_keys(&table.at(&key.path), value, Some(merged)) {
                let mut warning = self.unused_warning_in(table, &unused);
                // No key of the table is similar, but the key may be a misspelt setting.
                if unused.meant.is_empty() && unused.path == key.path {
                    let check =
                        typo_check.get_or_insert_with(|| TypoCheck::new(table.catalog, root));
                    if let Some(typo) = check.mistake_in(&key.route) {
                        warning = warning.with_advice_of(&typo);
                    }
                }
                warnings.push(warning);
            }
        }
        warnings
    }

    fn unused_warning_in(&self, table: &Target<'_>, unused: &UnusedKey) -> Diagnostic {
        let name = quoted_key(&table.at(&unused.path).name());
        let message = match self.kind.may_set {
            MaySet::Locks => format!("{name} is not enforced: nothing reads it"),
            _ => format!("nothing reads {name}"),
        };
        let mut meant_path = unused.path.clone();
        if let (Some(last), Some(meant)) = (meant_path.last_mut(), unused.meant.first()) {
            *last = (*meant).to_owned();
        }
        Diagnostic::warning(Problem::UnknownName, message)
            .at(unused.location.clone())
            .with_fix(
                did_you_mean(&unused.meant).unwrap_or("correct its name, or remove it".to_owned()),
            )
            .about(table.at(&meant_path).name())
    }
}

/// Builds one nested table from `keys`. The keys must be sorted by path, and their paths must share
/// the first `depth` names.
fn nest(root: ConfigValue<'_>, keys: &[&KeyOfTable], depth: usize) -> Option<Item> {
    let first = keys.first()?;
    if first.path.len() == depth {
        return first.item.clone();
    }
    let groups = keys.chunk_by(|a, b| a.path.get(depth) == b.path.get(depth));
    let entries = groups.filter_map(|group| {
        Some((group[0].path.get(depth)?.clone(), nest(root, group, depth + 1)?))
    });
    let table = Node::Table(entries.collect());

    // Copy the line number from the matching table in the file. The top level has no line number.
    let enclosing_depth = first.route.steps(root).count() + depth - first.path.len();
    let table_in_file = first.route.steps(root).take(enclosing_depth).last();
    Some(match table_in_file.and_then(|(_, table)| table.item()) {
        Some(table_in_file) => table_in_file.with_value(table),
        None => Item::new(table),
    })
}
