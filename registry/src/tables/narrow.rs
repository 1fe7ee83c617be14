//! Filtering a table's parts before they are merged. A part is what one config file, environment
//! variable or override contributes. A part is "stronger" if it has higher precedence.
//!
//! An override can unset a key, and a policy rule can refuse a value. The filter removes both. A
//! rule may also supply a replacement value.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::limit::{has_entries, is_same_value, number_in};
use super::pattern::{ANY_NAME, PatternMatch};
use super::shape::Shape;
use super::values::{nested_all, scalar_text};
use super::{Allowed, Part, RuleText, TableInfo, TableLimit};
use crate::config::{Item, Node, Origin};
use crate::report::Location;

/// A table's parts after filtering, and the values that were refused.
pub(crate) struct Narrowed {
    pub parts: Vec<Part>,
    pub refusals: Vec<Refusal>,
}

/// A value that a policy rule removed from a part.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub origin: Arc<Origin>,
    pub path: Vec<String>,
    /// The canonical form of `path`, which is the same for all aliases and spellings of the key.
    canonical_path: Vec<String>,
    pub location: Location,
    pub rule: Arc<RuleText>,
}

impl Refusal {
    /// Whether the refused value is at, above or below the key at `canonical_path`.
    pub fn is_about(&self, canonical_path: &[String]) -> bool {
        self.canonical_path.starts_with(canonical_path)
            || canonical_path.starts_with(&self.canonical_path)
    }
}

/// What a rule has found for one key so far. The parts are visited from the strongest to the
/// weakest.
enum Outcome {
    /// An allowed value was found, so the rule need not supply a replacement.
    Accepted,
    /// The strongest value was outside the range. The variant holds the key's path, and the bound
    /// that replaces the value.
    Bound(Vec<String>, Node),
    /// No value so far is in the rule's list. The variant holds the key's path and the first listed
    /// value. That value applies unless a weaker part has an allowed value.
    Unlisted(Vec<String>, Node),
}

impl Narrowed {
    /// Filters `parts`, which are ordered from the strongest to the weakest. `limits` are in the
    /// opposite order, so that the strongest policy's rules are applied last.
    pub fn new(table: &TableInfo, parts: &[Part], limits: &[TableLimit]) -> Self {
        let mut narrowed = Self { parts: parts.to_vec(), refusals: Vec::new() };
        for (index, part) in parts.iter().enumerate() {
            if let Some(pattern) = &part.unsets {
                narrowed.unset_from(index, table, pattern);
            }
        }
        for limit in limits {
            narrowed.apply(table, limit);
        }
        narrowed
    }

    /// Removes the keys that match `pattern` from the part at `index` and from all weaker parts,
    /// except for defaults.
    fn unset_from(&mut self, index: usize, table: &TableInfo, pattern: &[String]) {
        for part in &mut self.parts[index..] {
            if let Some(item) = &part.item
                && !part.origin.is_default
            {
                part.item = table.rewrite(item, pattern, &mut |matched_value| {
                    if matched_value.is_shorthand { Some(matched_value.item.clone()) } else { None }
                });
            }
        }
    }

    /// Applies one rule: removes the values that the rule refuses, and adds a part with any
    /// replacements.
    fn apply(&mut self, table: &TableInfo, limit: &TableLimit) {
        let mut check = RuleCheck { table, limit, outcomes: BTreeMap::new(), refusals: Vec::new() };
        for part in &mut self.parts {
            if let Some(item) = &part.item {
                let origin = &part.origin;
                part.item = table.rewrite(item, &limit.pattern, &mut |matched_value| {
                    check.check(origin, &matched_value)
                });
            }
        }
        self.refusals.append(&mut check.refusals);

        let mut replacements = Vec::new();
        for outcome in check.outcomes.into_values() {
            if let Outcome::Bound(path, value) | Outcome::Unlisted(path, value) = outcome {
                replacements.push((path, value));
            }
        }
        if let Some(item) = nested_all(replacements) {
            let index = self.parts.iter().take_while(|part| !limit.binds(&part.origin)).count();
            self.parts.insert(index, Part::new(limit.text.origin.clone(), Some(item)));
        }
    }
}

impl TableInfo {
    /// Whether the Rust type's own default may supply a value that `limit` covers. The rule cannot
    /// check such a value, since serde supplies it after the merge.
    pub(crate) fn has_unseen_default(&self, limit: &TableLimit, parts: &[Part]) -> bool {
        let limits_entry_names =
            self.keys_named_by(&limit.pattern).iter().all(|key| self.is_table_at(key));
        if !self.is_typed() || limits_entry_names || matches!(limit.allowed, Allowed::Nothing) {
            return false;
        }
        let always_sets = |part: &Part| {
            (part.origin.is_default || !limit.binds(&part.origin))
                && part.root().and_then(|root| self.find(root, &limit.pattern)).is_some()
        };
        // A pattern with `*` also covers entries that users add. No part can supply a default for
        // those entries.
        limit.pattern.iter().any(|name| name == ANY_NAME) || !parts.iter().any(always_sets)
    }
}

