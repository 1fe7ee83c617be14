//! A setting's value, without its Rust type.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::list;
use crate::redact::{Secret, masked_value};
use crate::text::printable;

/// The value of a setting of any type. `Display`, `Debug` and `Serialize` mask a secret, and also
/// what looks like one inside text, such as a URL's password.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A switch, or text that is switched off.
    Bool(bool),
    /// A whole number, or a size in bytes.
    Integer(u64),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(String),
    /// A key or a password.
    Secret(Secret),
    /// A length of time.
    Duration(Duration),
    /// A path.
    Path(PathBuf),
    /// A list of texts.
    List(Vec<String>),
}

impl Value {
    /// The text that would set a variable to this.
    #[doc(hidden)]
    pub fn variable_text(&self) -> String {
        match self {
            Self::Bool(on) => u8::from(*on).to_string(),
            Self::List(items) => list::write(items),
            other => other.exposed(),
        }
    }

    /// As text, with nothing masked.
    #[doc(hidden)]
    pub fn exposed(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Secret(secret) => secret.expose().to_owned(),
            Self::Path(path) => path.to_string_lossy().into_owned(),
            Self::List(items) if items.is_empty() => String::new(),
            Self::List(items) => list::write(items),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(text) => f.pad(&printable(&masked_value(text))),
            Self::Secret(secret) => secret.fmt(f),
            Self::Duration(duration) => f.pad(&humantime::format_duration(*duration).to_string()),
            Self::Path(_) => fmt::Display::fmt(&Self::Text(self.exposed()), f),
            Self::List(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| printable(&masked_value(item))).collect();
                f.pad(&format!("[{}]", items.join(", ")))
            }
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Number(value) => value.serialize(serializer),
            Self::Text(text) => masked_value(text).serialize(serializer),
            Self::Secret(secret) => secret.serialize(serializer),
            Self::Duration(_) => serializer.collect_str(self),
            Self::Path(_) => masked_value(&self.exposed()).serialize(serializer),
            Self::List(items) => {
                serializer.collect_seq(items.iter().map(|item| masked_value(item)))
            }
        }
    }
}
