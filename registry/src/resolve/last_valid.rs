//! Keeping a table usable when a reload finds invalid values in it.
//!
//! A table is merged from parts. A [`Part`] holds the table's values from one file, environment
//! variable or override.

use std::sync::Arc;

use super::tables::TableState;
use crate::config::Origin;
use crate::source::Inputs;
use crate::tables::{Part, TableInfo, TableLimit};

impl TableState {
    /// Resolves a table from `parts`. If a reload makes the table invalid, this function reverts as
    /// few parts as possible to their last valid versions. The result keeps the error, so that the
    /// caller can report it.
    ///
    /// Dropping only the invalid value would not be safe. For example, without `enabled = "no"` the
    /// default could start a server.
    pub(super) fn new_or_last_valid(
        table: &'static TableInfo,
        parts: Vec<Part>,
        limits: &Arc<[TableLimit]>,
        inputs: &Inputs,
        previous: Option<&Self>,
    ) -> Self {
        let state = Self::new(table, parts, limits, inputs, previous);
        let Some(previous) =
            previous.filter(|previous| state.error.is_some() && previous.value.is_some())
        else {
            return state;
        };
        let versions = pair_up(&previous.parts, &state.parts);
        let merge_reverting = |reverted_indexes: &[usize]| {
            let chosen_parts = versions.iter().enumerate().filter_map(|(index, pair)| {
                if reverted_indexes.contains(&index) { pair.old } else { pair.new }
            });
            Self::new(table, chosen_parts.cloned().collect(), limits, inputs, Some(previous))
        };
        let mut reverted_indexes =
            Vec::from_iter((0..versions.len()).filter(|&index| versions[index].has_changed()));

        // Usually one file is at fault, so first try to revert a single part. Start with the part
        // of lowest precedence, so that a new value in the policy takes effect whenever possible.
        let with_one_reverted = reverted_indexes
            .iter()
            .rev()
            .map(|&index| merge_reverting(&[index]))
            .find(|state| state.error.is_none());
        let mut result = with_one_reverted.unwrap_or_else(|| {
            // Otherwise revert every changed part, and then bring back each new version that causes
            // no error.
            for index in reverted_indexes.clone() {
                let remaining_indexes = Vec::from_iter(
                    reverted_indexes.iter().copied().filter(|&other| other != index),
                );
                if merge_reverting(&remaining_indexes).error.is_none() {
                    reverted_indexes = remaining_indexes;
                }
            }
            merge_reverting(&reverted_indexes)
        });
        // A new policy rule may refuse a required key, so that even the old parts are invalid. In
        // that case, revert the rules too.
        if result.error.is_some() {
            result =
                Self::new(table, previous.parts.clone(), &previous.limits, inputs, Some(previous));
        }
        Self { error: state.error, ..result }
    }
}

/// The versions of one part before and after a reload. A file that was added or removed has only
/// one version.
struct Versions<'a> {
    old: Option<&'a Part>,
    new: Option<&'a Part>,
}

impl Versions<'_> {
    fn has_changed(&self) -> bool {
        self.old.and_then(|part| part.item.as_ref()) != self.new.and_then(|part| part.item.as_ref())
    }
}

/// Matches each old part with the new part from the same origin. Both lists, and the result, are in
/// order of precedence.
fn pair_up<'a>(old: &'a [Part], new: &'a [Part]) -> Vec<Versions<'a>> {
    let is_same_origin = |a: &Origin, b: &Origin| {
        (a.source_rank, &a.name, a.whole()) == (b.source_rank, &b.name, b.whole())
    };
    let mut versions =
        Vec::from_iter(new.iter().map(|part| Versions { old: None, new: Some(part) }));
    let mut next_index = 0;
    for part in old {
        let matching_offset = versions[next_index..]
            .iter()
            .position(|pair| pair.new.is_some_and(|new| is_same_origin(&new.origin, &part.origin)));
        match matching_offset {
            Some(offset) => {
                next_index += offset;
                versions[next_index].old = Some(part);
            }
            None => versions.insert(next_index, Versions { old: Some(part), new: None }),
        }
        next_index += 1;
    }
    versions.sort_by_key(|pair| pair.new.or(pair.old).map(|part| part.origin.source_rank));
    versions
}
