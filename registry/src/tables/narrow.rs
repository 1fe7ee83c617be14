//! What is taken out of a table's parts before they are merged: the keys that an override unsets, and
//! the values that a policy's rules refuse. A rule may also put in a value of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::limit::{has_entries, is_same_value, number_in};
use super::pattern::{ANY_NAME, Found};
use super::shape::Shape;
use super::values::{nested_all, scalar_text};
use super::{Allowed, Part, RuleText, TableInfo, TableLimit};
use crate::config::{Item, Node, Origin};
use crate::report::Location;

/// A table's parts, as they are merged.
pub(crate) struct Narrowed {
    pub parts: Vec<Part>,
    pub refusals: Vec<Refusal>,
}

/// A value that a rule took out of a part.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub origin: Arc<Origin>,
    pub path: Vec<String>,
    /// `path` in one spelling.
    key: Vec<String>,
    pub location: Location,
    pub rule: Arc<RuleText>,
}

impl Refusal {
    /// Whether it is of the key `other`, of a table above it, or of a key below it. `other` is in one spelling.
    pub fn is_about(&self, other: &[String]) -> bool {
        self.key.starts_with(other) || other.starts_with(&self.key)
    }
}

/// What the parts have said about one key so far, the strongest first.
enum Outcome {
    /// A value stands, so the rule need not give one.
    Stands,
    /// The strongest value was outside a range, and this bound takes its place.
    Bound(Vec<String>, Node),
    /// No value has been in the list so far. Unless a weaker one is, the first in the list counts.
    Unlisted(Vec<String>, Node),
}

impl Narrowed {
    /// `parts` has the strongest first, and `limits` has the weakest policy's first.
    pub fn new(table: &TableInfo, parts: &[Part], limits: &[TableLimit]) -> Self {
        let mut narrowed = Self { parts: parts.to_vec(), refusals: Vec::new() };
        for (position, part) in parts.iter().enumerate() {
            if let Some(pattern) = &part.unsets {
                narrowed.unset_below(position, table, pattern);
            }
        }
        for limit in limits {
            narrowed.apply(table, limit);
        }
        narrowed
    }

    fn unset_below(&mut self, position: usize, table: &TableInfo, pattern: &[String]) {
        for part in &mut self.parts[position..] {
            if let Some(item) = &part.item
                && !part.origin.is_default
            {
                part.item = table.rewrite(item, pattern, &mut |found| {
                    if found.is_shorthand { Some(found.item.clone()) } else { None }
                });
            }
        }
    }

    fn apply(&mut self, table: &TableInfo, limit: &TableLimit) {
        let mut pass = Pass { table, limit, outcomes: BTreeMap::new(), refusals: Vec::new() };
        for part in &mut self.parts {
            if let Some(item) = &part.item {
                let origin = &part.origin;
                part.item =
                    table.rewrite(item, &limit.pattern, &mut |found| pass.check(origin, &found));
            }
        }
        self.refusals.append(&mut pass.refusals);

        let mut replacements = Vec::new();
        for outcome in pass.outcomes.into_values() {
            if let Outcome::Bound(path, value) | Outcome::Unlisted(path, value) = outcome {
                replacements.push((path, value));
            }
        }
        if let Some(item) = nested_all(replacements) {
            let position = self.parts.iter().take_while(|part| !limit.binds(&part.origin)).count();
            self.parts.insert(position, Part::new(limit.text.origin.clone(), Some(item)));
        }
    }
}

impl TableInfo {
    /// Whether `limit` is on a single value that may come from the type's own default.
    pub(crate) fn has_unseen_default(&self, limit: &TableLimit, parts: &[Part]) -> bool {
        let is_on_entries =
            self.keys_named_by(&limit.pattern).iter().all(|key| self.is_table_at(key));
        if !self.is_typed() || is_on_entries || matches!(limit.allowed, Allowed::Nothing) {
            return false;
        }
        let always_sets = |part: &Part| {
            (part.origin.is_default || !limit.binds(&part.origin))
                && part.root().and_then(|root| self.find(root, &limit.pattern)).is_some()
        };
        // No defaults can cover the entries that users will add.
        limit.pattern.iter().any(|name| name == ANY_NAME) || !parts.iter().any(always_sets)
    }
}

