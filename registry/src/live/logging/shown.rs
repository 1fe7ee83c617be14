//! An old or a new value, as the log may show it.

use std::fmt;

use crate::declare::Value;
use crate::redact::masked_value;

pub(crate) enum Shown {
    /// Its `Display` masks a secret.
    Value(Value),
    Unset,
    /// It is left out, since it may be a secret in the wrong place.
    Invalid,
    /// A table's text or array. Nobody has declared what it may hold, so it may be a secret.
    Hidden,
    /// The entries of a table, by key.
    Table(Vec<(String, Shown)>),
}

impl Shown {
    pub fn of(value: Option<&Value>) -> Self {
        value.cloned().map_or(Self::Unset, Self::Value)
    }

    pub fn in_table(value: Option<&Value>) -> Self {
        match value {
            Some(Value::Table(entries)) => {
                let shown = entries
                    .iter()
                    .map(|(name, value)| (masked_value(name), Self::in_table(Some(value))));
                Self::Table(shown.collect())
            }
            Some(value) if value.unless_private().is_none() => Self::Hidden,
            _ => Self::of(value),
        }
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Unset => f.write_str("(unset)"),
            Self::Invalid => f.write_str("(invalid)"),
            Self::Hidden => f.write_str("(hidden)"),
            Self::Table(entries) => {
                let entries = entries.iter().map(|(name, value)| format!("{name} = {value}"));
                write!(f, "{{ {} }}", Vec::from_iter(entries).join(", "))
            }
        }
    }
}
