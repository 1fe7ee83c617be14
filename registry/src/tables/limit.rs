//! What a policy's rule allows, for a table's key and for a flag or a setting alike.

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
    /// It has at least one. On a table, these are the names of the entries that may exist.
    OneOf(Vec<T>),
    /// Only the policy may set the key.
    Nothing,
}

/// Without the values, which may be secrets.
impl<T> fmt::Debug for Allowed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Allowed").finish_non_exhaustive()
    }
}

impl<T> Allowed<T> {
    /// For a range: the bound that takes the place of a value of this `size`, if it is outside.
    pub fn nearer_bound(&self, size: f64, size_of: impl Fn(&T) -> f64) -> Option<&T> {
        match self {
            Self::Range { min: Some(min), .. } if size < size_of(min) => Some(min),
            Self::Range { max: Some(max), .. } if size > size_of(max) => Some(max),
            _ => None,
        }
    }
}

/// What messages say about a rule.
#[derive(Debug)]
pub(crate) struct RuleText {
    /// Completes "the policy ...", as in "allows only 1 to 9".
    pub words: String,
    /// Its policy, and its line there.
    pub origin: Arc<Origin>,
    pub contact: Option<String>,
    /// What a user can do without the administrator. It completes "to change that, ...".
    pub alternative: Option<&'static str>,
}

impl RuleText {
    /// Completes "the value has no effect: ...".
    pub fn cause(&self) -> String {
        format!("{} {}", self.origin.name, self.words)
    }

    /// Completes "to change that, ...".
    pub fn way_to_undo(&self) -> String {
        self.origin.way_to_undo(&self.origin.whole())
    }

    /// What it is, and whom to ask about it.
    pub fn note(&self) -> Diagnostic {
        Diagnostic::note(Problem::Overridden, self.cause()).with_fix(self.way_to_undo())
    }
}

/// A policy's rule on the keys of one table.
#[derive(Debug, Clone)]
pub(crate) struct TableLimit {
    /// From the table down. `*` is any one name.
    pub pattern: Vec<String>,
    pub allowed: Allowed<Node>,
    pub text: Arc<RuleText>,
    /// The names of the policies that it does not bind: its own, and the stronger ones.
    pub exempt: Vec<String>,
}

impl TableLimit {
    pub fn binds(&self, origin: &Origin) -> bool {
        // A value that another rule has put in is in no file, and this rule binds it too.
        !(origin.is_lock && origin.is_file() && self.exempt.contains(&origin.name))
    }
}

/// Whether a list for a key of this shape names its entries, as opposed to its values.
pub(super) fn has_entries(shape: &Shape, value: &Node) -> bool {
    match shape.wanted() {
        Wanted::Map | Wanted::Struct(_) => true,
        Wanted::Any => value.as_table().is_some(),
        _ => false,
    }
}

/// Whether the type would read the two as the same value.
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

/// The number that `node` is, or that it converts to.
pub(crate) fn number_in(node: &Node) -> Option<f64> {
    let number = match node {
        Node::Integer(number) => *number as f64,
        Node::Other(text) => float_of(&text.replace('_', ""))?,
        Node::Text(text) => float_of(text.trim())?,
        _ => return None,
    };
    if number.is_nan() { None } else { Some(number) }
}
