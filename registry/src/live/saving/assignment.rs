//! [`Assignment`]: one key to set or remove in a file, whether it is a flag's, a setting's or a
//! table's.

use std::sync::Arc;

use super::Destination;
use super::project::{not_for_projects_error, opt_out_only_error};
use super::secrets::blank_secret_error;
use crate::declare::{Flag, Target};
use crate::load::check_value;
use crate::model::{Diagnostic, Key, Value};
use crate::text::is_same_name;
use crate::toml::{ConfigValue, Document, Edit, Item, NewValue, Node, OnTable, for_each_leaf};

pub(super) struct Assignment<'a> {
    /// What is set, as its config key names it.
    pub target: Target<'a>,
    /// The new value and its form in a file, or `None` to remove the key.
    pub new: Option<(Value, Node)>,
}

impl<'a> Assignment<'a> {
    /// Checks `text` as a value for `target` in `file`.
    pub fn read(
        target: Target<'a>,
        text: Option<&str>,
        file: Destination,
    ) -> Result<Self, Diagnostic> {
        target.ensure_has_key()?;
        let mut assignment =
            Self { target: Target { is_variable: false, ..target.clone() }, new: None };
        let Some(text) = text else { return Ok(assignment) };
        let key = target.key_or_variable();
        if file.is_in_project() && !target.declaration().is_for_projects() {
            return Err(not_for_projects_error(&key));
        }
        if target.is_secret() && text.trim().is_empty() {
            return Err(blank_secret_error(&key, target.catalog.host()));
        }
        let (value, node) = target.parse(text)?;
        if node.has_oversized_number() {
            let accepted = "a value whose numbers fit in 64 bits, or put such a number in quotes";
            return Err(target.invalid(&target.name(), accepted));
        }
        check_value(&target, &node)?;
        assignment.new = Some((value, node));
        if file.is_in_project() {
            assignment.ensure_project_may_set()?;
        }
        Ok(assignment)
    }

    pub fn value(&self) -> Option<&Value> {
        self.new.as_ref().map(|(value, _)| value)
    }

    pub fn ensure_project_may_set(&self) -> Result<(), Diagnostic> {
        let (target, declaration) = (&self.target, self.target.declaration());
        let Some((value, node)) = &self.new else { return Ok(()) };
        if !declaration.is_for_projects() {
            return Err(not_for_projects_error(&target.name()));
        }
        if declaration.is_project_opt_out() && declaration.opted_out().as_ref() != Some(value) {
            return Err(opt_out_only_error(&target.name()));
        }
        let Some(table) = target.table() else { return Ok(()) };
        let mut forbidden = None;
        for_each_leaf(
            ConfigValue::detached(&Item::new(node.clone())),
            &mut target.path.clone(),
            &mut |path, leaf| {
                if !table.is_for_projects(path, leaf) {
                    forbidden.get_or_insert_with(|| target.at(path).name());
                }
            },
        );
        forbidden.map_or(Ok(()), |key| Err(not_for_projects_error(&key)))
    }

    /// The edits that make the change in `document`: one for the key, and one to remove each former
    /// key of a setting.
    pub fn edits(&self, document: &Document) -> Vec<Edit<'_>> {
        let target = &self.target;
        let value = self.new.as_ref().map(|(value, node)| {
            if target.value_type().is_none() {
                return NewValue::exactly(node.clone());
            }
            // An entry that already has the meaning stays as it is, as `"on"` does for `true`.
            let has_meaning =
                move |old: &Node| target.read(old).is_ok_and(|old| old.as_ref() == Some(value));
            NewValue { node: node.clone(), is_met_by: Some(Arc::new(has_meaning)) }
        });
        let mut edits = vec![self.edit(self.key_in(document), value)];
        for key in target.declaration().former_config() {
            edits.push(self.edit(key.split('.').collect(), None));
        }
        edits
    }

    fn edit<'s>(&'s self, key: Key, value: Option<NewValue<'s>>) -> Edit<'s> {
        let flag = self
            .target
            .catalog
            .flag_at(&key)
            .filter(|_| key.len() > 2 || self.target.declaration().flag().is_some());
        let is_spelling =
            move |names: &[String], written: &str| self.is_spelling(names, written, flag);
        let on_table =
            if self.target.table().is_some() { OnTable::Replace } else { OnTable::Refuse };
        Edit::new(key, value, on_table, Arc::new(is_spelling), flag.map(|_| Flag::ENABLED_KEY))
    }

    /// Whether `written` means the last of `names`, which are the start of the key. `flag` is the flag
    /// whose entry the key lies in.
    fn is_spelling(&self, names: &[String], written: &str, flag: Option<usize>) -> bool {
        let Some((name, parents)) = names.split_last() else { return false };
        match (self.target.table(), flag, parents.len()) {
            (_, Some(_), 1) => self.target.catalog.index_of_id(written) == flag,
            (None, ..) | (_, Some(_), 0) => is_same_name(name, written),
            (Some(table), ..) => match parents.get(table.key_segments().count()..) {
                None => !table.is_typed() && is_same_name(name, written),
                // A name that the user chose has no other spellings: those are other entries.
                Some(path) => table.shape().at(path).is_some_and(|shape| {
                    shape.is_field(name) && shape.id_of(name) == shape.id_of(written)
                }),
            },
        }
    }

    /// The whole key. Inside a table, each name that `document` already has is spelt as it is there,
    /// so that an edit changes that entry and adds no second one.
    pub fn key_in(&self, document: &Document) -> Key {
        let Some(table) = self.target.table() else { return self.target.key() };
        let at_table = self.edit(table.full_key(&[]), None);
        let root = ConfigValue::root(document);
        let found = at_table.entries_in(document).into_iter().map(ConfigValue::detached).next();
        let mut value = if table.config_key().is_empty() { Some(root) } else { found };
        let (mut shape, mut path) = (table.shape().clone(), Vec::new());
        for name in &self.target.path {
            let entry = value.and_then(|table| shape.entry(table, name));
            path.push(entry.map_or(name.as_str(), |(spelling, _)| spelling).to_owned());
            (value, shape) = (entry.map(|(_, inner)| inner), shape.child_or_unknown(name));
        }
        table.full_key(&path)
    }
}
