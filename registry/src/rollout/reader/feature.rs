//! Reading one feature, and its "parents": the features that it depends on.

use std::mem;

use serde::Deserialize;
use unleash_types::client_features::ClientFeature;

use super::json::Node;
use super::{Feature, Reader, Trust, keys};
use crate::model::{Problem, all_closest, did_you_mean};
use crate::rollout::version;
use crate::text::quoted;

/// The limit on one feature's strategies, constraints and parents, counted together. The engine uses
/// a stack frame for each strategy and constraint, so a very large feature could overflow the stack.
const MAX_CONDITIONS: usize = 500;

pub(super) const REBUILD_IT: &str =
    "correct it, or build the rule in Unleash and copy what that serves";

impl<'a> Reader<'a> {
    /// Adds the feature to `self.features`, if the file has it.
    pub(super) fn read_feature(&mut self, name: &'a str) {
        if self.features.contains_key(name) {
            return;
        }
        let Some([earlier @ .., node]) = self.feature_nodes.get(name).map(Vec::as_slice) else {
            return;
        };
        let (is_repeated, node) = (!earlier.is_empty(), *node);
        let outer_subject = mem::replace(&mut self.findings.subject, quoted(name));
        let mut sound_part = None;
        let trust = self.trust_in(|reader| {
            if is_repeated {
                let message = "an earlier feature has the same name";
                reader.findings.mistake(node, Problem::Conflict, message, "keep one of them");
            }
            sound_part = reader.sound_part(node);
        });
        self.findings.subject = outer_subject;
        let disabled = || ClientFeature { name: name.to_owned(), ..ClientFeature::default() };
        let sound_part = sound_part.unwrap_or_else(disabled);
        self.features.insert(name.to_owned(), Feature { trust, sound_part });
    }

    /// Returns the feature without its unsound strategies, or `None` if it can never be on.
    fn sound_part(&mut self, node: &'a Node<'a>) -> Option<ClientFeature> {
        self.check_keys(node, &keys::FEATURE);
        // A disabled feature is off, whatever its conditions are. They are still checked, since the
        // feature can be enabled at any time.
        let mut is_sound = Vec::new();
        let trust = self.trust_in(|reader| is_sound = reader.check_conditions(node));
        if node.value["enabled"] == false {
            return None;
        }
        self.findings.lower_trust(trust);
        if matches!(self.findings.trust, Trust::Nothing(_)) {
            return None;
        }
        if !is_sound.is_empty() && !is_sound.contains(&true) {
            // To the engine, a feature without strategies is on for everybody.
            return None;
        }

        let mut json = node.value.clone();
        if let Some(strategies) = json["strategies"].as_array_mut() {
            let mut is_sound = is_sound.into_iter();
            strategies.retain(|_| is_sound.next() == Some(true));
        }
        // The parser's error is dropped, because it could quote a secret value.
        let Ok(mut feature) = ClientFeature::deserialize(json) else {
            let message = "one of its keys is missing, or has a value of the wrong type";
            self.findings.mistake(node, Problem::InvalidValue, message, REBUILD_IT);
            return None;
        };
        for strategy in feature.strategies.iter_mut().flatten() {
            strategy.constraints.iter_mut().flatten().for_each(version::redirect_to_semver);
        }
        Some(feature)
    }

    /// Checks the feature's parents and strategies. Returns whether each strategy is sound.
    fn check_conditions(&mut self, feature: &'a Node<'a>) -> Vec<bool> {
        if self.condition_count(feature) > MAX_CONDITIONS {
            let message =
                format!("it has more than {MAX_CONDITIONS} strategies, constraints and parents");
            let fix = "list many values in one constraint";
            self.findings.mistake(feature, Problem::InvalidValue, &message, fix);
            return Vec::new();
        }
        for dependency in feature.list("dependencies") {
            self.check_dependency(dependency);
        }
        let mut is_sound = Vec::new();
        for strategy in feature.list("strategies") {
            let trust = self.trust_in(|reader| reader.check_strategy(strategy));
            is_sound.push(!matches!(trust, Trust::Nothing(_)));
            if let Trust::OnlyOn(cause) | Trust::Nothing(cause) = trust {
                self.findings.lower_trust(Trust::OnlyOn(cause));
            }
        }
        is_sound
    }

    fn condition_count(&self, feature: &Node<'_>) -> usize {
        let mut count = feature.list("dependencies").len();
        for strategy in feature.list("strategies") {
            count = count.saturating_add(1 + strategy.list("constraints").len());
            for reference in strategy.list("segments") {
                let segments = reference.value.as_i64().and_then(|id| self.segment_nodes.get(&id));
                let segment = segments.and_then(|segments| segments.last());
                let constraints = segment.map_or(0, |segment| segment.list("constraints").len());
                count = count.saturating_add(constraints);
            }
        }
        count
    }

    fn check_dependency(&mut self, dependency: &'a Node<'a>) {
        self.check_keys(dependency, &keys::DEPENDENCY);
        let Some((place, name)) = dependency.text("feature") else { return };
        let Some(&parent) = self.feature_nodes.get(name).and_then(|nodes| nodes.last()) else {
            let message = format!("its parent {} is not among the features", quoted(name));
            let fix = did_you_mean(&all_closest(name, self.feature_nodes.keys().copied()));
            let fix = fix.as_deref().unwrap_or("add that feature, or remove the dependency");
            return self.findings.mistake(place, Problem::Missing, &message, fix);
        };
        if !parent.list("dependencies").is_empty() {
            let message = format!("its parent {} has a parent of its own", quoted(name));
            let fix = "depend only on features that have no `dependencies`";
            return self.findings.mistake(place, Problem::InvalidValue, &message, fix);
        }
        self.read_feature(name);

        // A parent that lacks a strategy may be wrongly off, or have the wrong variant. Either could
        // turn this feature on by mistake, unless it asks only that the parent is on.
        let asks_for_variant = !dependency.list("variants").is_empty();
        let asks_only_for_on = dependency.value["enabled"] != false && !asks_for_variant;
        let in_parent = |cause| format!("it depends on {}: {cause}", quoted(name));
        self.findings.lower_trust(match &self.features[name].trust {
            Trust::Full => Trust::Full,
            Trust::OnlyOn(cause) if asks_only_for_on => Trust::OnlyOn(in_parent(cause)),
            Trust::OnlyOn(cause) | Trust::Nothing(cause) => Trust::Nothing(in_parent(cause)),
        });

        for owner in parent.list("strategies").iter().chain([parent]) {
            let variants = owner.list("variants");
            if !variants.is_empty() && total_weight(variants).is_none_or(|total| total == 0) {
                let message =
                    format!("the variants of its parent {} have no usable weights", quoted(name));
                let fix =
                    "give each a `weight` from 0 to 1000, and at least one of them more than 0";
                self.findings.mistake(
                    &owner.entries["variants"],
                    Problem::InvalidValue,
                    &message,
                    fix,
                );
            } else if asks_for_variant && variants.len() > 1 {
                self.require_lasting_id();
            }
        }
    }
}

/// The engine picks a variant of every parent, and divides by this sum to do so. Returns `None` if
/// a weight is missing or negative, or the sum overflows.
fn total_weight(variants: &[Node<'_>]) -> Option<u32> {
    let mut total: u32 = 0;
    for variant in variants {
        total = total.checked_add(variant.value["weight"].as_u64()?.try_into().ok()?)?;
    }
    Some(total)
}
