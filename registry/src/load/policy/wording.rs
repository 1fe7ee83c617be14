//! Describing a rule of `[policy.allow]` in words, for messages and explanations.

use super::Allowed;
use crate::model::Value;
use crate::text::quoted_key;

/// Describes a rule that allows only the listed `entries` inside the table `table_key`.
pub(super) fn describe_entries(table_key: &str, entries: &[&str]) -> String {
    let table = quoted_key(table_key);
    if entries.is_empty() {
        return format!("lets nobody else set {table}");
    }
    let names = Vec::from_iter(entries.iter().copied().map(quoted_key));
    format!("allows only {} in {table}", join_list(names, "and"))
}

/// Describes a rule, such as "allows only 1 to 9". In a message, the description follows the
/// policy's name.
pub(super) fn describe(allowed: &Allowed<Value>) -> String {
    let show = Value::to_string;
    match allowed {
        Allowed::Nothing => "lets nobody else set it".to_owned(),
        Allowed::OneOf(values) => {
            format!("allows only {}", join_list(values.iter().map(show).collect(), "or"))
        }
        Allowed::Range { min, max } => match (min.as_ref().map(show), max.as_ref().map(show)) {
            (Some(min), Some(max)) => format!("allows only {min} to {max}"),
            (Some(min), None) => format!("allows no less than {min}"),
            (None, Some(max)) => format!("allows no more than {max}"),
            (None, None) => "allows any value".to_owned(),
        },
    }
}

/// Joins `items` as in "a, b or c". A long list is shortened, since the message also gives the
/// rule's line.
fn join_list(mut items: Vec<String>, conjunction: &str) -> String {
    const MAX_LISTED: usize = 10;
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => {
            format!("{} {conjunction} {last}", others.join(", "))
        }
        _ => items.concat(),
    }
}
