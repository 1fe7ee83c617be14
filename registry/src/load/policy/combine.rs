//! Putting together the rules of one policy, which may have several files.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::rule::PlacedRule;
use super::targets::AllowRule;
use super::wording::describe;
use super::{Allowed, PolicyTable, Rule};
use crate::declare::{Catalog, Stage, Target};
use crate::load::Layer;
use crate::model::{ANY_NAME, Location, Value};
use crate::text::{is_same_name, key_parts};

/// The rules of one policy, in the order in which they are applied. `files` are strongest first.
pub(super) fn rules_of_policy(files: &[Layer], catalog: &Catalog) -> Vec<PlacedRule> {
    let tables = Vec::from_iter(files.iter().filter_map(|layer| layer.policy_table.as_deref()));
    let mut rules = written_rules(&tables);
    if !rules.is_empty() {
        drop_closings_of_other_names(&mut rules);
        rules.append(&mut borrowed_rules(&rules, catalog));
    }
    // The rules that only refuse come first, so that they cannot refuse what another rule supplies.
    rules.sort_by_key(|placed| !matches!(placed.rule.allowed, Allowed::Nothing));
    if let Some((stages, rule)) = tables.iter().find_map(|table| table.stages.as_ref()) {
        rules.append(&mut rules_by_stage(stages, rule, &rules, catalog));
    }
    rules
}

/// If two files have a rule for the same key, the stronger file's replaces the other. But two ranges
/// both hold, except for a bound that both give.
fn written_rules(tables: &[&PolicyTable]) -> Vec<PlacedRule> {
    let mut rules = Vec::new();
    let mut stronger_rules: HashMap<&str, AllowRule> = HashMap::new();
    for table in tables {
        let mut changes = Vec::new();
        for written in &table.allow {
            let Some(stronger) = stronger_rules.get(&*written.key) else {
                rules.extend(written.placed.iter().cloned());
                changes.push((&*written.key, written.clone()));
                continue;
            };
            let mut combined = stronger.clone();
            for placed in &written.placed {
                let mut rivals = combined.placed.iter_mut().filter(|own| own.is_at(placed));
                rules.push(match rivals.next().and_then(|rival| add_bound(rival, &placed.rule)) {
                    Some(rest) => PlacedRule { rule: Arc::new(rest), ..placed.clone() },
                    None => replaced(placed, &stronger.location),
                });
            }
            changes.push((&*written.key, combined));
        }
        stronger_rules.extend(changes);
    }
    rules
}

/// If `weaker` is a range with a bound that `stronger` lacks and does not contradict, adds it to
/// `stronger`, and returns the rule that is left of `weaker`.
fn add_bound(stronger: &mut PlacedRule, weaker: &Rule) -> Option<Rule> {
    let (Allowed::Range { min, max }, Allowed::Range { min: weaker_min, max: weaker_max }) =
        (&stronger.rule.allowed, &weaker.allowed)
    else {
        return None;
    };
    let (rest, min, max) = match (min, max) {
        (None, Some(max)) => {
            (Allowed::Range { min: weaker_min.clone(), max: None }, weaker_min.as_ref()?, max)
        }
        (Some(min), None) => {
            (Allowed::Range { min: None, max: weaker_max.clone() }, min, weaker_max.as_ref()?)
        }
        _ => return None,
    };
    if weaker.magnitude(min) > weaker.magnitude(max) {
        return None;
    }
    let allowed = Allowed::Range { min: Some(min.clone()), max: Some(max.clone()) };
    stronger.rule = Arc::new(Rule { allowed, ..(*stronger.rule).clone() });
    Some(Rule { words: describe(&rest), allowed: rest, ..weaker.clone() })
}

