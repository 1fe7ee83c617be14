//! Turning the features of the roll-out rules into a decision for each of a program's flags.

use std::collections::BTreeMap;

use super::names;
use super::reader::{Machine, Reading, engine_context};
use super::rules::Rules;
use crate::declare::Catalog;
use crate::load::{Context, RolloutDecision};
use crate::redact;
use crate::text::{on_one_line, printable};

/// The user sees at most this many characters of a kill switch's reason.
pub(super) const MAX_REASON_LEN: usize = 200;

/// Evaluates the rules for each flag that is declared `remote`.
pub(super) struct Decider<'a> {
    features: Vec<FlagFeature<'a>>,
    pub reading: Reading,
}

/// A feature that rolls a flag out, or kills it.
struct FlagFeature<'a> {
    name: &'a str,
    flag: &'static str,
    is_kill_switch: bool,
    is_enabled: bool,
    /// The description, which is shown as the reason for a kill.
    reason: Option<String>,
}

impl<'a> Decider<'a> {
    /// Reads the features of the catalog's flags, and then those called `other_names`.
    pub fn new(
        rules: &'a Rules,
        catalog: &Catalog,
        machine: Machine<'_>,
        other_names: &[&'a str],
    ) -> Self {
        let mut features = Vec::new();
        for (name, is_enabled) in rules.features() {
            let (id, is_kill_switch) = names::split(name, catalog);
            if let Some(flag) = catalog.index_of_id(id).map(|index| catalog.flags()[index])
                && flag.is_remote()
            {
                features.push(FlagFeature {
                    name,
                    flag: flag.id(),
                    is_kill_switch,
                    is_enabled,
                    reason: None,
                });
            }
        }
        // Live kills are read first, so that no other feature uses up the budget before them.
        features.sort_by_key(|feature| (!feature.is_enabled, !feature.is_kill_switch));
        let mut names = Vec::from_iter(features.iter().map(|feature| feature.name));
        names.extend(other_names);
        let reading = rules.read(&names, machine);

        // When several features name one flag, the last feature wins. Sorting puts the feature with
        // the flag's exact id last, after features with another spelling or a former id.
        features.sort_by_key(|feature| {
            (names::split(feature.name, catalog).0 == feature.flag, feature.name)
        });
        features.dedup_by_key(|feature| feature.name);
        for feature in &mut features {
            feature.reason = reading.description(feature.name).and_then(as_reason);
        }
        Self { features, reading }
    }

    /// One decision for each flag that the rules mention, sorted by the flag's id.
    pub fn decide(&self, context: &Context) -> Vec<RolloutDecision> {
        let context = engine_context(context);
        let mut decisions = BTreeMap::<&str, RolloutDecision>::new();
        for &FlagFeature { name, flag, is_kill_switch, ref reason, .. } in &self.features {
            let undecided =
                || RolloutDecision { flag: flag.to_owned(), ..RolloutDecision::default() };
            let decision = decisions.entry(flag).or_insert_with(undecided);
            match self.reading.is_on(name, &context) {
                Ok(on) if is_kill_switch => {
                    decision.killed = decision.killed.max(Some(on));
                    if on && reason.is_some() {
                        decision.reason.clone_from(reason);
                    }
                }
                Ok(on) => decision.rollout = Some(on),
                Err(cause) => {
                    decision.broken.push(name.to_owned());
                    decision.causes.push(cause);
                }
            }
        }
        decisions.into_values().collect()
    }
}

/// Makes a description safe to show: without secrets or control characters, on one line, and short.
/// The description comes from the network, and is written to terminals and logs.
fn as_reason(description: &str) -> Option<String> {
    let mut reason = printable(&on_one_line(&redact::masked(description)));
    if reason.chars().count() > MAX_REASON_LEN {
        reason = reason.chars().take(MAX_REASON_LEN - 1).chain(['…']).collect();
    }
    if reason.is_empty() { None } else { Some(reason) }
}
