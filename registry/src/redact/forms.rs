//! The texts in which a secret that we hold may appear.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Secret, json};

/// The minimum length of a held secret. A shorter one would too often be an ordinary word or
/// number.
pub(super) const MIN_SECRET_LEN: usize = 8;

/// A secret or a part of it, as it stands or escaped. It has at least [`MIN_SECRET_LEN`] bytes.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Form(Arc<Secret>);

impl Form {
    /// Every form of `secrets`, each once.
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

/// The secret, each of its lines, and a header's value without its scheme. Each of them may appear
/// alone in a text.
fn parts(secret: &str) -> impl Iterator<Item = &str> {
    let token = secret.trim().split_once(' ').and_then(|(scheme, token)| {
        super::values::is_one_of(scheme, &["bearer", "basic", "token"]).then_some(token)
    });
    let parts = secret.lines().chain(token).map(str::trim).chain([secret]);
    parts.filter(|part| part.chars().count() >= MIN_SECRET_LEN && !part.trim().is_empty())
}

/// The secret unchanged, and as it is escaped by `Debug`, in JSON, in a URL, in a web form and in
/// XML.
fn forms(secret: &str) -> Vec<String> {
    let mut forms = vec![secret.to_owned()];
    if secret.bytes().all(is_unreserved) {
        return forms;
    }
    let debug = |text: &str| {
        let quoted = format!("{text:?}");
        quoted[1..quoted.len() - 1].to_owned()
    };
    let json = json::escaped(secret, false);
    let once = [debug(secret), json.replace('/', "\\/"), json::escaped(secret, true), json];
    forms.extend(once.iter().map(|form| debug(form)));
    forms.extend(once);
    let mut url = String::new();
    for byte in secret.bytes() {
        // Writing to a `String` cannot fail.
        let _ = match byte {
            _ if is_unreserved(byte) => url.write_char(char::from(byte)),
            _ => write!(url, "%{byte:02X}"),
        };
    }
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    forms.extend([url.replace("%20", "+"), url.replace("%2F", "/"), url]);
    forms.extend([xml.replace('"', "&quot;"), xml]);
    forms
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte)
}
