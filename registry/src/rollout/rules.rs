//! A set of roll-out rules. The format is Unleash's client-features JSON, and the crate
//! `unleash-yggdrasil` evaluates the rules. Unleash calls the rule for one flag a "feature".

use serde_json::{Value, json};

use super::reader::{Machine, Node, Reading};

/// The rules as JSON. Only the features that matter are read further, so a mistake in one feature
/// does not affect the others.
pub(super) struct Rules {
    pub text: String,
    json: Value,
}

impl Rules {
    /// Parses the rules. The error says why the bytes are not valid, and never quotes the bytes,
    /// since they may hold a secret.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let json: Value =
            serde_json::from_slice(bytes).map_err(|error| why_not_json(bytes, &error))?;
        if json.get("featureStrategies").or(json.get("featureEnvironments")).is_some() {
            return Err("they are an export from Unleash's admin pages".to_owned());
        }
        let Some(features) = json["features"].as_array() else {
            return Err("their JSON has no list of `features`".to_owned());
        };
        let is_feature = |json: &Value| json["name"].is_string() && json.get("enabled").is_some();
        if !features.is_empty() && !features.iter().any(is_feature) {
            return Err("none of their `features` has both `name` and `enabled`".to_owned());
        }
        Ok(Self { text: String::from_utf8_lossy(bytes).into_owned(), json })
    }

    pub fn root(&self) -> Node<'_> {
        Node::root(&self.text, &self.json)
    }

    /// The name of each feature, and whether the feature may be enabled.
    pub fn features(&self) -> impl Iterator<Item = (&str, bool)> {
        items(&self.json["features"])
            .filter_map(|json| Some((json["name"].as_str()?, json["enabled"] != false)))
    }

    pub fn read(&self, names: &[&str], machine: Machine<'_>) -> Reading {
        Reading::new(&self.root(), names, machine)
    }

    /// Returns rules that hold the feature called `name`, then its parents, and their segments.
    pub fn excerpt(&self, name: &str) -> Value {
        let all_features = || items(&self.json["features"]);
        let mut features = Vec::from_iter(all_features().filter(|json| json["name"] == name));
        let dependencies = features.iter().flat_map(|json| items(&json["dependencies"]));
        let parents = Vec::from_iter(dependencies.map(|dependency| &dependency["feature"]));
        features.extend(all_features().filter(|json| parents.contains(&&json["name"])));
        let strategies = features.iter().flat_map(|json| items(&json["strategies"]));
        let ids = Vec::from_iter(strategies.flat_map(|strategy| items(&strategy["segments"])));
        let segments = items(&self.json["segments"]).filter(|json| ids.contains(&&json["id"]));
        json!({ "features": features, "segments": Vec::from_iter(segments) })
    }

    /// Takes what [`excerpt`](Self::excerpt) has returned.
    pub fn from_excerpt(excerpt: &Value) -> Self {
        Self { text: excerpt.to_string(), json: excerpt.clone() }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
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
    use crate::load::Context;
    use crate::rollout::reader::engine_context;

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
                let context: Context = entries
                    .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
                    .collect();
                let name = case["toggleName"].as_str().unwrap();
                let reading =
                    rules.read(&[name], Machine { context: &context, has_lasting_id: true });
                let value = reading.is_on(name, &engine_context(&context));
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
        assert_eq!(passed + deltas, 240);
    }
}
