//! Finding the secrets that a change would delete. A secret is often the only copy, so a change may
//! delete only those that the user has named.

use super::Destination;
use super::assignment::Assignment;
use super::secrets::{ensure_all_named, ensure_none_lost, list_of_secrets_error};
use crate::declare::Target;
use crate::model::Diagnostic;
use crate::toml::{ConfigValue, Document, Item, for_each_leaf};

impl<'a> Assignment<'a> {
    /// The keys of the secrets that `old` has and `new` lacks. Fails if the user has not named one.
    pub fn removed_secrets(
        &self,
        file: Destination,
        [old, new]: [&Document; 2],
    ) -> Result<Vec<String>, Diagnostic> {
        let edits = self.edits(old);
        let [old_items, new_items] = [old, new].map(|document| {
            Vec::from_iter(edits.iter().flat_map(|edit| edit.entries_in(document)))
        });
        let (key, path) = (self.key_in(old), &self.target.path);
        let spelt_path = &key[key.len() - path.len()..];
        let kept_secrets = self.secrets_in(&new_items, spelt_path);
        let mut lost = Vec::new();
        for (place, secrets) in self.secrets_in(&old_items, spelt_path) {
            let kept = kept_secrets.iter().find(|(own, _)| own.path == place.path);
            let kept = kept.map_or(&[][..], |(_, kept)| kept);
            // A secret that is replaced by another is not lost, unless the user wrote a whole entry
            // under a name that the file spells differently. That user may not know of the entry.
            let may_be_replaced = spelt_path == path || place.path.len() == path.len();
            if kept.len() < secrets.len() || (!may_be_replaced && kept != secrets) {
                lost.push(place);
            }
        }
        let is_list_of_entries = |item: &&Item| {
            // Where a table belongs, even a list of one is an entry that the user has not named.
            let is_misplaced = self.target.shape().is_some_and(|shape| shape.is_table());
            let tables = ConfigValue::detached(item).items().filter(|item| item.table().is_some());
            tables.count() > usize::from(!is_misplaced)
        };
        if !lost.is_empty() && old_items.iter().any(is_list_of_entries) {
            return Err(list_of_secrets_error(&self.target));
        }
        match self.new {
            Some(_) => ensure_none_lost(&self.target, &lost, file)?,
            None => ensure_all_named(&self.target, &lost, file)?,
        }
        let mut keys = Vec::from_iter(lost.iter().map(Target::key_or_variable));
        keys.dedup();
        Ok(keys)
    }

    /// Each key with secrets at or below `items`, which stand at `path`. A setting's key may stand
    /// among a table's keys.
    fn secrets_in(&self, items: &[&Item], path: &[String]) -> Vec<(Target<'a>, Vec<String>)> {
        let mut found = Vec::new();
        for item in items {
            for_each_leaf(ConfigValue::detached(item), &mut path.to_vec(), &mut |path, leaf| {
                let place = self.target.at(path);
                let setting = place.catalog.find_flag_or_setting(&place.key().to_string());
                let mut secrets = match place.table() {
                    _ if setting.is_some_and(|setting| setting.is_secret()) => {
                        Vec::from_iter(leaf.text().map(str::to_owned))
                    }
                    Some(table) => table.secrets_in(path, leaf),
                    None => Vec::new(),
                };
                secrets.retain(|secret| !secret.trim().is_empty());
                if !secrets.is_empty() {
                    found.push((place, secrets));
                }
            });
        }
        found
    }
}

/// For the key of a secret, the outermost key whose removal plainly means that the secret should go.
/// That is the entry that the user named, such as one provider. Without such an entry, it is the
/// table that holds the secret.
pub(super) fn entry_of<'a>(secret: &Target<'a>) -> Target<'a> {
    let (Some(table), path) = (secret.table(), &secret.path) else { return secret.at(&[]) };
    let mut shape = table.shape().clone();
    for (depth, name) in path.iter().enumerate() {
        let is_top_of_file = depth == 0 && table.config_key().is_empty();
        if shape.child(name).is_some() && !shape.is_field(name) && !is_top_of_file {
            return secret.at(&path[..=depth]);
        }
        if table.is_secret(&path[..=depth]) {
            return secret.at(&path[..depth]);
        }
        shape = shape.child_or_unknown(name);
    }
    secret.at(&path[..path.len().saturating_sub(1)])
}
