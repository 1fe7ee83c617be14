//! A rule in the `[policy.allow]` table of an administrator's policy. Such a rule limits the values
//! that other sources may set. These types are used for flags and settings as well as for the keys
//! of tables.

use std::fmt;
use std::sync::Arc;

use super::shape::{Shape, Wanted};
use super::values::{float_of, scalar_text};
use crate::config::{Node, Origin};
use crate::report::{Diagnostic, Problem};

/// The values that a rule allows.
#[derive(Clone)]
pub(crate) enum Allowed<T> {
    /// Both bounds are included.
    Range { min: Option<T>, max: Option<T> },
    /// A list of at least one value. For a rule on a table, the list holds the names of the entries
    /// that may exist.
    OneOf(Vec<T>),
    /// Only the policy may set the key.
    Nothing,
}

/// `Debug` omits the values, since they may be secrets.
impl<T> fmt::Debug for Allowed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Allowed").finish_non_exhaustive()
    }
}

impl<T> Allowed<T> {
    /// Returns the bound that replaces an out-of-range `number`. Returns `None` if `number` is in
    /// range, or if the rule is not a range. `to_number` converts a bound for the comparison.
    pub fn nearer_bound(&self, number: f64, to_number: impl Fn(&T) -> f64) -> Option<&T> {
        match self {
            Self::Range { min: Some(min), .. } if number < to_number(min) => Some(min),
            Self::Range { max: Some(max), .. } if number > to_number(max) => Some(max),
            _ => None,
        }
    }
}

/// The phrases that describe a rule in messages.
#[derive(Debug)]
pub(crate) struct RuleText {
    /// What the rule does, such as "allows only 1 to 9". In a message, these words follow the
    /// policy's name.
    pub words: String,
    /// The policy that has the rule, and the rule's line in the policy file.
    pub origin: Arc<Origin>,
    /// Whom users should ask about the rule, if the policy says so.
    pub contact: Option<String>,
    /// What a user can do without the administrator, such as "choose a value in that range".
    pub alternative: Option<&'static str>,
}

impl RuleText {
    /// Why a value has no effect, such as "the policy allows only 1 to 9".
    pub fn cause(&self) -> String {
        format!("{} {}", self.origin.name, self.words)
    }

    /// How to get the rule changed, such as "ask your administrator to change ...".
    pub fn way_to_undo(&self) -> String {
        self.origin.way_to_undo(&self.origin.whole())
    }

    /// A note that says what the rule allows, and whom to ask for a change.
    pub fn note(&self) -> Diagnostic {
        Diagnostic::note(Problem::Overridden, self.cause()).with_fix(self.way_to_undo())
    }
}

/// A policy's rule on the keys of one table.
#[derive(Debug, Clone)]
pub(crate) struct TableLimit {
    /// The path of the keys that the rule covers, relative to the table. `*` matches any one name.
    pub pattern: Vec<String>,
    pub allowed: Allowed<Node>,
    pub text: Arc<RuleText>,
    /// The names of the policies that the rule does not apply to: the rule's own policy, and the
    /// policies with higher precedence.
    pub exempt: Vec<String>,
}

impl TableLimit {
    /// Whether the rule applies to values from `origin`.
    pub fn binds(&self, origin: &Origin) -> bool {
        // Only the values that an exempt policy's file sets directly are exempt. A replacement
        // value from one of that policy's rules is not exempt.
        !(origin.is_lock && origin.is_file() && self.exempt.contains(&origin.name))
    }
}

/// Whether a key of this shape holds a table. For such a key, a rule lists the names of the allowed
/// entries. For any other key, a rule lists the allowed values.
pub(super) fn has_entries(shape: &Shape, value: &Node) -> bool {
    match shape.wanted() {
        Wanted::Map | Wanted::Struct(_) => true,
        Wanted::Any => value.as_table().is_some(),
        _ => false,
    }
}

/// Whether a key of this shape would read `first` and `second` as the same value, like `1` and
/// `"1"`.
pub(super) fn is_same_value(shape: &Shape, first: &Node, second: &Node) -> bool {
    if first == second {
        return true;
    }
    match shape.wanted() {
        Wanted::Boolean => first.as_bool().is_some() && first.as_bool() == second.as_bool(),
        Wanted::Number => number_in(first).is_some() && number_in(first) == number_in(second),
        _ => scalar_text(first).is_some() && scalar_text(first) == scalar_text(second),
    }
}

/// The value of `node` as a number. A string that holds a number is converted.
pub(crate) fn number_in(node: &Node) -> Option<f64> {
    let number = match node {
        Node::Integer(number) => *number as f64,
        Node::Other(text) => float_of(&text.replace('_', ""))?,
        Node::Text(text) => float_of(text.trim())?,
        _ => return None,
    };
    if number.is_nan() { None } else { Some(number) }
}
