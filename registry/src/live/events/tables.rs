//! The changes to one table between two snapshots.

use std::ptr;
use std::sync::Arc;

use crate::declare::Value;
use crate::resolve::TableState;
use crate::source::Source;
use crate::tables::{ErasedValue, Table, TableInfo};

/// A table whose keys have changed.
#[derive(Debug, Clone)]
pub struct TableChange {
    table: &'static TableInfo,
    keys: Arc<[KeyChange]>,
    value: Option<ErasedValue>,
}

/// A key of a table that was added, changed or removed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KeyChange {
    /// The dotted key.
    pub key: String,
    /// The value before the change, or `None` if the key was added.
    pub old: Option<Value>,
    /// The value after the change, or `None` if the key was removed.
    pub new: Option<Value>,
    /// The source of the new value.
    pub source: Source,
}

impl TableChange {
    /// Returns `None` if no key changed.
    pub(super) fn between(old: &TableState, new: &TableState) -> Option<Self> {
        let keys = new.changes_since(old).into_iter().map(|(key, old, new)| {
            let source = new.as_ref().map_or(Source::Default, |leaf| leaf.source);
            KeyChange { key, old, new: new.map(|leaf| leaf.value), source }
        });
        let keys: Arc<[_]> = keys.collect();
        if keys.is_empty() {
            return None;
        }
        Some(Self { table: new.table, keys, value: new.value.clone() })
    }

    /// The table that changed.
    pub fn table(&self) -> &'static TableInfo {
        self.table
    }

    /// The keys that changed. An array counts as a single value, so its items are not listed
    /// separately.
    pub fn keys(&self) -> &[KeyChange] {
        &self.keys
    }

    /// The new value of `table`, or `None` if this change is about another table.
    pub(in crate::live) fn value_of<T: Send + Sync + 'static>(
        &self,
        table: &Table<T>,
    ) -> Option<Arc<T>> {
        if !ptr::eq(self.table, table.info()) {
            return None;
        }
        self.value.clone()?.downcast().ok()
    }
}
