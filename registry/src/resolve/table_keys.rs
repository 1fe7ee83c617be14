//! The methods of [`Snapshot`] for reading tables and their keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::tables::TableState;
use super::{KeyExplanation, Snapshot};
use crate::config::ConfigValue;
use crate::declare::Value;
use crate::report::{Diagnostic, Location};
use crate::source::Source;
use crate::tables::{Table, TableInfo, TableKey, for_each_leaf};

/// One value inside a table, with its dotted key and where it comes from.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct TableLeaf {
    pub key: String,
    pub value: Value,
    pub source: Source,
    pub location: Location,
    /// Whether the start-up log lists this value. That depends on the value's source.
    is_logged: bool,
}

impl Snapshot {
    /// The value of `table`, merged from every source and deserialized as its type. The call is
    /// cheap, since it only clones an `Arc`.
    ///
    /// # Panics
    /// If the table belongs to another host.
    pub fn table<T>(&self, table: &Table<T>) -> Arc<T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        // There is always a value. `Builder::build` fails unless each of the host's tables is
        // valid, and a reload that finds an invalid table keeps the table's previous value.
        let value =
            self.table_state(table.info()).value.clone().and_then(|value| value.downcast().ok());
        value.expect("a typed table always has a value after `build`")
    }

    /// The merged contents of `table`, before they are deserialized. Each value has its
    /// [source](ConfigValue::source), file and line. Use this method to read a table that has no
    /// Rust type.
    ///
    /// # Panics
    /// If the table belongs to another host.
    pub fn merged<T>(&self, table: &Table<T>) -> ConfigValue<'_> {
        self.table_state(table.info()).merged.root()
    }

    #[track_caller]
    fn table_state(&self, table: &TableInfo) -> &TableState {
        match self.inputs.tables.position_of(table) {
            Some(position) => &self.tables[position],
            None => panic!(
                "the table `{}` is not declared for any engine of the program {}",
                table.config_key(),
                self.catalog().host().name()
            ),
        }
    }

    /// The host's tables, sorted by key.
    #[doc(hidden)]
    pub fn declared_tables(&self) -> &[&'static TableInfo] {
        self.inputs.tables.all()
    }

    /// Explains the value of a key inside a table, such as `mcp."a.b".enabled`. Returns `None` if
    /// `name` is outside every table, for example if `name` is a flag or a setting.
    ///
    /// # Errors
    /// If `name` starts with the key of a table, but that table has no such key.
    pub fn explain_key(&self, name: &str) -> Result<Option<KeyExplanation>, Diagnostic> {
        let key = self.inputs.tables.lookup(name, self.catalog())?;
        Ok(key.map(|key| self.explain_table_key(key)))
    }

    pub(crate) fn explain_table_key(&self, key: TableKey) -> KeyExplanation {
        let state = &self.tables[key.position];
        KeyExplanation::new(key, state)
    }

    /// Explains each table key that a policy affects. A policy affects a key if the policy sets the
    /// key, or if a policy rule refuses a value for the key.
    #[doc(hidden)]
    pub fn explain_keys_affected_by_policy(&self) -> Vec<KeyExplanation> {
        let mut explanations = Vec::new();
        for (position, state) in self.tables.iter().enumerate() {
            let mut paths =
                BTreeSet::from_iter(state.refusals.iter().map(|refusal| refusal.path.clone()));
            for_each_leaf(state.merged.root(), &mut Vec::new(), &mut |path, leaf| {
                if leaf.source().is_lock() {
                    paths.insert(path.to_vec());
                }
            });
            let keys =
                paths.into_iter().map(|path| TableKey { position, table: state.table, path });
            explanations.extend(keys.map(|key| self.explain_table_key(key)));
        }
        explanations
    }

    /// Every value of every table, with its source.
    #[doc(hidden)]
    pub fn table_leaves(&self) -> Vec<TableLeaf> {
        self.tables.iter().flat_map(|state| state.leaves()).collect()
    }

    /// The table values that the start-up log lists. A value is listed if it comes from a source
    /// that the user may overlook, such as a policy or a project's file.
    pub(crate) fn logged_table_leaves(&self) -> Vec<TableLeaf> {
        let has_logged_part = |state: &&Arc<TableState>| {
            state.parts.iter().any(|part| part.origin.is_logged && part.item.is_some())
        };
        let leaves = self.tables.iter().filter(has_logged_part).flat_map(|state| state.leaves());
        leaves.filter(|leaf| leaf.is_logged).collect()
    }

    /// Checks that each typed table could be built from the current files. If a table could not be
    /// built, the host must not start.
    pub(crate) fn ensure_tables_valid(&self) -> Result<(), Diagnostic> {
        self.tables.iter().find_map(|state| state.error.clone()).map_or(Ok(()), Err)
    }

    /// Deserializes `table` as a `T` instead of as its declared type. The contents need not be
    /// valid for the declared type.
    pub(crate) fn read_table_as<T: DeserializeOwned>(
        &self,
        table: &TableInfo,
    ) -> Result<T, Diagnostic> {
        self.ensure_readable()?;
        self.table_state(table).merged.read_as(table)
    }

    /// The value of one key in a table, or `None` if no source sets the key. Fails if the table is
    /// invalid and has no earlier valid value.
    pub(super) fn table_key_value(&self, key: TableKey) -> Result<Option<Value>, Diagnostic> {
        let state = &self.tables[key.position];
        match (&state.error, &state.value) {
            (Some(error), None) => Err(error.clone()),
            _ => Ok(self.explain_table_key(key).value),
        }
    }
}

impl TableState {
    fn leaves(&self) -> Vec<TableLeaf> {
        let mut leaves = Vec::new();
        for_each_leaf(self.merged.root(), &mut Vec::new(), &mut |path, leaf| {
            let (Some(node), Some(origin)) = (leaf.node(), leaf.origin()) else { return };
            if path.is_empty() && leaf.table().is_some() {
                return;
            }
            leaves.push(TableLeaf {
                key: self.table.full_key(path),
                value: self.table.to_value(&mut path.to_vec(), node),
                source: leaf.source(),
                location: leaf.location(),
                is_logged: origin.is_logged,
            });
        });
        leaves
    }

    /// Each key that has changed since `old`, with its old value and its new value.
    pub(crate) fn changes_since(
        &self,
        old: &Self,
    ) -> Vec<(String, Option<Value>, Option<TableLeaf>)> {
        if self.merged.has_same_values(&old.merged) {
            return Vec::new();
        }
        let mut old_values: BTreeMap<_, _> =
            old.leaves().into_iter().map(|leaf| (leaf.key, leaf.value)).collect();
        let mut changes = Vec::new();
        for leaf in self.leaves() {
            let old = old_values.remove(&leaf.key);
            if old.as_ref() != Some(&leaf.value) {
                changes.push((leaf.key.clone(), old, Some(leaf)));
            }
        }
        changes.extend(old_values.into_iter().map(|(key, old)| (key, Some(old), None)));
        changes
    }
}
