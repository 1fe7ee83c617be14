//! Whether we understand a feature of the rules.
//!
//! The engine calls a feature off if it cannot compile it, and skips keys that it does not know. That
//! would lift a kill, turn off a flag that is on by default, or give a 0% rule to everybody.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;
use unleash_types::client_features::{ClientFeature, Constraint, Operator, Segment, Strategy};
use unleash_yggdrasil::strategy_parsing::compile_rule;
use unleash_yggdrasil::strategy_upgrade::upgrade;

use super::version;
use crate::report::is_typo;
use crate::text::{is_same, quoted};

/// Evaluation takes a stack frame for each strategy and constraint.
const MAX_CONDITIONS: usize = 500;

/// The keys whose loss changes a result.
const FEATURE_KEYS: &[&str] = &["strategies", "dependencies"];
const STRATEGY_KEYS: &[&str] = &["constraints", "segments", "parameters"];
const CONSTRAINT_KEYS: &[&str] = &["inverted", "caseInsensitive"];

/// The strategies that the engine knows, each with the parameters without which it never matches.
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
pub(super) struct Checked {
    /// The feature comes first.
    pub with_parents: Vec<ClientFeature>,
    /// Set if a part of it can never match. "On" is then still right, but "off" may not be.
    pub doubt: Option<String>,
}

pub(super) fn name_of(feature: &Value) -> Option<&str> {
    feature.get("name")?.as_str()
}

impl<'a> Features<'a> {
    pub fn new(features: &'a [Value], segments: &'a [Value]) -> Self {
        let by_name = features.iter().filter_map(|json| Some((name_of(json)?, json))).collect();
        let mut all = Self { by_name, segments: HashMap::new(), segments_json: HashMap::new() };
        for json in segments {
            if let Ok(mut segment) = Segment::deserialize(json) {
                segment.constraints.iter_mut().for_each(version::compare_as_semver);
                all.segments_json.insert(segment.id, json);
                all.segments.insert(segment.id, segment);
            }
        }
        all
    }

    pub fn segments(&self) -> Vec<Segment> {
        self.segments.values().cloned().collect()
    }

    pub fn is_understood(&self, name: &str) -> bool {
        self.check(name).is_ok_and(|feature| feature.doubt.is_none())
    }

    /// The error says what is wrong with it.
    pub fn check(&self, name: &str) -> Result<Checked, String> {
        let feature = self.read(name)?;
        let mut doubt = self.doubt_about(&feature);
        let mut parents = Vec::new();
        for dependency in feature.dependencies.iter().flatten() {
            let of_parent =
                |cause: String| format!("it depends on {}: {cause}", quoted(&dependency.feature));
            let parent = self.read(&dependency.feature).map_err(of_parent)?;
            if parent.dependencies.iter().flatten().next().is_some() {
                return Err(of_parent("a parent may not have a parent of its own".to_owned()));
            }
            match self.doubt_about(&parent).map(of_parent) {
                // The doubtful "off" of such a parent would turn this feature on.
                Some(cause) if dependency.enabled == Some(false) => return Err(cause),
                cause => doubt = doubt.or(cause),
            }
            parents.push(parent);
        }
        parents.insert(0, feature);
        Ok(Checked { with_parents: parents, doubt })
    }

    /// The JSON of the features and of the segments that it takes to evaluate `feature`.
    pub fn excerpt(&self, feature: &Checked) -> (Vec<Value>, Vec<Value>) {
        let features = feature.with_parents.iter();
        let strategies = features.clone().flat_map(|own| own.strategies.iter().flatten());
        let ids: BTreeSet<_> =
            strategies.flat_map(|strategy| strategy.segments.iter().flatten()).collect();
        (
            features.map(|own| self.by_name[own.name.as_str()].clone()).collect(),
            ids.into_iter().map(|id| self.segments_json[id].clone()).collect(),
        )
    }

