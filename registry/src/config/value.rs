//! Reading the parts of config.toml that no declaration covers.

use std::fmt;

use super::{Document, Item, Node, Table};
use crate::report::Location;
use crate::text::parse_digits;

/// A table or a value in config.toml. `Debug` shows only where it is.
#[derive(Clone, Copy)]
pub struct ConfigValue<'a> {
    document: &'a Document,
    /// `None` for the whole file.
    item: Option<&'a Item>,
}

impl<'a> ConfigValue<'a> {
    pub(crate) fn root(document: &'a Document) -> Self {
        Self { document, item: None }
    }

    pub(crate) fn raw(self) -> Option<&'a Node> {
        self.item.map(|item| &item.value)
    }

    /// The entries of a table, by key. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(Table::iter);
        entries.map(move |(key, item)| (key, Self { item: Some(item), ..self }))
    }

    /// By its position in [`entries`](Self::entries).
    pub(crate) fn entry_at(self, position: usize) -> Option<(&'a str, Self)> {
        let (key, item) = self.table()?.entry_at(position)?;
        Some((key, Self { item: Some(item), ..self }))
    }

    /// Where its key starts in the text.
    pub(crate) fn offset(self) -> usize {
        self.item.map_or(0, |item| item.key.start)
    }

    /// The value at the end of a path of keys, under any spelling of each. The exact one comes first.
    pub(crate) fn find<'k>(self, mut keys: impl Iterator<Item = &'k str> + Clone) -> Option<Self> {
        let Some(key) = keys.next() else { return Some(self) };
        let spellings = || self.table().into_iter().flat_map(|table| table.spellings(key));
        let exact_first = spellings()
            .filter(|&(own, _)| own == key)
            .chain(spellings().filter(|&(own, _)| own != key));
        exact_first
            .map(|(_, item)| Self { item: Some(item), ..self })
            .find_map(|inner| inner.find(keys.clone()))
    }

    pub(crate) fn table(self) -> Option<&'a Table> {
        self.item.map_or(Some(&self.document.root), |item| item.value.as_table())
    }

    /// The items of an array. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.raw() {
            Some(Node::Array(items)) => &items[..],
            _ => &[],
        };
        items.iter().map(move |item| Self { item: Some(item), ..self })
    }

    /// The entry `key`, or else one that differs only in case and `-`/`_`.
    pub fn get(self, key: &str) -> Option<Self> {
        Some(Self { item: Some(self.table()?.get(key)?), ..self })
    }

    /// The trimmed string, unless it is blank or no string.
    pub fn text(self) -> Option<&'a str> {
        match self.raw()? {
            Node::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        }
    }

    /// Whether it is a string, even a blank one.
    #[doc(hidden)]
    pub fn is_text(self) -> bool {
        matches!(self.raw(), Some(Node::Text(_)))
    }

    /// The whole number, unless it is negative or no such number.
    pub fn integer(self) -> Option<u64> {
        match self.raw()? {
            Node::Integer(number) => u64::try_from(*number).ok(),
            _ => self.text().and_then(parse_digits),
        }
    }

    /// The boolean, in any of the forms that a flag's entry may take.
    pub fn boolean(self) -> Option<bool> {
        self.raw()?.as_bool()
    }

    /// The file and the line.
    pub fn location(self) -> Location {
        self.item.map_or_else(|| self.document.whole_file(), |item| self.document.locate(item))
    }
}

impl fmt::Debug for ConfigValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ConfigValue({})", self.location())
    }
}
