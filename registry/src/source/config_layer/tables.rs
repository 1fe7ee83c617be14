//! A config file's values for the tables that the program declares with `table!`.
//!
//! A "typed" table is deserialized as a Rust type, and an "untyped" table is read key by key. A
//! [`Part`] holds one file's values for one table. The parts are merged later.

use std::sync::Arc;

use super::unused::MAX_WARNINGS;
use super::{ConfigLayer, Key, MaySet, Route, TypoCheck};
use crate::config::{ConfigValue, Item, Node, Origin, Place};
use crate::declare::Value;
use crate::report::{Diagnostic, Problem, did_you_mean};
use crate::source::Inputs;
use crate::tables::{Merged, Part, TableInfo, TableKey, UnusedKey, for_each_leaf, retain_leaves};
use crate::text::quoted_key;

/// A key in the file that belongs to a declared table.
#[derive(Debug, Clone)]
pub(super) struct OwnedKey {
    route: Route,
    key: TableKey,
    /// The key's value, without the nested keys that this kind of file may not set.
    item: Item,
}

impl ConfigLayer {
    /// Records `key` as part of its declared table. Returns false if the caller must report the
    /// key: either no table owns it, or this is a project's file and may set none of it.
    pub(super) fn give_to_table(
        &mut self,
        root: ConfigValue<'_>,
        key: &Key<'_>,
        inputs: &Inputs,
    ) -> bool {
        if inputs.tables.all().is_empty() {
            return false;
        }
        let names = Vec::from_iter(key.route.steps(root).map(|(name, _)| name));
        let Some(table_key) = inputs.tables.owner_of(&names, &inputs.catalog) else { return false };
        let Some(item) = self.allowed_value(key.value, &table_key) else {
            // `allowed_value` removed everything. Invalid values have already been reported, but
            // the caller must still report a key that a project may not set.
            return self.kind.may_set != MaySet::ProjectKeys;
        };
        if !table_key.table.is_typed() && self.kind.is_read_by_host {
            self.other_keys.push(key.route.clone());
        } else if !table_key.table.is_typed() {
            let unused = table_key.table.unused_keys(key.value, &table_key.path, None);
            let warnings = Vec::from_iter(
                unused.iter().map(|unused| self.unused_table_key(table_key.table, unused)),
            );
            self.warn_within_limit(warnings);
        }
        self.owned_keys.push(OwnedKey { route: key.route.clone(), key: table_key, item });
        true
    }

    /// Looks at the last key that `give_to_table` recorded. Returns whether its table may read it.
    pub(super) fn table_may_read_last_key(&self) -> bool {
        self.owned_keys.last().is_some_and(|owned| owned.key.table.may_read(&owned.key.path))
    }

    /// A copy of `value` without the keys that this kind of file may not set. For an untyped table,
    /// invalid values are removed too. Nothing is removed from the user's own config file, since
    /// the program decides how strictly to read that file.
    fn allowed_value(&mut self, value: ConfigValue<'_>, table_key: &TableKey) -> Option<Item> {
        let (table, is_project) = (table_key.table, self.kind.may_set == MaySet::ProjectKeys);
        if !is_project && (table.is_typed() || self.kind.is_read_by_host) {
            return value.item().cloned();
        }
        let (mut refusal_warnings, mut value_errors) = (Vec::new(), Vec::new());
        let kept_value = retain_leaves(value, &mut table_key.path.clone(), &mut |path, leaf| {
            if is_project && !table.is_for_projects(path, leaf) {
                let message = format!(
                    "a project may not set {}, so it is ignored",
                    quoted_key(&table.full_key(path))
                );
                let warning =
                    Diagnostic::warning(Problem::UnknownName, message).at(leaf.location());
                refusal_warnings
                    .push(warning.with_fix("remove it, or move it to your own config file"));
                return false;
            }
            let errors = table.invalid_values(leaf, path);
            value_errors.extend_from_slice(&errors);
            errors.is_empty()
        });
        value_errors.into_iter().take(MAX_WARNINGS).for_each(|error| self.reject(error));
        if kept_value.is_some() {
            self.warn_within_limit(refusal_warnings);
        }
        kept_value
    }

    /// Adds as many of `warnings` as fit under the limit for one file.
    fn warn_within_limit(&mut self, warnings: Vec<Diagnostic>) {
        let room = (2 * MAX_WARNINGS).saturating_sub(self.warnings.len());
        self.warnings.extend(warnings.into_iter().take(room));
    }

