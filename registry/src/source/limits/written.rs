//! Checking the values of a rule in `[policy.allow]`. One rule can cover settings of different
//! types, so the values are parsed for each setting.

use super::rule::comparable_number;
use crate::catalog::Named;
use crate::config::Node;
use crate::declare::{Rule, Subject, Value};
use crate::report::{Diagnostic, Location, Problem};
use crate::tables::{ANY_NAME, Allowed, TableKey, dotted_pattern, number_in};
use crate::text::quoted_key;

/// A rule as it is written in `[policy.allow]`, before its key is matched to declarations.
pub(super) struct WrittenRule {
    /// The rule's key, split at its dots. The name `*` matches any name.
    pub names: Vec<String>,
    pub allowed: Allowed<Node>,
    pub place: Location,
}

impl WrittenRule {
    /// Parses the rule's values for one flag or setting, according to its type.
    pub fn parse_values(&self, named: &Named<'_>) -> Result<Allowed<Value>, Diagnostic> {
        let value_type = named.subject.rule();
        let read = |node: &Node| match named.read_node(node) {
            Ok(Some(value)) => Ok(value),
            Ok(None) => Err(self.blank_value_error()),
            Err(error) => Err(self.invalid_value(&error)),
        };
        let allowed = match &self.allowed {
            Allowed::Nothing => Allowed::Nothing,
            Allowed::OneOf(nodes) => {
                Allowed::OneOf(nodes.iter().map(read).collect::<Result<_, _>>()?)
            }
            Allowed::Range { .. } if !is_number(named.subject) => {
                return Err(self.not_a_number_error());
            }
            Allowed::Range { min, max } => {
                let (mut min, max) =
                    (min.as_ref().map(read).transpose()?, max.as_ref().map(read).transpose()?);
                // For some settings 0 means "no limit", which counts as the largest value. But
                // `min = 0` means "no minimum", so drop that bound.
                min.take_if(|min| comparable_number(value_type, min).is_infinite());
                if let (Some(min), Some(max)) = (&min, &max) {
                    self.ensure_ordered(
                        comparable_number(value_type, min),
                        comparable_number(value_type, max),
                    )?;
                }
                Allowed::Range { min, max }
            }
        };
        Ok(allowed)
    }

    /// Checks that each value in the rule is valid for `key`, since any of these values may replace
    /// a refused value.
    pub fn check_values(&self, key: &TableKey) -> Result<(), Diagnostic> {
        let values = match &self.allowed {
            Allowed::Nothing => Vec::new(),
            Allowed::OneOf(values) => values.iter().collect(),
            Allowed::Range { min, max } => {
                let number = |bound: &Option<Node>, absent: f64| match bound {
                    Some(bound) => number_in(bound).ok_or_else(|| self.not_a_number_error()),
                    None => Ok(absent),
                };
                if !key.may_be_number() {
                    return Err(self.not_a_number_error());
                }
                self.ensure_ordered(number(min, f64::NEG_INFINITY)?, number(max, f64::INFINITY)?)?;
                min.iter().chain(max).collect()
            }
        };
        for value in values {
            // An untyped table reads a blank text as "not set".
            if !key.table.is_typed() && matches!(value, Node::Text(text) if text.trim().is_empty())
            {
                return Err(self.blank_value_error());
            }
            key.check(value).map_err(|error| self.invalid_value(&error))?;
        }
        Ok(())
    }

    /// The rule's list, read as the names of a table's entries.
    pub fn entry_names(&self) -> Result<Vec<&str>, Diagnostic> {
        let error = || self.invalid(r#"it is a table, so list its entries, as in ["a", "b"]"#);
        let mut names = Vec::new();
        match &self.allowed {
            Allowed::Nothing => {}
            Allowed::Range { .. } => return Err(error()),
            Allowed::OneOf(nodes) => {
                for node in nodes {
                    let Node::Text(name) = node else { return Err(error()) };
                    if name.contains(ANY_NAME) {
                        return Err(self.invalid("name each entry in full: a list has no patterns"));
                    }
                    names.push(name.as_str());
                }
            }
        }
        Ok(names)
    }

    fn ensure_ordered(&self, min: f64, max: f64) -> Result<(), Diagnostic> {
        if min > max {
            return Err(self.invalid("make `min` no larger than `max`"));
        }
        Ok(())
    }

    /// The rule's dotted key.
    pub fn name(&self) -> String {
        dotted_pattern(&self.names)
    }

    fn blank_value_error(&self) -> Diagnostic {
        self.invalid("give it no blank value; [] lets only the policy set it")
    }

    fn not_a_number_error(&self) -> Diagnostic {
        self.invalid(r#"a range is for numbers; otherwise list the values, as in ["a", "b"]"#)
    }

    fn invalid_value(&self, cause: &Diagnostic) -> Diagnostic {
        match cause.fix().and_then(|fix| fix.strip_prefix("set it to ")) {
            Some(accepted) => self.invalid(&format!("make each of its values {accepted}")),
            None => self.invalid(&format!("correct its values: {}", cause.message())),
        }
    }

    /// Builds the "rule is not valid" error, with `fix` as its advice.
    pub fn invalid(&self, fix: &str) -> Diagnostic {
        let message = format!("the rule for {} is not valid", quoted_key(&self.name()));
        Diagnostic::error(Problem::InvalidValue, message).at(self.place.clone()).with_fix(fix)
    }
}

fn is_number(subject: Subject<'_>) -> bool {
    matches!(
        subject.rule(),
        Rule::Integer(..)
            | Rule::TimeoutMs
            | Rule::Limit { .. }
            | Rule::Number
            | Rule::Duration
            | Rule::Size
    )
}
