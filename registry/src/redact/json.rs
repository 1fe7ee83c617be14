//! Masking JSON one value at a time, so that it stays valid.

use std::fmt::Write;

use super::extent::{in_quotes, skip};
use super::{HeldSecrets, MASK, is_credential, looks_random, may_be_credential, without_secrets};

/// `None` unless `text` is made of JSON objects or arrays.
pub(super) fn masked(text: &str, held: &HeldSecrets) -> Option<String> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let mut shown = String::with_capacity(text.len());
    // For each open bracket, whether all that it holds is secret.
    let mut open: Vec<bool> = Vec::new();
    // The key of the coming value, and the string value before it.
    let (mut key, mut previous) = (None::<String>, String::new());
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let is_secret = || {
            // As in `["--token", "..."]` and `{"name": "token", "value": "..."}`.
            let is_labelled = key
                .as_deref()
                .map_or(previous.starts_with('-'), |key| key.eq_ignore_ascii_case("value"))
                && !previous.contains([' ', '=']);
            open.last() == Some(&true)
                || key.as_deref().is_some_and(is_credential)
                || (is_labelled && is_credential(&previous))
        };
        let mut end = at + 1;
        let mut replacement = None;
        match c {
            '{' | '[' => {
                open.push(is_secret());
                key = None;
            }
            '}' | ']' => drop(open.pop()?),
            ',' => key = None,
            ':' | ' ' | '\t' | '\r' | '\n' => {}
            '"' => {
                // Three quotes in a row are not JSON.
                let inside = in_quotes(text, at).filter(|inside| inside.start == at + 1)?;
                end = inside.end + 1;
                if end > text.len() {
                    return None;
                }
                let string = unescaped(&text[inside])?;
                let is_key = text[end..].trim_start().starts_with(':');
                let is_suspect = looks_random(&string)
                    && key.as_deref().map_or(is_credential(&previous), may_be_credential);
                replacement = if !is_key && (is_secret() || is_suspect) {
                    Some(MASK.to_owned())
                } else {
                    without_secrets(&string, held)
                };
                if is_key { key = Some(string) } else { previous = string }
            }
            _ => {
                end = skip(text, at, |c| c.is_ascii_alphanumeric() || "+-.".contains(c));
                let word = &text[at..end];
                if !["true", "false", "null"].contains(&word) {
                    word.parse::<f64>().ok()?;
                    if is_secret() || held.replaced(word).is_some() {
                        replacement = Some(MASK.to_owned());
                    }
                }
                previous.clear();
            }
        }
        match replacement {
            Some(string) => shown.extend(["\"", &escaped(&string, false), "\""]),
            None => shown.push_str(&text[at..end]),
        }
        at = end;
    }
    open.is_empty().then_some(shown)
}

fn unescaped(inside: &str) -> Option<String> {
    if !inside.contains('\\') {
        return Some(inside.to_owned());
    }
    let (mut units, mut chars) = (Vec::new(), inside.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
            continue;
        }
        units.push(match chars.next()? {
            'u' => u16::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16).ok()?,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            c @ ('"' | '\\' | '/') => c as u16,
            _ => return None,
        });
    }
    Some(String::from_utf16_lossy(&units))
}

/// Escapes `text` for the inside of a JSON string. With `only_ascii` it also escapes every other
/// character, as some JSON writers do.
pub(super) fn escaped(text: &str, only_ascii: bool) -> String {
    let mut inside = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => inside.extend(c.escape_default()),
            _ if c.is_control() || (only_ascii && !c.is_ascii()) => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    // Writing to a `String` cannot fail.
                    let _ = write!(inside, "\\u{unit:04x}");
                }
            }
            _ => inside.push(c),
        }
    }
    inside
}
