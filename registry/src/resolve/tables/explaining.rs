//! The explanations of a table's keys. They are built only when somebody asks, by the merge itself.

use std::collections::HashMap;
use std::sync::Arc;

use super::TableState;
use super::merger::{Explained, Focus, Refusal};
use crate::load::Layer;
use crate::model::{Diagnostic, Problem};
use crate::resolve::{KeyExplanation, Reason, Row, winner};
use crate::text::quoted_key;

impl TableState {
    /// Explains the key at `path`, with a row for each layer that could set it.
    pub fn explain(&self, path: &[String]) -> KeyExplanation {
        const MAX_NOTES: usize = 20;
        let member = self
            .table
            .group_at(path)
            .filter(|member| !member.name.is_main() && !self.names_of(path).is_empty());
        let main_path = member.map(|member| member.main_path());
        let main_path = main_path.as_deref().unwrap_or(path);
        let (explained, refusals) =
            self.input.merge(self.index, self.table, Focus::Key(main_path), |mut merger, _| {
                (merger.explained.pop(), merger.refusals)
            });
        let (mut rows, merged) = explained.map(|own| (own.rows, own.merged)).unwrap_or_default();
        self.add_rows_without_values(&mut rows, main_path);
        // Even if the key's value applies, a rule may have refused some of the keys inside it.
        let inner_refusals = refusals.iter().filter(|refusal| refusal.path.len() > main_path.len());
        let notes = inner_refusals.take(MAX_NOTES).map(|refusal| self.note_on(refusal)).collect();
        self.explanation(Explained { path: path.to_vec(), rows, merged }, notes)
    }

    /// Explains every key that some source sets, with a row for each source that does. A table counts
    /// as one key if it is empty, or if none of it counts.
    pub fn explain_all(&self) -> Vec<KeyExplanation> {
        let mut all =
            self.input.merge(self.index, self.table, Focus::AllKeys, |merger, _| merger.explained);
        all.retain(|explained| {
            let is_whole_table = explained.path.is_empty() && self.table.shape().is_table();
            !is_whole_table && explained.rows.iter().any(|row| row.has_entry())
        });
        for explained in &mut all {
            if let Some(name) =
                winning_stand_in(&explained.rows).and_then(|key| key.rsplit('.').next())
            {
                explained.path.pop();
                explained.path.push(name.to_owned());
            }
        }
        all.into_iter().map(|explained| self.explanation(explained, Vec::new())).collect()
    }

    fn explanation(
        &self,
        Explained { path, rows, merged }: Explained,
        notes: Vec<Diagnostic>,
    ) -> KeyExplanation {
        let table = merged.filter(|item| item.value.as_table().is_some());
        let value = table.map(|item| self.table.to_value(&mut path.clone(), &item.value));
        // A key and its stand-in hold different things, so only the one that wins has a value.
        let asked = self.table.group_at(&path).map(|member| member.name.key);
        let is_displaced = asked.is_some_and(|asked| {
            winning_stand_in(&rows) != Some(asked.pattern()).filter(|_| asked.is_stand_in)
        });
        let explanation =
            KeyExplanation::new(self.input.catalog.clone(), self.index, path, rows, notes);
        if value.is_some() || is_displaced {
            explanation.with_merged_value(value)
        } else {
            explanation
        }
    }

    /// Adds a row for each layer that says nothing about the key, and for each override that unsets it.
    fn add_rows_without_values(&self, rows: &mut Vec<Row>, path: &[String]) {
        let layers = self.input.rules_from.as_ref().map_or(&[][..], |layers| layers.in_force());
        let speaking = Vec::from_iter(
            rows.iter().filter(|row| row.rule().is_none()).filter_map(|row| row.origin.clone()),
        );
        let speaks = |layer: &Layer| {
            speaking.iter().any(|origin| {
                origin.location == layer.origin.location && origin.name == layer.origin.name
            })
        };
        for group in layers.chunk_by(Layer::is_in_same_policy_as) {
            let weakest = &group[group.len() - 1];
            let may_set_key = weakest.kind.may_set.allows(self.target().declaration())
                && (!weakest.source().is_in_project()
                    || self.table.patterns().may_be_for_projects(path));
            if may_set_key && !group.iter().any(speaks) {
                rows.push(Row::of_silent(weakest));
            }
        }
        let parts = &self.input.parts;
        for part in parts {
            if part.unsets.as_ref().is_some_and(|unset| self.table.is_start_of(unset, path)) {
                rows.push(Row::of(&part.origin).because(Reason::Unsets));
            }
        }
        let positions: HashMap<_, _> =
            parts.iter().map(|part| Arc::as_ptr(&part.origin)).zip(0..).collect();
        rows.sort_by_key(|row| {
            let origin = row.origin.as_ref();
            let position: Option<&usize> =
                origin.and_then(|origin| positions.get(&Arc::as_ptr(origin)));
            (
                row.source.rank(),
                origin.map(|origin| origin.policy_rank),
                row.rule().is_some(),
                position,
            )
        });
    }

    fn note_on(&self, refusal: &Refusal) -> Diagnostic {
        let key = self.target().at(&refusal.path).name();
        let message = format!("{} has no effect: {}", quoted_key(&key), refusal.rule.cause());
        let note = Diagnostic::note(Problem::Overridden, message).at(refusal.location.clone());
        note.with_fix(refusal.rule.way_to_undo()).about(key)
    }
}

/// The pattern of the key whose value wins, if that key stands in for the one that `rows` are about.
fn winning_stand_in(rows: &[Row]) -> Option<&'static str> {
    let row = winner(rows)?;
    let name = row.other_name.or_else(|| row.rule()?.stand_in)?;
    if name.is_stand_in { Some(name.pattern()) } else { None }
}

impl KeyExplanation {
    /// A note if the key has no value because its stand-in wins, or the key that it stands in for.
    pub(crate) fn displacement(&self) -> Option<Diagnostic> {
        let winner = self.winner().filter(|row| row.value.is_some() && self.value().is_none())?;
        let place = winner.location()?;
        let note =
            Diagnostic::note(Problem::Overridden, format!("the key at {place} takes its place"));
        Some(note.with_fix("unset that key"))
    }
}
