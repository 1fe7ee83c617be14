//! Saving a key of a table that was declared with `table!`.
//!
//! Such a table is merged from several sources. A `Part` is what one source contributes.

use std::cell::Cell;
use std::sync::Arc;

use super::project::not_for_projects_error;
use super::secrets::{ensure_all_named, ensure_none_lost, list_of_secrets_error};
use super::{CompletedSave, Destination, SavedValue};
use crate::config::{self, ConfigValue, Document, Edit, Item, Node, Origin};
use crate::live::logging::LoggedValue;
use crate::live::{Registry, record};
use crate::report::{Diagnostic, Problem};
use crate::resolve::{Snapshot, TableState};
use crate::tables::{Part, TableKey, for_each_leaf};
use crate::text::quoted_key;

impl Registry {
    /// Looks up `name` as a key inside a table. Returns `None` if `name` is not in a table.
    ///
    /// If the table's type does not read a key, the user cannot set that key, but can still remove
    /// it from a file.
    pub(super) fn table_key_to_save(
        &self,
        file: Destination,
        name: &str,
        is_removal: bool,
    ) -> Result<Option<TableKey>, Diagnostic> {
        let (snapshot, catalog) = (self.snapshot(), self.catalog());
        let lookup_result = snapshot.inputs.tables.lookup(name, catalog);
        if is_removal
            && catalog.find(name).is_err()
            && let Some(key) = snapshot.inputs.tables.find(name, catalog)
            && let Some(contents) = self.contents_of(file)
            && Edit::table_key(&key.full_path_as_spelt_in(&contents.document), None, catalog)
                .has_entry_in(&contents.document)
        {
            return Ok(Some(key));
        }
        lookup_result
    }

    /// Saves `text` as the value of `key`, or removes the key if `text` is `None`.
    pub(super) fn save_table_key(
        &self,
        file: Destination,
        key: TableKey,
        text: Option<&str>,
    ) -> Result<SavedValue, Diagnostic> {
        let node = text.map(|text| key.read(text)).transpose()?;
        if file == Destination::Project
            && let Some(node) = &node
        {
            ensure_project_may_set(&key, node)?;
        }
        let old_snapshot = self.state.main.snapshot.load_full();
        let edit = TableEdit { snapshot: &old_snapshot, file, key: &key, node: node.as_ref() };
        let to_value = |node: &Node| key.table.to_value(&mut key.path.clone(), node);
        let new_value = node.as_ref().map(to_value);
        let removed_secrets = Cell::new(Vec::new());
        let CompletedSave { changed, old_layer, snapshot, made_private } =
            self.save(file, &[key.name()], new_value.as_ref(), &|document| {
                let (edited, changed) = edit.apply(document)?;
                removed_secrets.set(edit.removed_secrets(document, &edited)?);
                Ok((edited, changed))
            })?;

        let old_part = old_layer.part(key.position, key.table);
        let old_node =
            old_part.as_ref().and_then(|part| key.table.find(part.root()?, &key.path)?.node());
        let old_value = old_node.map(to_value);
        let logged_old = LoggedValue::in_table(old_value.as_ref());
        let logged_new = LoggedValue::in_table(new_value.as_ref());

        // The saved value has no effect if a stronger source overrides it or the policy refuses it.
        let table = &snapshot.tables[key.position];
        let refused_by_policy = table
            .refusals_about(&key.path)
            .find(|refusal| refusal.origin.source_rank == file.source().rank())
            .map(|refusal| table.note_on(refusal).without_location());
        let explanation = snapshot.explain_table_key(key);
        let overridden = match file {
            Destination::User => explanation.overridden().cloned(),
            Destination::Project => snapshot.no_effect_warning(file, explanation.layers()),
        };
        let saved = SavedValue {
            key: explanation.key(),
            saved: new_value,
            changed: changed[0],
            value: explanation.value().cloned(),
            source: explanation.source(),
            overridden: overridden.or(refused_by_policy),
            removed_secrets: removed_secrets.take(),
            made_private,
        };
        record::setting_saved(&saved, &logged_old, &logged_new, file, self.environment());
        Ok(saved)
    }
}

/// Fails if `node` contains any key that a project may not set.
fn ensure_project_may_set(key: &TableKey, node: &Node) -> Result<(), Diagnostic> {
    let item = Item::new(node.clone());
    let origin = Origin::unnamed();
    let mut first_error = None;
    for_each_leaf(
        ConfigValue::from_origin(&item, &origin),
        &mut key.path.clone(),
        &mut |path, leaf| {
            if !key.table.is_for_projects(path, leaf) {
                first_error
                    .get_or_insert_with(|| not_for_projects_error(&key.table.full_key(path)));
            }
        },
    );
    first_error.map_or(Ok(()), Err)
}