/// A `[]` on one name of a key, beside a list or a range on another, is there so that nobody gets round
/// that rule. It gives way, since that rule binds every name, and the `[]` would close the key.
fn drop_closings_of_other_names(rules: &mut [PlacedRule]) {
    let closes = |placed: &PlacedRule| matches!(placed.rule.allowed, Allowed::Nothing);
    let in_force = || rules.iter().enumerate().filter(|(_, placed)| !placed.is_replaced);
    let (under_other_name, under_main_name): (Vec<_>, Vec<_>) =
        in_force().partition(|(_, placed)| placed.other_name.is_some());
    let mut dropped = Vec::new();
    for (position, closing) in in_force().filter(|(_, placed)| closes(placed)) {
        let on_main_name = if closing.other_name.is_some() { &under_main_name[..] } else { &[] };
        let choice = under_other_name.iter().chain(on_main_name).find(|(_, other)| {
            !closes(other) && other.other_name != closing.other_name && other.covers(closing)
        });
        if let Some((_, choice)) = choice {
            dropped.push((position, replaced(closing, &choice.rule.origin.location)));
        }
    }
    for (position, placed) in dropped {
        rules[position] = placed;
    }
}

fn replaced(placed: &PlacedRule, by: &Location) -> PlacedRule {
    let words = format!("{}, but is replaced by {by}", placed.rule.words);
    let rule = Arc::new(Rule { words, ..(*placed.rule).clone() });
    PlacedRule { rule, is_replaced: true, ..placed.clone() }
}

/// The rules for the keys that are declared as `limited_by` another, and have none of their own.
fn borrowed_rules(rules: &[PlacedRule], catalog: &Catalog) -> Vec<PlacedRule> {
    let mut followers = Vec::new();
    for index in 0..catalog.table_indexes().end {
        let target = catalog.target(index);
        for key in target.table().map_or(&[][..], |table| table.known_keys()) {
            let path = || Vec::from_iter(key_parts(key.pattern()).map(str::to_owned));
            followers.extend(key.limited_by.map(|leader| (target.at(&path()), leader)));
        }
        followers.extend(target.declaration().limited_by.map(|leader| (target, leader)));
    }
    let rules_on = |target: &Target<'_>| {
        let is_on_target = |placed: &&PlacedRule| placed.is_on(target.index, &target.path);
        Vec::from_iter(rules.iter().filter(is_on_target).filter(|placed| !placed.is_replaced))
    };
    let mut borrowed = Vec::new();
    for (follower, leader) in followers {
        if let Some(leader) = catalog.declared_key(leader)
            && rules_on(&follower).is_empty()
        {
            let copy = |placed: &PlacedRule| PlacedRule::new(&follower, placed.rule.clone());
            borrowed.extend(rules_on(&leader).into_iter().map(copy));
        }
    }
    borrowed
}

/// Puts `rule` on each flag and setting that is off by default, and at none of the `stages`.
fn rules_by_stage(
    stages: &[Stage],
    rule: &Arc<Rule>,
    others: &[PlacedRule],
    catalog: &Catalog,
) -> Vec<PlacedRule> {
    // A policy's `[true]` for a flag beats its own `stages`.
    let forces_on = |placed: &&PlacedRule| {
        !placed.is_replaced && placed.rule.allowed.values() == [&Value::Bool(true)]
    };
    let forced_on: HashSet<_> = others.iter().filter(forces_on).map(|own| own.index).collect();
    let is_held_back = |&index: &usize| {
        let declaration = catalog.declaration(index);
        declaration.stage.is_some_and(|stage| !stages.contains(&stage))
            && declaration.default_value() != Some(Value::Bool(true))
            && !forced_on.contains(&index)
    };
    let held_back = (0..catalog.table_indexes().start).filter(is_held_back);
    held_back.map(|index| PlacedRule::new(&catalog.target(index), rule.clone())).collect()
}

impl PlacedRule {
    pub fn new(target: &Target<'_>, rule: Arc<Rule>) -> Self {
        let pattern = target.path.clone();
        Self { index: target.index, pattern, rule, other_name: None, is_replaced: false }
    }

    /// Whether this rule is on every key that `other` is on.
    fn covers(&self, other: &Self) -> bool {
        let mut names = self.pattern.iter().zip(&other.pattern);
        self.index == other.index
            && self.pattern.len() == other.pattern.len()
            && names.all(|(own, other)| own == ANY_NAME || is_same_name(own, other))
    }

    fn is_on(&self, index: usize, pattern: &[String]) -> bool {
        self.index == index
            && self.pattern.len() == pattern.len()
            && self.pattern.iter().zip(pattern).all(|(own, other)| is_same_name(own, other))
    }

    fn is_at(&self, other: &Self) -> bool {
        self.is_on(other.index, &other.pattern)
    }
}
