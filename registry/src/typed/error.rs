//! The error for a table that cannot be read into its type. serde's usual messages quote the value,
//! and the value may be a secret. This error type therefore writes its own messages.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::text::quoted;

#[derive(Debug)]
pub struct ReadError {
    pub(crate) cause: Cause,
    /// The path to the faulty value, innermost step first.
    pub(crate) steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Cause {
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
pub(crate) enum Step {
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
    pub(crate) fn is_about_value_at(&self, depth: usize) -> bool {
        let is_in_array = self.steps.iter().any(|step| matches!(step, Step::Item(_)));
        let may_be_incomplete = matches!(self.cause, Cause::MissingKey(_)) && !is_in_array;
        self.steps.len() >= depth && !may_be_incomplete
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.cause, Cause::Custom(_))
    }

    /// The keys that lead to the faulty value, up to the first array.
    pub(crate) fn path(&self) -> Vec<String> {
        let name = |step: &Step| match step {
            Step::Key(name) => Some(name.clone()),
            Step::Item(_) => None,
        };
        self.steps.iter().rev().map_while(name).collect()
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
