//! Finding the keys of a table that nothing reads, and the values that are not of their kind.

use super::deserializer::ValueDeserializer;
use super::shape::{Shape, Wanted};
use super::values::mismatch;
use super::{Merged, TableInfo};
use crate::config::{ConfigValue, Item, Node};
use crate::report::{Diagnostic, Location, Problem, all_closest};
use crate::text::quoted_key;

#[derive(Debug)]
pub(crate) struct UnreadKey {
    pub path: Vec<String>,
    pub location: Location,
    /// The names that it may be a mistake for.
    pub meant: Vec<&'static str>,
}

impl TableInfo {
    /// The keys at and below `value`, which is at `path`, that nothing reads. Under `flatten`, in an
    /// untagged enum and in an array that can only be told from `merged`, if the value is in it.
    pub(crate) fn unread_keys(
        &self,
        value: ConfigValue<'_>,
        path: &[String],
        merged: Option<&Merged>,
    ) -> Vec<UnreadKey> {
        let mut search = Search { table: self, merged, path: path.to_vec(), found: Vec::new() };
        match path.split_last() {
            None => search.below(value, self.shape()),
            Some((name, parents)) => match self.shape().at(parents) {
                Some(parent) => search.key(name, value, &parent),
                None => search.add(name, value, Vec::new()),
            },
        }
        search.found
    }

    /// For an untyped table: an error for each value at and below `value` that is not of its kind.
    pub(crate) fn invalid_values(
        &self,
        value: ConfigValue<'_>,
        path: &[String],
    ) -> Vec<Diagnostic> {
        let Some(shape @ Shape::Untyped(_)) = self.shape().at(path) else { return Vec::new() };
        if let Some(expected) = mismatch(value, shape.wanted()) {
            let message = format!("{} is not valid", quoted_key(&self.full_key(path)));
            let error = Diagnostic::error(Problem::InvalidValue, message).at(value.location());
            return vec![error.with_fix(format!("set it to {expected}"))];
        }
        let inner =
            value.entries().map(|(name, inner)| ([path, &[name.to_owned()]].concat(), inner));
        inner.flat_map(|(path, inner)| self.invalid_values(inner, &path)).collect()
    }

    /// Whether anything may read the key at `path`.
    pub(crate) fn may_read(&self, path: &[String]) -> bool {
        self.shape().at(path).is_some()
    }

    /// Whether it is certain that nothing reads the key at `path`. A type does not tell what it reads
    /// inside an array.
    pub(super) fn is_unknown(&self, path: &[String]) -> bool {
        let mut shape = self.shape().clone();
        for name in path {
            match shape.child(name) {
                Some(child) => shape = child,
                None if self.is_typed() => return matches!(shape.wanted(), Wanted::Struct(_)),
                None => return true,
            }
        }
        false
    }
}

struct Search<'a> {
    table: &'a TableInfo,
    merged: Option<&'a Merged>,
    path: Vec<String>,
    found: Vec<UnreadKey>,
}

impl<'a> Search<'a> {
    fn below(&mut self, table: ConfigValue<'_>, shape: &Shape) {
        // A table in the place of a single value is an invalid value, and is reported as one.
        if matches!(shape.wanted(), Wanted::Text | Wanted::Boolean | Wanted::Number | Wanted::Array)
        {
            return;
        }
        for (name, value) in table.entries() {
            self.path.push(name.to_owned());
            self.key(name, value, shape);
            self.path.pop();
        }
    }

    fn key(&mut self, name: &str, value: ConfigValue<'_>, parent: &Shape) {
        let Some(shape) = parent.child(name) else {
            return self.add(name, value, parent.names());
        };
        let is_listed = matches!(parent.wanted(), Wanted::Struct(_) | Wanted::Enum(_));
        let may_be_unread = !is_listed && shape.wanted() == Wanted::Any;
        let has_tables = value.items().any(|item| item.table().is_some());
        if (may_be_unread || has_tables)
            && let Some(trial) = self.trial()
        {
            if may_be_unread && trial.is_unread(trial.value()) {
                return self.add(name, value, Vec::new());
            }
            if has_tables && Some(trial.value()) == value.raw() {
                self.in_arrays(value, trial.value(), &trial);
            }
        }
        self.below(value, &shape);
    }

    /// `node` is the trial's own copy of `value`.
    fn in_arrays(&mut self, value: ConfigValue<'_>, node: &Node, trial: &Trial<'_>) {
        // Each key costs one reading of the whole array.
        const MAX_ITEMS: usize = 200;
        match node {
            Node::Array(items) => {
                for (value, item) in value.items().zip(items.iter()).take(MAX_ITEMS) {
                    self.in_arrays(value, &item.value, trial);
                }
            }
            Node::Table(table) => {
                for ((name, value), (_, item)) in value.entries().zip(table.iter()) {
                    self.path.push(name.to_owned());
                    if trial.is_unread(&item.value) {
                        self.add(name, value, Vec::new());
                    } else {
                        self.in_arrays(value, &item.value, trial);
                    }
                    self.path.pop();
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, name: &str, value: ConfigValue<'_>, known: Vec<&'static str>) {
        let meant = all_closest(name, known);
        self.found.push(UnreadKey { path: self.path.clone(), location: value.location(), meant });
    }

    /// `None` if the key is not in the merged table, or that is not valid as it is.
    fn trial(&self) -> Option<Trial<'a>> {
        let root = self.merged?.root().item()?;
        self.table.typed?;
        // Without the other entries of each map on the way, a large table is still searched in linear time.
        [without_other_entries(root, &self.path, self.table.shape())?, root.clone()]
            .into_iter()
            .find_map(|root| {
                let trial = Trial { table: self.table, root, path: self.path.clone() };
                (trial.find().is_some() && trial.reads(None)).then_some(trial)
            })
    }
}

fn without_other_entries(item: &Item, path: &[String], shape: &Shape) -> Option<Item> {
    let [name, rest @ ..] = path else { return Some(item.clone()) };
    if rest.is_empty() {
        return Some(item.clone());
    }
    let table = item.value.as_table()?;
    let inner = without_other_entries(table.get(name)?, rest, &shape.child_or_unknown(name))?;
    let mut entries = vec![(name.clone(), inner)];
    if shape.wanted() != Wanted::Map {
        let others = table.iter().filter(|(other, _)| other != name);
        entries.extend(others.map(|(other, item)| (other.to_owned(), item.clone())));
    }
    Some(item.with_value(Node::Table(entries.into_iter().collect())))
}

/// A valid table, in which one value at a time is replaced by one that no type accepts.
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

    fn reads(&self, spoilt: Option<&Node>) -> bool {
        let value = ValueDeserializer { node: &self.root.value, is_absent: false, spoilt };
        self.table.typed.is_some_and(|(read, _)| read(value).is_ok())
    }

    fn is_unread(&self, node: &Node) -> bool {
        self.reads(Some(node))
    }
}
