//! Removing a key that nothing reads, such as a misspelt setting.

use std::sync::Arc;

use super::{Destination, SavedValue};
use crate::files::Access;
use crate::live::Registry;
use crate::model::{Diagnostic, Key, Problem, Source};
use crate::redact::is_credential;
use crate::text::{is_same_name, quoted_key, shell_word};
use crate::toml::{self, ConfigValue, Document, Edit, EditFn, OnTable, for_each_leaf, parse_key};

impl Registry {
    /// Removes the key `name` if `file` has it and no declaration reads it there. Otherwise returns
    /// `None`, and changes nothing.
    pub(super) fn remove_unread_key(
        &self,
        file: Destination,
        name: &str,
    ) -> Result<Option<SavedValue>, Diagnostic> {
        let Some(key) = parse_key(name).filter(|key| self.is_unread(file, key, name)) else {
            return Ok(None);
        };
        let is_spelling = |names: &[String], written: &str| {
            names.last().is_some_and(|name| is_same_name(name, written))
        };
        let removal = [Edit::new(key.clone(), None, OnTable::Replace, Arc::new(is_spelling), None)];
        if self.contents_of(file).is_none_or(|old| removal[0].entries_in(&old.document).is_empty())
        {
            return Ok(None);
        }
        let edit: EditFn<'_> = &|old| {
            self.ensure_no_secret_below(file, &key, &removal[0], old)?;
            toml::apply(old, &removal)
        };
        let (save, snapshot) = self.write(file, &[key.to_string()], Access::Private, edit)?;
        #[cfg(feature = "logs")]
        crate::logs::record::unread_key_removed(
            &key.to_string(),
            file.source(),
            self.environment(),
        );
        let current = snapshot.explain_name(name).ok();
        let is_secret = key.last().is_some_and(|name| is_credential(name));
        Ok(Some(SavedValue {
            key: key.to_string(),
            saved: None,
            changed: save.outcome.contains(&true),
            value: current.as_ref().and_then(|current| current.value().cloned()),
            source: current.map_or(Source::Default, |current| current.source()),
            overridden: None,
            warnings: Vec::new(),
            removed_secrets: if is_secret { vec![key.to_string()] } else { Vec::new() },
            made_private: save.made_private,
        }))
    }

    fn is_unread(&self, file: Destination, key: &Key, name: &str) -> bool {
        let catalog = self.catalog();
        if let Ok(target) = catalog.find(name) {
            // A former key is not read while the file also has the present one.
            let is_former =
                target.declaration().former_config().iter().any(|own| is_same_name(own, name));
            return is_former && self.has_key(file, &target);
        }
        let declared = key.iter().try_fold(&catalog.keys, |table, name| table.child(name));
        let host = catalog.host();
        let has_declared_keys = declared.is_some()
            || matches!(&key[..], [name] if is_same_name(name, host.flags_table))
            || (key.len() <= 2 && host.profiles.is_some_and(|table| is_same_name(&key[0], table)));
        !has_declared_keys && catalog.find_in_table(key).is_none()
    }

    fn ensure_no_secret_below(
        &self,
        file: Destination,
        key: &Key,
        removal: &Edit<'_>,
        document: &Document,
    ) -> Result<(), Diagnostic> {
        let mut entries = removal.entries_in(document).into_iter().map(ConfigValue::detached);
        let Some(secret) = entries.find_map(|entry| secret_below(entry, key)) else {
            return Ok(());
        };
        let verb = file.command("unset");
        let command = self
            .catalog()
            .host()
            .command_line(&format!("{verb} {}", shell_word(&secret.to_string())));
        let message =
            format!("nothing is saved, since {} holds a secret", quoted_key(&key.to_string()));
        let fix = match secret == *key {
            true => "change the list in an editor".to_owned(),
            false => format!("move the secret in an editor; to delete it, first run `{command}`"),
        };
        Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(fix))
    }
}

/// The key of a credential inside `value`, which stands at `key`. For one in a list, it is the list's.
fn secret_below(value: ConfigValue<'_>, key: &Key) -> Option<Key> {
    let mut found = None;
    for_each_leaf(value, &mut key.to_vec(), &mut |path, leaf| {
        let own_key = Key::from_iter(path);
        let is_secret = path.len() > key.len()
            && leaf.text().is_some()
            && path.last().is_some_and(|name| is_credential(name));
        if is_secret || leaf.items().any(|item| secret_below(item, &own_key).is_some()) {
            found.get_or_insert(own_key);
        }
    });
    found
}
