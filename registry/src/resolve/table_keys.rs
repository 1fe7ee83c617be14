//! Reading a snapshot's tables, and explaining their keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::Snapshot;
use super::key_trail::KeyTrail;
use super::tables::TableState;
use super::trail::Trail;
use crate::config::ConfigValue;
use crate::declare::Value;
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::source::{Layer, Source};
use crate::tables::{Allowed, Narrowed, Table, TableInfo, TableKey, TableLimit, for_each_leaf};
use crate::text::quoted_key;

/// What a key of a [`Table`] is, and why.
#[derive(Debug, Clone)]
pub struct KeyExplanation {
    pub(super) key: TableKey,
    value: Option<Value>,
    trail: Arc<Trail<Value>>,
    /// The policy's rules on its table.
    limits: Arc<[TableLimit]>,
}

/// A value of a table that is not itself a table.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct TableLeaf {
    pub key: String,
    pub value: Value,
    pub source: Source,
    pub location: Location,
    is_logged: bool,
}

impl Snapshot {
    /// The value of `table`: the merge of every source, read as its type. It is a pointer's clone.
    ///
    /// # Panics
    /// If the table is another host's.
    pub fn table<T>(&self, table: &Table<T>) -> Arc<T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        // `build` fails unless each of the host's tables has a value, and a reload keeps the last one.
        let value =
            self.table_state(table.info()).value.clone().and_then(|value| value.downcast().ok());
        value.expect("the table has never been valid")
    }

    /// The merge of every source at `table`, in which each value knows its [source](ConfigValue::source),
    /// file and line. An untyped table is read in this way.
    ///
    /// # Panics
    /// If the table is another host's.
    pub fn merged<T>(&self, table: &Table<T>) -> ConfigValue<'_> {
        self.table_state(table.info()).merged.root()
    }

    #[track_caller]
    fn table_state(&self, table: &TableInfo) -> &TableState {
        match self.inputs.tables.position_of(table) {
            Some(position) => &self.tables[position],
            None => panic!(
                "table `{}` names no engine of {}",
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

    /// Why the table's key `name`, such as `mcp."a.b".enabled`, has its value. `None` if the name is
    /// a flag's, a setting's, or nobody's.
    ///
    /// # Errors
    /// If the name is in a table that has no such key.
    pub fn explain_key(&self, name: &str) -> Result<Option<KeyExplanation>, Diagnostic> {
        let key = self.inputs.tables.lookup(name, self.catalog())?;
        Ok(key.map(|key| self.explain_table_key(key)))
    }

    pub(crate) fn explain_table_key(&self, key: TableKey) -> KeyExplanation {
        let state = &self.tables[key.position];
        let (value, trail) = KeyTrail::explain(state, &key.path);
        KeyExplanation { key, value, trail: Arc::new(trail), limits: state.limits.clone() }
    }

    /// The keys that a policy gives a value, and those of which one of its rules refuses a value.
    #[doc(hidden)]
    pub fn explain_imposed_keys(&self) -> Vec<KeyExplanation> {
        let mut explained = Vec::new();
        for (position, state) in self.tables.iter().enumerate() {
            let mut paths = BTreeSet::from_iter(state.refusals.iter().map(|own| own.path.clone()));
            for_each_leaf(state.merged.root(), &mut Vec::new(), &mut |path, leaf| {
                if leaf.source().is_lock() {
                    paths.insert(path.to_vec());
                }
            });
            let keys =
                paths.into_iter().map(|path| TableKey { position, table: state.table, path });
            explained.extend(keys.map(|key| self.explain_table_key(key)));
        }
        explained
    }

    /// Every value of every table, with its source.
    #[doc(hidden)]
    pub fn table_leaves(&self) -> Vec<TableLeaf> {
        self.tables.iter().flat_map(|state| state.leaves()).collect()
    }

    /// The values that the start-up log names, since the user may not think of their source.
    pub(crate) fn logged_table_leaves(&self) -> Vec<TableLeaf> {
        let has_logged_part = |state: &&Arc<TableState>| {
            state.parts.iter().any(|part| part.origin.is_logged && part.item.is_some())
        };
        let leaves = self.tables.iter().filter(has_logged_part).flat_map(|state| state.leaves());
        leaves.filter(|leaf| leaf.is_logged).collect()
    }

    /// Whether each typed table is what its files say, and so whether the host can start.
    pub(crate) fn ensure_tables_valid(&self) -> Result<(), Diagnostic> {
        self.ensure_tables_readable()?;
        self.tables.iter().find_map(|state| state.error.clone()).map_or(Ok(()), Err)
    }

    /// The merge at `table` as a `T`, whether or not it fits the table's own type.
    pub(crate) fn read_table_as<T: DeserializeOwned>(
        &self,
        table: &TableInfo,
    ) -> Result<T, Diagnostic> {
        self.ensure_locks_readable()?;
        self.ensure_tables_readable()?;
        self.table_state(table).merged.read_as(table)
    }

    fn ensure_tables_readable(&self) -> Result<(), Diagnostic> {
        let typed = Vec::from_iter(self.declared_tables().iter().filter(|table| table.is_typed()));
        let has_project_keys = typed.iter().any(|table| !table.project_keys().is_empty());
        for (source, reader) in self.sources.iter() {
            let may_feed = !typed.is_empty() && (source != Source::Project || has_project_keys);
            if may_feed && let Some(error) = reader.all_errors().next() {
                return Err(error.clone().with_severity(Severity::Error));
            }
        }
        Ok(())
    }

    /// Like [`get_by_name`](Self::get_by_name), for a table's key.
    pub(super) fn get_table_key(&self, key: TableKey) -> Result<Option<Value>, Diagnostic> {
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
            let (Some(node), Some(origin)) = (leaf.raw(), leaf.origin()) else { return };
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

    /// The keys whose values differ from those in `old`, each with its old value and its new leaf.
    pub(crate) fn changes_since(
        &self,
        old: &Self,
    ) -> Vec<(String, Option<Value>, Option<TableLeaf>)> {
        if self.merged.has_same_values(&old.merged) {
            return Vec::new();
        }
        let mut before: BTreeMap<_, _> =
            old.leaves().into_iter().map(|leaf| (leaf.key, leaf.value)).collect();
        let mut changes = Vec::new();
        for leaf in self.leaves() {
            let old = before.remove(&leaf.key);
            if old.as_ref() != Some(&leaf.value) {
                changes.push((leaf.key.clone(), old, Some(leaf)));
            }
        }
        changes.extend(before.into_iter().map(|(key, old)| (key, Some(old), None)));
        changes
    }
}

impl KeyExplanation {
    /// The dotted key.
    pub fn key(&self) -> String {
        self.key.name()
    }

    /// The table that it belongs to.
    pub fn table(&self) -> &'static TableInfo {
        self.key.table
    }

    /// The value, or `None` if no source sets it. A type's own default cannot be seen.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The source that decided the value. For a table, that is the strongest one that adds to it.
    pub fn source(&self) -> Source {
        self.trail.source()
    }

    /// What every source says, the strongest first.
    pub fn layers(&self) -> &[Layer<Value>] {
        &self.trail.layers
    }

    /// If something stronger than config.toml decides the key: what it is, and how to undo that.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.trail.overridden.as_ref()
    }

    /// Whether a policy sets it. A value that a policy's rule puts in the place of another is no lock.
    pub fn is_locked(&self) -> bool {
        self.trail.winner().is_some_and(|row| row.source().is_lock() && row.has_entry)
    }

    /// If a policy has a rule on this key's value: what the rule allows, where it is, and whom to ask.
    pub fn rule(&self) -> Option<Diagnostic> {
        let path = &self.key.path;
        let limit = self.limits.iter().rev().find(|limit| {
            // A list on a table above the key names entries, and leaves their values free.
            let is_on_value =
                limit.pattern.len() == path.len() || matches!(limit.allowed, Allowed::Nothing);
            is_on_value && self.table().pattern_covers(&limit.pattern, path)
        })?;
        Some(limit.text.note().at(limit.text.origin.whole()))
    }

    /// Whether the policy's rules allow the value `text`, which is read as `set` reads it. With this a
    /// host binds an option of its own that takes the key's place.
    pub fn allows(&self, text: &str) -> bool {
        let part = self.key.part_with(self.key.parse(text));
        Narrowed::new(self.table(), &[part], &self.limits).refusals.is_empty()
    }

    /// Whether the key itself is a secret.
    pub fn is_secret(&self) -> bool {
        self.key.table.is_secret(&self.key.path)
    }

    /// Why a source's value, or a key inside it, is left out of the merge.
    #[doc(hidden)]
    pub fn notes(&self) -> &[Diagnostic] {
        &self.trail.diagnostics
    }

    /// Fails if `text`, as this key's value, has a secret in it. `fix` says how else to give it.
    #[doc(hidden)]
    pub fn ensure_no_secret_in(&self, text: &str, fix: &str) -> Result<(), Diagnostic> {
        if !self.key.holds_secret(&self.key.parse(text)) {
            return Ok(());
        }
        let message = format!(
            "{} takes a secret, and a command line is not private",
            quoted_key(&self.key())
        );
        Err(Diagnostic::error(Problem::Exposed, message).with_fix(fix))
    }
}

/// What `explain KEY --json` prints. Secrets are masked.
impl Serialize for KeyExplanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            key: String,
            value: Option<&'a Value>,
            source: Source,
            secret: bool,
            layers: &'a [Layer<Value>],
        }
        let (key, value, source) = (self.key(), self.value(), self.source());
        Json { key, value, source, secret: self.is_secret(), layers: self.layers() }
            .serialize(serializer)
    }
}
