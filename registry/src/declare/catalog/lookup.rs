//! Finds the flag, setting or table key that a name refers to.

use super::Catalog;
use crate::declare::{Declaration, Flag, RemovedFlag, Site, Target};
use crate::model::{Diagnostic, Key, renamed};
use crate::text::is_same_name;
use crate::toml::parse_key;

impl Catalog {
    /// Finds a flag by its id. The search ignores case, and treats `-` and `_` as the same. A
    /// former id works too, and [`deprecation`](Self::deprecation) gives the warning for it.
    ///
    /// # Errors
    /// If no flag has that id. For a removed flag, the error includes the note that explains the
    /// removal. Otherwise the error suggests the most similar id.
    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        match self.index_of_id(id) {
            Some(index) => Ok(self.flags[index]),
            None => Err(self.no_such_flag(id)),
        }
    }

    /// A warning if `name` is a former id, config key or variable.
    pub fn deprecation(&self, name: &str) -> Option<Diagnostic> {
        let target = self.lookup(name).ok()??;
        let declaration = target.declaration();
        let former_names = match declaration.flag() {
            _ if target.is_variable => declaration.former_env(),
            Some(flag) => flag.former_ids(),
            None => declaration.former_config(),
        };
        let name = without_quotes(name, parse_key(name).as_ref());
        let name = if declaration.flag().is_some() { self.strip_flags_table(&name) } else { &name };
        former_names.iter().find(|former| is_same_name(former, name))?;
        Some(renamed(name, &target.name(), true).about(target.key_or_variable()))
    }

    /// Finds what a user means by `name`, which is a config key, a flag's id or a variable.
    pub(crate) fn find(&self, name: &str) -> Result<Target<'_>, Diagnostic> {
        self.lookup(name)?.ok_or_else(|| self.no_such_name(name))
    }

    /// Like [`find`](Self::find), but fails only for an unknown key inside a table.
    pub(crate) fn lookup(&self, name: &str) -> Result<Option<Target<'_>>, Diagnostic> {
        let key = parse_key(name);
        let plain_name = without_quotes(name, key.as_ref());
        let in_table = key.as_ref().and_then(|key| self.find_in_table(key));
        let Some(declared) = self.find_flag_or_setting(&plain_name) else {
            return match in_table {
                Some(target) if self.may_be_meant(&target) => {
                    target.ensure_known().map(|()| Some(target))
                }
                _ => Ok(None),
            };
        };
        // A flag's id or a variable may also be a table's key. Quotes ask for the key. And since
        // users write manifests, a plugin takes no name away from the program.
        let key_wins = |target: &Target<'_>| {
            (plain_name != name && target.shape().is_some())
                || (is_from_plugin(&declared) && is_named_by_program(target))
        };
        Ok(Some(in_table.filter(key_wins).unwrap_or(declared)))
    }

    /// Finds a key that a declaration names. It has no quotes, and `*` stands for any name.
    pub(crate) fn declared_key(&self, key: &str) -> Option<Target<'_>> {
        let in_table = self.find_in_table(&key.split('.').collect());
        in_table
            .filter(|target| target.shape().is_some())
            .or_else(|| self.find_flag_or_setting(key))
    }

    /// Whether a key that lies in a table was meant to. A table for the whole file holds every
    /// name, so a name that it does not read is more likely a misspelt flag or setting.
    fn may_be_meant(&self, target: &Target<'_>) -> bool {
        target.table().is_some_and(|table| {
            !table.config_key().is_empty() || table.may_read(&target.path[..1])
        })
    }

    /// Tries the kinds of name in this order: a setting's variable in its exact spelling, a config
    /// key, a former config key, a flag's id, and any variable in any case.
    pub(crate) fn find_flag_or_setting(&self, name: &str) -> Option<Target<'_>> {
        if let Some(index) = self.index_of_variable(name) {
            return Some(Target { is_variable: true, ..self.target(index) });
        }
        let known_key = name.split('.').try_fold(&self.keys, |table, name| table.child(name));
        let by_key = known_key.and_then(|key| key.setting);
        match by_key.or_else(|| self.index_of_id(self.strip_flags_table(name))) {
            Some(index) => Some(self.target(index)),
            None => self.find_variable(name),
        }
    }

    /// Finds a flag or a setting by its current or former environment variable.
    pub(crate) fn find_variable(&self, name: &str) -> Option<Target<'_>> {
        let has_name =
            |declaration: &Declaration| declaration.variables().any(|own| is_same_name(own, name));
        let index = self.declarations.iter().position(has_name)?;
        Some(Target { is_variable: true, ..self.target(index) })
    }

    /// Whether `name` is a known environment variable. It may belong to a flag, a setting, a
    /// removed flag or the host itself. Former names count too.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        self.find_variable(name).is_some()
            || self.removed_variable(name).is_some()
            || self.host.flag_list.is_some_and(|variable| is_same_name(variable, name))
            || self.host.own_variables.iter().any(|variable| is_same_name(variable, name))
    }

    /// Finds the table that `key` lies in. The table need not have such a key.
    pub(crate) fn find_in_table(&self, key: &Key) -> Option<Target<'_>> {
        if self.table_indexes().is_empty() {
            return None;
        }
        let names = Vec::from_iter(key.iter().map(String::as_str));
        // A key at or below a setting's key belongs to no table, and neither does a flag's
        // `enabled`.
        let mut known_key = Some(&self.keys);
        for name in &names {
            known_key = known_key.and_then(|known_key| known_key.child(name));
            if known_key.is_some_and(|known_key| known_key.setting.is_some()) {
                return None;
            }
        }
        if self.flag_at(&names).is_some()
            && names.get(2).is_none_or(|name| is_same_name(name, Flag::ENABLED_KEY))
        {
            return None;
        }
        // An untyped table owns the keys that it declares, and everything below those keys. So look
        // for the longest prefix of `names` that a table owns.
        let mut lengths = (1..=names.len()).rev();
        let (length, mut target) =
            lengths.find_map(|length| Some((length, self.owner_of(&names[..length])?)))?;
        target.path.extend_from_slice(&key[length..]);
        Some(target)
    }

    /// Finds the table that owns the key `names`. The caller must first rule out the keys of flags
    /// and settings.
    pub(crate) fn owner_of(&self, names: &[&str]) -> Option<Target<'_>> {
        let (first, flag) = (names.first()?, self.flag_at(names));
        if self.is_reserved_table(first)
            || (is_same_name(first, self.host.flags_table) && flag.is_none())
        {
            return None;
        }
        self.table_indexes().zip(self.tables()).find_map(|(index, table)| {
            let prefix = Vec::from_iter(table.key_segments());
            let (start, rest) = names.split_at_checked(prefix.len())?;
            // A key below a flag starts with the flags' table and the flag's id. Both have several
            // spellings, so `flag_at` compares them.
            let names_to_skip = if flag.is_some() { 2 } else { 0 };
            let is_prefix = flag == self.flag_at(&prefix)
                && start.iter().zip(&prefix).skip(names_to_skip).all(|(name, declared)| {
                    name == declared || (!table.is_typed() && is_same_name(name, declared))
                });
            if !is_prefix {
                return None;
            }
            let path = Vec::from_iter(rest.iter().map(|&name| name.to_owned()));
            if table.is_typed() || table.may_read(&path) {
                Some(Target { path, ..self.target(index) })
            } else {
                None
            }
        })
    }

    /// The index of the flag whose entry `names` lies in.
    pub(crate) fn flag_at(&self, names: &[impl AsRef<str>]) -> Option<usize> {
        match names {
            [table, id, ..] if is_same_name(table.as_ref(), self.host.flags_table) => {
                self.index_of_id(id.as_ref())
            }
            _ => None,
        }
    }

    /// Whether this library itself reads the top-level table `name`.
    pub(in crate::declare) fn is_reserved_table(&self, name: &str) -> bool {
        let host = self.host;
        (host.has_log_table && is_same_name(name, "log"))
            || (host.rollout_prefix.is_some() && is_same_name(name, "rollout"))
            || host.profiles.is_some_and(|profiles| is_same_name(name, profiles))
    }

    /// Turns `experimental.x` into `x`.
    pub(super) fn strip_flags_table<'a>(&self, name: &'a str) -> &'a str {
        match name.split_once('.') {
            Some((table, id)) if is_same_name(table, self.host.flags_table) => id,
            _ => name,
        }
    }

    pub(crate) fn removed_flag(&self, id: &str) -> Option<&'static RemovedFlag> {
        let mut removed_flags = self.removed_flags.iter().copied();
        removed_flags.find(|removed| removed.ids().any(|own| is_same_name(own, id)))
    }

    /// The removed flag that had the variable `name`.
    pub(crate) fn removed_variable(&self, name: &str) -> Option<&'static RemovedFlag> {
        let mut removed_flags = self.removed_flags.iter().copied();
        removed_flags.find(|removed| removed.variables().any(|own| is_same_name(own, name)))
    }

    /// The removed flag that had `name` as its id, config key or variable.
    pub(crate) fn find_removed(&self, name: &str) -> Option<&'static RemovedFlag> {
        self.removed_flag(self.strip_flags_table(name)).or_else(|| self.removed_variable(name))
    }

    /// If `name` was the id, config key or variable of a [removed flag](crate::removed_flag!),
    /// returns whether its feature is on now.
    pub fn value_of_removed(&self, name: &str) -> Option<bool> {
        Some(self.find_removed(name)?.now)
    }

    /// The warnings about the plugin that declares the flag `name`.
    ///
    /// If no flag has that name, the result also includes the warnings about unreadable manifests.
    /// Any unreadable manifest might declare the flag.
    pub fn warnings_about_plugin(&self, name: &str) -> impl Iterator<Item = &Diagnostic> {
        let id = self.strip_flags_table(name);
        let is_unknown = self.index_of_id(id).is_none();
        let relevant_warnings =
            self.plugin_warnings.iter().filter(move |plugin| match &plugin.ids {
                Some(ids) => ids.iter().any(|plugin_flag_id| is_same_name(plugin_flag_id, id)),
                None => is_unknown,
            });
        relevant_warnings.map(|plugin| &plugin.warning)
    }
}

/// `name` without the quotes that it does not need. `key` is the parsed form of `name`.
fn without_quotes(name: &str, key: Option<&Key>) -> String {
    match key {
        Some(key) if name.contains(['"', '\'']) => key.to_string(),
        _ => name.to_owned(),
    }
}

pub(crate) fn is_from_plugin(target: &Target<'_>) -> bool {
    target.declaration().site == Site::RUN_TIME
}

/// Whether the program itself chose the first name of a table's key, as opposed to taking any name
/// there.
fn is_named_by_program(target: &Target<'_>) -> bool {
    target.table().is_some_and(|table| {
        !table.config_key().is_empty()
            || target.path.first().is_some_and(|name| table.shape().is_field(name))
    })
}
