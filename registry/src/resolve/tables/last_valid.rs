//! Keeping a typed table usable when a reload makes it invalid.
//!
//! Dropping only the invalid value would not be safe: without `enabled = "no"`, the default could
//! start a server. So a file with a mistake keeps its whole last good version. A policy does not,
//! since its later locks must still arrive. There, only the entry at fault keeps its last good value.

use std::sync::Arc;

use super::{MergeInput, TableState};
use crate::load::{Inputs, Part};
use crate::model::Origin;
use crate::toml::retain_leaves;
use crate::typed::Wanted;

impl TableState {
    /// Merges `input`. If that is not valid and `previous` was, as little as possible keeps its last
    /// good version. The result keeps the error, so that the caller can report it.
    pub(super) fn new_or_last_valid(
        index: usize,
        input: MergeInput,
        inputs: &Inputs,
        previous: Option<&Self>,
    ) -> Self {
        let state = Self::new(index, input, inputs, previous);
        let Some(previous) =
            previous.filter(|previous| state.error.is_some() && previous.value.is_some())
        else {
            return state;
        };
        let versions = pair_up(&previous.input.parts, &state.input.parts);
        let merge = |base: &MergeInput, reverted: &[usize]| {
            let chosen = versions.iter().enumerate().filter_map(|(position, pair)| {
                if reverted.contains(&position) { pair.old } else { pair.new }
            });
            let input = MergeInput { parts: chosen.cloned().collect(), ..base.clone() };
            Self::new(index, input, inputs, Some(previous))
        };
        let mut reverted = Vec::from_iter(
            (0..versions.len()).filter(|&position| versions[position].may_be_reverted()),
        );

        // Usually one file is at fault, so first try each alone, from the weakest on.
        let mut with_one_reverted =
            reverted.iter().rev().map(|&position| merge(&state.input, &[position]));
        let result = with_one_reverted.find(|state| state.error.is_none()).unwrap_or_else(|| {
            // Otherwise revert them all, hold what the policy still breaks, and bring back each new
            // version that causes no error.
            let mut result = merge(&state.input, &reverted).holding_faults(inputs, previous);
            for position in reverted.clone() {
                let others =
                    Vec::from_iter(reverted.iter().copied().filter(|&other| other != position));
                let attempt = merge(&result.input, &others);
                if attempt.error.is_none() {
                    (result, reverted) = (attempt, others);
                }
            }
            result
        });
        Self { error: state.error, ..result }
    }

    /// Gives the keys at fault their values from `previous`, until the table is valid.
    fn holding_faults(mut self, inputs: &Inputs, previous: &Self) -> Self {
        // Each round reads the whole table. After these, all of it keeps its last good value.
        const MAX_ROUNDS: usize = 100;
        for round in 0..=MAX_ROUNDS {
            if self.error.is_none() {
                break;
            }
            let paths =
                if round < MAX_ROUNDS { self.paths_at_fault(previous) } else { vec![Vec::new()] };
            let mut input = self.input;
            input.held_paths.extend(paths);
            input.held_parts = previous.parts_at(&input);
            self = Self::new(self.index, input, inputs, Some(previous));
        }
        self
    }

    /// The keys to hold so that the present error goes.
    fn paths_at_fault(&self, previous: &Self) -> Vec<Vec<String>> {
        // If a rule took out a key that is required, it did so in every entry.
        if let Some(cause) = self.refusal_behind_error() {
            let by_same_rule = self.refusals.iter().filter(|refusal| {
                refusal.is_removal
                    && Arc::ptr_eq(&refusal.rule, &cause.rule)
                    && self.table.find(previous.root(), &refusal.path).is_some()
            });
            let paths = Vec::from_iter(by_same_rule.map(|refusal| refusal.path.clone()));
            if paths.contains(&cause.path) {
                return paths;
            }
        }
        // Otherwise hold the innermost entry of a map, or else the field at the top.
        let is_entry = |length: &usize| {
            let parent = self.table.shape().at(&self.error_path[..length - 1]);
            *length == 1 || parent.is_some_and(|parent| parent.wanted() == Wanted::Map)
        };
        let is_table = |length: &usize| {
            *length == 1
                || self
                    .table
                    .find(self.root(), &self.error_path[..*length])
                    .is_some_and(|value| value.table().is_some())
        };
        let entries = (1..=self.error_path.len()).rev().filter(is_entry).filter(is_table);
        let mut paths = entries.map(|length| self.error_path[..length].to_vec());
        vec![paths.find(|path| !self.input.held_paths.contains(path)).unwrap_or_default()]
    }

    /// This table's values at the paths that `input` holds, as one part for each of their origins.
    fn parts_at(&self, input: &MergeInput) -> Vec<Part> {
        let parts = self.origins.iter().filter_map(|origin| {
            let item = retain_leaves(self.root(), &mut Vec::new(), &mut |path, leaf| {
                leaf.origin().is_some_and(|own| std::ptr::eq(own, &**origin))
                    && (0..=path.len()).any(|length| input.held_paths.contains(&path[..length]))
            })?;
            Some(Part::new(origin.clone(), Some(item)))
        });
        let mut parts = Vec::from_iter(parts);
        parts.sort_by_key(|part| (part.origin.source.rank(), Arc::as_ptr(&part.origin)));
        parts.dedup_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin));
        parts
    }
}

/// The versions of one part before and after a reload. A file that was added or removed has only
/// one version.
struct Versions<'a> {
    old: Option<&'a Part>,
    new: Option<&'a Part>,
}

impl Versions<'_> {
    fn may_be_reverted(&self) -> bool {
        let is_policy = self.new.or(self.old).is_some_and(|part| part.origin.source.is_lock());
        !is_policy
            && self.old.and_then(|part| part.item.as_ref())
                != self.new.and_then(|part| part.item.as_ref())
    }
}

/// Matches each old part with the new part from the same origin. Both lists, and the result, are in
/// order of precedence.
fn pair_up<'a>(old: &'a [Part], new: &'a [Part]) -> Vec<Versions<'a>> {
    let is_same_origin = |a: &Origin, b: &Origin| {
        (a.source, &a.name, &a.location) == (b.source, &b.name, &b.location)
    };
    let mut versions =
        Vec::from_iter(new.iter().map(|part| Versions { old: None, new: Some(part) }));
    let mut next_position = 0;
    for part in old {
        let matching_offset = versions[next_position..]
            .iter()
            .position(|pair| pair.new.is_some_and(|new| is_same_origin(&new.origin, &part.origin)));
        match matching_offset {
            Some(offset) => {
                next_position += offset;
                versions[next_position].old = Some(part);
            }
            None => versions.insert(next_position, Versions { old: Some(part), new: None }),
        }
        next_position += 1;
    }
    versions.sort_by_key(|pair| pair.new.or(pair.old).map(|part| part.origin.source.rank()));
    versions
}
