//! The one place where a policy's rules are applied and a winner is picked, for a flag, a setting
//! and a table's key alike.

use std::sync::Arc;

use super::{Reason, Row, Status};
use crate::declare::Type;
use crate::load::{Allowed, Rule};
use crate::model::{Source, Value};

/// Applies `rules` to `rows`, which are ordered strongest first, and marks the first row with an
/// answer as the winner.
///
/// Each rule adds a row of its own, above the rows that it binds. That row has an answer if the rule
/// replaces theirs.
pub(super) fn decide<'a>(rows: &mut Vec<Row>, rules: impl IntoIterator<Item = &'a Arc<Rule>>) {
    let mut applied = Vec::new();
    for rule in rules {
        let first_bound = first_bound_by(rule, rows);
        let bound_rows = &mut rows[first_bound..];
        let replacement = match &rule.allowed {
            _ if refuse_endpoint(bound_rows, rule) => Replacement::With(None),
            Allowed::Nothing => keep_default(bound_rows, rule),
            Allowed::Range { min, max } => keep_in_range(bound_rows, rule, min, max),
            Allowed::OneOf(values) => keep_listed(bound_rows, rule, values, &applied),
        };
        applied.push(&**rule);
        let row = Row::of(&rule.origin).because(Reason::Rule(rule.clone()));
        let row = match replacement {
            Replacement::None => row,
            Replacement::With(value) => row.answering(value),
        };
        rows.insert(first_bound, row);
    }
    if let Some(winner) = rows.iter_mut().find(|row| row.has_answer()) {
        winner.status = Status::Wins;
    }
}

/// The position of the strongest row that `rule` binds.
pub(super) fn first_bound_by(rule: &Rule, rows: &[Row]) -> usize {
    let is_exempt = |row: &Row| {
        row.source.is_lock() && row.origin.as_ref().is_some_and(|origin| !rule.binds(origin))
    };
    rows.iter().rposition(is_exempt).map_or(0, |position| position + 1)
}

/// Adds a row for each rule that a later file has replaced, below the policies' other rows.
pub(super) fn show_replaced<'a>(
    rows: &mut Vec<Row>,
    rules: impl IntoIterator<Item = &'a Arc<Rule>>,
) {
    for rule in rules {
        let position = rows.iter().rposition(|row| row.source.is_lock()).map_or(0, |last| last + 1);
        rows.insert(position, Row::of(&rule.origin).because(Reason::ReplacedRule(rule.clone())));
    }
}

/// Refuses the endpoint that `rows` ask for, if `rule` guards one and does not allow it. No other
/// takes its place, since the credential beside it was not meant for another.
fn refuse_endpoint(rows: &mut [Row], rule: &Arc<Rule>) -> bool {
    let is_default = |row: &Row| row.source == Source::Default;
    let default = rows.iter().find(|row| row.has_answer() && is_default(row));
    let default = default.and_then(|row| row.value.clone());
    let Some(row) = rows.iter_mut().find(|row| row.has_answer()) else { return false };
    // Nobody has asked for the program's own URL, so a policy may put its own there.
    let is_programs_own = row.source.is_condition()
        || (is_default(row) && row.origin.is_none() && matches!(rule.value_type, Some(Type::Url)));
    let is_forbidden = row.value.as_ref().is_some_and(|value| match rule.allowed {
        Allowed::Nothing => row.value != default,
        _ => !rule.lists(value),
    });
    let is_refused = rule.guards_endpoint && is_forbidden && !is_programs_own;
    if is_refused {
        row.status = Status::Refused(rule.clone());
    }
    is_refused
}

enum Replacement {
    /// The rule leaves the choice to a weaker row.
    None,
    With(Option<Value>),
}

/// `[]` locks a key at its default. A kill switch can still turn a flag off.
fn keep_default(rows: &mut [Row], rule: &Arc<Rule>) -> Replacement {
    let is_permitted =
        |row: &Row| row.has_answer() && (!row.is_chosen() || row.source == Source::KillSwitch);
    match rows.iter().position(is_permitted) {
        Some(position) if rows[position].source == Source::KillSwitch => {
            for row in rows[..position].iter_mut().filter(|row| row.has_answer()) {
                row.status = Status::Refused(rule.clone());
            }
            Replacement::None
        }
        Some(position) => Replacement::With(rows[position].value.clone()),
        None => Replacement::With(None),
    }
}

/// A value outside a range becomes the nearer bound.
fn keep_in_range(
    rows: &[Row],
    rule: &Rule,
    min: &Option<Value>,
    max: &Option<Value>,
) -> Replacement {
    let magnitude = |value: &Value| rule.magnitude(value);
    let bound = match requested(rows).map(magnitude) {
        None if rule.is_unset_unlimited => {
            max.as_ref().filter(|max| magnitude(max) < Some(f64::INFINITY))
        }
        None => None,
        // A word such as "unlimited" may exceed the range. A secret is not compared either, since
        // the result would reveal something about it.
        Some(None) => max.as_ref().or(min.as_ref()),
        Some(number) => (min.as_ref().filter(|min| number < magnitude(min)))
            .or(max.as_ref().filter(|max| number > magnitude(max))),
    };
    bound.map_or(Replacement::None, |bound| Replacement::With(Some(bound.clone())))
}

/// Values that are not listed are refused. If no listed value remains, the first in the list applies.
///
/// What takes a refused value's place must also suit the rules that were `applied` before.
fn keep_listed(
    rows: &mut [Row],
    rule: &Arc<Rule>,
    values: &[Value],
    applied: &[&Rule],
) -> Replacement {
    if requested(rows).is_none() {
        return Replacement::None;
    }
    // A rule that allows only one boolean amounts to a lock, and `--engine` and the panel must see
    // it as one.
    if let [only_value @ Value::Bool(_)] = values
        && rule.value_type.is_none_or(Type::is_boolean)
    {
        return Replacement::With(Some(only_value.clone()));
    }
    let suits_all = |value: &Value| applied.iter().all(|earlier| earlier.lists(value));
    for (position, row) in rows.iter_mut().filter(|row| row.has_answer()).enumerate() {
        match &row.value {
            Some(value) if rule.lists(value) && (position == 0 || suits_all(value)) => {
                return Replacement::None;
            }
            Some(_) => row.status = Status::Refused(rule.clone()),
            None => break,
        }
        // An unmet condition makes all weaker sources irrelevant.
        if row.source.is_condition() {
            break;
        }
    }
    Replacement::With(values.iter().find(|value| suits_all(value)).or(values.first()).cloned())
}

/// The value that would win among `rows`.
fn requested(rows: &[Row]) -> Option<&Value> {
    rows.iter().find(|row| row.has_answer())?.value()
}
