//! A set of roll-out rules. The format is Unleash's client-features JSON, and the crate
//! `unleash-yggdrasil` evaluates the rules. Unleash calls the rule for one flag a "feature".

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decider::Decider;
use super::features::{Features, name_of};
use crate::catalog::Catalog;
use crate::decisions::{Context, RolloutDecision};
use crate::text::folded;

/// A feature named `<flag id>.kill` is that flag's kill switch. While the kill switch is on, the
/// flag is forced off.
pub(super) const KILL_SUFFIX: &str = ".kill";

/// The rules as raw JSON. Each feature is deserialized only when it is needed, so a mistake in one
/// feature does not affect the other features.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rules {
    features: Vec<Value>,
    segments: Option<Vec<Value>>,
}

impl Rules {
    /// Parses the rules. The error says why the bytes are not valid, and never quotes the bytes,
    /// since they may hold a secret.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        const NO_LIST: &str = "their JSON has no list of `features`";
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let json: Value =
            serde_json::from_slice(bytes).map_err(|error| why_not_json(bytes, &error))?;
        if !json.is_object() {
            return Err(NO_LIST.to_owned());
        }
        if json.get("featureStrategies").or(json.get("featureEnvironments")).is_some() {
            return Err("they are an export from Unleash's admin pages".to_owned());
        }
        let rules: Self = serde_json::from_value(json).map_err(|_| NO_LIST)?;
        let is_feature = |json: &Value| name_of(json).is_some() && json.get("enabled").is_some();
        if !rules.features.is_empty() && !rules.features.iter().any(is_feature) {
            return Err("none of their `features` has both `name` and `enabled`".to_owned());
        }
        Ok(rules)
    }

    pub fn features(&self) -> Features<'_> {
        Features::new(&self.features, self.segments.as_deref().unwrap_or_default())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.features.iter().filter_map(name_of)
    }

    fn kill_names(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| name.ends_with(KILL_SUFFIX))
    }

    /// Evaluates the rules for each flag that is declared `remote`. The result is sorted by flag
    /// id.
    pub fn decide(&self, catalog: &Catalog, context: &Context) -> Vec<RolloutDecision> {
        Decider::new(self, catalog).decide(context)
    }

    /// Returns the previous version of each kill switch that is broken in `self`. Each returned
    /// `Rules` holds one kill switch, with its parents and segments.
    ///
    /// A kill switch is copied from `previous_rules`, or else from `previously_kept`.
    /// `previously_kept` is this function's result from the previous fetch.
    pub fn kills_to_keep(&self, previous_rules: &Self, previously_kept: &[Self]) -> Vec<Self> {
        let (features, previous_features) = (self.features(), previous_rules.features());
        let broken_kill_names: HashSet<_> =
            self.kill_names().filter(|name| !features.is_understood(name)).map(folded).collect();
        let current_kill_names: HashSet<_> = self.kill_names().map(folded).collect();
        // A kill switch that seems to be gone may still be there, as a feature whose name is
        // unreadable.
        let has_nameless_feature = self.names().count() < self.features.len();
        let must_keep = |name: &str| {
            let name = folded(name);
            broken_kill_names.contains(&name)
                || (has_nameless_feature && !current_kill_names.contains(&name))
        };

        let mut kills = BTreeMap::new();
        for excerpt in previously_kept {
            if let Some(name) = excerpt.names().next().filter(|name| must_keep(name)) {
                kills.insert(name, excerpt.clone());
            }
        }
        for name in previous_rules.kill_names().filter(|name| must_keep(name)) {
            let Ok(feature) = previous_features.check(name) else { continue };
            if feature.why_never_matches.is_none() || !kills.contains_key(name) {
                let (features, segments) = previous_features.excerpt(&feature);
                kills.insert(name, Self { features, segments: Some(segments) });
            }
        }
        kills.into_values().collect()
    }
}

fn why_not_json(bytes: &[u8], error: &serde_json::Error) -> String {
    match bytes.trim_ascii_start().first() {
        None => "they are empty".to_owned(),
        Some(b'<') => "they are a web page, perhaps one to log in".to_owned(),
        _ if error.is_eof() => "their JSON is cut off".to_owned(),
        _ => format!("they are not JSON at line {}, column {}", error.line(), error.column()),
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;
    use std::{env, fs};

    use super::*;
    use crate::rollout::decider::CompiledFeatures;

    #[test]
    #[ignore = "it needs Unleash's conformance suite, which .ci/unleash installs"]
    fn the_conformance_suite_passes() {
        let folder = PathBuf::from(env::var_os("UNLEASH_SPECIFICATIONS").unwrap());
        let read = |name: &str| {
            serde_json::from_slice::<Value>(&fs::read(folder.join(name)).unwrap()).unwrap()
        };
        let (mut passed, mut deltas) = (0, 0);
        for file in read("index.json").as_array().unwrap() {
            let specification = read(file.as_str().unwrap());
            for case in specification["tests"].as_array().into_iter().flatten() {
                // Skip the cases for Unleash's delta format. Only another endpoint sends that
                // format, and this crate never calls that endpoint.
                if specification["state"].get("events").is_some() {
                    deltas += 1;
                    continue;
                }
                let rules = Rules::parse(specification["state"].to_string().as_bytes()).unwrap();
                let objects = [&case["context"]["properties"], &case["context"]];
                let entries = objects.into_iter().filter_map(Value::as_object).flatten();
                let context = entries
                    .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
                let name = case["toggleName"].as_str().unwrap();
                let compiled = CompiledFeatures::new(&rules.features(), &[name]);
                let value = compiled.evaluate(&context.collect()).remove(0);
                assert_eq!(
                    value.unwrap_or(false),
                    case["expectedResult"],
                    "{file}: {}",
                    case["description"]
                );
                passed += 1;
            }
        }
        println!("{passed} on/off cases pass; {deltas} are for the delta format");
        assert!(passed > 200);
    }
}
