//! Merging a key that has several names. The values under all of them become the candidates for one
//! key, so precedence, locks and rules treat them as they treat any other.

use super::TableState;
use super::candidate::Candidate;
use super::merger::Merger;
use super::weigh::{EntryList, RuleScope};
use crate::declare::{Condition, KeyGroup, KeyName, Shape};
use crate::model::{Origin, Value};
use crate::text::is_same_name;
use crate::toml::{ConfigValue, Item};

/// One key, with its candidates from all its names, strongest first.
pub(super) struct GatheredKey<'a> {
    pub name: &'static str,
    pub candidates: Vec<Candidate<'a>>,
    pub rules: RuleScope<'a>,
}

type TableRules<'r, 'a> = (&'r RuleScope<'a>, &'r [EntryList<'a>]);

/// A quick test of whether any key at or below `item` may be written under another name.
pub(super) fn may_have_other_names(item: &Item, shape: &Shape) -> bool {
    let Some(table) = item.value.as_table().filter(|_| shape.has_groups_within()) else {
        return false;
    };
    table.shared_entries().iter().chain(table.ignored()).any(|(name, inner)| {
        shape.leads_to_other_name(name)
            || (inner.value.as_table().is_some()
                && shape.child(name).is_some_and(|shape| may_have_other_names(inner, &shape)))
    })
}

fn uses_other_name(table: &Item, group: &KeyGroup) -> bool {
    group.names.iter().any(|name| !name.is_main() && has_key(table, &name.path))
}

/// Whether `item` has a value at `path`, valid or not.
fn has_key(item: &Item, path: &[&str]) -> bool {
    let [name, rest @ ..] = path else { return true };
    item.value.as_table().is_some_and(|table| {
        table.get(name).is_some_and(|inner| has_key(inner, rest))
            || table.ignored().iter().any(|(own, _)| rest.is_empty() && is_same_name(own, name))
    })
}

impl Condition {
    /// Whether it holds for the entry at `path`, whose key has the `given` text.
    fn holds(&self, given: Option<&str>, path: &[String], shape: &Shape) -> bool {
        let value_type = shape.child(self.key).and_then(|key| key.value_type());
        let text = given.or(path.last().map(String::as_str));
        match value_type.zip(text).and_then(|(value_type, text)| value_type.read(text).valid()) {
            Some(Value::Text(text)) => self.values.iter().any(|value| is_same_name(value, &text)),
            _ => false,
        }
    }
}