/// An edit of one key in a table. The edit is checked before it is saved.
struct TableEdit<'a> {
    snapshot: &'a Snapshot,
    file: Destination,
    key: &'a TableKey,
    /// The new value, or `None` to remove the key.
    node: Option<&'a Node>,
}

impl TableEdit<'_> {
    /// Edits `document` and checks the result. `document` is the file as it is at the moment of the
    /// save, so the check sees what will really be written.
    fn apply(&self, document: &Arc<Document>) -> Result<(Arc<Document>, Vec<bool>), Diagnostic> {
        let edit = Edit::table_key(
            &self.key.full_path_as_spelt_in(document),
            self.node.cloned(),
            self.snapshot.catalog(),
        );
        let (edited, changed) = config::apply(document, &[edit])?;
        if changed[0] {
            self.check(self.part_of(document), self.part_of(&edited))?;
        }
        Ok((edited, changed))
    }

    /// The keys of the secrets that the edit removes. Fails if the user has not named one of them.
    fn removed_secrets(&self, old: &Document, new: &Document) -> Result<Vec<String>, Diagnostic> {
        let catalog = self.snapshot.catalog();
        let lost = self.key.lost_secrets(old, new, catalog);
        if !lost.is_empty() && self.key.is_list_of_entries_in(old) {
            return Err(list_of_secrets_error(self.key));
        }
        match self.node {
            Some(_) => ensure_none_lost(self.key, &lost, self.file, catalog.host())?,
            None => ensure_all_named(self.key, &lost, self.file, catalog.host())?,
        }
        Ok(lost.iter().map(TableKey::name).collect())
    }

    /// The part of the table that `document` sets.
    fn part_of(&self, document: &Arc<Document>) -> Option<Part> {
        let layer = self.snapshot.inputs.layer_of(self.file.source(), document);
        layer.part(self.key.position, self.key.table)
    }

    /// Fails if the edit makes the table invalid, or if the edit adds a key that the table's type
    /// does not read.
    ///
    /// If the table was already invalid, an error does not stop the edit. Otherwise a file with two
    /// mistakes could never be repaired.
    fn check(&self, old_part: Option<Part>, new_part: Option<Part>) -> Result<(), Diagnostic> {
        let (table, path) = (self.key.table, &self.key.path);
        let file_rank = self.file.source().rank();
        let state = &self.snapshot.tables[self.key.position];
        // The table is checked twice. The first check uses every source and the policy's limits.
        // The second check leaves out the limits and the sources that override the file. Those may
        // hide an invalid value today, and be gone tomorrow. A lower rank is a stronger source.
        let with_all_sources = (0, state.limits.clone());
        let without_stronger_sources = (file_rank, Arc::default());
        for (min_rank, limits) in [with_all_sources, without_stronger_sources] {
            let state_with = |part: &Option<Part>| {
                let mut parts = state.parts.clone();
                parts.retain(|other_part| {
                    other_part.origin.source_rank != file_rank
                        && other_part.origin.source_rank >= min_rank
                });
                parts.extend(part.clone());
                parts.sort_by_key(|part| part.origin.source_rank);
                TableState::new(table, parts, &limits, &self.snapshot.inputs, None)
            };
            let edited_state = state_with(&new_part);
            if let Some(error) = &edited_state.error
                && state_with(&old_part).error.is_none()
            {
                return Err(self.not_saved_error(error));
            }
            let Some(value) = new_part.as_ref().and_then(|part| table.find(part.root()?, path))
            else {
                continue;
            };
            if let Some(unused) = table.unused_keys(value, path, Some(&edited_state.merged)).first()
            {
                return Err(self.key.unused_key_error(&unused.path, &unused.meant));
            }
            // The merge ignores an entry that has none of the table's `defined_by` keys, so refuse
            // to add to such an entry. But if the policy refused the key, save the edit anyway. The
            // result then says why the edit has no effect.
            if min_rank == 0
                && edited_state.refusals_about(path).next().is_none()
                && let Some(note) = edited_state.merged.dropped_entry_note(path)
            {
                return Err(self.not_saved_error(note));
            }
        }
        Ok(())
    }

    fn not_saved_error(&self, cause: &Diagnostic) -> Diagnostic {
        let fix = match (cause.problem(), self.node) {
            (Problem::Missing, Some(_)) => {
                r#"set the whole entry at once, as an inline table: '{ key = "value", ... }'"#
            }
            (Problem::Missing, None) => "remove the whole entry",
            _ => cause.fix().unwrap_or_default(),
        };
        let message = format!(
            "{} is not saved, since then {}",
            quoted_key(&self.key.name()),
            cause.message()
        );
        Diagnostic::error(cause.problem(), message).with_fix(fix)
    }
}
