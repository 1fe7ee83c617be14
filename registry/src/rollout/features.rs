//! Checking that a feature in the roll-out rules can be evaluated reliably.
//!
//! The rules are in the format of Unleash, a feature-flag server. A "feature" is the rule for one
//! flag. A feature is on if any of its "strategies" matches, and a strategy matches only if all its
//! "constraints" do. A "segment" is a list of constraints that several strategies can share.
//!
//! Unleash's engine treats a feature that it cannot compile as off, and ignores keys that it does
//! not know. A mistake in the rules could therefore cancel a kill switch (a rule that forces a flag
//! off). It could also turn off a flag that is on by default, or give everybody a flag that was
//! meant for nobody.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;
use unleash_types::client_features::{ClientFeature, Constraint, Operator, Segment, Strategy};
use unleash_yggdrasil::strategy_parsing::compile_rule;
use unleash_yggdrasil::strategy_upgrade::upgrade;

use super::version;
use crate::report::is_typo;
use crate::text::{is_same_name, quoted};

/// The limit on one feature's strategies and constraints, counted together. The engine uses a stack
/// frame for each strategy and constraint, so a very large feature could overflow the stack.
const MAX_CONDITIONS: usize = 500;

// The next three lists hold the JSON keys that are checked for typos. The engine would ignore a
// misspelt key, and the feature could then give a different result.
const FEATURE_KEYS: &[&str] = &["strategies", "dependencies"];
const STRATEGY_KEYS: &[&str] = &["constraints", "segments", "parameters"];
const CONSTRAINT_KEYS: &[&str] = &["inverted", "caseInsensitive"];

/// The strategies that the engine knows, each with its required parameters. A strategy that lacks a
/// required parameter never matches.
pub(super) const STRATEGIES: [(&str, &[&str]); 8] = [
    ("default", &[]),
    ("flexibleRollout", &["rollout"]),
    ("gradualRolloutRandom", &["percentage"]),
    ("gradualRolloutUserId", &["percentage", "groupId"]),
    ("gradualRolloutSessionId", &["percentage", "groupId"]),
    ("userWithId", &["userIds"]),
    ("remoteAddress", &["IPs"]),
    ("applicationHostname", &["hostNames"]),
];

/// The features and the segments of one set of rules.
pub(super) struct Features<'a> {
    by_name: HashMap<&'a str, &'a Value>,
    segments: HashMap<i32, Segment>,
    segments_json: HashMap<i32, &'a Value>,
}

/// A feature that the engine can evaluate.
pub(super) struct CheckedFeature {
    /// The feature itself, followed by the features that it depends on (its parents).
    pub feature_and_parents: Vec<ClientFeature>,
    /// Describes a mistake that stops a strategy or constraint from ever matching. If there is such
    /// a mistake, a result of "on" is still right, but "off" may be wrong.
    pub why_never_matches: Option<String>,
}

pub(super) fn name_of(feature: &Value) -> Option<&str> {
    feature.get("name")?.as_str()
}

impl<'a> Features<'a> {
    pub fn new(features: &'a [Value], segments: &'a [Value]) -> Self {
        let by_name = features.iter().filter_map(|json| Some((name_of(json)?, json))).collect();
        let mut index = Self { by_name, segments: HashMap::new(), segments_json: HashMap::new() };
        for json in segments {
            if let Ok(mut segment) = Segment::deserialize(json) {
                segment.constraints.iter_mut().for_each(version::redirect_to_semver);
                index.segments_json.insert(segment.id, json);
                index.segments.insert(segment.id, segment);
            }
        }
        index
    }

    pub fn segments(&self) -> Vec<Segment> {
        self.segments.values().cloned().collect()
    }

    /// Whether the feature can be evaluated, and both "on" and "off" can be trusted.
    pub fn is_understood(&self, name: &str) -> bool {
        self.check(name).is_ok_and(|feature| feature.why_never_matches.is_none())
    }

    /// Reads the feature called `name`, and its parents. The error says why the feature cannot be
    /// evaluated.
    pub fn check(&self, name: &str) -> Result<CheckedFeature, String> {
        let feature = self.read(name)?;
        let mut why_never_matches = self.why_condition_never_matches(&feature);
        let mut parents = Vec::new();
        for dependency in feature.dependencies.iter().flatten() {
            let parent_error =
                |cause: String| format!("it depends on {}: {cause}", quoted(&dependency.feature));
            let parent = self.read(&dependency.feature).map_err(parent_error)?;
            if parent.dependencies.iter().flatten().next().is_some() {
                return Err(parent_error("a parent may not have a parent of its own".to_owned()));
            }
            match self.why_condition_never_matches(&parent).map(parent_error) {
                // This feature is on when the parent is off. The parent's mistake could turn the
                // parent off, so even a result of "on" could be wrong.
                Some(cause) if dependency.enabled == Some(false) => return Err(cause),
                cause => why_never_matches = why_never_matches.or(cause),
            }
            parents.push(parent);
        }
        parents.insert(0, feature);
        Ok(CheckedFeature { feature_and_parents: parents, why_never_matches })
    }

    /// Returns a copy of the JSON that is needed to evaluate `checked`, as a list of features and a
    /// list of segments.
    pub fn excerpt(&self, checked: &CheckedFeature) -> (Vec<Value>, Vec<Value>) {
        let mut features = Vec::new();
        let mut segment_ids = BTreeSet::new();
        for feature in &checked.feature_and_parents {
            features.push(self.by_name[feature.name.as_str()].clone());
            for strategy in feature.strategies.iter().flatten() {
                segment_ids.extend(strategy.segments.iter().flatten().copied());
            }
        }
        let segments = segment_ids.iter().map(|id| self.segments_json[id].clone()).collect();
        (features, segments)
    }

