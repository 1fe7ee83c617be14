//! The methods of [`KeyExplanation`] that say what a policy permits. With them a program applies the
//! policy to a value that reaches it in another way, such as an option of its own.

use super::decide::decide;
use super::{KeyExplanation, Reason, Row, Status, winner};
use crate::load::Allowed;
use crate::model::{Diagnostic, Source, Value};

impl KeyExplanation {
    /// Whether a policy sets the value directly. If a rule only replaced a forbidden value, the key
    /// is not locked, since the user can still choose an allowed value.
    pub fn is_locked(&self) -> bool {
        self.winner().is_some_and(|row| row.source.is_lock() && row.has_entry())
    }

    /// If a policy's rule limits the key, returns a note that says what the rule allows, where it is
    /// written, and whom to ask.
    pub fn rule(&self) -> Option<Diagnostic> {
        Some(self.rows().iter().find_map(Row::rule)?.note())
    }

    /// Whether the policy's rules allow `text` as the value. The text is read as `set` reads it.
    ///
    /// A program with an option of its own for this key can apply the policy to that option.
    pub fn allows(&self, text: &str) -> bool {
        self.judge(Row::new(Source::CommandLine, Reason::Given), text).is_none()
    }

    /// Judges the value of `other` as if its source had given it for this key. Returns the
    /// [note](Self::rule) on a rule that refuses it. A missing value is not refused.
    pub fn rule_against(&self, other: &Self) -> Option<Diagnostic> {
        let row = other.winner().cloned()?.because(Reason::Given);
        self.judge(row, &other.value()?.exposed())
    }

    /// The [note](Self::rule) on a rule that lists the key's values, unless its policy has locked the
    /// key. Such a list also rules out whatever the program would do without a value.
    pub fn list_rule(&self) -> Option<Diagnostic> {
        let open_rows = self.rows().iter().take_while(|row| !(row.wins() && self.is_locked()));
        let mut rules = open_rows.filter_map(|row| match &row.reason {
            Reason::Rule(rule) if matches!(rule.allowed, Allowed::OneOf(_)) => Some(rule),
            _ => None,
        });
        Some(rules.next()?.note())
    }

    fn judge(&self, own: Row, text: &str) -> Option<Diagnostic> {
        let mut rules = Vec::new();
        for row in self.rows().iter().rev() {
            let Some(rule) = row.rule() else { continue };
            if own.origin.as_ref().is_some_and(|origin| !rule.binds(origin)) {
                continue;
            }
            match row.reason {
                Reason::TableRule(_) if own.is_chosen() => return Some(rule.note()),
                Reason::TableRule(_) => {}
                _ => rules.push(rule),
            }
        }
        let last_rule = rules.last().copied()?;
        let Ok(value) = self.parse(text) else { return Some(last_rule.note()) };
        let mut rows = vec![own.answering(Some(value.clone()))];
        decide(&mut rows, rules);
        let is_kept = |decided: &Value| decided.is_same_as(&value);
        if winner(&rows).and_then(Row::value).is_some_and(is_kept) {
            return None;
        }
        let rule = rows.iter().find_map(|row| match &row.status {
            Status::Refused(rule) => Some(rule),
            _ => None,
        });
        Some(rule.or(winner(&rows).and_then(Row::rule)).unwrap_or(last_rule).note())
    }
}
