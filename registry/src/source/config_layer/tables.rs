//! What a layer gives the host's tables.

use std::sync::Arc;

use super::unread::MAX_WARNINGS;
use super::{ConfigLayer, Key, MaySet, Route, TypoCheck};
use crate::config::{ConfigValue, Item, Node, Origin, Place};
use crate::declare::Value;
use crate::report::{Diagnostic, Problem, did_you_mean};
use crate::source::Inputs;
use crate::tables::{Merged, Part, TableInfo, TableKey, UnreadKey, for_each_leaf, retain_leaves};
use crate::text::quoted_key;

/// A key of the layer that a table owns.
#[derive(Debug, Clone)]
pub(super) struct OwnedKey {
    route: Route,
    key: TableKey,
    /// What the layer may set of its value.
    item: Item,
}

impl ConfigLayer {
    /// Returns false if no table takes any of `key`.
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
        let Some(owner) = inputs.tables.owner_of(&names, &inputs.catalog) else { return false };
        let Some(item) = self.allowed_part(key.value, &owner) else {
            // Invalid values have been reported, and what a project may not set is left to the caller.
            return self.kind.may_set != MaySet::ProjectKeys;
        };
        if !owner.table.is_typed() && self.kind.is_read_by_host {
            self.other_keys.push(key.route.clone());
        } else if !owner.table.is_typed() {
            let unread = owner.table.unread_keys(key.value, &owner.path, None);
            let warnings = Vec::from_iter(
                unread.iter().map(|unread| self.unread_table_key(owner.table, unread)),
            );
            self.warn_within_limit(warnings);
        }
        self.owned_keys.push(OwnedKey { route: key.route.clone(), key: owner, item });
        true
    }

    /// Whether the table that has just been given a key has a use for it.
    pub(super) fn is_last_owned_key_read(&self) -> bool {
        self.owned_keys.last().is_some_and(|own| own.key.table.may_read(&own.key.path))
    }

    /// `value` without what this layer may not set, and for an untyped table without what is not
    /// valid. The user's file stays whole, since the host has always read that one leniently.
    fn allowed_part(&mut self, value: ConfigValue<'_>, owner: &TableKey) -> Option<Item> {
        let (table, is_project) = (owner.table, self.kind.may_set == MaySet::ProjectKeys);
        if !is_project && (table.is_typed() || self.kind.is_read_by_host) {
            return value.item().cloned();
        }
        let (mut refused, mut invalid) = (Vec::new(), Vec::new());
        let kept = retain_leaves(value, &mut owner.path.clone(), &mut |path, leaf| {
            if is_project && !table.is_for_projects(path, leaf) {
                let message = format!(
                    "a project may not set {}, so it is ignored",
                    quoted_key(&table.full_key(path))
                );
                let warning =
                    Diagnostic::warning(Problem::UnknownName, message).at(leaf.location());
                refused.push(warning.with_fix("remove it, or move it to your own config file"));
                return false;
            }
            let errors = table.invalid_values(leaf, path);
            invalid.extend_from_slice(&errors);
            errors.is_empty()
        });
        invalid.into_iter().take(MAX_WARNINGS).for_each(|error| self.reject(error));
        if kept.is_some() {
            self.warn_within_limit(refused);
        }
        kept
    }

    fn warn_within_limit(&mut self, warnings: Vec<Diagnostic>) {
        let room = (2 * MAX_WARNINGS).saturating_sub(self.warnings.len());
        self.warnings.extend(warnings.into_iter().take(room));
    }

    /// What it gives the table at `position`. A project that may set none of that table gives no part.
    pub(crate) fn part(&self, position: usize, table: &TableInfo) -> Option<Part> {
        if self.kind.may_set == MaySet::ProjectKeys && table.project_keys().is_empty() {
            return None;
        }
        let mut keys =
            Vec::from_iter(self.owned_keys.iter().filter(|own| own.key.position == position));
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
            is_stored: kind.credentials.is_stored,
            may_receive_stored: kind.credentials.may_receive_stored,
            ..kind.source.origin()
        }
    }

    /// Each key of a table that it sets, with its value.
    pub(super) fn table_values(&self) -> Vec<(String, Value)> {
        let (mut values, origin) = (Vec::new(), self.origin());
        for OwnedKey { key, item, .. } in &self.owned_keys {
            for_each_leaf(
                ConfigValue::from_origin(item, &origin),
                &mut key.path.clone(),
                &mut |path, leaf| {
                    let value = leaf.raw().map(|node| key.table.to_value(&mut path.to_vec(), node));
                    values.extend(value.map(|value| (key.table.full_key(path), value)));
                },
            );
        }
        values
    }

    /// The secrets of its tables, also those that it may not set.
    pub(crate) fn table_secrets(&self) -> Vec<String> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let values = self
            .owned_keys
            .iter()
            .filter_map(|own| Some((&own.key, own.route.steps(root).last()?.1)));
        values.flat_map(|(key, value)| key.table.secrets_in(&key.path, value)).collect()
    }

    /// A warning for each of its keys that the typed table at `position` does not read.
    pub(crate) fn unread_typed_keys(
        &self,
        position: usize,
        merged: &Merged,
        inputs: &Inputs,
    ) -> Vec<Diagnostic> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let (mut found, mut typos) = (Vec::new(), None);
        for OwnedKey { route, key, .. } in &self.owned_keys {
            if key.position != position || !key.table.is_typed() {
                continue;
            }
            let Some((_, value)) = route.steps(root).last() else { continue };
            for unread in key.table.unread_keys(value, &key.path, Some(merged)) {
                let mut warning = self.unread_table_key(key.table, &unread);
                // It may be a mistake for a setting's key, of which the type knows nothing.
                if unread.meant.is_empty() && unread.path == key.path {
                    let typos = typos.get_or_insert_with(|| TypoCheck::new(inputs, root));
                    if let Some(fix) = typos.mistake_in(route).as_ref().and_then(Diagnostic::fix) {
                        warning = warning.with_fix(fix);
                    }
                }
                found.push(warning);
            }
        }
        found
    }

    fn unread_table_key(&self, table: &TableInfo, unread: &UnreadKey) -> Diagnostic {
        let name = quoted_key(&table.full_key(&unread.path));
        let message = match self.kind.may_set {
            MaySet::Locks => format!("{name} is not enforced: nothing reads it"),
            _ => format!("nothing reads {name}"),
        };
        let fix =
            did_you_mean(&unread.meant).unwrap_or("correct its name, or remove it".to_owned());
        Diagnostic::warning(Problem::UnknownName, message).at(unread.location.clone()).with_fix(fix)
    }
}

/// Puts `keys` together again. They are sorted, and the first `depth` names of their paths are the same.
fn nest(root: ConfigValue<'_>, keys: &[&OwnedKey], depth: usize) -> Option<Item> {
    let first = keys.first()?;
    if first.key.path.len() == depth {
        return Some(first.item.clone());
    }
    let groups = keys.chunk_by(|a, b| a.key.path.get(depth) == b.key.path.get(depth));
    let entries = groups.filter_map(|same| {
        Some((same[0].key.path.get(depth)?.clone(), nest(root, same, depth + 1)?))
    });
    let table = Node::Table(entries.collect());

    // The file's own table gives the new one its line. The top of the file has none.
    let above = first.route.steps(root).count() + depth - first.key.path.len();
    Some(match first.route.steps(root).take(above).last().and_then(|(_, own)| own.item()) {
        Some(own) => own.with_value(table),
        None => Item::new(table),
    })
}