    fn read(&self, name: &str) -> Result<ClientFeature, String> {
        let json = *self.by_name.get(name).ok_or("there is no such feature")?;
        // Discard the parser's error, because it could quote a secret value.
        let mut feature = ClientFeature::deserialize(json)
            .map_err(|_| "one of its keys is missing, or has a value of the wrong type")?;
        if !feature.enabled {
            return Ok(ClientFeature { strategies: None, dependencies: None, ..feature });
        }
        self.check_keys(json)?;
        let strategies = feature.strategies.get_or_insert_default();
        for strategy in strategies.iter_mut() {
            strategy.constraints.iter_mut().flatten().for_each(version::redirect_to_semver);
        }
        let condition_counts =
            strategies.iter().map(|strategy| 1 + self.constraints_of(strategy).count());
        if condition_counts.sum::<usize>() > MAX_CONDITIONS {
            return Err(format!("it has more than {MAX_CONDITIONS} strategies and constraints"));
        }
        let rule = upgrade(strategies, &self.segments)
            .map_err(|_| "a segment or a value is missing, or an operator is unknown")?;
        if compile_rule(&rule).is_err() {
            return Err("a value does not suit its operator".to_owned());
        }
        Ok(feature)
    }

    /// The strategy's own constraints, followed by the constraints of its segments.
    fn constraints_of<'s>(
        &'s self,
        strategy: &'s Strategy,
    ) -> impl Iterator<Item = &'s Constraint> {
        let segments = strategy.segments.iter().flatten().filter_map(|id| self.segments.get(id));
        let segment_constraints = segments.flat_map(|segment| &segment.constraints);
        strategy.constraints.iter().flatten().chain(segment_constraints)
    }

    /// Fails if a key is misspelt or in the wrong place. Other unknown keys are allowed, because
    /// Unleash adds keys that do not affect the result.
    fn check_keys(&self, feature: &Value) -> Result<(), String> {
        reject_near_misses(feature, FEATURE_KEYS)?;
        for key in ["constraints", "segments"] {
            if !array_at(feature, key).is_empty() {
                return Err(format!("`{key}` belongs inside a strategy"));
            }
        }
        for strategy in array_at(feature, "strategies") {
            reject_near_misses(strategy, STRATEGY_KEYS)?;
            let ids =
                array_at(strategy, "segments").iter().filter_map(|id| i32::deserialize(id).ok());
            let segments = ids.filter_map(|id| self.segments_json.get(&id).copied());
            let constraint_owners = segments.take(MAX_CONDITIONS).chain([strategy]);
            for constraint in constraint_owners.flat_map(|owner| array_at(owner, "constraints")) {
                reject_near_misses(constraint, CONSTRAINT_KEYS)?;
            }
        }
        Ok(())
    }

    /// Describes the first mistake that stops one of the feature's strategies or constraints from
    /// ever matching.
    fn why_condition_never_matches(&self, feature: &ClientFeature) -> Option<String> {
        feature.strategies.iter().flatten().find_map(|strategy| {
            why_strategy_never_matches(strategy)
                .or_else(|| self.constraints_of(strategy).find_map(why_constraint_never_matches))
        })
    }
}

fn array_at<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

/// Whether `typed` is almost certainly a misspelling of `key`.
pub(super) fn is_near_miss(typed: &str, key: &str) -> bool {
    // Common mistakes that `is_typo` misses, because too many letters differ.
    const OTHER_FORMS: [(&str, &str); 3] =
        [("strategy", "strategies"), ("dependency", "dependencies"), ("invert", "inverted")];
    is_same_name(typed, key)
        || is_typo(typed, key)
        || OTHER_FORMS
            .iter()
            .any(|&(form, correct_key)| correct_key == key && is_same_name(typed, form))
}

pub(super) fn is_percentage(parameter: &str) -> bool {
    matches!(parameter, "rollout" | "percentage")
}

/// Fails if `json` has a misspelling of one of `keys` in place of the key itself.
fn reject_near_misses(json: &Value, keys: &[&str]) -> Result<(), String> {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    for key in keys.iter().filter(|key| is_empty(&json[key])) {
        for (typed, value) in json.as_object().into_iter().flatten() {
            if is_near_miss(typed, key) && !is_empty(value) {
                return Err(format!("{} should be `{key}`", quoted(typed)));
            }
        }
    }
    Ok(())
}

fn why_strategy_never_matches(strategy: &Strategy) -> Option<String> {
    let Some((_, required_parameters)) = STRATEGIES.iter().find(|(name, _)| *name == strategy.name)
    else {
        return Some(format!("the strategy {} is unknown", quoted(&strategy.name)));
    };
    required_parameters.iter().find_map(|&name| {
        match strategy.parameters.as_ref().and_then(|parameters| parameters.get(name)) {
            None => Some(format!("the parameter `{name}` is missing")),
            Some(percentage) if is_percentage(name) && percentage.parse::<usize>().is_err() => {
                Some(format!("the parameter `{name}` is not a whole number"))
            }
            Some(_) => None,
        }
    })
}

fn why_constraint_never_matches(constraint: &Constraint) -> Option<String> {
    use Operator::{In, InCidr, StrContains, StrEndsWith, StrStartsWith};
    let takes_list =
        matches!(constraint.operator, In | InCidr | StrContains | StrEndsWith | StrStartsWith);
    let has_list = constraint.values.iter().flatten().next().is_some();
    let value = constraint.value.as_deref().unwrap_or_default();
    if takes_list && !has_list && !value.is_empty() {
        Some("a constraint has `value`, and its operator takes `values`".to_owned())
    } else if version::is_semver_operator(&constraint.operator) && value.starts_with('v') {
        Some("a version in a constraint starts with `v`".to_owned())
    } else {
        None
    }
}
