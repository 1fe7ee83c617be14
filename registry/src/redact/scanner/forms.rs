//! The forms in which a known secret may appear in a text: unchanged, in part, or escaped. A secret
//! is known if we have been told its exact value.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::values::is_one_of;
use super::{Secret, json_string};

/// The minimum length of a known secret. A shorter secret would too often match an ordinary word or
/// number.
pub(super) const MIN_SECRET_LEN: usize = 8;

/// The characters that a URL encodes: all except the characters that RFC 3986 calls unreserved.
const ENCODED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// One way to write a secret, or a part of a secret. A form has at least [`MIN_SECRET_LEN`] bytes.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Form(Arc<Secret>);

impl Form {
    /// Every form of `secrets`, without duplicates.
    pub fn all_of<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let mut texts: Vec<_> = secrets.into_iter().flat_map(parts).flat_map(forms).collect();
        texts.sort_unstable();
        texts.dedup();
        texts.into_iter().map(|text| Self(Arc::new(Secret::new(text)))).collect()
    }

    pub fn text(&self) -> &str {
        self.0.expose()
    }
}

impl Hash for Form {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text().hash(hasher);
    }
}

/// The parts of a secret that may appear alone in a text: the whole secret, each of its lines, and
/// the token in a header's value such as `Bearer <token>`.
fn parts(secret: &str) -> impl Iterator<Item = &str> {
    let token = match secret.trim().split_once(' ') {
        Some((scheme, token)) if is_one_of(scheme, &["bearer", "basic", "token"]) => Some(token),
        _ => None,
    };
    let parts = secret.lines().chain(token).map(str::trim).chain([secret]);
    parts.filter(|part| part.chars().count() >= MIN_SECRET_LEN && !part.trim().is_empty())
}

/// Returns the secret itself, and the secret escaped for `Debug`, JSON, a URL, a query string and
/// XML.
fn forms(secret: &str) -> Vec<String> {
    let mut forms = vec![secret.to_owned()];
    let url_encoded = utf8_percent_encode(secret, ENCODED_IN_URLS).to_string();
    // URL encoding escapes the most characters. If it changes nothing, neither do the other
    // formats.
    if url_encoded == secret {
        return forms;
    }
    let debug_escaped = |text: &str| {
        let quoted = format!("{text:?}");
        quoted[1..quoted.len() - 1].to_owned()
    };
    let mut escaped_once = json_forms(secret);
    escaped_once.push(debug_escaped(secret));
    // Text that is escaped already is often logged with `Debug`, which escapes it again.
    forms.extend(escaped_once.iter().map(|form| debug_escaped(form)));
    forms.extend(escaped_once);
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    forms.extend([url_encoded.replace("%20", "+"), url_encoded.replace("%2F", "/"), url_encoded]);
    forms.extend([xml.replace('"', "&quot;"), xml]);
    forms
}

/// Returns the ways in which JSON writers escape the secret.
fn json_forms(secret: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for escape in
        [json_string::escaped_minimally, json_string::escaped, json_string::escaped_to_ascii]
    {
        forms.push(escape(secret));
        // Some writers do not use the short escapes `\b` and `\f`.
        if secret.contains(['\u{8}', '\u{c}']) {
            let long_escapes = secret.chars().map(|c| match c {
                '\u{8}' | '\u{c}' => format!("\\u{:04x}", u32::from(c)),
                _ => escape(&c.to_string()),
            });
            forms.push(long_escapes.collect());
        }
    }
    let with_escaped_slashes = Vec::from_iter(forms.iter().map(|form| form.replace('/', "\\/")));
    forms.extend(with_escaped_slashes);
    forms.sort();
    forms.dedup();
    forms
}
