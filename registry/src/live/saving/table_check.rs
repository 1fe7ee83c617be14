//! Checking a change to a table against the table's other sources, before it is saved.

use std::sync::Arc;

use super::Destination;
use super::assignment::Assignment;
use crate::load::unused_typed_keys;
use crate::model::{Diagnostic, Problem, Severity};
use crate::resolve::{EntryName, Snapshot, TableState};
use crate::text::{quoted, quoted_key};
use crate::toml::Document;

impl Assignment<'_> {
    /// Fails if changing `file` from `old` to `new` makes the table invalid, or adds a key that the
    /// table's type does not read.
    ///
    /// If the table was already invalid, an error does not stop the edit. Otherwise a file with two
    /// mistakes could never be repaired.
    pub fn check_table(
        &self,
        snapshot: &Snapshot,
        file: Destination,
        [old, new]: [&Arc<Document>; 2],
    ) -> Result<(), Diagnostic> {
        let (target, source) = (&self.target, file.source());
        let Some(table) = target.table() else { return Ok(()) };
        let [old_part, new_part] = [old, new]
            .map(|document| snapshot.inputs.layer_of(source, document).part(target.index));
        // The table is checked as it is now, and also without the rules and the sources that override
        // the file. Those may hide an invalid value today, and be gone tomorrow.
        let with_all = snapshot.table_at(target.index).input.clone();
        let mut without_stronger = with_all.clone();
        without_stronger.rules_from = None;
        without_stronger.parts.retain(|part| !part.origin.source.beats(source));
        for input in [with_all, without_stronger] {
            let state_with = |part: &_| {
                let mut input = input.clone();
                input.replace(source, [Clone::clone(part)]);
                TableState::new(target.index, input, &snapshot.inputs, None)
            };
            let edited = state_with(&new_part);
            if let Some(error) = &edited.error
                && state_with(&old_part).error.is_none()
            {
                return Err(self.not_saved_error(error));
            }
            let Some(value) = new_part.root().and_then(|root| table.find(root, &target.path))
            else {
                continue;
            };
            if let Some(unused) = unused_typed_keys(target, value, edited.item()).first() {
                return Err(unused.error(target));
            }
            // The merge ignores an entry that has none of the `defined_by` keys, so refuse to add to one.
            if let Some(note) =
                edited.undefined_entry_at(&target.path).filter(|_| input.rules_from.is_some())
            {
                return Err(self.not_saved_error(note));
            }
        }
        Ok(())
    }

    /// A warning for each name in the new value that should be an entry of a table, and is none.
    pub fn unknown_entries(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let warning = |name| Some(snapshot.unknown_entry(name)?.with_severity(Severity::Warning));
        self.entry_names().iter().filter_map(warning).collect()
    }

    /// Fails if the new value names an entry that neither `snapshot` nor the `new` file has. A
    /// project's file is for other users too, who may have that entry.
    pub fn check_entry_names(
        &self,
        snapshot: &Snapshot,
        file: Destination,
        new: &Arc<Document>,
    ) -> Result<(), Diagnostic> {
        for used in self.entry_names().iter().filter(|_| file == Destination::User) {
            let Some(warning) = snapshot.unknown_entry(used) else { continue };
            let is_in_file = snapshot.entry_key(used.table, &used.name).is_some_and(|entry| {
                let part = snapshot.inputs.layer_of(file.source(), new).part(entry.index);
                entry
                    .table()
                    .zip(part.root())
                    .is_some_and(|(table, root)| table.find(root, &entry.path).is_some())
            });
            if !is_in_file {
                let (name, table) = (quoted(&used.name), used.table);
                let message =
                    format!("nothing is saved, since {name} matches no table under [{table}]");
                let error = Diagnostic::error(Problem::UnknownName, message);
                return Err(error.with_fix(warning.fix().unwrap_or_default()));
            }
        }
        Ok(())
    }

    fn entry_names(&self) -> Vec<EntryName<'_>> {
        self.new.iter().flat_map(|(_, node)| EntryName::in_new_value(&self.target, node)).collect()
    }

    fn not_saved_error(&self, cause: &Diagnostic) -> Diagnostic {
        let fix = match (cause.problem(), &self.new) {
            (Problem::Missing, Some(_)) => {
                r#"set the whole entry at once, as an inline table: '{ key = "value", ... }'"#
            }
            (Problem::Missing, None) => "remove the whole entry",
            _ => cause.fix().unwrap_or_default(),
        };
        let key = quoted_key(&self.target.name());
        let message = format!("{key} is not saved, since then {}", cause.message());
        Diagnostic::error(cause.problem(), message).with_fix(fix)
    }
}
