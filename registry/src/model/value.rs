//! [`Value`]: what a key's value means, without its Rust type.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::list;
use crate::redact::{Secret, masked_items, masked_value};
use crate::text::printable;

/// The value of a setting or of a table's key, whatever its type.
///
/// `Display`, `Debug` and `Serialize` mask secrets. All three also mask any part of a string that
/// looks like a secret, such as the password in a URL.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// True or false. A text setting that has been turned off is also `Bool(false)`.
    Bool(bool),
    /// A whole number, or a size in bytes.
    Integer(u64),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(String),
    /// A secret, such as an API key or a password.
    Secret(Secret),
    /// A length of time.
    Duration(Duration),
    /// A path.
    Path(PathBuf),
    /// A list of strings.
    List(Vec<String>),
    /// A whole number below 0. This occurs only in tables.
    Negative(i64),
    /// An array with at least one item that is not a string. This occurs only in tables.
    Array(Vec<Value>),
    /// The entries of a table, by key.
    Table(Vec<(String, Value)>),
}

impl Value {
    /// The text that an environment variable must hold to give this value.
    pub(crate) fn variable_text(&self) -> String {
        match self {
            Self::Bool(on) => u8::from(*on).to_string(),
            Self::List(items) => list::write(items),
            other => other.exposed(),
        }
    }

    /// A number, a size or a time, for comparison with the bounds of a range.
    pub(crate) fn magnitude(&self, is_zero_unlimited: bool) -> Option<f64> {
        match self {
            Self::Integer(0) if is_zero_unlimited => Some(f64::INFINITY),
            Self::Integer(number) => Some(*number as f64),
            Self::Negative(number) => Some(*number as f64),
            Self::Number(number) => Some(*number),
            Self::Duration(duration) => Some(duration.as_secs_f64()),
            _ => None,
        }
    }

    /// Whether two values are equal, where `30` and `30.0` are.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(_), _) | (_, Self::Number(_)) => {
                self.magnitude(false) == other.magnitude(false)
            }
            _ => self == other,
        }
    }

    /// Whether any part of the value is masked when it is shown.
    pub fn holds_secret(&self) -> bool {
        let is_masked = |text: &String| masked_value(text) != *text;
        match self {
            Self::Secret(_) => true,
            Self::List(items) => masked_items(items) != *items,
            Self::Array(items) => items.iter().any(Self::holds_secret),
            Self::Table(entries) => {
                entries.iter().any(|(key, value)| is_masked(key) || value.holds_secret())
            }
            other => is_masked(&other.exposed()),
        }
    }

    /// Formats a boolean or a number, and returns `None` for any other value. This keeps a table's
    /// strings and arrays out of logs and reports. They may be private even if they are not
    /// declared as secrets.
    pub fn text_if_not_private(&self) -> Option<String> {
        match self {
            Self::Bool(_) | Self::Integer(_) | Self::Negative(_) | Self::Number(_) => {
                Some(self.to_string())
            }
            _ => None,
        }
    }

    /// Formats the value as inline TOML, with secrets masked.
    fn to_inline_toml(&self) -> String {
        let quote =
            |text: &str| TomlStringBuilder::new(&masked_value(text)).as_basic().to_toml_value();
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Text(text) => quote(text),
            Self::Number(number) => format!("{number:?}"),
            Self::List(items) => {
                format!(
                    "[{}]",
                    joined(masked_items(items).iter().map(|item| quote(item)).collect())
                )
            }
            Self::Array(items) => {
                format!("[{}]", joined(items.iter().map(Self::to_inline_toml).collect()))
            }
            Self::Table(entries) if entries.is_empty() => "{}".to_owned(),
            Self::Table(entries) => {
                let entry = |(key, value): &(String, Self)| {
                    format!("{} = {}", masked_value(key).to_toml_key(), value.to_inline_toml())
                };
                format!("{{ {} }}", joined(entries.iter().map(entry).collect()))
            }
            other => other.to_string(),
        }
    }

    /// The value as text, with secrets exposed. Only secrets inside an `Array` or a `Table` stay
    /// masked.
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
            Self::Negative(value) => value.fmt(f),
            Self::Array(_) | Self::Table(_) => f.pad(&printable(&self.to_inline_toml())),
            Self::Text(text) => f.pad(&printable(&masked_value(text))),
            Self::Secret(secret) => secret.fmt(f),
            Self::Duration(duration) => f.pad(&humantime::format_duration(*duration).to_string()),
            Self::Path(_) => fmt::Display::fmt(&Self::Text(self.exposed()), f),
            Self::List(items) => {
                let items: Vec<_> =
                    masked_items(items).iter().map(|item| printable(item).to_string()).collect();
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
            Self::Negative(value) => value.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Table(entries) => serializer
                .collect_map(entries.iter().map(|(key, value)| (masked_value(key), value))),
            Self::Text(text) => masked_value(text).serialize(serializer),
            Self::Secret(secret) => secret.serialize(serializer),
            Self::Duration(_) => serializer.collect_str(self),
            Self::Path(_) => masked_value(&self.exposed()).serialize(serializer),
            Self::List(items) => masked_items(items).serialize(serializer),
        }
    }
}
