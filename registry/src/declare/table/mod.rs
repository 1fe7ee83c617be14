//! Declared tables. A program declares a table of its configuration with `table!`, and reads it as a
//! whole: into its own serde type (a "typed" table), or key by key (an "untyped" table).

mod errors;
mod key;
mod names;
mod paths;
mod patterns;
mod shape;
mod values;

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

pub(crate) use self::key::Condition;
pub use self::key::{KeyForm, TableKey};
pub(crate) use self::names::{KeyGroup, KeyName};
use self::patterns::Patterns;
pub(crate) use self::shape::{KeyId, Shape};
use crate::declare::{Engine, Site};
use crate::text::{is_dotted_key, is_variable, on_one_line, or_empty};
use crate::toml::Node;
use crate::typed::{Probe, ProbeFn, ReadError, ValueDeserializer};

/// A table's value, with its type erased.
pub(crate) type ErasedValue = Arc<dyn Any + Send + Sync>;
pub(super) type ReadFn = fn(ValueDeserializer<'_>) -> Result<ErasedValue, ReadError>;

/// A table that was declared with [`table!`](crate::table!). Pass the table to
/// [`Registry::table`](crate::Registry::table) to get its current value as a `T`.
pub struct Table<T> {
    info: TableInfo,
    value: PhantomData<fn() -> T>,
}

/// The type parameter of a [`Table`] that was declared with a list of keys and no Rust type. Read
/// such a table with [`Snapshot::merged`](crate::Snapshot::merged).
#[derive(Debug)]
pub enum Untyped {}

impl<T> Table<T> {
    /// The table's declaration, such as its key and description.
    pub const fn info(&self) -> &TableInfo {
        &self.info
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

/// The parts of a table's declaration that do not depend on its Rust type.
pub struct TableInfo {
    key: &'static str,
    pub(super) doc: &'static str,
    pub(super) engines: &'static [&'static Engine],
    env_prefix: Option<&'static str>,
    pub(super) project: &'static [&'static str],
    pub(super) secrets: &'static [&'static str],
    pub(super) defined_by: &'static [&'static str],
    pub(super) keys: &'static [TableKey],
    /// The first entry in `keys` that is not a valid dotted key. It is found at compile time, to
    /// speed up start-up.
    pub(super) malformed_key: Option<&'static str>,
    schema: Option<fn() -> String>,
    /// The functions that deserialize and probe the table's Rust type. The field is `None` for an
    /// untyped table.
    pub(super) typed: Option<(ReadFn, ProbeFn)>,
    pub(super) site: Site,
    patterns: OnceLock<Patterns>,
}

impl TableInfo {
    /// The table's dotted key in the config file. An empty key means that the table covers the
    /// whole file, apart from the keys of flags and settings.
    pub fn config_key(&self) -> &'static str {
        self.key
    }

    /// The declaration's doc comment, on one line.
    pub fn description(&self) -> String {
        on_one_line(self.doc)
    }

    /// The prefix of the environment variables that set the table's keys, if the declaration gives
    /// a prefix.
    pub fn env_prefix(&self) -> Option<&'static str> {
        self.env_prefix
    }

    /// The patterns of the keys that a trusted project may set.
    pub fn project_keys(&self) -> &'static [&'static str] {
        self.project
    }

    /// The declared keys of an untyped table.
    pub fn known_keys(&self) -> &'static [TableKey] {
        self.keys
    }

    /// The table's JSON Schema, if the declaration gives a schema.
    pub fn schema(&self) -> Option<String> {
        self.schema.map(|schema| schema())
    }

    /// Reads `node` as the table's Rust type. `node` is `None` if nothing sets the table, and the
    /// result is `None` if it has no type. The node `poisoned` reads as a value that no type accepts.
    pub(crate) fn deserialize(
        &self,
        node: Option<&Node>,
        poisoned: Option<&Node>,
    ) -> Result<Option<ErasedValue>, ReadError> {
        self.typed.map(|(read, _)| read(ValueDeserializer::new(node, poisoned))).transpose()
    }

    pub(crate) fn is_typed(&self) -> bool {
        self.typed.is_some()
    }

    /// The parts of the table's dotted key.
    pub(crate) fn key_segments(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.key.split('.').filter(|name| !name.is_empty())
    }
}

impl fmt::Debug for TableInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableInfo").field("config", &self.key).finish_non_exhaustive()
    }
}

/// The fields that were written in a call of `table!`.
#[doc(hidden)]
#[derive(Debug)]
pub struct TableFields {
    pub config: Option<&'static str>,
    pub engines: Option<&'static [&'static Engine]>,
    pub env_prefix: Option<&'static str>,
    pub project: Option<&'static [&'static str]>,
    pub secrets: Option<&'static [&'static str]>,
    pub defined_by: Option<&'static [&'static str]>,
    pub keys: Option<&'static [TableKey]>,
    pub schema: Option<fn() -> String>,
}

/// These functions run while a `static` is initialised, so each panic is a compile error.
#[doc(hidden)]
impl TableFields {
    pub const NONE: Self = Self {
        config: None,
        engines: None,
        env_prefix: None,
        project: None,
        secrets: None,
        defined_by: None,
        keys: None,
        schema: None,
    };

    #[track_caller]
    pub const fn declare<T>(self, doc: &'static str, site: Site) -> Table<T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        assert!(self.keys.is_none(), "`keys` is for a table that is declared without a type");
        let read: ReadFn = |value| Ok(Arc::new(T::deserialize(value)?));
        // A probe aborts deserialization by returning an error on purpose, so the result is
        // ignored.
        let probe: ProbeFn = |probe: Probe<'_>| drop(T::deserialize(probe));
        Table { info: self.info(doc, site, Some((read, probe))), value: PhantomData }
    }

    #[track_caller]
    pub const fn declare_untyped(self, doc: &'static str, site: Site) -> Table<Untyped> {
        assert!(self.keys.is_some(), "table! needs a type, or `keys: [...]`");
        Table { info: self.info(doc, site, None), value: PhantomData }
    }

    #[track_caller]
    const fn info(
        self,
        doc: &'static str,
        site: Site,
        typed: Option<(ReadFn, ProbeFn)>,
    ) -> TableInfo {
        let engines = self.engines.expect("table! needs `engines: [...]`");
        assert!(!doc.is_empty(), "table! needs a doc comment: it is the description users see");
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        if let Some(prefix) = self.env_prefix {
            assert!(is_variable(prefix), "`env_prefix` must match [A-Za-z_][A-Za-z0-9_]*");
        }
        let keys = match self.keys {
            Some(keys) => keys,
            None => &[],
        };
        TableInfo {
            key: self
                .config
                .expect("table! needs `config: \"...\"`, which is empty for the whole file"),
            doc,
            engines,
            env_prefix: self.env_prefix,
            project: or_empty(self.project),
            secrets: or_empty(self.secrets),
            defined_by: or_empty(self.defined_by),
            keys,
            malformed_key: first_malformed_key(keys),
            schema: self.schema,
            typed,
            site,
            patterns: OnceLock::new(),
        }
    }
}

const fn first_malformed_key(mut keys: &[TableKey]) -> Option<&'static str> {
    while let [key, rest @ ..] = keys {
        if !is_dotted_key(key.pattern(), true) {
            return Some(key.pattern());
        }
        keys = rest;
    }
    None
}
