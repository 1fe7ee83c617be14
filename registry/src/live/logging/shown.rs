//! An old or a new value, as the log may show it.

use std::fmt;

use crate::declare::Value;
use crate::redact::masked_value;
use crate::tables::TableKey;

pub(crate) enum Shown {
    /// Its `Display` masks a secret.
    Value(Value),
    Unset,
    /// It is left out, since it may be a secret in the wrong place.
    Invalid,
    /// A table's value of which nobody has declared what it may hold.
    Hidden,
    /// The entries of a table, by key.
    Table(Vec<(String, Shown)>),
}

impl Shown {
    pub fn of(value: Option<&Value>) -> Self {
        value.cloned().map_or(Self::Unset, Self::Value)
    }

    pub fn in_table(key: Option<&TableKey>, value: Option<&Value>) -> Self {
        match value {
            Some(Value::Text(_)) if key.is_some_and(TableKey::is_declared_as_text) => {
                Self::of(value)
            }
            Some(Value::Table(entries)) => {
                let shown = entries.iter().map(|(name, value)| {
                    let inner = key.map(|key| key.child(name));
                    (masked_value(name), Self::in_table(inner.as_ref(), Some(value)))
                });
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
