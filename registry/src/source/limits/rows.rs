//! Applying a policy's rules to one flag or setting. Each source has already added its value as a
//! row (a [`Layer`]). The rows are ordered highest precedence first. A rule limits the rows below
//! its policy's row.

use super::rule::comparable_number;
use super::{Limits, PolicyLimits};
use crate::catalog::Index;
use crate::declare::{Rule, Subject, Value, expand_tilde};
use crate::source::{CredentialRules, Kind, Layer, Query, Source};
use crate::tables::{Allowed, RuleText};

impl Limits {
    /// Applies every rule. Each rule adds a row directly after its policy's row. The rule's row
    /// wins if the rule replaces the value.
    pub fn narrow(&self, query: &mut Query<'_>) {
        for policy in &self.policies {
            policy.narrow(query);
        }
    }
}

impl PolicyLimits {
    fn narrow(&self, query: &mut Query<'_>) {
        let mut rows = query.layers.iter().enumerate().filter(|(_, row)| row.source().is_lock());
        let Some((policy_row, _)) = rows.nth(self.policy_index) else { return };
        let first_weaker_index = policy_row + 1;

        for (_, allowed, text) in self.allow.iter().filter(|(index, ..)| *index == query.index) {
            let (value_type, weaker_rows) =
                (query.subject.rule(), &mut query.layers[first_weaker_index..]);
            let row = match allowed {
                Allowed::Nothing => enforce_default(weaker_rows, text),
                Allowed::Range { .. } => enforce_range(weaker_rows, allowed, value_type, text),
                Allowed::OneOf(values) => {
                    let environment = &query.inputs.options.environment;
                    let expanded = |value: &Value| match value {
                        Value::Path(path) => expand_tilde(path.clone(), environment)
                            .map_or(value.clone(), Value::Path),
                        _ => value.clone(),
                    };
                    enforce_list(
                        weaker_rows,
                        &Vec::from_iter(values.iter().map(expanded)),
                        value_type,
                        text,
                    )
                }
            };
            query.layers.insert(first_weaker_index, row);
        }

        if let (Subject::Flag(flag), Some((stages, text))) = (query.subject, &self.stages)
            && !stages.contains(&flag.stage())
            && !flag.default_enabled()
            && !self.forces_on(query.index)
        {
            query.layers.insert(first_weaker_index, deciding_row(text, Some(Value::Bool(false))));
        }
    }

    /// Whether this policy has the rule `[true]` for the flag. That rule takes precedence over the
    /// policy's own `stages`.
    fn forces_on(&self, flag: Index) -> bool {
        self.allow.iter().any(|(index, allowed, _)| {
            *index == flag
                && matches!(allowed, Allowed::OneOf(values) if values[..] == [Value::Bool(true)])
        })
    }
}

/// Applies a rule that allows no values (`[]`). Such a rule locks the flag or setting at its
/// default. A kill switch can still turn a flag off.
fn enforce_default(weaker_rows: &mut [Layer<Value>], text: &RuleText) -> Layer<Value> {
    let is_permitted = |row: &Layer<Value>| {
        row.can_win
            && (!row.source().is_explicit_or_rollout() || row.source() == Source::KillSwitch)
    };
    let Some(position) = weaker_rows.iter().position(is_permitted) else {
        return Layer::of_rule(text);
    };
    if weaker_rows[position].source() != Source::KillSwitch {
        return deciding_row(text, weaker_rows[position].value().cloned());
    }
    for row in weaker_rows[..position].iter_mut().filter(|row| row.can_win) {
        row.refuse(text);
    }
    Layer::of_rule(text)
}

/// Applies a range, and returns the rule's row. A value outside the range is replaced by the
/// nearest bound.
fn enforce_range(
    weaker_rows: &[Layer<Value>],
    range: &Allowed<Value>,
    value_type: Rule,
    text: &RuleText,
) -> Layer<Value> {
    let requested = weaker_rows.iter().find(|row| row.can_win).and_then(Layer::value);
    // A decimal setting, such as a temperature, stays unset if nobody sets it.
    if requested.is_none() && matches!(value_type, Rule::Number) {
        return Layer::of_rule(text);
    }
    // For a count, a size or a time, "not set" means unlimited, which is above any maximum.
    let number = requested.map_or(f64::INFINITY, |value| comparable_number(value_type, value));
    let Some(bound) = range.nearer_bound(number, |bound| comparable_number(value_type, bound))
    else {
        return Layer::of_rule(text);
    };
    deciding_row(text, Some(bound.clone()))
}

/// Applies a list of allowed values, and returns the rule's row. Values that are not listed are
/// refused. If no allowed value remains, the first listed value applies.
fn enforce_list(
    weaker_rows: &mut [Layer<Value>],
    values: &[Value],
    value_type: Rule,
    text: &RuleText,
) -> Layer<Value> {
    if weaker_rows.iter().find(|row| row.can_win).and_then(Layer::value).is_none() {
        return Layer::of_rule(text);
    }
    // A rule that allows only one boolean value amounts to a lock. Make the rule's row win, so that
    // `--engine` and the panel treat the rule as a lock.
    if let ([only_value], Rule::Boolean | Rule::TrueOnlyIf1 | Rule::OptOut) = (values, value_type) {
        return deciding_row(text, Some(only_value.clone()));
    }
    for row in weaker_rows.iter_mut().filter(|row| row.can_win) {
        match row.value() {
            Some(value) if values.contains(value) => return Layer::of_rule(text),
            Some(_) => row.refuse(text),
            None => break,
        }
        // An unmet condition makes all weaker sources irrelevant.
        if row.source().info().kind == Kind::Condition {
            break;
        }
    }
    deciding_row(text, values.first().cloned())
}

fn deciding_row(text: &RuleText, value: Option<Value>) -> Layer<Value> {
    let mut row = Layer::deciding_by_rule(text, value);
    row.credential_rules = CredentialRules::TRUSTED_FILE;
    row
}
