//! A rule of `[policy.allow]`, after it has been checked and matched to the declarations.

use crate::catalog::Index;
use crate::config::Node;
use crate::declare::{Rule, Value};
use crate::report::{Diagnostic, Location};
use crate::tables::Allowed;

/// A valid entry of `[policy.allow]`.
#[derive(Debug, Clone)]
pub(super) struct AllowRule {
    /// The key that the rule covers, in canonical form.
    pub key: String,
    /// What the rule does, such as "allows only 1 to 9". In a message it follows the policy's name.
    pub description: String,
    /// What the user can do without asking the administrator, such as "choose one of those".
    pub alternative: Option<&'static str>,
    pub place: Location,
    pub targets: Vec<Target>,
    /// Mistakes in the rule that do not stop it from being enforced.
    pub warnings: Vec<Diagnostic>,
}

/// One flag, setting or group of table keys that a rule covers, with the values that the rule
/// allows.
#[derive(Debug, Clone)]
pub(super) enum Target {
    /// A flag or a setting.
    Declared { index: Index, allowed: Allowed<Value> },
    /// The keys that match `pattern` in one table. `position` is the table's index in the program's
    /// list of tables. If `lists_entry_names` is true, `allowed` holds the names of a table's
    /// entries, not values.
    Table { position: usize, pattern: Vec<String>, allowed: Allowed<Node>, lists_entry_names: bool },
}

impl Target {
    /// Whether the rule can supply a replacement for a refused value.
    pub fn may_supply_replacement(&self) -> bool {
        !matches!(
            self,
            Self::Declared { allowed: Allowed::Nothing, .. }
                | Self::Table { allowed: Allowed::Nothing, .. }
                | Self::Table { lists_entry_names: true, .. }
        )
    }
}

/// Converts a number, a size or a time for comparison with a range's bounds. A value that means "no
/// limit" becomes infinity.
pub(super) fn comparable_number(value_type: Rule, value: &Value) -> f64 {
    match (value_type, value) {
        (Rule::Limit { .. } | Rule::TimeoutMs, Value::Integer(0)) => f64::INFINITY,
        (_, Value::Integer(number)) => *number as f64,
        (_, Value::Number(number)) => *number,
        (_, Value::Duration(duration)) => duration.as_secs_f64(),
        // The value must be a secret, inherited from a fallback setting. Do not compare it: the
        // result would reveal something about the secret.
        _ => f64::INFINITY,
    }
}
