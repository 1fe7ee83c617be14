//! A TOML table. It is small, since a file may hold very many, and finds a key without a scan.

use super::Item;
use crate::text::compare_folded;

#[derive(Clone, Default)]
pub(crate) struct Table {
    /// Sorted by key.
    entries: Box<[(String, Item)]>,
    /// Indices of `entries`, sorted without regard to case and `-`/`_`.
    by_folded_key: Box<[u32]>,
}

impl Table {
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
        let mut entries: Box<[_]> = entries.into_iter().collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut by_folded_key: Box<[u32]> = (0..entries.len() as u32).collect();
        by_folded_key
            .sort_by(|&a, &b| compare_folded(&entries[a as usize].0, &entries[b as usize].0));
        Self { entries, by_folded_key }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}
