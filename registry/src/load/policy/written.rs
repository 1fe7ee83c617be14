//! Checking the values of a rule in `[policy.allow]`. One rule can cover keys of different types, so
//! the values are read for each key.

use std::sync::Arc;

use super::wording::{describe, describe_entries};
use super::{Allowed, Rule};
use crate::declare::{Target, Type};
use crate::load::check_value;
use crate::model::{ANY_NAME, Diagnostic, Key, Origin, Problem, Value};
use crate::text::quoted_key;
use crate::toml::{Item, Node};
use crate::typed::Wanted;

/// A rule as it is written, before its key is matched to declarations.
pub(super) struct WrittenRule {
    /// The name `*` matches any name.
    pub key: Key,
    pub allowed: Allowed<Item>,
    /// Its location is the rule's line.
    pub origin: Arc<Origin>,
}

impl WrittenRule {
    /// The rule on the value of `target`. Each of its values must be valid there, since any of them
    /// may replace a refused value.
    pub fn on_value(&self, target: &Target<'_>) -> Result<Rule, Diagnostic> {
        let value_type = target.value_type();
        let may_be_number = match target.shape() {
            Some(shape) => matches!(shape.wanted(), Wanted::Number | Wanted::Any),
            None => value_type.is_some_and(Type::is_number),
        };
        if matches!(self.allowed, Allowed::Range { .. }) && !may_be_number {
            return Err(self.not_a_number_error());
        }
        let mut allowed = self.allowed.try_map(|item| self.read_value(target, &item.value))?;
        if let Allowed::Range { min, max } = &mut allowed {
            let magnitude = |bound: &Option<Value>, absent: f64| match bound {
                Some(bound) => bound
                    .magnitude(value_type.is_some_and(Type::is_zero_unlimited))
                    .ok_or_else(|| self.not_a_number_error()),
                None => Ok(absent),
            };
            // Where 0 means "no limit" it is the largest value, but `min = 0` means "no minimum".
            if magnitude(min, 0.0)? == f64::INFINITY {
                *min = None;
            }
            if magnitude(min, f64::NEG_INFINITY)? > magnitude(max, f64::INFINITY)? {
                return Err(self.invalid("make `min` no larger than `max`"));
            }
        }
        let alternative = match &allowed {
            Allowed::Range { .. } => Some("choose a value in that range"),
            Allowed::OneOf(values) if values.len() > 1 => Some("choose one of those"),
            _ => None,
        };
        Ok(Rule {
            words: describe(&allowed),
            alternative,
            items: self.allowed.values().into_iter().cloned().collect(),
            value_type,
            is_unset_unlimited: match target.table() {
                Some(_) => target.table_key().is_some_and(|key| key.is_unset_unlimited),
                // A decimal setting, such as a temperature, stays unset if nobody sets it.
                None => !matches!(value_type, Some(Type::Number)),
            },
            guards_endpoint: target.chooses_endpoint(),
            stand_in: None,
            allowed,
            origin: self.origin.clone(),
        })
    }

    fn read_value(&self, target: &Target<'_>, node: &Node) -> Result<Value, Diagnostic> {
        if let (Node::Text(text), Some(_)) = (node, target.declaration().unit())
            && let Ok((value, _)) = target.parse(text)
        {
            return Ok(value);
        }
        let value = target
            .read(node)
            .map_err(|_| self.invalid(&format!("make each of its values {}", target.accepted())))?;
        check_value(target, node)
            .map_err(|cause| self.invalid(&format!("correct its values: {}", cause.message())))?;
        value.ok_or_else(|| self.invalid("give it no blank value; [] lets only the policy set it"))
    }

    /// The rule on which entries a table may have. With `allows_listed` false, it is the rule on an
    /// entry that the list leaves out.
    pub fn on_entries(&self, allows_listed: bool) -> Result<Rule, Diagnostic> {
        let names = self.entry_names()?;
        let allowed = if allows_listed && !names.is_empty() {
            Allowed::OneOf(names.iter().map(|&name| Value::Text(name.to_owned())).collect())
        } else {
            Allowed::Nothing
        };
        Ok(Rule {
            allowed,
            items: self.allowed.values().into_iter().cloned().collect(),
            value_type: None,
            is_unset_unlimited: false,
            guards_endpoint: false,
            stand_in: None,
            words: describe_entries(&self.key.as_pattern(), &names),
            alternative: None,
            origin: self.origin.clone(),
        })
    }

    /// The rule's list, read as the names of a table's entries.
    pub fn entry_names(&self) -> Result<Vec<&str>, Diagnostic> {
        let error = || self.invalid(r#"it is a table, so list its entries, as in ["a", "b"]"#);
        if matches!(self.allowed, Allowed::Range { .. }) {
            return Err(error());
        }
        let mut names = Vec::new();
        for item in self.allowed.values() {
            let Node::Text(name) = &item.value else { return Err(error()) };
            if name.contains(ANY_NAME) {
                return Err(self.invalid("name each entry in full: a list has no patterns"));
            }
            names.push(name.as_str());
        }
        Ok(names)
    }

    fn not_a_number_error(&self) -> Diagnostic {
        self.invalid(r#"a range is for numbers; otherwise list the values, as in ["a", "b"]"#)
    }

    /// Builds the "rule is not valid" error, with `fix` as its advice.
    pub fn invalid(&self, fix: &str) -> Diagnostic {
        let message = format!("the rule for {} is not valid", quoted_key(&self.key.as_pattern()));
        self.locate(Diagnostic::error(Problem::InvalidValue, message).with_fix(fix))
    }

    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        problem.at(self.origin.location.clone()).about(self.key.as_pattern())
    }
}
