//! [`Candidate`]: one part's value at the key that is being merged.

use std::sync::Arc;

use crate::declare::{KeyId, Shape, TableKey};
use crate::model::Diagnostic;
use crate::resolve::Status;
use crate::toml::Item;

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    /// The index of its origin in the merge. Among the parts, 0 is the strongest.
    pub rank: u32,
    pub item: &'a Item,
    /// `Hidden` while the value counts. A value that does not count passes its status down.
    pub status: Status,
    /// The name of one entry that counts although its table does not.
    pub except_for: Option<&'a str>,
    /// Why the secrets in the value do not count, if they do not.
    pub withholds_secrets: Option<Diagnostic>,
    /// The name that it is written under, unless that is the key's main name.
    pub other_name: Option<&'static TableKey>,
}

/// An entry of a candidate's table.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    /// The name as it is written.
    pub name: &'a Arc<str>,
    pub candidate: Candidate<'a>,
}

impl<'a> Candidate<'a> {
    pub fn new(rank: u32, item: &'a Item) -> Self {
        Self {
            rank,
            item,
            status: Status::Hidden,
            except_for: None,
            withholds_secrets: None,
            other_name: None,
        }
    }

    pub fn counts(&self) -> bool {
        matches!(self.status, Status::Hidden)
    }

    pub fn is_table(&self) -> bool {
        self.item.value.as_table().is_some()
    }

    /// The entries of this table, also those that are ignored as invalid.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let table = self.item.value.as_table();
        self.entries_among(table.map_or(&[][..], |table| table.shared_entries()).iter())
    }

    /// Like [`entries`](Self::entries), but it may leave out those that are no spelling of `name`.
    pub fn entries_like(&self, name: &str) -> impl Iterator<Item = Entry<'a>> {
        let table = self.item.value.as_table();
        self.entries_among(
            Vec::from_iter(table.into_iter().flat_map(|table| table.shared_spellings(name)))
                .into_iter(),
        )
    }

    fn entries_among(
        &self,
        valid: impl Iterator<Item = &'a (Arc<str>, Item)>,
    ) -> impl Iterator<Item = Entry<'a>> {
        let ignored = self.item.value.as_table().map_or(&[][..], |table| table.ignored());
        let valid = valid.map(|(name, item)| self.entry(name, item, Status::Hidden));
        valid.chain(ignored.iter().map(|(name, item)| self.entry(name, item, Status::Invalid)))
    }

    fn entry(&self, name: &'a Arc<str>, item: &'a Item, own_status: Status) -> Entry<'a> {
        let is_spared = self.except_for == Some(name);
        let status = if self.counts() || is_spared { own_status } else { self.status.clone() };
        let withholds_secrets = self.withholds_secrets.clone();
        Entry { name, candidate: Self { status, withholds_secrets, ..Self::new(self.rank, item) } }
    }

    /// A number for ordering the keys of the merged table. Keys from weaker parts come first, and
    /// the keys of one part keep their file order, as if the files were read one after another.
    pub fn key_order(&self) -> u32 {
        // The low bits hold the key's offset in its file, which is at most 8 MiB long. The high
        // bits hold the part's strength, so that weaker parts sort first.
        const OFFSET_BITS: u32 = 23;
        let strength = (u32::MAX >> OFFSET_BITS).saturating_sub(self.rank);
        strength << OFFSET_BITS | self.item.key.start as u32
    }

    /// Copies the value and records its origin. The copy is cheap, since a table's entries are
    /// reference-counted.
    pub fn to_item(&self) -> Item {
        Item { origin: Some(self.rank), ..self.item.clone() }
    }
}

/// Sorts `entries` so that all spellings of one key stand together, the strongest first.
pub(super) fn by_key<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    shape: &Shape,
) -> Vec<(KeyId<'a>, Entry<'a>)> {
    let mut entries = Vec::from_iter(entries.map(|entry| (shape.id_of(entry.name), entry)));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries
}

/// Gives `status` to each candidate that still counts and that `is_affected` accepts.
pub(super) fn rule_out<'a>(
    candidates: &mut [Candidate<'a>],
    status: impl Fn() -> Status,
    is_affected: impl Fn(&Candidate<'a>) -> bool,
) {
    for candidate in candidates {
        if candidate.counts() && is_affected(candidate) {
            candidate.status = status();
        }
    }
}