/// The state of checking one rule against all the parts.
struct RuleCheck<'a> {
    table: &'a TableInfo,
    limit: &'a TableLimit,
    /// The outcome for each key, by its canonical path.
    outcomes: BTreeMap<Vec<String>, Outcome>,
    refusals: Vec<Refusal>,
}

impl RuleCheck<'_> {
    /// Checks one value against the rule. Returns the allowed part of the value, or `None` if the
    /// rule refuses all of it.
    fn check(&mut self, origin: &Arc<Origin>, matched_value: &PatternMatch<'_>) -> Option<Item> {
        let (limit, value) = (self.limit, &matched_value.item.value);
        if !limit.binds(origin) {
            return self.accept(matched_value);
        }
        // In an untyped table a blank value counts as not set, so there is nothing to refuse.
        if !self.table.is_typed() && matches!(value, Node::Text(text) if text.trim().is_empty()) {
            return Some(matched_value.item.clone());
        }
        match &limit.allowed {
            // The rule forbids setting the key, but the program's default still applies.
            Allowed::Nothing if origin.is_default => return self.accept(matched_value),
            Allowed::Nothing => {}
            Allowed::Range { .. }
                if matched_value.is_shorthand && matches!(value, Node::Text(_)) =>
            {
                return Some(matched_value.item.clone());
            }
            _ if matched_value.is_shorthand => {}
            Allowed::OneOf(names) if has_entries(matched_value.shape, value) => {
                return self.keep_listed_entries(origin, matched_value, names);
            }
            Allowed::OneOf(values) => {
                if values.iter().any(|listed| is_same_value(matched_value.shape, listed, value)) {
                    return self.accept(matched_value);
                }
                let first_listed =
                    Outcome::Unlisted(matched_value.path.to_vec(), values[0].clone());
                self.outcomes
                    .entry(self.table.canonical_path(matched_value.path))
                    .or_insert(first_listed);
            }
            Allowed::Range { min, max } => {
                let to_number = |bound: &Node| number_in(bound).unwrap_or_default();
                let bound = match number_in(value) {
                    Some(number) => limit.allowed.nearer_bound(number, to_number),
                    // The value is not a number. The type may accept a word such as "unlimited"
                    // that exceeds the range, so replace the value with a bound.
                    None => max.as_ref().or(min.as_ref()),
                };
                let Some(bound) = bound else { return self.accept(matched_value) };
                let bound = Outcome::Bound(matched_value.path.to_vec(), bound.clone());
                self.outcomes.entry(self.table.canonical_path(matched_value.path)).or_insert(bound);
            }
        }
        self.refuse(origin, matched_value.path.to_vec(), matched_value.item);
        None
    }

    /// Keeps a value, and records that its key needs no replacement from the rule's list.
    fn accept(&mut self, matched_value: &PatternMatch<'_>) -> Option<Item> {
        let outcome = self
            .outcomes
            .entry(self.table.canonical_path(matched_value.path))
            .or_insert(Outcome::Accepted);
        if matches!(outcome, Outcome::Unlisted(..)) {
            *outcome = Outcome::Accepted;
        }
        Some(matched_value.item.clone())
    }

    fn keep_listed_entries(
        &mut self,
        origin: &Arc<Origin>,
        matched_value: &PatternMatch<'_>,
        names: &[Node],
    ) -> Option<Item> {
        let Some(table) = matched_value.item.value.as_table() else {
            self.refuse(origin, matched_value.path.to_vec(), matched_value.item);
            return None;
        };
        let names = Vec::from_iter(names.iter().filter_map(scalar_text));
        let mut entries = Vec::new();
        for (name, item) in table.shared_entries() {
            if is_listed(name, &names, matched_value.shape) {
                entries.push((name.clone(), item.clone()));
            } else {
                self.refuse(origin, [matched_value.path, &[name.to_string()]].concat(), item);
            }
        }
        // Drop a table that is now empty, unless the declared table has a Rust type. That type may
        // require the table to exist.
        if entries.is_empty() && !self.table.is_typed() {
            return None;
        }
        Some(matched_value.item.with_value(Node::Table(entries.into())))
    }

    fn refuse(&mut self, origin: &Arc<Origin>, path: Vec<String>, item: &Item) {
        let (location, rule) = (origin.locate(item), self.limit.text.clone());
        let canonical_path = self.table.canonical_path(&path);
        self.refusals.push(Refusal {
            origin: origin.clone(),
            path,
            canonical_path,
            location,
            rule,
        });
    }
}

fn is_listed(name: &str, names: &[String], shape: &Shape) -> bool {
    names.iter().any(|listed| shape.id_of(listed) == shape.id_of(name))
}