impl<'a> Merger<'a> {
    /// Collects each key of `tables` that the plain merge would get wrong or miss. The values that it
    /// takes are noted in `moved`, so that they are not merged a second time.
    pub fn gather_other_names<'t>(
        &mut self,
        tables: impl Iterator<Item = &'t Candidate<'a>> + Clone,
        shape: &Shape,
        rules: TableRules<'_, 'a>,
    ) -> Vec<GatheredKey<'a>>
    where
        'a: 't,
    {
        let mut keys = Vec::new();
        for group in shape.groups() {
            let is_in_focus = self.next_name_in_focus().is_none_or(|wanted| {
                group.names.iter().any(|name| is_same_name(name.path[0], wanted))
            });
            if !is_in_focus {
                continue;
            }
            let may_get_limit = group.main_key.is_unset_unlimited
                && !rules.0.for_entry(group.main_name, shape, false).is_empty();
            if may_get_limit || tables.clone().any(|table| uses_other_name(table.item, group)) {
                keys.push(self.gather(
                    group,
                    &Vec::from_iter(tables.clone().cloned()),
                    shape,
                    rules,
                ));
            }
        }
        keys
    }

    fn gather(
        &mut self,
        group: &'static KeyGroup,
        tables: &[Candidate<'a>],
        shape: &Shape,
        rules: TableRules<'_, 'a>,
    ) -> GatheredKey<'a> {
        let (mut found, mut main_rules) = (Vec::new(), RuleScope::default());
        for name in &group.names {
            if name.is_main() {
                let mut candidates = candidates_for(name.path[0], tables);
                main_rules = self.enter(name.path[0], &mut candidates, shape, rules);
                found.extend(candidates.into_iter().map(|candidate| (false, candidate)));
            } else if tables.iter().any(|table| has_key(table.item, &name.path)) {
                found.extend(self.under_other_name(name, tables, shape, rules));
            }
        }
        found.sort_by_key(|(is_second_choice, candidate)| (candidate.rank, *is_second_choice));
        let candidates = Vec::from_iter(found.into_iter().map(|(_, candidate)| candidate));
        self.moved.extend(candidates.iter().map(|candidate| candidate.item));
        GatheredKey { name: group.main_name, candidates, rules: main_rules }
    }

    /// The candidates under `name` that count for its main key. Each comes with whether it does so only
    /// as a lock, although the name's condition does not hold.
    fn under_other_name(
        &mut self,
        name: &KeyName,
        tables: &[Candidate<'a>],
        shape: &Shape,
        rules: TableRules<'_, 'a>,
    ) -> Vec<(bool, Candidate<'a>)> {
        let mut candidates = self.weighed_at(&name.path, tables, shape, rules);
        let mut is_second_choice = false;
        if let Some(condition) = name.key.condition {
            let selectors = self.weighed_at(&[condition.key], tables, shape, rules);
            let selector = selectors.iter().find(|candidate| candidate.counts());
            let text = selector.and_then(|own| ConfigValue::detached(own.item).text());
            if !condition.holds(text, &self.target.path, shape) {
                is_second_choice = true;
                let is_bound_by = |lock: &Origin, other: &Origin| {
                    !other.source.is_lock()
                        || !other.is_file()
                        || other.policy_rank > lock.policy_rank
                };
                candidates.retain(|own| {
                    let origin = self.origin(own);
                    origin.source.is_lock()
                        && selector
                            .is_some_and(|selector| is_bound_by(origin, self.origin(selector)))
                });
            }
        }
        let other_name = Some(name.key);
        candidates
            .into_iter()
            .map(|own| (is_second_choice, Candidate { other_name, ..own }))
            .collect()
    }

    /// The values at `path` below `tables`, after the rules and overrides on the way have had their say.
    fn weighed_at(
        &mut self,
        path: &[&str],
        tables: &[Candidate<'a>],
        shape: &Shape,
        rules: TableRules<'_, 'a>,
    ) -> Vec<Candidate<'a>> {
        let [name, rest @ ..] = path else { return tables.to_vec() };
        let mut candidates = candidates_for(name, tables);
        let rules = self.enter(name, &mut candidates, shape, rules);
        let shape = shape.child_or_unknown(name);
        self.target.path.push((*name).to_owned());
        self.weigh(&mut candidates, &shape, &rules);
        let lists = rules.lists_of_entries(&shape);
        let found = self.weighed_at(rest, &candidates, &shape, (&rules, &lists));
        self.target.path.pop();
        found
    }
}

fn candidates_for<'a>(name: &str, tables: &[Candidate<'a>]) -> Vec<Candidate<'a>> {
    let entries = tables.iter().flat_map(|table| table.entries_like(name));
    entries.filter(|entry| is_same_name(entry.name, name)).map(|entry| entry.candidate).collect()
}

impl TableState {
    /// The names that the key at `path` has in its entry, each with its whole path, in the order in
    /// which they win within one file. There are none if the key has only one name.
    pub fn names_of(&self, path: &[String]) -> Vec<(&'static KeyName, Vec<String>)> {
        let Some(member) = self.table.group_at(path) else { return Vec::new() };
        let Some(shape) = self.table.shape().at(member.table) else { return Vec::new() };
        let entry = self.table.find(self.root(), member.table);
        let counts = |name: &&KeyName| {
            name.key.condition.is_none_or(|condition| {
                let given = entry.and_then(|entry| entry.get(condition.key)?.text());
                condition.holds(given, member.table, &shape)
            })
        };
        if !counts(&member.name) {
            return Vec::new();
        }
        let names = member.group.names.iter().filter(counts);
        names.map(|name| (name, name.below(member.table))).collect()
    }
}
