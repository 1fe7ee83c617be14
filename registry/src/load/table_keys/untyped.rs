//! Reading what one origin gives an untyped table. Each key with a declared type is read as a setting
//! of that type is.

use std::sync::Arc;

use super::UnusedKey;
use crate::declare::{Shape, Target, Type, to_node};
use crate::environment::Reading;
use crate::load::layer::{WrittenKey, choose};
use crate::model::Diagnostic;
use crate::toml::{ConfigValue, Item, Node, Table, list_of_tables_fix};

#[derive(Default)]
pub(in crate::load) struct UntypedReading {
    /// The table, with each declared name once and each value in its plainest form. Invalid values
    /// are among its [ignored](Table::ignored) entries.
    pub item: Option<Item>,
    /// An error for each invalid value, and for spellings that disagree.
    pub problems: Vec<Diagnostic>,
    pub unused_keys: Vec<UnusedKey>,
}

/// Reads `root`, which stands at the key of `table` itself.
pub(in crate::load) fn read_untyped(
    table: &Target<'_>,
    root: ConfigValue<'_>,
    is_policy: bool,
) -> UntypedReading {
    let mut reader = Reader { target: table.clone(), is_policy, found: UntypedReading::default() };
    let item = table.shape().and_then(|shape| reader.read(&[("", root)], &shape).ok());
    UntypedReading { item: item.map(|(_, item)| item), ..reader.found }
}

struct Reader<'a> {
    /// The key that is being read.
    target: Target<'a>,
    is_policy: bool,
    found: UntypedReading,
}

/// A name as it is written, and its value.
type Spelling<'a> = (&'a str, ConfigValue<'a>);
type Entry = (Arc<str>, Item);

impl Reader<'_> {
    /// Reads all the spellings of one key, the best first. The `Err` is an entry to ignore.
    fn read(&mut self, spellings: &[Spelling<'_>], shape: &Shape) -> Result<Entry, Entry> {
        if let Some(value_type) = shape.value_type() {
            return self.read_leaf(spellings, value_type);
        }
        if !shape.is_table() {
            return Ok(entry(spellings[0]));
        }
        let (tables, others): (Vec<_>, Vec<_>) =
            spellings.iter().copied().partition(|(_, value)| value.table().is_some());
        for (_, value) in others {
            let name = self.target.name();
            let mut error = self.target.invalid(&name, "a table");
            if let Some(fix) = value.node().and_then(|node| list_of_tables_fix(&name, node)) {
                error = error.with_fix(fix);
            }
            self.found.problems.push(error.at(value.location()));
        }
        let Some(&first) = tables.first() else { return Err(entry(spellings[0])) };
        let (name, item) = entry(first);
        Ok((name, item.with_value(Node::Table(self.read_entries(&tables, shape)))))
    }

    fn read_entries(&mut self, tables: &[Spelling<'_>], shape: &Shape) -> Table {
        // All spellings of a declared name are one key. A name that the user chose is exact, since
        // two entries of one file never merge.
        let mut written = Vec::new();
        for (name, value) in tables.iter().flat_map(|(_, table)| table.entries()) {
            written.push((shape.field(name).unwrap_or(name), (name, value)));
        }
        written.sort_by_key(|&(key, (name, value))| (key, name != key, value.offset()));

        let (mut entries, mut ignored) = (Vec::with_capacity(written.len()), Vec::new());
        for same_key in written.chunk_by(|a, b| a.0 == b.0) {
            let spellings = Vec::from_iter(same_key.iter().map(|&(_, spelling)| spelling));
            let (name, value) = spellings[0];
            self.target.path.push(name.to_owned());
            match shape.child(name).map(|child| self.read(&spellings, &child)) {
                Some(Ok(entry)) => entries.push(entry),
                Some(Err(entry)) => ignored.push(entry),
                None => {
                    let unused = UnusedKey::new(&self.target.path, value, shape.names());
                    self.found.unused_keys.push(unused);
                    entries.push(entry(spellings[0]));
                }
            }
            self.target.path.pop();
        }
        Table::from(entries).with_ignored(ignored)
    }

    fn read_leaf(&mut self, spellings: &[Spelling<'_>], value_type: Type) -> Result<Entry, Entry> {
        let read = |value: ConfigValue<'_>| {
            value.node().map_or(Reading::Unset, |node| value_type.read_node(node))
        };
        let mut chosen = 0;
        if spellings.len() > 1 || matches!(read(spellings[0].1), Reading::Invalid) {
            let keys = spellings
                .iter()
                .map(|&(name, value)| WrittenKey::read(&self.target, name.to_owned(), value));
            let keys = Vec::from_iter(keys);
            chosen = choose(&keys, &self.target, self.is_policy, &mut self.found.problems);
            self.found.problems.extend(keys[chosen].value.clone().err());
        }
        let (name, item) = entry(spellings[chosen]);
        match read(spellings[chosen].1) {
            Reading::Valid(value) => Ok((name, item.with_value(to_node(&value)))),
            Reading::Invalid => Err((name, item)),
            Reading::Unset | Reading::Neutral => Ok((name, item)),
        }
    }
}

fn entry((name, value): Spelling<'_>) -> Entry {
    let empty = || Item::new(Node::Table(Table::default()));
    (name.into(), value.item().cloned().unwrap_or_else(empty))
}
