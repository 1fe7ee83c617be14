//! The form in which the old or the new value of a change is written to the log.

use std::fmt;

use crate::model::Value;
use crate::redact::masked_value;

pub(crate) enum LoggedValue {
    /// A value that may be logged. `Value` masks its own secrets when it is displayed.
    Value(Value),
    Unset,
    /// An invalid value is not logged, because it may be a secret that was put under the wrong
    /// config key.
    Invalid,
    /// A string or an array in a table. Such a value is not logged, because it may be a secret even
    /// if it is not declared as one.
    Hidden,
    /// The entries of a table, by key.
    Table(Vec<(String, LoggedValue)>),
}

impl LoggedValue {
    /// Converts the value of a flag or a setting.
    pub fn of(value: Option<&Value>) -> Self {
        value.cloned().map_or(Self::Unset, Self::Value)
    }

    /// Converts a value in a table. Only booleans and numbers are logged.
    pub fn in_table(value: Option<&Value>) -> Self {
        match value {
            Some(Value::Table(entries)) => {
                let logged_entries = entries
                    .iter()
                    .map(|(name, value)| (masked_value(name), Self::in_table(Some(value))));
                Self::Table(logged_entries.collect())
            }
            Some(value) if value.text_if_not_private().is_none() => Self::Hidden,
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
