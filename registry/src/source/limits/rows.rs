//! Applying the rules to what the sources have said about one flag or setting.

use super::{Limits, PolicyLimits};
use crate::catalog::Index;
use crate::declare::{Rule, Subject, Value, expand_tilde};
use crate::source::{Credentials, Kind, Layer, Query, Source};
use crate::tables::{Allowed, RuleText};

impl Limits {
    /// Each rule adds a row just below its policy's own. That row decides if the rule gives the value.
    pub fn narrow(&self, query: &mut Query<'_>) {
        for policy in &self.policies {
            policy.narrow(query);
        }
    }
}

impl PolicyLimits {
    fn narrow(&self, query: &mut Query<'_>) {
        let mut rows = query.layers.iter().enumerate().filter(|(_, row)| row.source().is_lock());
        let Some((own_row, _)) = rows.nth(self.row) else { return };
        let start = own_row + 1;

        for (_, allowed, text) in self.allow.iter().filter(|(index, ..)| *index == query.index) {
            let (rule, below) = (query.subject.rule(), &mut query.layers[start..]);
            let row = match allowed {
                Allowed::Nothing => keep_default(below, text),
                Allowed::Range { .. } => keep_in_range(below, allowed, rule, text),
                Allowed::OneOf(values) => {
                    let environment = &query.inputs.options.environment;
                    let expanded = |value: &Value| match value {
                        Value::Path(path) => expand_tilde(path.clone(), environment)
                            .map_or(value.clone(), Value::Path),
                        _ => value.clone(),
                    };
                    keep_listed(below, &Vec::from_iter(values.iter().map(expanded)), rule, text)
                }
            };
            query.layers.insert(start, row);
        }

        if let (Subject::Flag(flag), Some((stages, text))) = (query.subject, &self.stages)
            && !stages.contains(&flag.stage())
            && !flag.default_enabled()
            && !self.turns_on(query.index)
        {
            query.layers.insert(start, deciding_row(text, Some(Value::Bool(false))));
        }
    }

    /// Whether a rule allows this flag only to be on. `stages` does not bind the policy itself.
    fn turns_on(&self, flag: Index) -> bool {
        self.allow.iter().any(|(index, allowed, _)| {
            *index == flag
                && matches!(allowed, Allowed::OneOf(values) if values[..] == [Value::Bool(true)])
        })
    }
}

/// An empty list locks the key at its default. A kill switch still turns a flag off.
fn keep_default(below: &mut [Layer<Value>], text: &RuleText) -> Layer<Value> {
    let stands = |row: &Layer<Value>| {
        row.decides && (!row.source().is_chosen() || row.source() == Source::KillSwitch)
    };
    let Some(position) = below.iter().position(stands) else { return Layer::of_rule(text) };
    if below[position].source() != Source::KillSwitch {
        return deciding_row(text, below[position].value().cloned());
    }
    for row in below[..position].iter_mut().filter(|row| row.decides) {
        row.refuse(text);
    }
    Layer::of_rule(text)
}

fn keep_in_range(
    below: &[Layer<Value>],
    range: &Allowed<Value>,
    rule: Rule,
    text: &RuleText,
) -> Layer<Value> {
    let asked = below.iter().find(|row| row.decides).and_then(Layer::value);
    // A fraction such as a temperature is no limit, so the range must not give it a value.
    if asked.is_none() && matches!(rule, Rule::Number) {
        return Layer::of_rule(text);
    }
    // A count, a size or a time that has no value sets no limit.
    let size = asked.map_or(f64::INFINITY, |value| size_of(rule, value));
    let Some(bound) = range.nearer_bound(size, |bound| size_of(rule, bound)) else {
        return Layer::of_rule(text);
    };
    deciding_row(text, Some(bound.clone()))
}

fn keep_listed(
    below: &mut [Layer<Value>],
    values: &[Value],
    rule: Rule,
    text: &RuleText,
) -> Layer<Value> {
    if below.iter().find(|row| row.decides).and_then(Layer::value).is_none() {
        return Layer::of_rule(text);
    }
    // A switch with one allowed value is locked, which `--engine` and the panel must know.
    if let ([only], Rule::Boolean | Rule::ExactlyOne | Rule::OptOut) = (values, rule) {
        return deciding_row(text, Some(only.clone()));
    }
    for row in below.iter_mut().filter(|row| row.decides) {
        match row.value() {
            Some(value) if values.contains(value) => return Layer::of_rule(text),
            Some(_) => row.refuse(text),
            None => break,
        }
        // What lies below a condition that is not met is not read.
        if row.source().info().kind == Kind::Condition {
            break;
        }
    }
    deciding_row(text, values.first().cloned())
}

fn deciding_row(text: &RuleText, value: Option<Value>) -> Layer<Value> {
    let mut row = Layer::deciding_by_rule(text, value);
    row.credentials = Credentials::TRUSTED_FILE;
    row
}

/// A number, a size or a time, for comparing with a range's bounds. "No limit" is the largest.
pub(super) fn size_of(rule: Rule, value: &Value) -> f64 {
    match (rule, value) {
        (Rule::Limit { .. } | Rule::TimeoutMs, Value::Integer(0)) => f64::INFINITY,
        (_, Value::Integer(number)) => *number as f64,
        (_, Value::Number(number)) => *number,
        (_, Value::Duration(duration)) => duration.as_secs_f64(),
        // The setting falls back to a secret, whose size must not show.
        _ => f64::INFINITY,
    }
}
