//! Reading a file, or the merge of several, without a declaration for each key.

use std::fmt;
use std::sync::Arc;

use super::{Document, Item, Node, Origin, Table};
use crate::report::Location;
use crate::text::parse_digits;

/// A table or a value in config.toml, or in a [merged](crate::Snapshot::merged) table. `Debug`
/// shows only where it is.
#[derive(Clone, Copy)]
pub struct ConfigValue<'a> {
    home: Home<'a>,
    /// Those of a merged table, by number.
    origins: &'a [Arc<Origin>],
    /// `None` for the whole file.
    item: Option<&'a Item>,
}

#[derive(Clone, Copy)]
enum Home<'a> {
    File(&'a Document),
    Origin(&'a Origin),
}

impl<'a> ConfigValue<'a> {
    pub(crate) fn root(document: &'a Document) -> Self {
        Self { home: Home::File(document), origins: &[], item: None }
    }

    pub(crate) fn from_origin(item: &'a Item, origin: &'a Origin) -> Self {
        Self { home: Home::Origin(origin), origins: &[], item: Some(item) }
    }

    /// `whole` stands for the top of a table, which is in no one file.
    pub(crate) fn merged(root: &'a Item, origins: &'a [Arc<Origin>], whole: &'a Origin) -> Self {
        let top = Self { origins, ..Self::from_origin(root, whole) };
        if root.value.as_table().is_some() { top } else { top.child(root) }
    }

    fn child(self, item: &'a Item) -> Self {
        let number = item.origin.or_else(|| self.item?.origin);
        let origin = number.and_then(|number| self.origins.get(number as usize));
        let home = origin.map_or(self.home, |origin| Home::Origin(origin));
        Self { home, item: Some(item), ..self }
    }

    pub(crate) fn item(self) -> Option<&'a Item> {
        self.item
    }

    /// `None` in a file that is read alone.
    pub(crate) fn origin(self) -> Option<&'a Origin> {
        match self.home {
            Home::File(_) => None,
            Home::Origin(origin) => Some(origin),
        }
    }

    pub(crate) fn raw(self) -> Option<&'a Node> {
        self.item.map(|item| &item.value)
    }

    /// The entries of a table, by key. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(Table::iter);
        entries.map(move |(key, item)| (key, self.child(item)))
    }

    pub(crate) fn exact_entry(self, key: &str) -> Option<(&'a str, Self)> {
        let (key, item) = self.table()?.exact(key)?;
        Some((key, self.child(item)))
    }

    /// The entries that differ from `key` in no more than case and `-`/`_`.
    pub(crate) fn spellings(self, key: &str) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(move |table| table.spellings(key));
        entries.map(move |(key, item)| (key, self.child(item)))
    }

    /// By its position in [`entries`](Self::entries).
    pub(crate) fn entry_at(self, position: usize) -> Option<(&'a str, Self)> {
        let (key, item) = self.table()?.entry_at(position)?;
        Some((key, self.child(item)))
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
        exact_first.map(|(_, item)| self.child(item)).find_map(|inner| inner.find(keys.clone()))
    }

    pub(crate) fn table(self) -> Option<&'a Table> {
        match (self.item, self.home) {
            (None, Home::File(document)) => Some(&document.root),
            (item, _) => item?.value.as_table(),
        }
    }

    /// The items of an array. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.raw() {
            Some(Node::Array(items)) => &items[..],
            _ => &[],
        };
        items.iter().map(move |item| self.child(item))
    }

    /// The entry `key`, or else one that differs only in case and `-`/`_`.
    pub fn get(self, key: &str) -> Option<Self> {
        Some(self.child(self.table()?.get(key)?))
    }

    /// The trimmed string, unless it is blank or no string.
    pub fn text(self) -> Option<&'a str> {
        match self.raw()? {
            Node::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        }
    }

    /// Whether the value is a string. Unlike [`text`](Self::text), this counts a blank string too.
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

    /// The file and the line. In a merged table it may be a variable, or the command line.
    pub fn location(self) -> Location {
        match (self.home, self.item) {
            (Home::File(document), Some(item)) => document.locate(item),
            (Home::File(document), None) => document.whole_file(),
            (Home::Origin(origin), Some(item)) => origin.locate(item),
            (Home::Origin(origin), None) => origin.whole(),
        }
    }

    /// Whether it comes from a stronger source, or a stronger file of one source, than `other` in
    /// the same merged table. With this a host chooses between two keys that mean the same.
    pub fn beats(self, other: ConfigValue<'_>) -> bool {
        let (Some(own), Some(other)) = (self.origin(), other.origin()) else { return false };
        let position =
            |origin: &Origin| self.origins.iter().position(|part| std::ptr::eq(&**part, origin));
        match (position(own), position(other)) {
            (Some(first), Some(second)) => first < second && !own.is_same_source_as(other),
            _ => false,
        }
    }

    /// For a credential in a merged table: whether it may be sent to the endpoint that `endpoint`
    /// chose. The rule is that of [`SettingExplanation::may_be_sent_to`](crate::SettingExplanation::may_be_sent_to).
    pub fn may_be_sent_to(self, endpoint: ConfigValue<'_>) -> bool {
        match (self.origin(), endpoint.origin()) {
            (Some(own), Some(other)) => own.may_send_secrets_to(other),
            (None, Some(other)) => other.may_receive_stored,
            (_, None) => true,
        }
    }
}

impl fmt::Debug for ConfigValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ConfigValue({})", self.location())
    }
}
