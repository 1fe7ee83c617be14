//! The merged value of a table, and the parts that go into the merge. `merger.rs` does the merging.
//!
//! An entry of a table may have "defining keys", which give the entry its identity, as `url` does
//! for a server.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::deserializer::ValueDeserializer;
use super::error::ReadError;
use super::merger::{EntryNote, Merger};
use super::{ErasedValue, TableInfo};
use crate::config::{ConfigValue, Item, Node, Origin, Table};
use crate::report::{Diagnostic, Problem};

/// What one config file, environment variable or override contributes to a table.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub origin: Arc<Origin>,
    /// The value, or `None` if the file has nothing at the table's key.
    pub item: Option<Item>,
    /// If the part is an override that unsets a key, this field holds the key's path. Parts with
    /// lower precedence are then ignored for that key and the keys below it. Defaults still apply.
    pub unsets: Option<Vec<String>>,
}

impl Part {
    pub fn new(origin: Arc<Origin>, item: Option<Item>) -> Self {
        Self { origin, item, unsets: None }
    }

    pub fn root(&self) -> Option<ConfigValue<'_>> {
        Some(ConfigValue::from_origin(self.item.as_ref()?, &self.origin))
    }
}

/// A table after all its parts have been merged. Each value still knows where it came from.
#[derive(Debug)]
pub(crate) struct Merged {
    root: Item,
    /// Whether no part sets the table at all.
    is_absent: bool,
    /// The origin of each part. An item's `origin` is an index into this list.
    origins: Vec<Arc<Origin>>,
    /// The origin that messages give for the table itself, which may span several files.
    whole_table_origin: Arc<Origin>,
    /// Notes about the entries and secrets that the merge left out.
    notes: Vec<EntryNote>,
    /// Notes about the entries that a source redefined. Sources with lower precedence do not count
    /// for such an entry. A redefinition is normal, so these notes appear only in explanations and
    /// are not warnings.
    redefinitions: Vec<EntryNote>,
}

/// The notes on the entries at, above or below `path`.
fn notes_on<'a>(notes: &'a [EntryNote], path: &[String]) -> impl Iterator<Item = &'a Diagnostic> {
    let is_related = |entry_note: &&EntryNote| {
        entry_note.path.starts_with(path) || path.starts_with(&entry_note.path)
    };
    notes.iter().filter(is_related).map(|entry_note| &entry_note.note)
}

impl Merged {
    /// Merges `parts`, which are ordered from the highest precedence to the lowest.
    pub fn new(table: &TableInfo, parts: &[Part], whole_table_origin: Arc<Origin>) -> Self {
        let mut merger = Merger::new(table, parts);
        let root = merger.merge_parts();
        Self {
            is_absent: root.is_none(),
            root: root.unwrap_or_else(|| Item::new(Node::Table(Table::default()))),
            origins: parts.iter().map(|part| part.origin.clone()).collect(),
            whole_table_origin,
            notes: merger.notes,
            redefinitions: merger.redefinitions,
        }
    }

    /// Wraps a single part unchanged. Unlike a merge, this function keeps entries that lack a
    /// defining key.
    pub(super) fn unmerged(part: &Part) -> Self {
        let root = part.item.clone().unwrap_or_else(|| Item::new(Node::Table(Table::default())));
        Self {
            root,
            is_absent: false,
            origins: Vec::new(),
            whole_table_origin: part.origin.clone(),
            notes: Vec::new(),
            redefinitions: Vec::new(),
        }
    }

    /// The merge drops an entry that has no defining key. Returns the note about such an entry at,
    /// above or below `path`.
    pub fn dropped_entry_note(&self, path: &[String]) -> Option<&Diagnostic> {
        self.notes_about(path).find(|note| note.problem() == Problem::Missing)
    }

    pub fn notes_about(&self, path: &[String]) -> impl Iterator<Item = &Diagnostic> {
        notes_on(&self.notes, path)
    }

    /// If a source redefined an entry at, above or below `path`, returns the note that says so.
    pub fn redefinition_note(&self, path: &[String]) -> Option<&Diagnostic> {
        notes_on(&self.redefinitions, path).next()
    }

    pub fn root(&self) -> ConfigValue<'_> {
        ConfigValue::merged(&self.root, &self.origins, &self.whole_table_origin)
    }

    /// Whether both tables have the same values. The origins of the values are not compared.
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.is_absent == other.is_absent && self.root == other.root
    }

    /// Deserializes the table as its declared type. Returns `Ok(None)` for an untyped table.
    pub fn read(&self, table: &TableInfo) -> Result<Option<ErasedValue>, Diagnostic> {
        self.try_read(table).map_err(|error| error.report(table, self))
    }

    pub(super) fn try_read(&self, table: &TableInfo) -> Result<Option<ErasedValue>, ReadError> {
        table.typed.map(|(read, _)| read(self.deserializer())).transpose()
    }

    /// Like [`read`](Self::read), but deserializes the table as `T` and not as its declared type.
    pub fn read_as<T: DeserializeOwned>(&self, table: &TableInfo) -> Result<T, Diagnostic> {
        T::deserialize(self.deserializer()).map_err(|error| error.report(table, self))
    }

    fn deserializer(&self) -> ValueDeserializer<'_> {
        ValueDeserializer { node: &self.root.value, is_absent: self.is_absent, poisoned: None }
    }
}
