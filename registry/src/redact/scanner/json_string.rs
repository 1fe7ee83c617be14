//! Parsing and escaping a single JSON string.

use std::fmt;

use serde::Deserializer as _;
use serde::de::{Error, Visitor};

/// Parses a JSON string. `literal` includes the quotes.
pub(super) fn parse(literal: &str) -> Option<String> {
    // With `deserialize_bytes`, `serde_json` accepts unpaired surrogates and unescaped control
    // characters. Real programs write both, and their output must still be masked as JSON.
    serde_json::Deserializer::from_str(literal).deserialize_bytes(LossyString).ok()
}

/// Turns bytes into a string, and replaces the bytes that are not UTF-8.
struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Escapes `text` for the inside of a JSON string. Every control character is escaped, even where
/// JSON does not require it, because a control character could send commands to a terminal.
pub(super) fn escaped(text: &str) -> String {
    escaped_with(text, char::is_control)
}

/// Escapes only what JSON requires, as most JSON writers do.
pub(super) fn escaped_minimally(text: &str) -> String {
    escaped_with(text, |_| false)
}

/// Like [`escaped`], but also escapes every character outside ASCII, as some JSON writers do.
pub(super) fn escaped_to_ascii(text: &str) -> String {
    escaped_with(text, |c| c.is_control() || !c.is_ascii())
}

/// Escapes what JSON requires, and then the characters that `also_escape` selects. `serde_json` has
/// no option to escape more characters.
fn escaped_with(text: &str, also_escape: fn(char) -> bool) -> String {
    let literal = serde_json::Value::from(text).to_string();
    let mut inside = String::with_capacity(literal.len());
    for c in literal[1..literal.len() - 1].chars() {
        if also_escape(c) {
            inside.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            inside.push(c);
        }
    }
    inside
}
