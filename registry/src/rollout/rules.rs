//! A set of roll-out rules. The format is Unleash's client-features JSON, and the crate
//! `unleash-yggdrasil` evaluates it.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decider::Decider;
use super::features::{Features, name_of};
use crate::catalog::Catalog;
use crate::decisions::{Context, RolloutDecision};
use crate::text::folded;

/// A feature whose name is a flag's id with this suffix is that flag's kill switch.
pub(super) const KILL_SUFFIX: &str = ".kill";

/// The rules as raw JSON. Each feature is deserialized only when it is needed, so a mistake in one
/// does not affect the others.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rules {
    features: Vec<Value>,
    segments: Option<Vec<Value>>,
}

impl Rules {
    /// Parses the rules. The error says why the bytes are not valid, and never quotes them, since
    /// they may hold a secret.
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

    /// The earlier kill switches that must stay active, because their form in these rules cannot be
    /// evaluated. Each is returned as a small set of rules that holds only that kill switch.
    ///
    /// A kill switch is copied from the `earlier` rules, or else from `kept_earlier`, which is what
    /// this function returned for those rules.
    pub fn kills_to_keep(&self, earlier: &Self, kept_earlier: &[Self]) -> Vec<Self> {
        let (features, earlier_features) = (self.features(), earlier.features());
        let not_understood: HashSet<_> =
            self.kill_names().filter(|name| !features.is_understood(name)).map(folded).collect();
        let present: HashSet<_> = self.kill_names().map(folded).collect();
        // If a feature has no readable name, it could be any of the kill switches that seem to be
        // gone.
        let has_nameless = self.names().count() < self.features.len();
        let must_keep = |name: &str| {
            let name = folded(name);
            not_understood.contains(&name) || (has_nameless && !present.contains(&name))
        };

        let mut kills = BTreeMap::new();
        for excerpt in kept_earlier {
            if let Some(name) = excerpt.names().next().filter(|name| must_keep(name)) {
                kills.insert(name, excerpt.clone());
            }
        }
        for name in earlier.kill_names().filter(|name| must_keep(name)) {
            let Ok(feature) = earlier_features.check(name) else { continue };
            if feature.never_matches.is_none() || !kills.contains_key(name) {
                let (features, segments) = earlier_features.excerpt(&feature);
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
                // Skip the cases for Unleash's delta format. Only another endpoint sends it, and
                // this crate never calls that endpoint.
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
