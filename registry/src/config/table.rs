//! A TOML table. It is small, since a file may hold very many, and finds a key without a scan.

use std::sync::Arc;

use super::Item;
use crate::text::compare_folded;

/// A clone shares the entries.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// Sorted by key.
    entries: Arc<[(String, Item)]>,
    /// Indices of `entries`, sorted without regard to case and `-`/`_`.
    by_folded_key: Arc<[u32]>,
}

impl Table {
    /// A table whose [order](Self::in_file_order) is that of `entries`.
    pub fn in_order(entries: Vec<(String, Item)>) -> Self {
        (0..).zip(entries).map(|(position, (key, item))| (key, Item { position, ..item })).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn in_file_order(&self) -> Vec<(&str, &Item)> {
        let mut entries = Vec::from_iter(self.iter());
        entries.sort_by_key(|(_, item)| (item.position, item.key.start));
        entries
    }

    pub fn exact(&self, key: &str) -> Option<(&str, &Item)> {
        self.entry_at(self.entries.binary_search_by(|(own, _)| own.as_str().cmp(key)).ok()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.entries.iter().map(|(key, item)| (key.as_str(), item))
    }

    /// By its position in [`iter`](Self::iter).
    pub fn entry_at(&self, position: usize) -> Option<(&str, &Item)> {
        self.entries.get(position).map(|(key, item)| (key.as_str(), item))
    }

    /// The entries that differ from `key` in no more than case and `-`/`_`, by key.
    pub fn spellings(&self, key: &str) -> impl Iterator<Item = (&str, &Item)> {
        let entry = |&index: &u32| {
            let (key, item) = &self.entries[index as usize];
            (key.as_str(), item)
        };
        let first =
            self.by_folded_key.partition_point(|index| compare_folded(entry(index).0, key).is_lt());
        let rest = &self.by_folded_key[first..];
        let count = rest.partition_point(|index| compare_folded(entry(index).0, key).is_eq());
        rest[..count].iter().map(entry)
    }

    /// The entry `key`, or else its first other spelling.
    pub fn get(&self, key: &str) -> Option<&Item> {
        self.spellings(key).min_by_key(|&(other, _)| other != key).map(|(_, item)| item)
    }
}

impl FromIterator<(String, Item)> for Table {
    fn from_iter<I: IntoIterator<Item = (String, Item)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut by_folded_key: Vec<u32> = (0..entries.len() as u32).collect();
        by_folded_key
            .sort_by(|&a, &b| compare_folded(&entries[a as usize].0, &entries[b as usize].0));
        Self { entries: entries.into(), by_folded_key: by_folded_key.into() }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entries, &other.entries) || self.entries == other.entries
    }
}
