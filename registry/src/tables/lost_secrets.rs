//! Finding the secrets that a change to one key of a table would delete. A secret is often the only
//! copy, so a change may delete only those that the user has named.

use super::TableKey;
use super::values::for_each_leaf;
use crate::catalog::Catalog;
use crate::config::{ConfigValue, Document};
use crate::declare::Subject;
use crate::text::is_same_name;

impl TableKey {
    /// The keys at or below this one that hold secrets in `old`, and have lost them in `new`.
    ///
    /// A secret that is replaced by another is not lost, unless the user wrote a whole entry under
    /// a name that the file spells differently. That user may not know of the file's entry.
    pub fn lost_secrets(&self, old: &Document, new: &Document, catalog: &Catalog) -> Vec<Self> {
        let names = self.full_path_as_spelt_in(old);
        let spelt_path = &names[names.len() - self.path.len()..];
        let new_secrets = self.secrets_at(&names, new, catalog);
        let mut lost = Vec::new();
        for (key, secrets) in self.secrets_at(&names, old, catalog) {
            let kept = new_secrets.iter().find(|(new_key, _)| new_key.path == key.path);
            let kept = kept.map_or(&[][..], |(_, kept)| kept);
            let may_be_replaced = spelt_path == self.path || key.path.len() == self.path.len();
            if kept.len() < secrets.len() || (!may_be_replaced && kept != secrets) {
                lost.push(key);
            }
        }
        lost
    }

    /// For the key of a secret, the outermost key whose removal plainly means that the secret
    /// should go. That is the entry that the user named, such as one provider. Without such an
    /// entry, it is the table that holds the secret.
    pub fn entry(&self) -> Self {
        let first = |length: usize| Self { path: self.path[..length].to_vec(), ..self.clone() };
        let mut shape = self.table.shape().clone();
        for (depth, name) in self.path.iter().enumerate() {
            let is_top_of_file = depth == 0 && self.table.config_key().is_empty();
            let is_field = shape.names().iter().any(|field| is_same_name(field, name));
            if shape.child(name).is_some() && !is_field && !is_top_of_file {
                return first(depth + 1);
            }
            if self.table.is_secret(&self.path[..=depth]) {
                return first(depth);
            }
            shape = shape.child_or_unknown(name);
        }
        first(self.path.len().saturating_sub(1))
    }

    /// Whether `document` has a list of several tables at this key, whose entries have no names.
    pub fn is_list_of_entries_in(&self, document: &Document) -> bool {
        let list = value_at(&self.full_path_as_spelt_in(document), document);
        list.is_some_and(|list| list.items().filter(|item| item.table().is_some()).count() > 1)
    }

    /// Each key with secrets at or below `names`, which is this key as `document` spells it. The
    /// document itself is searched, since a setting's key may stand among the table's keys.
    fn secrets_at(
        &self,
        names: &[String],
        document: &Document,
        catalog: &Catalog,
    ) -> Vec<(Self, Vec<String>)> {
        let Some(value) = value_at(names, document) else { return Vec::new() };
        let mut found = Vec::new();
        let mut spelt_path = names[names.len() - self.path.len()..].to_vec();
        for_each_leaf(value, &mut spelt_path, &mut |path, leaf| {
            let key = Self { path: path.to_vec(), ..self.clone() };
            let mut secrets = match catalog.lookup(&key.name()).map(|named| named.subject) {
                Some(Subject::Setting(setting)) if setting.is_secret() => {
                    Vec::from_iter(leaf.text().map(str::to_owned))
                }
                _ => self.table.secrets_in(path, leaf),
            };
            secrets.retain(|secret| !secret.trim().is_empty());
            if !secrets.is_empty() {
                found.push((key, secrets));
            }
        });
        found
    }
}

fn value_at<'a>(names: &[String], document: &'a Document) -> Option<ConfigValue<'a>> {
    let root = ConfigValue::root(document);
    names.iter().try_fold(root, |table, name| Some(table.exact_entry(name)?.1))
}
