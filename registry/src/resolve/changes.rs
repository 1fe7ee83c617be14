//! The keys whose values differ between two snapshots.

use std::collections::BTreeMap;

use crate::model::{Source, Value};
use crate::resolve::{Snapshot, TableState};
use crate::toml::for_each_leaf;

/// A key that was added, changed or removed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KeyChange {
    /// The dotted key.
    pub key: String,
    /// The value before the change, or `None` if the key had none.
    pub old: Option<Value>,
    /// The value after the change, or `None` if the key has none.
    pub new: Option<Value>,
    /// The source of the new value.
    pub source: Source,
    /// The index of its declaration in the catalog.
    pub(crate) index: usize,
}

impl KeyChange {
    /// Every change to a flag, a setting or a table's key, in the order of the catalog. An array
    /// counts as a single value.
    pub(crate) fn between(old: &Snapshot, new: &Snapshot) -> Vec<Self> {
        let mut changes = Vec::new();
        for (index, (old, new)) in
            old.flags_and_settings().zip(new.flags_and_settings()).enumerate()
        {
            if old.value() != new.value() {
                let (key, source) = (new.declaration().key_or_variable().to_owned(), new.source());
                changes.push(Self {
                    key,
                    old: old.value().cloned(),
                    new: new.value().cloned(),
                    source,
                    index,
                });
            }
        }
        for (old, new) in
            old.tables.iter().zip(&new.tables).filter(|(old, new)| !old.has_same_values(new))
        {
            let (mut old_leaves, index) = (leaves(old), new.index);
            for (key, (value, source)) in leaves(new) {
                let old = old_leaves.remove(&key).map(|(value, _)| value);
                if old.as_ref() != Some(&value) {
                    changes.push(Self { key, old, new: Some(value), source, index });
                }
            }
            let removals = old_leaves.into_iter().map(|(key, (old, _))| Self {
                key,
                old: Some(old),
                new: None,
                source: Source::Default,
                index,
            });
            changes.extend(removals);
        }
        changes
    }
}

fn leaves(table: &TableState) -> BTreeMap<String, (Value, Source)> {
    let mut leaves = BTreeMap::new();
    for_each_leaf(table.root(), &mut Vec::new(), &mut |path, leaf| {
        let target = table.target().at(path);
        let is_empty_table = path.is_empty() && leaf.table().is_some();
        if let Some(Ok(Some(value))) =
            leaf.node().filter(|_| !is_empty_table).map(|node| target.read(node))
        {
            leaves.insert(target.name(), (value, leaf.source()));
        }
    });
    leaves
}
