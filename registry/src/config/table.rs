//! A TOML table. It is small, since a file may hold very many, and finds a key without a scan.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Item;
use crate::text::compare_folded;

/// A clone shares the entries.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// Sorted by key.
    entries: Arc<[(Arc<str>, Item)]>,
    /// Indices of `entries`, sorted without regard to case and `-`/`_`. `None` if that is their order.
    by_folded_key: Option<Arc<[u32]>>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn in_file_order(&self) -> Vec<(&str, &Item)> {
        let mut entries = Vec::from_iter(self.iter());
        entries.sort_by_key(|(_, item)| (item.position, item.key.start));
        entries
    }

    pub fn exact(&self, key: &str) -> Option<(&str, &Item)> {
        self.entry_at(self.entries.binary_search_by(|(own, _)| (**own).cmp(key)).ok()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.entries.iter().map(|(key, item)| (&**key, item))
    }

    /// Like [`iter`](Self::iter), with keys that another table can share.
    pub fn shared_entries(&self) -> &[(Arc<str>, Item)] {
        &self.entries
    }

    /// By its position in [`iter`](Self::iter).
    pub fn entry_at(&self, position: usize) -> Option<(&str, &Item)> {
        self.entries.get(position).map(|(key, item)| (&**key, item))
    }

    /// The entries that differ from `key` in no more than case and `-`/`_`, by key.
    pub fn spellings(&self, key: &str) -> impl Iterator<Item = (&str, &Item)> {
        let entry = move |rank: usize| {
            let index = self.by_folded_key.as_ref().map_or(rank, |indices| indices[rank] as usize);
            let (key, item) = &self.entries[index];
            (&**key, item)
        };
        let count_while = |holds: fn(Ordering) -> bool| match &self.by_folded_key {
            Some(indices) => indices.partition_point(|&index| {
                holds(compare_folded(&self.entries[index as usize].0, key))
            }),
            None => self.entries.partition_point(|(own, _)| holds(compare_folded(own, key))),
        };
        (count_while(Ordering::is_lt)..count_while(Ordering::is_le)).map(entry)
    }

    /// The entry `key`, or else its first other spelling.
    pub fn get(&self, key: &str) -> Option<&Item> {
        self.spellings(key).min_by_key(|&(other, _)| other != key).map(|(_, item)| item)
    }
}

impl From<Vec<(Arc<str>, Item)>> for Table {
    fn from(mut entries: Vec<(Arc<str>, Item)>) -> Self {
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut by_folded_key = None;
        if !entries.is_sorted_by(|a, b| compare_folded(&a.0, &b.0).is_le()) {
            let mut indices = Vec::from_iter(0..entries.len() as u32);
            indices
                .sort_by(|&a, &b| compare_folded(&entries[a as usize].0, &entries[b as usize].0));
            by_folded_key = Some(indices.into());
        }
        Self { entries: entries.into(), by_folded_key }
    }
}

impl FromIterator<(String, Item)> for Table {
    fn from_iter<I: IntoIterator<Item = (String, Item)>>(entries: I) -> Self {
        Vec::from_iter(entries.into_iter().map(|(key, item)| (key.into(), item))).into()
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entries, &other.entries) || self.entries == other.entries
    }
}
