//! A value in the file, as the value of a setting.

use super::Node;
use crate::declare::{Rule, Value};
use crate::environment::Reading;

impl Rule {
    pub fn read_config(self, value: &Node) -> Reading<Value> {
        use Node::{Bool, Integer, Other, Text};
        match (self, value) {
            (_, Text(text)) if text.trim().is_empty() => Reading::Unset,
            (Self::Boolean | Self::ExactlyOne, _) => value.as_bool().map(Value::Bool).into(),
            (Self::OptOut, _) => value.as_bool().map(|allowed| Value::Bool(!allowed)).into(),
            (_, Text(text)) => self.read(text),
            (Self::TextOrOff(_), Bool(false) | Integer(0)) => Reading::Valid(Value::Bool(false)),
            (Self::Integer(..) | Self::Limit { .. } | Self::Number, Integer(number)) => {
                self.read(&number.to_string())
            }
            (Self::Number, Other(text)) => self.read(&text.replace('_', "")),
            _ => Reading::Invalid,
        }
    }
}
