//! The form in which the old or the new value of a change is written to the log.

use std::fmt;

use crate::declare::Target;
use crate::model::Value;
use crate::redact::masked_value;

pub(crate) enum LoggedValue {
    /// A value that may be logged. `Value` masks its own secrets when it is displayed.
    Value(Value),
    Unset,
    /// An invalid value is not logged, because it may be a secret that was put under the wrong
    /// config key.
    Invalid,
    /// A table's secret, or a string or an array that may be one, since its key has no declared type.
    Hidden,
    /// The entries of a table, by key.
    Table(Vec<(String, LoggedValue)>),
}

impl LoggedValue {
    /// Converts the value of a flag or a setting.
    pub fn of(value: Option<&Value>) -> Self {
        value.cloned().map_or(Self::Unset, Self::Value)
    }

    /// Converts the value of `key` in a table.
    pub fn in_table(key: &Target<'_>, value: Option<&Value>) -> Self {
        match value {
            Some(Value::Table(entries)) => {
                let logged_entries = entries.iter().map(|(name, value)| {
                    let inner = key.at(&[&key.path[..], std::slice::from_ref(name)].concat());
                    (masked_value(name), Self::in_table(&inner, Some(value)))
                });
                Self::Table(logged_entries.collect())
            }
            Some(value) if !key.may_publish(value) => Self::Hidden,
            _ => Self::of(value),
        }
    }
}

impl fmt::Display for LoggedValue {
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
