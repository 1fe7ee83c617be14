//! The keys of each kind of object in the rules, and the types of their values.

use serde_json::Value;

use super::Checker;
use super::json::Node;
use crate::report::Problem;
use crate::rollout::features::is_near_miss;
use crate::text::quoted;

/// Unleash adds keys of its own, so an unknown key is a mistake only if it is close to one of these.
pub(super) struct Shape {
    noun: &'static str,
    required: &'static [(&'static str, Type)],
    optional: &'static [(&'static str, Type)],
    /// Keys that mean something elsewhere, each with where that is.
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

pub(super) const FILE: Shape = Shape {
    noun: "the file",
    required: &[("features", Type::List)],
    optional: &[("segments", Type::List)],
    misplaced: &[],
};
pub(super) const FEATURE: Shape = Shape {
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
pub(super) const STRATEGY: Shape = Shape {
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
pub(super) const CONSTRAINT: Shape = Shape {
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
pub(super) const SEGMENT: Shape = Shape {
    noun: "a segment",
    required: &[("id", Type::Integer), ("constraints", Type::List)],
    optional: &[],
    misplaced: &[],
};
pub(super) const DEPENDENCY: Shape = Shape {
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

impl Checker<'_> {
    pub(super) fn check_keys(&mut self, node: &Node<'_>, shape: &Shape) {
        if !node.value.is_object() {
            let message = format!("{} must be an object", shape.noun);
            let fix = format!("write it in braces, with the key `{}`", shape.required[0].0);
            return self.found.warn(node, Problem::InvalidValue, &message, &fix);
        }
        self.check_repeated_keys(node);
        let known = || shape.required.iter().chain(shape.optional);
        let mut misspelt = Vec::new();
        for (typed, entry) in node.entries.iter().filter(|(_, entry)| !entry.value.is_null()) {
            if let Some((key, expected)) = known().find(|(key, _)| key == typed) {
                if !expected.accepts(entry.value) {
                    let message = format!("`{key}` has a value of the wrong type");
                    let fix = format!("write {}", expected.in_words());
                    self.found.warn(entry, Problem::InvalidValue, &message, &fix);
                }
            } else if entry.is_blank() {
                // Nothing is lost with it.
            } else if let Some((key, _)) = known().find(|(key, _)| is_near_miss(typed, key)) {
                misspelt.push(key);
                let message = format!("the key {} is ignored", quoted(typed));
                let fix = format!("did you mean `{key}`?");
                self.found.warn(entry, Problem::UnknownName, &message, &fix);
            } else if let Some((key, place)) = shape.misplaced.iter().find(|(key, _)| key == typed)
            {
                let message = format!("`{key}` is ignored in {}", shape.noun);
                let fix = format!("move it into {place}");
                self.found.warn(entry, Problem::UnknownName, &message, &fix);
            }
        }
        for (key, expected) in shape.required {
            if node.get(key).is_none() && !misspelt.contains(&key) {
                let message = format!("{} needs the key `{key}`", shape.noun);
                let fix = format!("add it, with {}", expected.in_words());
                self.found.warn(node, Problem::Missing, &message, &fix);
            }
        }
    }

    pub(super) fn check_repeated_keys(&mut self, node: &Node<'_>) {
        for key in &node.repeated_keys {
            let message = format!("the key {} is repeated, and only this one counts", quoted(key));
            self.found.warn(&node.entries[key], Problem::Conflict, &message, "keep one of them");
        }
    }
}
