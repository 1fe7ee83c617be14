//! A value in the file, as the value of a setting.

use super::Node;
use crate::catalog::Named;
use crate::declare::{Rule, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Problem};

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

impl Named<'_> {
    /// Reads a value that was given under this name. It is never quoted in the error.
    pub fn read(&self, text: &str) -> Result<Value, Diagnostic> {
        self.read_node(&Node::Text(text.to_owned()))?.ok_or_else(|| self.invalid())
    }

    /// The result has the variable's sense. A setting that is blank gives `None`.
    pub fn read_node(&self, node: &Node) -> Result<Option<Value>, Diagnostic> {
        let rule = self.subject.rule();
        let reading = match node {
            _ if self.is_key => rule.read_config(node),
            Node::Text(text) if !text.trim().is_empty() => rule.read(text),
            _ => rule.read_config(node).map(|value| rule.in_file_sense(value)),
        };
        match reading {
            Reading::Valid(value) => Ok(Some(self.subject.concealed(value))),
            Reading::Neutral => Ok(Some(Value::Bool(false))),
            Reading::Unset if self.subject.setting().is_some() => Ok(None),
            Reading::Unset | Reading::Invalid => Err(self.invalid()),
        }
    }

    fn invalid(&self) -> Diagnostic {
        let rule = self.subject.rule();
        let accepted = if self.is_key { rule.config_in_words() } else { rule.in_words() };
        Diagnostic::error(
            Problem::InvalidValue,
            format!("the value for `{}` is not valid", self.name()),
        )
        .with_fix(format!("set it to {accepted}"))
    }
}
