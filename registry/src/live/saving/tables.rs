//! Saving a key of a declared table.

use std::sync::Arc;

use super::project::not_for_projects;
use super::{Destination, SavedValue, Written};
use crate::config::{self, ConfigValue, Document, Edit, Item, Node, Origin};
use crate::live::logging::Shown;
use crate::live::{Registry, record};
use crate::report::{Diagnostic, Problem};
use crate::resolve::{Snapshot, TableState};
use crate::tables::{Part, TableKey, for_each_leaf};
use crate::text::quoted_key;

impl Registry {
    /// The table's key that `name` means. One that nothing reads can still be removed, if the file has it.
    pub(super) fn table_key_to_save(
        &self,
        file: Destination,
        name: &str,
        is_removal: bool,
    ) -> Result<Option<TableKey>, Diagnostic> {
        let (snapshot, catalog) = (self.snapshot(), self.catalog());
        let known = snapshot.inputs.tables.lookup(name, catalog);
        if is_removal
            && catalog.find(name).is_err()
            && let Some(key) = snapshot.inputs.tables.find(name, catalog)
            && let Some(contents) = self.contents_of(file)
            && Edit::table_key(&key.names_in(&contents.document), None, catalog)
                .has_entry_in(&contents.document)
        {
            return Ok(Some(key));
        }
        known
    }

    /// With no `text`, it removes the key.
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
            ensure_for_projects(&key, node)?;
        }
        let before = self.state.main.snapshot.load_full();
        let change = Change { snapshot: &before, file, key: &key, node: node.as_ref() };
        let Written { changed, old, snapshot } =
            self.save(file, &[key.name()], &|document| change.apply(document))?;

        let to_value = |node: &Node| key.table.to_value(&mut key.path.clone(), node);
        let old = old.part(key.position, key.table);
        let old = old.as_ref().and_then(|part| key.table.find(part.root()?, &key.path)?.raw());
        let (old, saved) = (old.map(to_value), node.as_ref().map(to_value));
        let [old, new] = [&old, &saved].map(|value| Shown::in_table(value.as_ref()));
        let table = &snapshot.tables[key.position];
        let refusal =
            table.refusals_about(&key.path).find(|own| own.origin.source == file.source().rank());
        let refusal = refusal.map(|refusal| table.note_on(refusal).without_location());
        let state = snapshot.explain_table_key(key);
        let obstacle = match file {
            Destination::User => state.overridden().cloned(),
            Destination::Project => snapshot.obstacle_to(file, state.layers()),
        };
        let saved = SavedValue {
            key: state.key(),
            saved,
            changed: changed[0],
            value: state.value().cloned(),
            source: state.source(),
            overridden: obstacle.or(refusal),
        };
        record::saved_value(&saved, &old, &new, file, self.environment());
        Ok(saved)
    }
}

fn ensure_for_projects(key: &TableKey, node: &Node) -> Result<(), Diagnostic> {
    let (item, origin, mut refused) = (Item::new(node.clone()), Origin::unnamed(), None);
    for_each_leaf(
        ConfigValue::from_origin(&item, &origin),
        &mut key.path.clone(),
        &mut |path, leaf| {
            if !key.table.is_for_projects(path, leaf) {
                refused.get_or_insert_with(|| not_for_projects(&key.table.full_key(path)));
            }
        },
    );
    refused.map_or(Ok(()), Err)
}

struct Change<'a> {
    snapshot: &'a Snapshot,
    file: Destination,
    key: &'a TableKey,
    node: Option<&'a Node>,
}

impl Change<'_> {
    /// It is given the file as it is at the moment of the save, so it checks what will really be there.
    fn apply(&self, document: &Arc<Document>) -> Result<(Arc<Document>, Vec<bool>), Diagnostic> {
        let edit = Edit::table_key(
            &self.key.names_in(document),
            self.node.cloned(),
            self.snapshot.catalog(),
        );
        let (edited, changed) = config::apply(document, &[edit])?;
        if changed[0] {
            self.check(self.part_of(document), self.part_of(&edited))?;
        }
        Ok((edited, changed))
    }

    fn part_of(&self, document: &Arc<Document>) -> Option<Part> {
        let layer = self.snapshot.inputs.layer_of(self.file.source(), document);
        layer.part(self.key.position, self.key.table)
    }

    /// Refuses a change that brings in an error, or a key that nothing reads. An error that was there
    /// before stops nothing, or a file with two mistakes could never be repaired.
    fn check(&self, old: Option<Part>, new: Option<Part>) -> Result<(), Diagnostic> {
        let (table, path) = (self.key.table, &self.key.path);
        let own_rank = self.file.source().rank();
        // The second time without the stronger sources, which may hide the value only for now.
        let state = &self.snapshot.tables[self.key.position];
        for (strongest, limits) in [(0, state.limits.clone()), (own_rank, Arc::default())] {
            let state_with = |part: &Option<Part>| {
                let mut parts = state.parts.clone();
                parts.retain(|other| {
                    other.origin.source != own_rank && other.origin.source >= strongest
                });
                parts.extend(part.clone());
                parts.sort_by_key(|part| part.origin.source);
                TableState::new(table, parts, &limits, &self.snapshot.inputs, None)
            };
            let after = state_with(&new);
            if let Some(error) = &after.error
                && state_with(&old).error.is_none()
            {
                return Err(self.refusal(error));
            }
            let Some(value) = new.as_ref().and_then(|part| table.find(part.root()?, path)) else {
                continue;
            };
            if let Some(unread) = table.unread_keys(value, path, Some(&after.merged)).first() {
                return Err(self.key.unread_error(&unread.path, &unread.meant));
            }
            // An entry whose defining key the policy refuses is saved, and the reply says why it has no effect.
            if strongest == 0
                && after.refusals_about(path).next().is_none()
                && let Some(entry) = after.merged.undefined_entry_with(path)
            {
                return Err(self.refusal(entry));
            }
        }
        Ok(())
    }

    fn refusal(&self, cause: &Diagnostic) -> Diagnostic {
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