/// One rule on its way through the parts.
struct Pass<'a> {
    table: &'a TableInfo,
    limit: &'a TableLimit,
    /// By the key's name, in one spelling.
    outcomes: BTreeMap<Vec<String>, Outcome>,
    refusals: Vec<Refusal>,
}

impl Pass<'_> {
    /// Returns what is left of the value.
    fn check(&mut self, origin: &Arc<Origin>, found: &Found<'_>) -> Option<Item> {
        let (limit, value) = (self.limit, &found.item.value);
        if !limit.binds(origin) {
            return self.let_stand(found);
        }
        // In an untyped table a blank value is not set, so there is nothing to refuse.
        if !self.table.is_typed() && matches!(value, Node::Text(text) if text.trim().is_empty()) {
            return Some(found.item.clone());
        }
        match &limit.allowed {
            // The host's defaults are what a key has while nobody sets it.
            Allowed::Nothing if origin.is_default => return self.let_stand(found),
            Allowed::Nothing => {}
            Allowed::Range { .. } if found.is_shorthand && matches!(value, Node::Text(_)) => {
                return Some(found.item.clone());
            }
            _ if found.is_shorthand => {}
            Allowed::OneOf(names) if has_entries(found.shape, value) => {
                return self.keep_listed_entries(origin, found, names);
            }
            Allowed::OneOf(values) => {
                if values.iter().any(|listed| is_same_value(found.shape, listed, value)) {
                    return self.let_stand(found);
                }
                let first = Outcome::Unlisted(found.path.to_vec(), values[0].clone());
                self.outcomes.entry(self.table.in_one_spelling(found.path)).or_insert(first);
            }
            Allowed::Range { min, max } => {
                let size_of = |bound: &Node| number_in(bound).unwrap_or_default();
                let bound = match number_in(value) {
                    Some(number) => limit.allowed.nearer_bound(number, size_of),
                    // The type may take words such as "unlimited", which no range can judge.
                    None => max.as_ref().or(min.as_ref()),
                };
                let Some(bound) = bound else { return self.let_stand(found) };
                let bound = Outcome::Bound(found.path.to_vec(), bound.clone());
                self.outcomes.entry(self.table.in_one_spelling(found.path)).or_insert(bound);
            }
        }
        self.refuse(origin, found.path.to_vec(), found.item);
        None
    }

    fn let_stand(&mut self, found: &Found<'_>) -> Option<Item> {
        let outcome =
            self.outcomes.entry(self.table.in_one_spelling(found.path)).or_insert(Outcome::Stands);
        if matches!(outcome, Outcome::Unlisted(..)) {
            *outcome = Outcome::Stands;
        }
        Some(found.item.clone())
    }

    fn keep_listed_entries(
        &mut self,
        origin: &Arc<Origin>,
        found: &Found<'_>,
        names: &[Node],
    ) -> Option<Item> {
        let Some(table) = found.item.value.as_table() else {
            self.refuse(origin, found.path.to_vec(), found.item);
            return None;
        };
        let names = Vec::from_iter(names.iter().filter_map(scalar_text));
        let mut entries = Vec::new();
        for (name, item) in table.shared_entries() {
            if is_listed(name, &names, found.shape) {
                entries.push((name.clone(), item.clone()));
            } else {
                self.refuse(origin, [found.path, &[name.to_string()]].concat(), item);
            }
        }
        // A type may need the table even when it is empty.
        if entries.is_empty() && !self.table.is_typed() {
            return None;
        }
        Some(found.item.with_value(Node::Table(entries.into())))
    }

    fn refuse(&mut self, origin: &Arc<Origin>, path: Vec<String>, item: &Item) {
        let (location, rule) = (origin.locate(item), self.limit.text.clone());
        let key = self.table.in_one_spelling(&path);
        self.refusals.push(Refusal { origin: origin.clone(), path, key, location, rule });
    }
}

fn is_listed(name: &str, names: &[String], table: &Shape) -> bool {
    names.iter().any(|listed| table.id_of(listed) == table.id_of(name))
}
