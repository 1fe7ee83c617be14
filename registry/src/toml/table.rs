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
    /// Most tables have none of these, and so take less room.
    extras: Option<Arc<Extras>>,
}

#[derive(Clone, Default)]
struct Extras {
    /// The indices of `entries`, sorted by folded key. Folding ignores case, and treats `-` and `_`
    /// as the same. This is `None` if `entries` is already in that order.
    by_folded_key: Option<Vec<u32>>,
    ignored: Vec<(Arc<str>, Item)>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries that were taken out because their values are not valid. Only an untyped table has
    /// any, once it has been read.
    pub fn ignored(&self) -> &[(Arc<str>, Item)] {
        self.extras.as_ref().map_or(&[], |extras| &extras.ignored)
    }

    pub fn with_ignored(mut self, ignored: Vec<(Arc<str>, Item)>) -> Self {
        if !ignored.is_empty() {
            Arc::make_mut(self.extras.get_or_insert_default()).ignored = ignored;
        }
        self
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
        self.shared_spellings(key).map(|(key, item)| (&**key, item))
    }

    pub fn shared_spellings<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = &'a (Arc<str>, Item)> + use<'a> {
        let by_folded_key = self.extras.as_ref().and_then(|extras| extras.by_folded_key.as_deref());
        let entry = move |folded_index: usize| {
            &self.entries
                [by_folded_key.map_or(folded_index, |indices| indices[folded_index] as usize)]
        };
        let count_while = |condition: fn(Ordering) -> bool| match by_folded_key {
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
        let mut extras = None;
        if !entries.is_sorted_by(|a, b| compare_folded(&a.0, &b.0).is_le()) {
            let mut indices = Vec::from_iter(0..entries.len() as u32);
            indices
                .sort_by(|&a, &b| compare_folded(&entries[a as usize].0, &entries[b as usize].0));
            extras = Some(Arc::new(Extras { by_folded_key: Some(indices), ignored: Vec::new() }));
        }
        Self { entries: entries.into(), extras }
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
