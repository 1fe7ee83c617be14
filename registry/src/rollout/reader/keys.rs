//! Checking the keys of each kind of JSON object in the roll-out rules, and the types of their
//! values.

use serde_json::Value;

use super::Reader;
use super::json::Node;
use crate::model::{Problem, is_typo};
use crate::text::{is_same_name, quoted};

/// The keys that one kind of object may have. Unleash adds keys that do not affect the result, so
/// an unknown key is reported only if it resembles a known key or is misplaced.
pub(super) struct ObjectKeys {
    /// The words for the object in messages, such as "a feature".
    noun: &'static str,
    required: &'static [(&'static str, Type)],
    optional: &'static [(&'static str, Type)],
    /// Keys that belong elsewhere. Each is paired with the words for its correct place.
    misplaced: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy)]
enum Type {
    Text,
    Boolean,
    Integer,
    Object,
    List,
    ListOfText,
    ListOfIntegers,
}

const IN_FEATURE: &str = "the feature";
const IN_STRATEGY: &str = "a strategy";
const IN_PARAMETERS: &str = "a strategy's `parameters`";

pub(super) const FILE: ObjectKeys = ObjectKeys {
    noun: "the file",
    required: &[("features", Type::List)],
    optional: &[("segments", Type::List)],
    misplaced: &[],
};
pub(super) const FEATURE: ObjectKeys = ObjectKeys {
    noun: "a feature",
    required: &[("name", Type::Text), ("enabled", Type::Boolean)],
    optional: &[
        ("strategies", Type::List),
        ("dependencies", Type::List),
        ("description", Type::Text),
    ],
    misplaced: &[
        ("constraints", IN_STRATEGY),
        ("segments", IN_STRATEGY),
        ("parameters", IN_STRATEGY),
        ("rollout", IN_PARAMETERS),
        ("percentage", IN_PARAMETERS),
    ],
};
pub(super) const STRATEGY: ObjectKeys = ObjectKeys {
    noun: "a strategy",
    required: &[("name", Type::Text)],
    optional: &[
        ("parameters", Type::Object),
        ("constraints", Type::List),
        ("segments", Type::ListOfIntegers),
    ],
    misplaced: &[
        ("rollout", IN_PARAMETERS),
        ("percentage", IN_PARAMETERS),
        ("stickiness", IN_PARAMETERS),
        ("groupId", IN_PARAMETERS),
        ("userIds", IN_PARAMETERS),
        ("contextName", "a constraint, in the list `constraints`"),
        ("dependencies", IN_FEATURE),
    ],
};
pub(super) const CONSTRAINT: ObjectKeys = ObjectKeys {
    noun: "a constraint",
    required: &[("contextName", Type::Text), ("operator", Type::Text)],
    optional: &[
        ("values", Type::ListOfText),
        ("value", Type::Text),
        ("inverted", Type::Boolean),
        ("caseInsensitive", Type::Boolean),
    ],
    misplaced: &[],
};
pub(super) const SEGMENT: ObjectKeys = ObjectKeys {
    noun: "a segment",
    required: &[("id", Type::Integer), ("constraints", Type::List)],
    optional: &[],
    misplaced: &[],
};
pub(super) const DEPENDENCY: ObjectKeys = ObjectKeys {
    noun: "a dependency",
    required: &[("feature", Type::Text)],
    optional: &[("enabled", Type::Boolean), ("variants", Type::ListOfText)],
    misplaced: &[],
};

impl Type {
    fn accepts(self, value: &Value) -> bool {
        let is_list_of = |item: Self| {
            value.as_array().is_some_and(|list| list.iter().all(|value| item.accepts(value)))
        };
        match self {
            Self::Text => value.is_string(),
            Self::Boolean => value.is_boolean(),
            Self::Integer => value.is_i64(),
            Self::Object => value.is_object(),
            Self::List => value.is_array(),
            Self::ListOfText => is_list_of(Self::Text),
            Self::ListOfIntegers => is_list_of(Self::Integer),
        }
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Text => "text in quotes",
            Self::Boolean => "true or false, without quotes",
            Self::Integer => "a whole number, without quotes",
            Self::Object => "an object, in braces",
            Self::List => "a list, in brackets",
            Self::ListOfText => "a list of texts in quotes",
            Self::ListOfIntegers => "a list of whole numbers, without quotes",
        }
    }
}

impl Reader<'_> {
    pub(super) fn check_keys(&mut self, node: &Node<'_>, expected_keys: &ObjectKeys) {
        if !node.value.is_object() {
            let message = format!("{} must be an object", expected_keys.noun);
            let fix = format!("write it in braces, with the key `{}`", expected_keys.required[0].0);
            return self.findings.mistake(node, Problem::InvalidValue, &message, &fix);
        }
        self.check_repeated_keys(node);
        let known_keys = || expected_keys.required.iter().chain(expected_keys.optional);
        let mut misspelt_keys = Vec::new();
        for (written_key, entry) in node.entries.iter().filter(|(_, entry)| !entry.value.is_null())
        {
            if let Some((key, expected_type)) = known_keys().find(|(key, _)| key == written_key) {
                if !expected_type.accepts(entry.value) {
                    let message = format!("`{key}` has a value of the wrong type");
                    let fix = format!("write {}", expected_type.in_words());
                    self.findings.mistake(entry, Problem::InvalidValue, &message, &fix);
                }
            } else if entry.is_blank() {
                // The key is unknown but its value is empty, so ignoring it loses nothing.
            } else if *written_key == "strategy"
                && entry.value.is_string()
                && node.get("strategies").is_some()
            {
                // Older Unleash servers repeat the name of the first strategy here.
            } else if let Some((key, _)) =
                known_keys().find(|(key, _)| is_near_miss(written_key, key))
            {
                misspelt_keys.push(key);
                let message = format!("the key {} is ignored", quoted(written_key));
                let fix = format!("did you mean `{key}`?");
                if *key == "description" {
                    // A kill must work even if its reason is lost.
                    self.findings.warn(entry, Problem::UnknownName, &message, &fix);
                } else {
                    self.findings.mistake(entry, Problem::UnknownName, &message, &fix);
                }
            } else if let Some((key, place)) =
                expected_keys.misplaced.iter().find(|(key, _)| key == written_key)
            {
                let message = format!("`{key}` is ignored in {}", expected_keys.noun);
                let fix = format!("move it into {place}");
                self.findings.mistake(entry, Problem::UnknownName, &message, &fix);
            }
        }
        for (key, expected_type) in expected_keys.required {
            if node.get(key).is_none() && !misspelt_keys.contains(&key) {
                let message = format!("{} needs the key `{key}`", expected_keys.noun);
                let fix = format!("add it, with {}", expected_type.in_words());
                self.findings.mistake(node, Problem::Missing, &message, &fix);
            }
        }
    }

    pub(super) fn check_repeated_keys(&mut self, node: &Node<'_>) {
        for key in &node.repeated_keys {
            let message = format!("the key {} is repeated, and only this one counts", quoted(key));
            let place = node.entries.get(key.as_str()).unwrap_or(node);
            self.findings.mistake(place, Problem::Conflict, &message, "keep one of them");
        }
    }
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
