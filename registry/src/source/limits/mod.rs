//! A policy's table `[policy]`, whose rules narrow what every weaker source may set.

mod read;
mod rows;
mod targets;

use std::sync::Arc;

pub(super) use self::read::{POLICY_KEYS, POLICY_TABLE, PolicyTable};
use self::targets::Target;
use super::ConfigLayer;
use crate::catalog::Index;
use crate::config::{Origin, Place};
use crate::declare::{Stage, Value};
use crate::report::Location;
use crate::tables::{Allowed, RuleText, TableLimit};

/// The rules in force.
#[derive(Default)]
pub(crate) struct Limits {
    /// The weakest policy's come first, so that a stronger one has the last word.
    policies: Vec<PolicyLimits>,
    /// Each has its table's position among the host's. They are in the order of `policies`.
    tables: Vec<(usize, TableLimit)>,
}

/// One policy's rules on flags and settings.
struct PolicyLimits {
    /// Its position among the policies, of which each has a row. The strongest is 0.
    row: usize,
    stages: Option<(Vec<Stage>, Arc<RuleText>)>,
    allow: Vec<(Index, Allowed<Value>, Arc<RuleText>)>,
}

impl Limits {
    /// Each policy is its layers, and in both lists the strongest comes first.
    pub(super) fn new(policies: &[&[ConfigLayer]]) -> Self {
        let mut limits = Self::default();
        for (row, layers) in policies.iter().enumerate().rev() {
            let exempt = policies[..=row].iter().map(|layers| layers[0].contents.name.clone());
            limits.add_policy(row, layers, &Vec::from_iter(exempt));
        }
        limits
    }

    /// Of two files' rules for one key, only the stronger file's counts.
    fn add_policy(&mut self, row: usize, layers: &[ConfigLayer], exempt: &[String]) {
        let (mut stages, mut targets, mut stronger_keys) = (None, Vec::new(), Vec::new());
        for layer in layers {
            let Some(table) = &layer.policy_table else { continue };
            if let (None, Some(own)) = (&stages, &table.stages) {
                stages = Some((own.allowed.clone(), text_of(layer, &own.words, &own.place, None)));
            }
            for rule in table.allow.iter().filter(|rule| !stronger_keys.contains(&&rule.key)) {
                let text = text_of(layer, &rule.words, &rule.place, rule.alternative);
                targets.extend(rule.targets.iter().map(|target| (target, text.clone())));
            }
            stronger_keys.extend(table.allow.iter().map(|rule| &rule.key));
        }

        // Rules that only take away come first, so that they take nothing that another one puts in.
        targets.sort_by_key(|(target, _)| target.may_give_value());
        let mut allow = Vec::new();
        for (target, text) in targets {
            match target.clone() {
                Target::Declared { index, allowed } => allow.push((index, allowed, text)),
                Target::Table { position, pattern, allowed, .. } => {
                    let limit = TableLimit { pattern, allowed, text, exempt: exempt.to_vec() };
                    self.tables.push((position, limit));
                }
            }
        }
        if stages.is_some() || !allow.is_empty() {
            self.policies.push(PolicyLimits { row, stages, allow });
        }
    }

    /// The rules on the table at `position`, the weakest policy's first.
    pub fn for_table(&self, position: usize) -> Vec<TableLimit> {
        let own = self.tables.iter().filter(|(own, _)| *own == position);
        own.map(|(_, limit)| limit.clone()).collect()
    }
}

fn text_of(
    layer: &ConfigLayer,
    words: &str,
    place: &Location,
    alternative: Option<&'static str>,
) -> Arc<RuleText> {
    Arc::new(RuleText {
        words: words.to_owned(),
        origin: Arc::new(Origin { place: Place::Whole(place.clone()), ..layer.origin() }),
        contact: layer.contact.clone(),
        alternative,
    })
}
