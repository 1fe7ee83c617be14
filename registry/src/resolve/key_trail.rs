//! Building the explanation of one key of a table. The explanation has a row (a [`Layer`]) for each
//! source that sets the table, and a row for each policy rule that covers the key.
//!
//! A [`Part`] holds the table's values from one file, environment variable or override.

use std::ptr;
use std::sync::Arc;

use super::tables::TableState;
use super::trail::Trail;
use crate::config::{ConfigValue, Origin};
use crate::declare::Value;
use crate::source::{Advice, Layer, Source};
use crate::tables::{Part, Refusal, TableLimit};

const MAX_NOTES: usize = 20;

pub(super) struct KeyTrail<'a> {
    state: &'a TableState,
    path: &'a [String],
    /// The key's value in the merged table.
    merged_value: Option<ConfigValue<'a>>,
    /// The policy's refusals of this key, of its parent tables and of its nested keys.
    refusals: Vec<&'a Refusal>,
    rows: Vec<Layer<Value>>,
}

impl<'a> KeyTrail<'a> {
    /// The value of the key at `path`, and the reasons for that value.
    pub fn explain(state: &'a TableState, path: &'a [String]) -> (Option<Value>, Trail<Value>) {
        let merged_value = state.table.find(state.merged.root(), path);
        let refusals = state.refusals_about(path).collect();
        let mut trail = Self { state, path, merged_value, refusals, rows: Vec::new() };

        let covers_key = |limit: &&TableLimit| state.table.pattern_covers(&limit.pattern, path);
        let mut limits = state.limits.iter().rev().filter(covers_key).peekable();
        for part in &state.parts {
            while let Some(limit) = limits.next_if(|limit| limit.binds(&part.origin)) {
                trail.add_rule(limit);
            }
            trail.add_part(part);
        }
        limits.for_each(|limit| trail.add_rule(limit));
        (merged_value.and_then(|value| trail.to_value(value)), trail.finish())
    }

    fn to_value(&self, value: ConfigValue<'_>) -> Option<Value> {
        Some(self.state.table.to_value(&mut self.path.to_vec(), value.node()?))
    }

    fn is_winner(&self, origin: &Origin) -> bool {
        self.merged_value
            .and_then(ConfigValue::origin)
            .is_some_and(|winner| ptr::eq(winner, origin))
    }

    fn has_winner(&self) -> bool {
        self.rows.iter().any(Layer::wins)
    }

    /// Adds the row for a policy rule. The rule wins if it supplied the value, or if its refusal
    /// left the key without a value.
    fn add_rule(&mut self, limit: &TableLimit) {
        let is_by_this_rule = |refusal: &&Refusal| Arc::ptr_eq(&refusal.rule, &limit.text);
        let has_refused_every_value =
            self.merged_value.is_none() && self.refusals.iter().any(is_by_this_rule);
        if self.has_winner() || !(has_refused_every_value || self.is_winner(&limit.text.origin)) {
            return self.rows.push(Layer::of_rule(&limit.text));
        }
        let value = self.merged_value.and_then(|value| self.to_value(value));
        let mut row = Layer::deciding_by_rule(&limit.text, value);
        row.wins = true;
        self.rows.push(row);
    }

    fn add_part(&mut self, part: &Part) {
        let (origin, table) = (&part.origin, self.state.table);
        let source = Source::ORDER[origin.source_rank];
        if part.unsets.as_ref().is_some_and(|unset| table.pattern_covers(unset, self.path)) {
            let advice = Advice::for_key(&origin.name, origin.way_to_undo(&origin.whole()));
            let advice = Advice { cause: format!("{} unsets it", origin.name), ..advice };
            return self
                .rows
                .push(Layer::deciding(source, None, "unsets it").with_advice(|_| advice));
        }
        let Some(part_value) = part.root().and_then(|root| table.find(root, self.path)) else {
            if origin.is_file() {
                self.rows.push(Layer::new(source, None, "not set").at(origin.whole()));
            }
            return;
        };

        // The merged table as a whole does not come from any single part. So when the whole table
        // is explained, the part of highest precedence is shown as the winner.
        let wins_for_whole_table = self.path.is_empty()
            && self.merged_value.is_some()
            && self.rows.iter().all(|row| !row.can_win);
        let wins = self.is_winner(origin) || wins_for_whole_table;
        let is_left_out = !wins && !self.has_winner();
        let remark = if is_left_out { "left out of the merge" } else { "" };
        let mut row = Layer::new(source, self.to_value(part_value), remark);
        if origin.is_file() || origin.whole().variable_name().is_some() {
            row = row.at(part_value.location());
        }
        (row.wins, row.can_win) = (wins, !is_left_out);
        row = row.with_advice(|_| {
            Advice::for_key(&origin.name, origin.way_to_undo(&part_value.location()))
        });

        let refuses_this_value = |refusal: &&&Refusal| {
            Arc::ptr_eq(&refusal.origin, origin) && refusal.path.len() <= self.path.len()
        };
        if let Some(refusal) = self.refusals.iter().find(refuses_this_value) {
            row.refuse(&refusal.rule);
        }
        self.rows.push(row);
    }

    fn finish(self) -> Trail<Value> {
        let Self { state, path, refusals, rows, .. } = self;
        let is_left_out = |row: &Layer<Value>| row.value().is_some() && !row.can_win;
        let mut notes = Vec::new();
        if rows.iter().any(is_left_out) {
            notes.extend(state.merged.notes_about(path).cloned());
        }
        // Even if the key's value applies, the policy may have refused some of the keys nested in
        // that value.
        let nested_refusals =
            refusals.into_iter().filter(|refusal| refusal.path.len() > path.len());
        notes.extend(nested_refusals.take(MAX_NOTES).map(|refusal| state.note_on(refusal)));

        let is_user_value_left_out =
            rows.iter().any(|row| row.source() == Source::Config && is_left_out(row));
        let mut trail = Trail::new(rows, notes);
        if is_user_value_left_out && trail.overridden().is_none() {
            trail.set_overridden(state.merged.redefinition_note(path).cloned());
        }
        trail
    }
}
