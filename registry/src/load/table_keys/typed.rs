//! Finding the keys of a typed table that its Rust type never reads.

use super::UnusedKey;
use crate::declare::{Shape, TableInfo, Target};
use crate::toml::{ConfigValue, Item, Node};
use crate::typed::Wanted;

/// Finds the unused keys at and below `value`, which stands at `target`.
///
/// A type's shape lists its known keys. It misses the keys under `flatten`, in an untagged enum or in
/// an array, so a [`Trial`] checks those. A trial needs `merged`, the whole table that has `value`.
pub(crate) fn unused_typed_keys(
    target: &Target<'_>,
    value: ConfigValue<'_>,
    merged: Option<&Item>,
) -> Vec<UnusedKey> {
    let Some(table) = target.table().filter(|table| table.is_typed()) else { return Vec::new() };
    let mut search = Search { table, merged, path: target.path.clone(), unused_keys: Vec::new() };
    match target.path.split_last() {
        None => search.search_entries(value, table.shape()),
        Some((name, parents)) => match table.shape().at(parents) {
            Some(parent) => search.search_key(name, value, &parent),
            None => search.add(value, Vec::new()),
        },
    }
    search.unused_keys
}

/// The state of one search for unused keys.
struct Search<'a> {
    table: &'a TableInfo,
    merged: Option<&'a Item>,
    path: Vec<String>,
    unused_keys: Vec<UnusedKey>,
}

impl<'a> Search<'a> {
    fn search_entries(&mut self, table: ConfigValue<'_>, shape: &Shape) {
        // A table is the wrong kind of value here, and another check reports that. Do not warn
        // about each of its keys too.
        if matches!(shape.wanted(), Wanted::Text | Wanted::Boolean | Wanted::Number | Wanted::Array)
        {
            return;
        }
        for (name, value) in table.entries() {
            self.path.push(name.to_owned());
            self.search_key(name, value, shape);
            self.path.pop();
        }
    }

    fn search_key(&mut self, name: &str, value: ConfigValue<'_>, parent: &Shape) {
        let Some(shape) = parent.child(name) else {
            return self.add(value, parent.names());
        };
        let has_fixed_names = matches!(parent.wanted(), Wanted::Struct(_) | Wanted::Enum(_));
        let may_be_unused = !has_fixed_names && shape.wanted() == Wanted::Any;
        let is_array_of_tables = value.items().any(|item| item.table().is_some());
        if (may_be_unused || is_array_of_tables)
            && let Some(trial) = self.trial()
        {
            if may_be_unused && trial.is_unused(trial.value()) {
                return self.add(value, Vec::new());
            }
            if is_array_of_tables && Some(trial.value()) == value.node() {
                self.search_arrays(value, trial.value(), &trial);
            }
        }
        self.search_entries(value, &shape);
    }

    /// Searches the tables inside an array. `node` is the copy of `value` in the trial's tree.
    fn search_arrays(&mut self, value: ConfigValue<'_>, node: &Node, trial: &Trial<'_>) {
        // The limit bounds the time, since each key is tested by deserializing the whole array
        // again.
        const MAX_ITEMS: usize = 200;
        match node {
            Node::Array(items) => {
                for (value, item) in value.items().zip(items.iter()).take(MAX_ITEMS) {
                    self.search_arrays(value, &item.value, trial);
                }
            }
            Node::Table(table) => {
                for ((name, value), (_, item)) in value.entries().zip(table.iter()) {
                    self.path.push(name.to_owned());
                    if trial.is_unused(&item.value) {
                        self.add(value, Vec::new());
                    } else {
                        self.search_arrays(value, &item.value, trial);
                    }
                    self.path.pop();
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, value: ConfigValue<'_>, known_names: Vec<&'static str>) {
        self.unused_keys.push(UnusedKey::new(&self.path, value, known_names));
    }

    /// Prepares a trial for the current key. Returns `None` if the key is not in the merged table,
    /// or if that table is already invalid.
    fn trial(&self) -> Option<Trial<'a>> {
        let root = self.merged?;
        // First try a reduced copy, where each map on the path keeps only one entry. Trials are
        // then cheap, so searching a large table takes linear time. If that copy is not valid, use
        // the whole table.
        let reduced_root = without_other_entries(root, &self.path, self.table.shape())?;
        for root in [reduced_root, root.clone()] {
            let trial = Trial { table: self.table, root, path: self.path.clone() };
            if trial.find().is_some() && trial.deserializes(None) {
                return Some(trial);
            }
        }
        None
    }
}

/// Copies `item`, but each map along `path` keeps only the entry that `path` names. The table that
/// holds the last key of `path` is copied whole.
fn without_other_entries(item: &Item, path: &[String], shape: &Shape) -> Option<Item> {
    let [name, rest @ ..] = path else { return Some(item.clone()) };
    if rest.is_empty() {
        return Some(item.clone());
    }
    let table = item.value.as_table()?;
    let inner = without_other_entries(table.get(name)?, rest, &shape.child_or_unknown(name))?;
    let mut entries = vec![(name.clone(), inner)];
    if shape.wanted() != Wanted::Map {
        let other_entries = table.iter().filter(|(other_name, _)| other_name != name);
        entries
            .extend(other_entries.map(|(other_name, item)| (other_name.to_owned(), item.clone())));
    }
    Some(item.with_value(Node::Table(entries.into_iter().collect())))
}

/// A test for unused keys. One value of a valid table is replaced by a value that no type accepts.
/// If the table still deserializes, the type does not read that value.
struct Trial<'a> {
    table: &'a TableInfo,
    root: Item,
    path: Vec<String>,
}

impl Trial<'_> {
    fn find(&self) -> Option<&Node> {
        self.path
            .iter()
            .try_fold(&self.root.value, |node, name| Some(&node.as_table()?.get(name)?.value))
    }

    fn value(&self) -> &Node {
        self.find().unwrap_or(&self.root.value)
    }

    fn deserializes(&self, poisoned: Option<&Node>) -> bool {
        self.table.deserialize(Some(&self.root.value), poisoned).is_ok()
    }

    fn is_unused(&self, node: &Node) -> bool {
        self.deserializes(Some(node))
    }
}
