//! Converts between TOML values and the typed values of flags and settings.
//!
//! An "opt-out" is a setting with two opposite forms. `ACME_DISABLE_TELEMETRY=1` in the environment
//! means the same as `telemetry = false` in the config.

use super::Node;
use super::to_toml::string_to_toml;
use crate::catalog::Named;
use crate::declare::{Rule, SettingInfo, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Problem};
use crate::text::parse_digits;

impl Rule {
    /// Parses the value of a config key. For an opt-out, the result is inverted to match the
    /// environment variable: `true` means "opt out".
    pub fn read_config(self, value: &Node) -> Reading<Value> {
        use Node::{Array, Bool, Integer, Other, Text};
        match (self, value) {
            (_, Text(text)) if text.trim().is_empty() => Reading::Unset,
            (Self::Boolean | Self::TrueOnlyIf1, _) => value.as_bool().map(Value::Bool).into(),
            (Self::OptOut, _) => value.as_bool().map(|allowed| Value::Bool(!allowed)).into(),
            (Self::TimeoutMs, _) => Self::Integer(0, u64::MAX).read_config(value),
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

    /// Formats `value` as TOML for its config key. The value of an opt-out is inverted.
    /// `typed_text` is the text that the user typed. If that text has units, it is written in place
    /// of `value`, so that `90s` stays `90s`.
    pub(super) fn to_toml(self, value: &Value, typed_text: &str) -> String {
        let has_units = matches!(self, Self::Duration)
            || (matches!(self, Self::Size) && parse_digits(typed_text.trim()).is_none());
        if has_units {
            return string_to_toml(typed_text.trim());
        }
        match self.inverted_for_opt_out(value.clone()) {
            Value::Bool(on) => on.to_string(),
            Value::Integer(number) if i64::try_from(number).is_ok() => number.to_string(),
            // `Debug` always writes a decimal point or an exponent, so TOML reads the number as a
            // float.
            Value::Number(number) => format!("{number:?}"),
            Value::List(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| string_to_toml(item)).collect::<Vec<_>>().join(", ")
                )
            }
            other_value => string_to_toml(&other_value.exposed()),
        }
    }
}

impl Named<'_> {
    /// Parses a value that the user gave for this name. The error never quotes the value, because
    /// the value may be a secret.
    pub fn read(&self, text: &str) -> Result<Value, Diagnostic> {
        let unit = self.subject.setting().and_then(SettingInfo::unit);
        let text = match unit.and_then(|unit| unit.to_number(text)) {
            Some(number) => number.to_string(),
            None => text.to_owned(),
        };
        if let Ok(Some(value)) = self.read_node(&Node::Text(text)) {
            return Ok(value);
        }
        // Do not tell the user to quote the text. A config file needs quotes, but this value comes
        // from a command line.
        let accepted = match self.subject.rule() {
            Rule::Text | Rule::Untrimmed => "text that is not blank".to_owned(),
            rule @ Rule::List => {
                format!(r#"{}, or an array such as '["a", "b"]'"#, rule.in_words())
            }
            _ => match unit {
                Some(unit) => format!("{}; or {}", self.accepted(), unit.input_hint()),
                None => self.accepted(),
            },
        };
        Err(self.invalid().with_fix(format!("set it to {accepted}")))
    }

    /// Parses a TOML value that was given for this name. Returns `None` if a setting's value is
    /// blank. For an opt-out, a result of `true` always means "opt out", even if the name is the
    /// config key.
    pub(crate) fn read_node(&self, node: &Node) -> Result<Option<Value>, Diagnostic> {
        let rule = self.subject.rule();
        let reading = if self.is_key {
            rule.read_config(node)
        } else {
            match node {
                Node::Text(text) if !text.trim().is_empty() => rule.read(text),
                // Only the config key accepts 0 for "no timeout".
                Node::Integer(0) if matches!(rule, Rule::TimeoutMs) => Reading::Invalid,
                // `read_config` inverts an opt-out. Undo the inversion, because this name is an
                // environment variable.
                _ => rule.read_config(node).map(|value| rule.inverted_for_opt_out(value)),
            }
        };
        match reading {
            Reading::Valid(value) => Ok(Some(self.subject.wrap_if_secret(value))),
            // `Neutral` means that an opt-out's environment variable is set to false.
            Reading::Neutral => Ok(Some(Value::Bool(false))),
            Reading::Unset if self.subject.setting().is_some() => Ok(None),
            Reading::Unset | Reading::Invalid => Err(self.invalid()),
        }
    }

    /// The error for an invalid value.
    pub(crate) fn invalid(&self) -> Diagnostic {
        Diagnostic::error(
            Problem::InvalidValue,
            format!("the value for `{}` is not valid", self.name()),
        )
        .with_fix(format!("set it to {}", self.accepted()))
    }

    /// Describes the values that are valid under this name.
    fn accepted(&self) -> String {
        let rule = self.subject.rule();
        if self.is_key { rule.config_in_words() } else { rule.in_words() }
    }
}
