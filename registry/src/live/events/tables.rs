//! What differs in a table between two snapshots.

use std::ptr;
use std::sync::Arc;

use crate::declare::Value;
use crate::resolve::TableState;
use crate::source::Source;
use crate::tables::{Table, TableInfo, TypedValue};

/// A table whose keys have changed.
#[derive(Debug, Clone)]
pub struct TableChange {
    table: &'static TableInfo,
    keys: Arc<[KeyChange]>,
    value: Option<TypedValue>,
}

/// A key of a table that was added, changed or removed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KeyChange {
    /// The dotted key.
    pub key: String,
    /// Its value before.
    pub old: Option<Value>,
    /// Its value now.
    pub new: Option<Value>,
    /// The source of the new value.
    pub source: Source,
}

impl TableChange {
    pub(super) fn between(old: &TableState, new: &TableState) -> Option<Self> {
        let keys = new.changes_since(old).into_iter().map(|(key, old, new)| {
            let source = new.as_ref().map_or(Source::Default, |leaf| leaf.source);
            KeyChange { key, old, new: new.map(|leaf| leaf.value), source }
        });
        let keys: Arc<[_]> = keys.collect();
        (!keys.is_empty()).then(|| Self { table: new.table, keys, value: new.value.clone() })
    }

    /// The table.
    pub fn table(&self) -> &'static TableInfo {
        self.table
    }

    /// Each value that changed. An array counts as one value.
    pub fn keys(&self) -> &[KeyChange] {
        &self.keys
    }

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
