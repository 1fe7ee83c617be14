//! [`ConfigValue`], which reads config keys that have no declaration.

use std::fmt;
use std::sync::Arc;

use super::{Document, Item, Node, Table};
use crate::model::{Location, Origin, Source};
use crate::text::parse_digits;

/// A table or a value in config.toml, or in a [merged](crate::Snapshot::merged) table.
///
/// A merged table combines the values of several sources, such as files and environment variables.
/// `Debug` shows only the location, because the value may be a secret.
#[derive(Clone, Copy)]
pub struct ConfigValue<'a> {
    provenance: Provenance<'a>,
    /// For a merged table, the origins of its values. `Item::origin` is an index into this list.
    origins: &'a [Arc<Origin>],
    /// This field is `None` if the value is the root table of a file.
    item: Option<&'a Item>,
}

/// Where a value came from.
#[derive(Clone, Copy)]
enum Provenance<'a> {
    /// A file that is read on its own.
    File(&'a Document),
    /// One of the origins of a merged table.
    Origin(&'a Origin),
    /// Nowhere yet, as a value that is being checked.
    Detached,
}

impl<'a> ConfigValue<'a> {
    pub(crate) fn root(document: &'a Document) -> Self {
        Self { provenance: Provenance::File(document), origins: &[], item: None }
    }

    pub(crate) fn from_origin(item: &'a Item, origin: &'a Origin) -> Self {
        Self { provenance: Provenance::Origin(origin), origins: &[], item: Some(item) }
    }

    pub(crate) fn detached(item: &'a Item) -> Self {
        Self { provenance: Provenance::Detached, origins: &[], item: Some(item) }
    }

    /// The root of a merged table. No single file supplies the root, so the root uses
    /// `root_origin`.
    pub(crate) fn merged(
        root: &'a Item,
        origins: &'a [Arc<Origin>],
        root_origin: &'a Origin,
    ) -> Self {
        let top = Self { origins, ..Self::from_origin(root, root_origin) };
        if root.value.as_table().is_some() { top } else { top.child(root) }
    }

    fn child(self, item: &'a Item) -> Self {
        let index = item.origin.or_else(|| self.item?.origin);
        let origin = index.and_then(|index| self.origins.get(index as usize));
        let provenance = origin.map_or(self.provenance, |origin| Provenance::Origin(origin));
        Self { provenance, item: Some(item), ..self }
    }

    pub(crate) fn item(self) -> Option<&'a Item> {
        self.item
    }

    /// The value's origin in a merged table, or `None` for a file that is read on its own.
    pub(crate) fn origin(self) -> Option<&'a Origin> {
        match self.provenance {
            Provenance::File(_) | Provenance::Detached => None,
            Provenance::Origin(origin) => Some(origin),
        }
    }

    /// The parsed TOML value, or `None` for the root table of a file.
    pub(crate) fn node(self) -> Option<&'a Node> {
        self.item.map(|item| &item.value)
    }

    /// The entries of this table, sorted by key. A value that is not a table has no entries.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(Table::iter);
        entries.map(move |(key, item)| (key, self.child(item)))
    }

    /// The entries of an untyped table that would count, but are ignored because their values are not
    /// valid, or are endpoints that a policy refuses. Look at these before you fall back from a key that says where a secret goes.
    pub fn ignored_entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(Table::ignored);
        entries.map(move |(key, item)| (&**key, self.child(item)))
    }

    /// The source that this value comes from. For a table, it is the strongest source that sets any
    /// key in the table.
    pub fn source(self) -> Source {
        self.origin().map_or(Source::Config, |origin| origin.source)
    }

    pub(crate) fn exact_entry(self, key: &str) -> Option<(&'a str, Self)> {
        let (key, item) = self.table()?.exact(key)?;
        Some((key, self.child(item)))
    }

    /// The entries whose key equals `key`, ignoring case and treating `-` and `_` as the same.
    pub(crate) fn spellings(self, key: &str) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.table().into_iter().flat_map(move |table| table.spellings(key));
        entries.map(move |(key, item)| (key, self.child(item)))
    }

    /// The entry at `index` in [`entries`](Self::entries).
    pub(crate) fn entry_at(self, index: usize) -> Option<(&'a str, Self)> {
        let (key, item) = self.table()?.entry_at(index)?;
        Some((key, self.child(item)))
    }

    /// The byte offset at which the value's key starts in its file.
    pub(crate) fn offset(self) -> usize {
        self.item.map_or(0, |item| item.key.start)
    }

    /// Follows a path of keys, and returns the value of the last key. For each key, tries the exact
    /// spelling first and then the other spellings.
    pub(crate) fn find<'k>(self, mut keys: impl Iterator<Item = &'k str> + Clone) -> Option<Self> {
        let Some(key) = keys.next() else { return Some(self) };
        let spellings = || self.table().into_iter().flat_map(|table| table.spellings(key));
        let exact_first = spellings()
            .filter(|&(spelling, _)| spelling == key)
            .chain(spellings().filter(|&(spelling, _)| spelling != key));
        exact_first.map(|(_, item)| self.child(item)).find_map(|inner| inner.find(keys.clone()))
    }

    pub(crate) fn table(self) -> Option<&'a Table> {
        match (self.item, self.provenance) {
            (None, Provenance::File(document)) => Some(&document.root),
            (item, _) => item?.value.as_table(),
        }
    }

    /// The items of this array. A value that is not an array has no items.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.node() {
            Some(Node::Array(items)) => &items[..],
            _ => &[],
        };
        items.iter().map(move |item| self.child(item))
    }

    /// The value of `key` in this table. If there is no exact match, the search ignores case and
    /// treats `-` and `_` as the same.
    pub fn get(self, key: &str) -> Option<Self> {
        Some(self.child(self.table()?.get(key)?))
    }

    /// The value as a trimmed string. Returns `None` if the value is blank, or is not a string.
    pub fn text(self) -> Option<&'a str> {
        match self.node()? {
            Node::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        }
    }

    /// Whether the value is a string. Unlike [`text`](Self::text), this method counts a blank
    /// string too.
    pub fn is_text(self) -> bool {
        matches!(self.node(), Some(Node::Text(_)))
    }

    /// The value as a whole number. A string of digits counts as a number too. Returns `None` if
    /// the value is negative, or is not a whole number.
    pub fn integer(self) -> Option<u64> {
        match self.node()? {
            Node::Integer(number) => u64::try_from(*number).ok(),
            _ => self.text().and_then(parse_digits),
        }
    }

    /// The value as a boolean. The numbers 0 and 1 count as booleans, and so do strings such as
    /// `"on"`. A flag's entry follows the same rule.
    pub fn boolean(self) -> Option<bool> {
        self.node()?.as_bool()
    }

    /// Where the value was set. The location is usually a file and a line. In a merged table, the
    /// location may also be an environment variable or the command line.
    pub fn location(self) -> Location {
        match (self.provenance, self.item) {
            (Provenance::File(document), Some(item)) => document.locate(item),
            (Provenance::File(document), None) => document.whole_file(),
            (Provenance::Origin(origin), Some(item)) => origin.locate(item.key.start),
            (Provenance::Origin(origin), None) => origin.location.clone(),
            (Provenance::Detached, _) => Location::given(""),
        }
    }

    /// Whether this value takes precedence over `other`. Both values must be in the same merged
    /// table. The value wins if its source has higher precedence, or if its file has higher
    /// precedence within the same source.
    pub fn beats(self, other: ConfigValue<'_>) -> bool {
        let (Some(own_origin), Some(other)) = (self.origin(), other.origin()) else { return false };
        let position_of = |origin: &Origin| {
            self.origins.iter().position(|listed| std::ptr::eq(&**listed, origin))
        };
        // What a policy's rule supplies is weaker than what that policy sets.
        let rank_of = |origin: &Origin| {
            Some((
                origin.source.rank(),
                origin.policy_rank,
                !origin.is_file(),
                position_of(origin)?,
            ))
        };
        match (rank_of(own_origin), rank_of(other)) {
            (Some(first), Some(second)) => first < second && !own_origin.is_same_source_as(other),
            _ => false,
        }
    }

    /// Whether this credential may be sent to the address in `endpoint`. Use this method on the
    /// values of a merged table. The rule is the same as in
    /// [`KeyExplanation::may_be_sent_to`](crate::KeyExplanation::may_be_sent_to). But only an
    /// explanation knows the endpoints that a policy's rule lists for that policy's credential.
    pub fn may_be_sent_to(self, endpoint: ConfigValue<'_>) -> bool {
        match (self.origin(), endpoint.origin()) {
            (Some(own_origin), Some(other)) => {
                own_origin.may_send_secrets_to(other) && own_origin.approves_of(other)
            }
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