    fn read(&self, name: &str) -> Result<ClientFeature, String> {
        let json = *self.by_name.get(name).ok_or("there is no such feature")?;
        // The parser's own error could quote a value.
        let mut feature = ClientFeature::deserialize(json)
            .map_err(|_| "one of its keys is missing, or has a value of the wrong type")?;
        if !feature.enabled {
            return Ok(ClientFeature { strategies: None, dependencies: None, ..feature });
        }
        self.check_keys(json)?;
        let strategies = feature.strategies.get_or_insert_default();
        for strategy in strategies.iter_mut() {
            strategy.constraints.iter_mut().flatten().for_each(version::compare_as_semver);
        }
        let conditions = strategies.iter().map(|own| 1 + self.constraints_of(own).count());
        if conditions.sum::<usize>() > MAX_CONDITIONS {
            return Err(format!("it has more than {MAX_CONDITIONS} strategies and constraints"));
        }
        let rule = upgrade(strategies, &self.segments)
            .map_err(|_| "a segment or a value is missing, or an operator is unknown")?;
        if compile_rule(&rule).is_err() {
            return Err("a value does not suit its operator".to_owned());
        }
        Ok(feature)
    }

    fn constraints_of<'s>(
        &'s self,
        strategy: &'s Strategy,
    ) -> impl Iterator<Item = &'s Constraint> {
        let segments = strategy.segments.iter().flatten().filter_map(|id| self.segments.get(id));
        let shared = segments.flat_map(|segment| &segment.constraints);
        strategy.constraints.iter().flatten().chain(shared)
    }

    /// Unleash adds keys of its own, so only those that must be a mistake count.
    fn check_keys(&self, feature: &Value) -> Result<(), String> {
        reject_near_misses(feature, FEATURE_KEYS)?;
        for key in ["constraints", "segments"] {
            if !items(feature, key).is_empty() {
                return Err(format!("`{key}` belongs inside a strategy"));
            }
        }
        for strategy in items(feature, "strategies") {
            reject_near_misses(strategy, STRATEGY_KEYS)?;
            let ids = items(strategy, "segments").iter().filter_map(|id| i32::deserialize(id).ok());
            let segments = ids.filter_map(|id| self.segments_json.get(&id).copied());
            let holders = segments.take(MAX_CONDITIONS).chain([strategy]);
            for constraint in holders.flat_map(|holder| items(holder, "constraints")) {
                reject_near_misses(constraint, CONSTRAINT_KEYS)?;
            }
        }
        Ok(())
    }

    fn doubt_about(&self, feature: &ClientFeature) -> Option<String> {
        feature.strategies.iter().flatten().find_map(|strategy| {
            doubt_about_strategy(strategy)
                .or_else(|| self.constraints_of(strategy).find_map(doubt_about_constraint))
        })
    }
}

fn items<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

/// Whether whoever wrote the key `typed` must have meant `key`.
pub(super) fn is_near_miss(typed: &str, key: &str) -> bool {
    // These are too far from their keys to count as typos.
    const OTHER_FORMS: [(&str, &str); 3] =
        [("strategy", "strategies"), ("dependency", "dependencies"), ("invert", "inverted")];
    is_same(typed, key)
        || is_typo(typed, key)
        || OTHER_FORMS.iter().any(|&(form, meant)| meant == key && is_same(typed, form))
}

pub(super) fn is_share(parameter: &str) -> bool {
    matches!(parameter, "rollout" | "percentage")
}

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

fn doubt_about_strategy(strategy: &Strategy) -> Option<String> {
    let Some((_, needed)) = STRATEGIES.iter().find(|(name, _)| *name == strategy.name) else {
        return Some(format!("the strategy {} is unknown", quoted(&strategy.name)));
    };
    needed.iter().find_map(|&name| {
        match strategy.parameters.as_ref().and_then(|parameters| parameters.get(name)) {
            None => Some(format!("the parameter `{name}` is missing")),
            Some(share) if is_share(name) && share.parse::<usize>().is_err() => {
                Some(format!("the parameter `{name}` is not a whole number"))
            }
            Some(_) => None,
        }
    })
}

fn doubt_about_constraint(constraint: &Constraint) -> Option<String> {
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
