//! The error for a table that cannot be read into its type. serde's usual messages quote the value,
//! and the value may be a secret. This error type therefore writes its own messages.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use super::key::dotted;
use super::values::for_each_leaf;
use super::{Merged, TableInfo};
use crate::config::{ConfigValue, Node};
use crate::redact::{MASK, masked};
use crate::report::{Diagnostic, Problem, all_closest, did_you_mean};
use crate::text::{quoted, quoted_key};

#[derive(Debug)]
pub struct ReadError {
    cause: Cause,
    /// The path to the faulty value, innermost step first.
    steps: Vec<Step>,
}

#[derive(Debug)]
enum Cause {
    Expected(String),
    UnknownKey(String, &'static [&'static str]),
    MissingKey(&'static str),
    SetTwice(&'static str),
    /// A message from the type's own `Deserialize` implementation.
    Custom(String),
    /// Not a real error. A probe (see `probe.rs`) returns it to end deserialization early.
    Stopped,
}

#[derive(Debug)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

impl ReadError {
    fn new(cause: Cause) -> Self {
        Self { cause, steps: Vec::new() }
    }

    pub(super) fn stopped() -> Self {
        Self::new(Cause::Stopped)
    }

    pub(super) fn expected(what: &str) -> Self {
        Self::new(Cause::Expected(what.to_owned()))
    }

    /// Adds the key or index of the enclosing value to the error's path.
    pub(super) fn inside(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Whether the faulty value is at least `depth` keys deep. A missing key does not count, since
    /// another file may supply it. It does count inside an array, since arrays are not merged.
    pub(super) fn is_about_value_at(&self, depth: usize) -> bool {
        let is_in_array = self.steps.iter().any(|step| matches!(step, Step::Item(_)));
        let may_be_incomplete = matches!(self.cause, Cause::MissingKey(_)) && !is_in_array;
        self.steps.len() >= depth && !may_be_incomplete
    }

    pub(super) fn is_custom(&self) -> bool {
        matches!(self.cause, Cause::Custom(_))
    }

    /// Converts the error to a diagnostic with the key, the file and the line. If the value is a
    /// table whose keys come from several files, the message lists the files.
    pub(super) fn report(&self, table: &TableInfo, merged: &Merged) -> Diagnostic {
        let (mut value, mut path) = (merged.root(), Vec::new());
        let mut key = dotted(table.key_segments());
        let unknown_key_step = match &self.cause {
            Cause::UnknownKey(name, _) => Some(Step::Key(name.clone())),
            _ => None,
        };
        for step in self.steps.iter().rev().chain(&unknown_key_step) {
            let inner = match step {
                Step::Key(name) => value.get(name),
                Step::Item(index) => value.items().nth(*index),
            };
            let Some(inner) = inner else { break };
            value = inner;
            match step {
                Step::Key(name) => {
                    key = [key, dotted([name])].join(".").trim_start_matches('.').to_owned();
                    path.push(name.clone());
                }
                Step::Item(index) => key += &format!("[{index}]"),
            }
        }

        let subject =
            if key.is_empty() { "the configuration".to_owned() } else { quoted_key(&key) };
        let (problem, mut message, fix) = match &self.cause {
            Cause::Expected(what) => (
                Problem::InvalidValue,
                format!("{subject} is not valid: expected {what}"),
                "correct it, or remove it".to_owned(),
            ),
            Cause::UnknownKey(name, known_names) => {
                let suggestion = did_you_mean(&all_closest(name, known_names.iter().copied()));
                let message = format!("{} is not a known key", quoted_key(&key));
                (Problem::UnknownName, message, suggestion.unwrap_or("remove it".to_owned()))
            }
            Cause::MissingKey(name) => {
                (Problem::Missing, format!("{subject} has no `{name}`"), "add that key".to_owned())
            }
            Cause::SetTwice(name) => {
                let message = format!("{subject} has `{name}` under two names");
                (Problem::Conflict, message, "keep one of them".to_owned())
            }
            Cause::Custom(_) | Cause::Stopped => {
                let reason = self.masked_custom_message(table, &mut path, value);
                (
                    Problem::InvalidValue,
                    format!("{subject} is not valid{reason}"),
                    "correct it, or remove it".to_owned(),
                )
            }
        };
        let mut places = Vec::new();
        add_places(value, &mut places);
        if places.len() > 1 {
            message += &format!("; its keys come from {}", places.join(" and "));
        }
        Diagnostic::error(problem, message).at(value.location()).with_fix(fix)
    }

    /// Returns `": "` followed by the message from the program's type, with any secrets masked.
    ///
    /// If the faulty value is itself a secret, the result is empty. The message could quote that
    /// secret in a changed form, which masking would miss.
    fn masked_custom_message(
        &self,
        table: &TableInfo,
        path: &mut Vec<String>,
        value: ConfigValue<'_>,
    ) -> String {
        let Cause::Custom(message_text) = &self.cause else { return String::new() };
        let (mut message_text, depth, mut is_itself_secret) =
            (message_text.clone(), path.len(), false);
        for_each_leaf(value, path, &mut |path, leaf| {
            for secret in table.secrets_in(path, leaf) {
                is_itself_secret |= path.len() == depth;
                for form in [secret.escape_debug().to_string(), secret.trim().to_owned()] {
                    if !form.is_empty() {
                        message_text = message_text.replace(&form, MASK);
                    }
                }
            }
        });
        if is_itself_secret { String::new() } else { format!(": {}", masked(&message_text)) }
    }
}

/// Adds to `places` each file or environment variable that sets a key at or below `value`.
fn add_places(value: ConfigValue<'_>, places: &mut Vec<String>) {
    if let Some(Node::Table(_)) = value.node() {
        return value.entries().for_each(|(_, inner)| add_places(inner, places));
    }
    if let Some(place) = value.origin().map(|origin| origin.whole().to_string())
        && !places.contains(&place)
    {
        places.push(place);
    }
}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Custom(message.to_string()))
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::expected(&in_plain_words(expected.to_string()))
    }

    fn invalid_value(unexpected: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(unexpected, expected)
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::expected(&format!("one of {}", expected.join(", ")))
    }

    fn unknown_field(name: &str, expected: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownKey(name.to_owned(), expected))
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(Cause::MissingKey(name))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new(Cause::SetTwice(name))
    }
}

/// Replaces serde's names for Rust types with words that make sense to someone who edits a config
/// file.
fn in_plain_words(expected: String) -> String {
    let plain = match expected.as_str() {
        "a boolean" => "true or false",
        "a string" | "path string" => "text in quotes",
        "a sequence" => "an array",
        "a map" => "a table",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" | "u128" => "a whole number from 0",
        "i64" | "isize" | "i128" => "a whole number",
        "i8" | "i16" | "i32" => "a whole number that is not too large",
        "f32" | "f64" => "a number",
        other if other.starts_with("struct ") => "a table",
        _ => return expected,
    };
    plain.to_owned()
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A type may include this error in a message of its own, so the text must make sense
        // without a key's name.
        match &self.cause {
            Cause::Expected(what) => write!(f, "expected {what}"),
            Cause::UnknownKey(name, _) => write!(f, "{} is not a known key", quoted(name)),
            Cause::MissingKey(name) => write!(f, "`{name}` is missing"),
            Cause::SetTwice(name) => write!(f, "`{name}` is set twice"),
            Cause::Custom(message_text) => f.write_str(message_text),
            Cause::Stopped => Ok(()),
        }
    }
}

impl std::error::Error for ReadError {}
