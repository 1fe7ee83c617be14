//! A TOML table. The representation is compact, because a file may hold very many tables. Keys are
//! found by binary search.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Item;
use crate::text::compare_folded;

/// The entries of one TOML table. A clone is cheap, because clones share the entries.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// Sorted by key.
    entries: Arc<[(Arc<str>, Item)]>,
    /// The indices of `entries`, sorted by folded key. Folding ignores case, and treats `-` and `_`
    /// as the same. This field is `None` if `entries` is already in that order.
    by_folded_key: Option<Arc<[u32]>>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn in_file_order(&self) -> Vec<(&str, &Item)> {
        let mut entries = Vec::from_iter(self.iter());
        entries.sort_by_key(|(_, item)| (item.key_order, item.key.start));
        entries
    }

    /// The entry whose key is exactly `key`.
    pub fn exact(&self, key: &str) -> Option<(&str, &Item)> {
        self.entry_at(self.entries.binary_search_by(|(entry_key, _)| (**entry_key).cmp(key)).ok()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.entries.iter().map(|(key, item)| (&**key, item))
    }

    /// The same entries as [`iter`](Self::iter). Each key is an `Arc`, so another table can share
    /// it.
    pub fn shared_entries(&self) -> &[(Arc<str>, Item)] {
        &self.entries
    }

    /// The entry at `index` in [`iter`](Self::iter).
    pub fn entry_at(&self, index: usize) -> Option<(&str, &Item)> {
        self.entries.get(index).map(|(key, item)| (&**key, item))
    }

    /// The entries whose key equals `key`, ignoring case and treating `-` and `_` as the same. The
    /// entries are sorted by key.
    pub fn spellings(&self, key: &str) -> impl Iterator<Item = (&str, &Item)> {
        let entry = move |folded_index: usize| {
            let index = self
                .by_folded_key
                .as_ref()
                .map_or(folded_index, |indices| indices[folded_index] as usize);
            let (key, item) = &self.entries[index];
            (&**key, item)
        };
        let count_while = |condition: fn(Ordering) -> bool| match &self.by_folded_key {
            Some(indices) => indices.partition_point(|&index| {
                condition(compare_folded(&self.entries[index as usize].0, key))
            }),
            None => self
                .entries
                .partition_point(|(entry_key, _)| condition(compare_folded(entry_key, key))),
        };
        (count_while(Ordering::is_lt)..count_while(Ordering::is_le)).map(entry)
    }

    /// Looks up `key`. If no key matches exactly, uses the first key that matches after folding.
    pub fn get(&self, key: &str) -> Option<&Item> {
        self.spellings(key).min_by_key(|&(spelling, _)| spelling != key).map(|(_, item)| item)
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
