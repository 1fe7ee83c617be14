//! The methods of [`Snapshot`] for reading tables.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Snapshot;
use crate::declare::{Table, TableInfo};
use crate::model::Diagnostic;
use crate::resolve::{KeyExplanation, TableState};
use crate::toml::ConfigValue;
use crate::typed::ValueDeserializer;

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
        self.table_state(table.info()).root()
    }

    /// Explains each key of a table that some source sets, with a row for each source that does.
    pub fn explain_all_table_keys(&self) -> Vec<KeyExplanation> {
        self.tables.iter().flat_map(|table| table.explain_all()).collect()
    }

    #[track_caller]
    fn table_state(&self, table: &TableInfo) -> &TableState {
        match self.tables.iter().find(|state| std::ptr::eq(state.table, table)) {
            Some(state) => state,
            None => panic!(
                "the table `{}` is not declared for any engine of the program {}",
                table.config_key(),
                self.catalog().host().name()
            ),
        }
    }

    /// The table whose declaration has `index` in the catalog.
    pub(crate) fn table_at(&self, index: usize) -> &TableState {
        &self.tables[index - self.catalog().table_indexes().start]
    }

    /// Checks that each typed table could be built from the current files.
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
        let state = self.table_state(table);
        T::deserialize(ValueDeserializer::new(state.node(), None))
            .map_err(|error| table.describe_error(&error, state.root()))
    }
}
