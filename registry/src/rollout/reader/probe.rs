//! Trying constraints on made-up values, with Unleash's own engine. The constraints must have been
//! found sound, since the engine is not safe with others.

use std::collections::HashMap;

use semver::Version;
use serde::Deserialize;
use serde_json::{Value, json};
use unleash_types::client_features::Strategy;
use unleash_yggdrasil::state::EnrichedContext;
use unleash_yggdrasil::strategy_parsing::compile_rule;
use unleash_yggdrasil::strategy_upgrade::upgrade;

use super::engine_context;
use super::json::Node;
use super::platforms::Platforms;
use crate::load::Context;
use crate::rollout::version;

/// Whether `constraints` contradict each other, so that the property `name` can never meet them
/// all. Returns `false` if that is too hard to decide.
pub(super) fn exclude_each_other(name: &str, constraints: &[&Node<'_>]) -> bool {
    // Each value may be tried against all the others.
    const MAX_BYTES: usize = 8 << 10;
    let constraints_json = Vec::from_iter(constraints.iter().map(|constraint| constraint.value));
    if constraints.iter().map(|constraint| constraint.len).sum::<usize>() > MAX_BYTES {
        return false;
    }
    if let Some(platforms) = Platforms::of(name) {
        return !matches_any(&constraints_json, name, platforms.names());
    }
    // If there is an `IN` constraint, only the values in its list need to be tried.
    if let Some(list) =
        constraints_json.iter().find(|json| json["operator"] == "IN" && json["inverted"] != true)
    {
        let values = list["values"].as_array().into_iter().flatten();
        return !matches_any(&constraints_json, name, values.filter_map(Value::as_str));
    }
    // For version ranges, it is enough to try 0.0.0, each bound, and the patch release after each
    // bound. If the ranges overlap, the overlap includes one of these releases.
    let mut releases = vec![Version::new(0, 0, 0).to_string()];
    for constraint in constraints {
        let bound = constraint.value["value"].as_str().map(Version::parse);
        let operator = constraint.value["operator"].as_str().unwrap_or_default();
        match bound {
            Some(Ok(bound)) if operator.starts_with("SEMVER_") && bound.pre.is_empty() => {
                let next = Version::new(bound.major, bound.minor, bound.patch.saturating_add(1));
                releases.extend([bound.to_string(), next.to_string()]);
            }
            _ => return false,
        }
    }
    !matches_any(&constraints_json, name, releases.iter().map(String::as_str))
}

/// Tries each of `values` as the property `name`. Returns whether any value meets all the
/// `constraints`.
pub(super) fn matches_any<'v>(
    constraints: &[&Value],
    name: &str,
    values: impl IntoIterator<Item = &'v str>,
) -> bool {
    let json = json!({ "name": "default", "constraints": constraints });
    let Ok(mut strategy) = Strategy::deserialize(json) else { return false };
    strategy.constraints.iter_mut().flatten().for_each(version::redirect_to_semver);
    let Ok(rule) = upgrade(&[strategy], &HashMap::new()).and_then(|text| compile_rule(&text))
    else {
        return false;
    };
    values.into_iter().any(|value| {
        let context = engine_context(&Context::from([(name.to_owned(), value.to_owned())]));
        rule(&EnrichedContext::from(&context, "probe", None))
    })
}
