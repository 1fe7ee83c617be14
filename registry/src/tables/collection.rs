//! The list of a program's declared tables, and finding the table that a key belongs to.

use std::ptr;

use super::shape::Wanted;
use super::validation::{flag_index_of, is_reserved_table, validate};
use super::{DeclaredTable, TableInfo, TableKey, key};
use crate::catalog::Catalog;
use crate::config::ConfigValue;
use crate::declare::Flag;
use crate::redact::masked;
use crate::report::{Diagnostic, Problem, is_typo};
use crate::text::is_same_name;

/// All the tables of one program, sorted by their config key.
#[derive(Debug)]
pub(crate) struct Tables(Vec<&'static TableInfo>);

impl Tables {
    /// Collects and validates the program's table declarations. This function also adds each
    /// table's config key to the catalog's known keys.
    pub fn collect(catalog: &mut Catalog) -> Result<Self, Diagnostic> {
        let all_tables = inventory::iter::<DeclaredTable>.into_iter().map(|declared| declared.0);
        let mut tables =
            Vec::from_iter(all_tables.filter(|table| catalog.host().owns_any(table.engines)));
        tables.sort_by_key(|table| (table.config_key(), table.site));
        validate(&tables, catalog)?;
        tables.iter().for_each(|table| catalog.keys.add_table(table.config_key(), &[]));
        Ok(Self(tables))
    }

    pub fn all(&self) -> &[&'static TableInfo] {
        &self.0
    }

    pub fn position_of(&self, table: &TableInfo) -> Option<usize> {
        self.0.iter().position(|&listed| ptr::eq(listed, table))
    }

    /// Finds the table that owns a key. `names` is the key's path. The caller must first rule out
    /// the keys of flags and settings.
    pub fn owner_of(&self, names: &[&str], catalog: &Catalog) -> Option<TableKey> {
        let host = catalog.host();
        let first = names.first()?;
        let flag_index = flag_index_of(names, catalog);
        if is_reserved_table(first, host)
            || (is_same_name(first, host.flags_table) && flag_index.is_none())
        {
            return None;
        }
        self.0.iter().enumerate().find_map(|(position, &table)| {
            let prefix = Vec::from_iter(table.key_segments());
            let (start, rest) = names.split_at_checked(prefix.len())?;
            // A key below a flag starts with two names: the flags table and the flag's id. Both
            // have several spellings, so compare them through `flag_index_of` and skip them here.
            let names_to_skip = if flag_index.is_some() { 2 } else { 0 };
            let is_prefix = flag_index == flag_index_of(&prefix, catalog)
                && start.iter().zip(&prefix).skip(names_to_skip).all(|(name, declared_name)| {
                    name == declared_name
                        || (!table.is_typed() && is_same_name(name, declared_name))
                });
            if !is_prefix {
                return None;
            }
            let path = Vec::from_iter(rest.iter().map(|&name| name.to_owned()));
            if !table.is_typed() && !table.may_read(&path) {
                return None;
            }
            Some(TableKey { position, table, path })
        })
    }

    /// Whether a table reads the boolean `value` at the key `names`, as opposed to only letting it
    /// pass.
    pub fn reads(&self, names: &[&str], value: ConfigValue<'_>, catalog: &Catalog) -> bool {
        let Some(key) = self.owner_of(names, catalog) else { return false };
        match key.table.shape().at(&key.path).map(|shape| shape.wanted()) {
            Some(Wanted::Boolean) => true,
            Some(Wanted::Text) => value.is_text(),
            Some(Wanted::Number) => value.integer().is_some(),
            Some(Wanted::Any) => key.table.is_typed(),
            _ => false,
        }
    }

    /// Finds the table key for `name`, which a user typed. A misspelt name fails with a suggestion.
    /// Returns `None` if the name has nothing to do with a table. The caller should then look for
    /// the name in the catalog of flags and settings.
    pub fn lookup(&self, name: &str, catalog: &Catalog) -> Result<Option<TableKey>, Diagnostic> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let unknown_name_error = match catalog.find(name) {
            Err(error) if error.problem() == Problem::UnknownName => error,
            // A plugin must not take a name away from the program, or from a policy.
            Ok(named) if named.is_from_plugin() => {
                let key = self.find(name, catalog).filter(|key| key.is_declared_by_name());
                return Ok(key);
            }
            _ => return Ok(None),
        };
        if let Some(key) = self.find(name, catalog) {
            match key.ensure_known() {
                Ok(()) => return Ok(Some(key)),
                Err(error)
                    if key.table.may_read(&key.path[..1]) || !key.table.config_key().is_empty() =>
                {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        if catalog.host().advice_for(name).is_some() {
            return Ok(None);
        }
        let first = name.split('.').next().unwrap_or_default();
        let mut names = self.0.iter().flat_map(|table| {
            table
                .key_segments()
                .next()
                .map_or_else(|| table.shape().names(), |declared_name| vec![declared_name])
        });
        match names.find(|declared_name| {
            is_typo(first, declared_name)
                || (is_same_name(first, declared_name) && first != *declared_name)
        }) {
            Some(intended_name) => Err(unknown_name_error.with_fix(format!(
                "did you mean `{intended_name}{}`?",
                masked(&name[first.len()..])
            ))),
            None => Ok(None),
        }
    }

    /// Finds the table that `name` lies in. Unlike [`lookup`](Self::lookup), this method does not
    /// check that the table has such a key.
    pub fn find(&self, name: &str, catalog: &Catalog) -> Option<TableKey> {
        if self.0.is_empty() {
            return None;
        }
        let names = key::parse(name)?;
        let names = Vec::from_iter(names.iter().map(String::as_str));
        // A key at or below a setting's key belongs to no table, and neither does a flag's
        // `enabled`.
        let mut known_key = Some(&catalog.keys);
        for name in &names {
            known_key = known_key.and_then(|known_key| known_key.child(name));
            if known_key.is_some_and(|known_key| known_key.setting.is_some()) {
                return None;
            }
        }
        if flag_index_of(&names, catalog).is_some()
            && names.get(2).is_none_or(|name| is_same_name(name, Flag::ENABLED_KEY))
        {
            return None;
        }
        // An untyped table owns the keys that it declares, and everything below those keys. So look
        // for the longest prefix of `names` that a table owns.
        let longest_owned_prefix = (1..=names.len())
            .rev()
            .find_map(|length| Some((length, self.owner_of(&names[..length], catalog)?)));
        let (length, mut key) = longest_owned_prefix?;
        key.path.extend(names[length..].iter().map(|&name| name.to_owned()));
        Some(key)
    }
}
