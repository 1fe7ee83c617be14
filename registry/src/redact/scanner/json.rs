//! Masking the secrets in JSON one value at a time, so that the result is still valid JSON.

use super::scan::{in_quotes, skip_while};
use super::{
    KnownSecrets, MASK, is_credential, json_string, looks_random, may_be_credential,
    without_secrets,
};

/// Returns `text` with its secrets masked, or `None` if `text` is not made of JSON objects or
/// arrays.
pub(super) fn masked(text: &str, known_secrets: &KnownSecrets) -> Option<String> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let is_secret_byte = known_secret_bytes(text, known_secrets);
    let mut output = String::with_capacity(text.len());
    // This list has an entry for each bracket that is still open. An entry is true if everything
    // inside the bracket is secret.
    let mut open_brackets: Vec<bool> = Vec::new();
    // This is the object key of the next value. In an array, the key is `None`.
    let mut key: Option<String> = None;
    let mut previous_string = String::new();
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let is_secret = || {
            // The previous string may be this value's name, as in `["--token", "..."]` and in
            // `{"name": "token", "value": "..."}`.
            let may_follow_its_name = match &key {
                Some(key) => key.eq_ignore_ascii_case("value"),
                None => previous_string.starts_with('-'),
            };
            let follows_its_name = may_follow_its_name && !previous_string.contains([' ', '=']);
            open_brackets.last() == Some(&true)
                || key.as_deref().is_some_and(is_credential)
                || (follows_its_name && is_credential(&previous_string))
        };
        let mut end = at + 1;
        let mut replacement = None;
        match c {
            '{' | '[' => {
                open_brackets.push(is_secret());
                key = None;
            }
            '}' | ']' => {
                open_brackets.pop()?;
            }
            ',' => key = None,
            ':' | ' ' | '\t' | '\r' | '\n' => {}
            '"' => {
                // `in_quotes` also accepts triple quotes, which JSON does not have.
                let inside = in_quotes(text, at).filter(|inside| inside.start == at + 1)?;
                end = inside.end + 1;
                if end > text.len() {
                    return None;
                }
                let string = json_string::parse(&text[at..end])?;
                let is_key = text[end..].trim_start().starts_with(':');
                let is_likely_secret = looks_random(&string)
                    && key.as_deref().map_or(is_credential(&previous_string), may_be_credential);
                replacement = if !is_key && (is_secret() || is_likely_secret) {
                    Some(MASK.to_owned())
                } else {
                    without_secrets(&string, known_secrets)
                };
                if is_key { key = Some(string) } else { previous_string = string }
            }
            _ => {
                end = skip_while(text, at, |c| c.is_ascii_alphanumeric() || "+-.".contains(c));
                let word = &text[at..end];
                if !["true", "false", "null"].contains(&word) {
                    // Any other word must be a number, or the text is not JSON.
                    word.parse::<f64>().ok()?;
                    if is_secret() {
                        replacement = Some(MASK.to_owned());
                    }
                }
                previous_string.clear();
            }
        }
        // A known secret may span several JSON values, or may contain what looks like an escape.
        // The search above sees one decoded value, and misses such a secret. So mask the whole key
        // or value if it overlaps a known secret.
        if let Some(bytes) = is_secret_byte.get(at..end)
            && !"{}[],: \t\r\n".contains(c)
        {
            let is_first_or_last_byte_secret = bytes[0] || bytes[bytes.len() - 1];
            if is_first_or_last_byte_secret || (replacement.is_none() && bytes.contains(&true)) {
                replacement = Some(MASK.to_owned());
            }
        }
        match replacement {
            Some(string) => output.extend(["\"", &json_string::escaped(&string), "\""]),
            None => output.push_str(&text[at..end]),
        }
        at = end;
    }
    if !open_brackets.is_empty() {
        return None;
    }
    // If a known secret is still in the output, the secret lies outside every key and value. Hiding
    // the secret matters more than keeping the JSON valid.
    if !is_secret_byte.is_empty()
        && let Some(masked) = known_secrets.masked(&output)
    {
        return Some(masked);
    }
    Some(output)
}

/// For each byte of `text`, whether it is part of a known secret. The list is empty if `text` has no
/// known secret.
fn known_secret_bytes(text: &str, known_secrets: &KnownSecrets) -> Vec<bool> {
    let mut secrets = Vec::new();
    known_secrets.find(text, &mut secrets);
    let mut is_secret_byte = Vec::new();
    for secret in secrets {
        is_secret_byte.resize(text.len(), false);
        is_secret_byte[secret].fill(true);
    }
    is_secret_byte
}
