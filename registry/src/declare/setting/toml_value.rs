//! Reading a value of a [`Type`] from TOML.

use super::Type;
use crate::environment::Reading;
use crate::model::Value;
use crate::text::parse_digits;
use crate::toml::Node;

impl Type {
    /// Parses the value of a config key.
    pub fn read_node(self, value: &Node) -> Reading<Value> {
        use Node::{Array, Bool, Integer, Other, Text};
        match (self, value) {
            (_, Text(text)) if text.trim().is_empty() => Reading::Unset,
            _ if self.is_boolean() => value.as_bool().map(Value::Bool).into(),
            (Self::TimeoutMs, _) => Self::Integer(0, u64::MAX).read_node(value),
            (_, Text(text)) => self.read(text),
            (Self::TextOrOff(_), Bool(false) | Integer(0)) => Reading::Valid(Value::Bool(false)),
            (Self::Integer(..) | Self::Limit { .. } | Self::Number, Integer(number)) => {
                self.read(&number.to_string())
            }
            (Self::Number, Other(text)) => self.read(&text.replace('_', "")),
            (Self::Size | Self::Duration | Self::Custom(_), Integer(number)) => {
                self.read(&number.to_string())
            }
            (Self::Custom(_), Bool(on)) => self.read(&on.to_string()),
            (Self::Custom(_), Other(text)) => self.read(text),
            (Self::List, Array(items)) => {
                let texts = items.iter().map(|item| match &item.value {
                    Text(text) => Some(text.clone()),
                    _ => None,
                });
                texts.collect::<Option<_>>().map(Value::List).into()
            }
            _ => Reading::Invalid,
        }
    }

    /// Whether `text` has units that a file should keep, so that `90s` stays `90s`.
    pub fn has_units(self, text: &str) -> bool {
        matches!(self, Self::Duration)
            || (matches!(self, Self::Size) && parse_digits(text.trim()).is_none())
    }
}
