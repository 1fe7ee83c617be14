//! Unleash's client-features JSON, which `unleash-yggdrasil` evaluates.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;
use unleash_types::client_features::{self, ClientFeature, ClientFeatures, Segment};
use unleash_yggdrasil::EngineState;
use unleash_yggdrasil::strategy_parsing::compile_rule;
use unleash_yggdrasil::strategy_upgrade::upgrade;

use super::status::{Context, RolloutDecision};
use crate::catalog::Catalog;

/// Evaluation takes a stack frame for each strategy and constraint.
const MOST_CONDITIONS: usize = 500;

/// Each feature is read only when it is needed, so a faulty one costs no other.
#[derive(Deserialize)]
pub(super) struct Rules {
    features: Vec<Value>,
    segments: Option<Vec<Value>>,
}

impl Rules {
    /// The error completes "the rules cannot be used: ...". It quotes none of the text.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        serde_json::from_slice(bytes).map_err(|error| match bytes.trim_ascii_start().first() {
            None => "they are empty".to_owned(),
            Some(b'<') => "they are a web page, perhaps one to log in".to_owned(),
            _ if error.is_eof() => "their JSON is cut off".to_owned(),
            _ if error.is_data() => "their JSON has no list of `features`".to_owned(),
            _ => format!("they are not JSON at line {}, column {}", error.line(), error.column()),
        })
    }

    /// For the flags that are declared `remote`, sorted by id.
    pub fn decide(&self, catalog: &Catalog, context: &Context) -> Vec<RolloutDecision> {
        let mut relevant = Vec::new();
        for name in self.features.iter().filter_map(name_of) {
            let id = name.strip_suffix(".kill").unwrap_or(name);
            let flag = catalog.index_of_id(id).map(|index| catalog.flags()[index]);
            relevant.extend(
                flag.filter(|flag| flag.is_remote())
                    .map(|flag| (flag.id() == id, flag.id(), name, id != name)),
            );
        }
        // The flag's exact id comes last, and so beats another spelling and a former id.
        relevant.sort_unstable();
        let values = self.evaluate(&Vec::from_iter(relevant.iter().map(|entry| entry.2)), context);

        let mut decisions = BTreeMap::<&str, RolloutDecision>::new();
        for ((_, id, name, is_kill), value) in relevant.into_iter().zip(values) {
            let new = || RolloutDecision { flag: id.to_owned(), ..RolloutDecision::default() };
            let decision = decisions.entry(id).or_insert_with(new);
            match value {
                None => decision.broken.push(name.to_owned()),
                Some(_) if is_kill => decision.killed = decision.killed.max(value),
                Some(_) => decision.rollout = value,
            }
        }
        decisions.into_values().collect()
    }

    /// `None` for a feature that is not there or cannot be compiled.
    fn evaluate(&self, names: &[&str], context: &Context) -> Vec<Option<bool>> {
        let segments =
            self.segments.iter().flatten().filter_map(|json| Segment::deserialize(json).ok());
        let segments: HashMap<_, _> = segments.map(|segment| (segment.id, segment)).collect();
        let by_name: HashMap<_, _> =
            self.features.iter().filter_map(|json| Some((name_of(json)?, json))).collect();
        let usable = |name: &str| {
            let feature = ClientFeature::deserialize(*by_name.get(name)?).ok()?;
            // One that is switched off needs no strategy.
            let feature = ClientFeature {
                strategies: feature.strategies.filter(|_| feature.enabled),
                ..feature
            };
            can_be_compiled(&feature, &segments).then_some(feature)
        };

        let own: Vec<_> = names.iter().map(|name| usable(name)).collect();
        let parents =
            own.iter().flatten().flat_map(|feature| feature.dependencies.iter().flatten());
        let parents = parents.filter_map(|parent| usable(&parent.feature));
        let features = own.iter().flatten().cloned().chain(parents).collect();
        let engine = EngineState::default();
        let segments = Some(segments.values().cloned().collect());
        engine.apply_client_features(ClientFeatures {
            features,
            segments,
            ..ClientFeatures::default()
        });
        let context = unleash_context(context);
        own.iter()
            .map(|feature| Some(engine.is_enabled(&feature.as_ref()?.name, &context, &None)))
            .collect()
    }
}

fn name_of(feature: &Value) -> Option<&str> {
    feature.get("name")?.as_str()
}

/// The engine itself would call such a feature off, which would turn off a flag that is on by default.
fn can_be_compiled(feature: &ClientFeature, segments: &HashMap<i32, Segment>) -> bool {
    let strategies = feature.strategies.as_deref().unwrap_or_default();
    let conditions = strategies.iter().map(|strategy| {
        let shared = strategy.segments.iter().flatten().filter_map(|id| segments.get(id));
        1 + strategy.constraints.as_ref().map_or(0, Vec::len)
            + shared.map(|segment| segment.constraints.len()).sum::<usize>()
    });
    conditions.sum::<usize>() <= MOST_CONDITIONS
        && upgrade(strategies, segments).is_ok_and(|rule| compile_rule(&rule).is_ok())
}

fn unleash_context(context: &Context) -> client_features::Context {
    let field = |name: &str| context.get(name).cloned();
    client_features::Context {
        user_id: field("userId"),
        session_id: field("sessionId"),
        environment: field("environment"),
        app_name: field("appName"),
        current_time: field("currentTime"),
        remote_address: field("remoteAddress"),
        properties: Some(context.clone().into_iter().collect()),
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;
    use std::{env, fs};

    use super::*;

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
                // A delta is the answer of another endpoint, which we never ask.
                if specification["state"].get("events").is_some() {
                    deltas += 1;
                    continue;
                }
                let rules = Rules::parse(specification["state"].to_string().as_bytes()).unwrap();
                let objects = [&case["context"]["properties"], &case["context"]];
                let entries = objects.into_iter().filter_map(Value::as_object).flatten();
                let context = entries
                    .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
                let value =
                    rules.evaluate(&[case["toggleName"].as_str().unwrap()], &context.collect())[0];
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