    /// This file's `Part` for the table at `position`. Returns `None` for a project's file if
    /// projects may not set any key of that table.
    pub(crate) fn part(&self, position: usize, table: &TableInfo) -> Option<Part> {
        if self.kind.may_set == MaySet::ProjectOptOuts
            || (self.kind.may_set == MaySet::ProjectKeys && table.project_keys().is_empty())
        {
            return None;
        }
        let mut keys =
            Vec::from_iter(self.owned_keys.iter().filter(|owned| owned.key.position == position));
        keys.sort_by(|a, b| a.key.path.cmp(&b.key.path));
        let item = self.contents.root().and_then(|root| nest(root, &keys, 0));
        Some(Part::new(Arc::new(self.origin()), item))
    }

    pub(in crate::source) fn origin(&self) -> Origin {
        let (kind, contents) = (self.kind, &self.contents);
        Origin {
            name: contents.name.clone(),
            place: Place::Lines(contents.file.document.clone()),
            undo: self.undo(),
            is_logged: contents.shows_name || kind.source.info().is_logged,
            is_stored: kind.credential_rules.is_stored,
            may_receive_stored: kind.credential_rules.may_receive_stored,
            ..kind.source.origin()
        }
    }

    /// Each table key that the file sets, with its value.
    pub(super) fn table_values(&self) -> Vec<(String, Value)> {
        let (mut values, origin) = (Vec::new(), self.origin());
        for OwnedKey { key, item, .. } in &self.owned_keys {
            for_each_leaf(
                ConfigValue::from_origin(item, &origin),
                &mut key.path.clone(),
                &mut |path, leaf| {
                    let value =
                        leaf.node().map(|node| key.table.to_value(&mut path.to_vec(), node));
                    values.extend(value.map(|value| (key.table.full_key(path), value)));
                },
            );
        }
        values
    }

    /// The secrets in the file's table keys, including keys that the file may not set.
    pub(crate) fn table_secrets(&self) -> Vec<String> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let values = self
            .owned_keys
            .iter()
            .filter_map(|owned| Some((&owned.key, owned.route.steps(root).last()?.1)));
        values.flat_map(|(key, value)| key.table.secrets_in(&key.path, value)).collect()
    }

    /// Warns about each of the file's keys that the table's Rust type does not read. `position` is
    /// the table's index in the program's list of tables.
    pub(crate) fn unused_typed_keys(
        &self,
        position: usize,
        merged: &Merged,
        inputs: &Inputs,
    ) -> Vec<Diagnostic> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let (mut warnings, mut typo_check) = (Vec::new(), None);
        for OwnedKey { route, key, .. } in &self.owned_keys {
            if key.position != position || !key.table.is_typed() {
                continue;
            }
            let Some((_, value)) = route.steps(root).last() else { continue };
            for unused in key.table.unused_keys(value, &key.path, Some(merged)) {
                let mut warning = self.unused_table_key(key.table, &unused);
                // No key of the table is similar, but the key may be a misspelt setting.
                if unused.meant.is_empty() && unused.path == key.path {
                    let typo_check = typo_check.get_or_insert_with(|| TypoCheck::new(inputs, root));
                    if let Some(fix) =
                        typo_check.mistake_in(route).as_ref().and_then(Diagnostic::fix)
                    {
                        warning = warning.with_fix(fix);
                    }
                }
                warnings.push(warning);
            }
        }
        warnings
    }

    fn unused_table_key(&self, table: &TableInfo, unused: &UnusedKey) -> Diagnostic {
        let name = quoted_key(&table.full_key(&unused.path));
        let message = match self.kind.may_set {
            MaySet::Locks => format!("{name} is not enforced: nothing reads it"),
            _ => format!("nothing reads {name}"),
        };
        let fix =
            did_you_mean(&unused.meant).unwrap_or("correct its name, or remove it".to_owned());
        Diagnostic::warning(Problem::UnknownName, message).at(unused.location.clone()).with_fix(fix)
    }
}

/// Builds one nested table from `keys`. The keys must be sorted by path, and their paths must share
/// the first `depth` names.
fn nest(root: ConfigValue<'_>, keys: &[&OwnedKey], depth: usize) -> Option<Item> {
    let first = keys.first()?;
    if first.key.path.len() == depth {
        return Some(first.item.clone());
    }
    let groups = keys.chunk_by(|a, b| a.key.path.get(depth) == b.key.path.get(depth));
    let entries = groups.filter_map(|group| {
        Some((group[0].key.path.get(depth)?.clone(), nest(root, group, depth + 1)?))
    });
    let table = Node::Table(entries.collect());

    // Copy the line number from the matching table in the file. The top level has no line number.
    let enclosing_depth = first.route.steps(root).count() + depth - first.key.path.len();
    Some(
        match first
            .route
            .steps(root)
            .take(enclosing_depth)
            .last()
            .and_then(|(_, table_in_file)| table_in_file.item())
        {
            Some(table_in_file) => table_in_file.with_value(table),
            None => Item::new(table),
        },
    )
}
