//! Keeping a table usable in a running process when a reload finds that its files are not valid.

use std::sync::Arc;

use super::tables::TableState;
use crate::config::Origin;
use crate::source::Inputs;
use crate::tables::{Part, TableInfo, TableLimit};

impl TableState {
    /// Resolves a table from `parts`. If they cannot be deserialized at a reload, as few parts as
    /// possible are reverted to their last valid versions, and the error is kept.
    ///
    /// Whole parts are reverted because dropping a single invalid value is not safe: dropping
    /// `enabled = "no"`, for example, could start a server.
    pub(super) fn new_or_last_valid(
        table: &'static TableInfo,
        parts: Vec<Part>,
        limits: &Arc<[TableLimit]>,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Self {
        let state = Self::new(table, parts, limits, inputs, earlier);
        let Some(earlier) =
            earlier.filter(|earlier| state.error.is_some() && earlier.value.is_some())
        else {
            return state;
        };
        let versions = pair_up(&earlier.parts, &state.parts);
        let merge_with_old = |reverted: &[usize]| {
            let chosen = versions.iter().enumerate().filter_map(|(index, pair)| {
                if reverted.contains(&index) { pair.old } else { pair.new }
            });
            Self::new(table, chosen.cloned().collect(), limits, inputs, Some(earlier))
        };
        let mut reverted =
            Vec::from_iter((0..versions.len()).filter(|&index| versions[index].has_changed()));

        // Usually one file is at fault, so first try to revert a single part. Start with the
        // weakest, so that a new lock in the policy takes effect if it can.
        let with_one_reverted = reverted
            .iter()
            .rev()
            .map(|&index| merge_with_old(&[index]))
            .find(|state| state.error.is_none());
        let mut result = with_one_reverted.unwrap_or_else(|| {
            // Otherwise revert every changed part, and then restore each one that does no harm.
            for index in reverted.clone() {
                let fewer =
                    Vec::from_iter(reverted.iter().copied().filter(|&other| other != index));
                if merge_with_old(&fewer).error.is_none() {
                    reverted = fewer;
                }
            }
            merge_with_old(&reverted)
        });
        // A new policy rule may remove a required key from both versions of a file. In that case,
        // return to the earlier rules as well.
        if result.error.is_some() {
            result =
                Self::new(table, earlier.parts.clone(), &earlier.limits, inputs, Some(earlier));
        }
        Self { error: state.error, ..result }
    }
}

/// The versions of one part before and after a reload. A file that was added or removed has only
/// one.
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
    let is_same =
        |a: &Origin, b: &Origin| (a.source, &a.name, a.whole()) == (b.source, &b.name, b.whole());
    let mut versions =
        Vec::from_iter(new.iter().map(|part| Versions { old: None, new: Some(part) }));
    let mut next = 0;
    for part in old {
        let same = versions[next..]
            .iter()
            .position(|pair| pair.new.is_some_and(|new| is_same(&new.origin, &part.origin)));
        match same {
            Some(offset) => {
                next += offset;
                versions[next].old = Some(part);
            }
            None => versions.insert(next, Versions { old: Some(part), new: None }),
        }
        next += 1;
    }
    versions.sort_by_key(|pair| pair.new.or(pair.old).map(|part| part.origin.source));
    versions
}
