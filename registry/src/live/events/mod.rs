//! The events that subscribers receive. Each event is one difference between two snapshots.

mod subscribers;

use std::path::PathBuf;
use std::sync::Arc;

pub(super) use self::subscribers::Subscribers;
pub use self::subscribers::Subscription;
use crate::declare::{ErasedValue, Flag, Table, TableInfo};
use crate::model::{Diagnostic, Source, Value};
use crate::resolve::{KeyChange, KeyExplanation, Snapshot};

/// A flag that turned on or off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The flag.
    pub flag: &'static Flag,
    /// Whether the flag was on before the change.
    pub old: bool,
    /// Whether the flag is on now.
    pub new: bool,
    /// The source that decided the new value.
    pub source: Source,
}

/// A table whose keys have changed.
#[derive(Debug, Clone)]
pub struct TableChange {
    table: &'static TableInfo,
    keys: Arc<[KeyChange]>,
    value: Option<ErasedValue>,
}

impl TableChange {
    /// The table that changed.
    pub fn table(&self) -> &'static TableInfo {
        self.table
    }

    /// The keys that changed. An array counts as a single value.
    pub fn keys(&self) -> &[KeyChange] {
        &self.keys
    }

    /// The new value of `table`, or `None` if this change is about another table.
    pub(in crate::live) fn value_of<T: Send + Sync + 'static>(
        &self,
        table: &Table<T>,
    ) -> Option<Arc<T>> {
        self.value.clone().filter(|_| std::ptr::eq(self.table, table.info()))?.downcast().ok()
    }
}

/// A change in a registry. Subscribe to events with
/// [`Registry::subscribe_all`](crate::Registry::subscribe_all).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A flag turned on or off.
    Flag(Change),
    /// A setting's value changed.
    #[non_exhaustive]
    Setting {
        /// The setting before the change.
        old: KeyExplanation,
        /// The setting after the change.
        new: KeyExplanation,
    },
    /// A flag will change at the next restart, or its pending change was cancelled.
    #[non_exhaustive]
    RestartPending {
        /// The flag.
        flag: &'static Flag,
        /// The value that the flag will have after a restart, or `None` if a restart would no
        /// longer change the flag.
        pending: Option<bool>,
    },
    /// A file cannot be read, or has an invalid value for a `fatal` setting. The registry keeps the
    /// last good values from that file.
    FileBroken(Diagnostic),
    /// The file at this path can be used again.
    FileFixed(PathBuf),
    /// Some keys of a table changed.
    Table(TableChange),
}

impl Event {
    /// Lists the differences from `old` to `new`. Events about files come first, because they often
    /// explain the other events.
    pub(crate) fn between(old: &Snapshot, new: &Snapshot, changes: &[KeyChange]) -> Vec<Self> {
        let mut events = Vec::from_iter(
            old.files_fixed_in(new).into_iter().map(|path| Self::FileFixed(path.to_owned())),
        );
        for (path, error) in new.file_errors() {
            let is_new = !old.file_errors().any(|previous_error| previous_error == (path, error));
            if is_new {
                events.push(Self::FileBroken(error.clone()));
            }
        }

        for keys in changes.chunk_by(|a, b| a.index == b.index) {
            let KeyChange { index, source, .. } = keys[0];
            let declaration = new.catalog().declaration(index);
            events.push(match (declaration.flag(), declaration.table()) {
                (Some(flag), _) => {
                    let is_on = keys[0].new == Some(Value::Bool(true));
                    Self::Flag(Change { flag, old: !is_on, new: is_on, source })
                }
                (_, Some(table)) => Self::Table(TableChange {
                    table,
                    keys: keys.into(),
                    value: new.table_at(index).value.clone(),
                }),
                _ => Self::Setting {
                    old: old.explanation_at(index).clone(),
                    new: new.explanation_at(index).clone(),
                },
            });
        }
        for (old, new) in old.flags.iter().zip(&new.flags) {
            if old.pending() != new.pending() {
                events.push(Self::RestartPending { flag: new.flag(), pending: new.pending() });
            }
        }
        events
    }
}
