//! The rules in the table `[policy]` of a policy file. A rule does not set a value. A rule limits
//! the values that weaker sources (those of lower precedence) may set.

mod read;
mod rows;
mod rule;
mod targets;
mod wording;
mod written;

use std::sync::Arc;

pub(super) use self::read::{POLICY_KEYS, POLICY_TABLE, PolicyTable};
use self::rule::Target;
use super::ConfigLayer;
use crate::catalog::Index;
use crate::config::{Origin, Place};
use crate::declare::{Stage, Value};
use crate::report::Location;
use crate::tables::{Allowed, RuleText, TableLimit};

/// The rules of all the policies that are in force.
#[derive(Default)]
pub(crate) struct Limits {
    /// The rules on flags and settings, weakest policy first, so that a stronger policy is applied
    /// last and wins.
    policies: Vec<PolicyLimits>,
    /// The rules on tables, also weakest policy first. Each rule is paired with its table's index
    /// in the program's list of tables.
    tables: Vec<(usize, TableLimit)>,
}

/// One policy's rules on flags and settings.
struct PolicyLimits {
    /// The policy's index, where 0 is the strongest. Policy number n owns the nth policy row in an
    /// explanation.
    policy_index: usize,
    stages: Option<(Vec<Stage>, Arc<RuleText>)>,
    allow: Vec<(Index, Allowed<Value>, Arc<RuleText>)>,
}

impl Limits {
    /// Collects the rules of `policies`. Each policy is a list of files. The policies and their
    /// files are both ordered from the strongest to the weakest.
    pub(super) fn new(policies: &[&[ConfigLayer]]) -> Self {
        let mut limits = Self::default();
        for (policy_index, layers) in policies.iter().enumerate().rev() {
            let exempt_policies =
                policies[..=policy_index].iter().map(|layers| layers[0].contents.name.clone());
            limits.add_policy(policy_index, layers, &Vec::from_iter(exempt_policies));
        }
        limits
    }

    /// Adds the rules of one policy. If two of its files have a rule for the same key, only the
    /// stronger file's rule counts. The rules do not limit values that come from the policies named
    /// in `exempt_policies`.
    fn add_policy(
        &mut self,
        policy_index: usize,
        layers: &[ConfigLayer],
        exempt_policies: &[String],
    ) {
        let (mut stages, mut targets, mut stronger_keys) = (None, Vec::new(), Vec::new());
        for layer in layers {
            let Some(table) = &layer.policy_table else { continue };
            if let (None, Some(rule)) = (&stages, &table.stages) {
                stages = Some((
                    rule.allowed.clone(),
                    rule_text(layer, &rule.description, &rule.place, None),
                ));
            }
            for rule in table.allow.iter().filter(|rule| !stronger_keys.contains(&&rule.key)) {
                let text = rule_text(layer, &rule.description, &rule.place, rule.alternative);
                targets.extend(rule.targets.iter().map(|target| (target, text.clone())));
            }
            stronger_keys.extend(table.allow.iter().map(|rule| &rule.key));
        }

        // Some rules only remove values, and other rules can supply a replacement. Apply the
        // removing rules first, so that they cannot remove a replacement.
        targets.sort_by_key(|(target, _)| target.may_supply_replacement());
        let mut allow = Vec::new();
        for (target, text) in targets {
            match target.clone() {
                Target::Declared { index, allowed } => allow.push((index, allowed, text)),
                Target::Table { position, pattern, allowed, .. } => {
                    let limit =
                        TableLimit { pattern, allowed, text, exempt: exempt_policies.to_vec() };
                    self.tables.push((position, limit));
                }
            }
        }
        if stages.is_some() || !allow.is_empty() {
            self.policies.push(PolicyLimits { policy_index, stages, allow });
        }
    }

    /// The rules on one table, weakest policy first. `position` is the table's index.
    pub fn for_table(&self, position: usize) -> Vec<TableLimit> {
        let matching = self.tables.iter().filter(|(table, _)| *table == position);
        matching.map(|(_, limit)| limit.clone()).collect()
    }
}

fn rule_text(
    layer: &ConfigLayer,
    description: &str,
    place: &Location,
    alternative: Option<&'static str>,
) -> Arc<RuleText> {
    Arc::new(RuleText {
        words: description.to_owned(),
        origin: Arc::new(Origin { place: Place::Whole(place.clone()), ..layer.origin() }),
        contact: layer.contact.clone(),
        alternative,
    })
}
