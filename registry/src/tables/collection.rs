//! A host's tables, and which of them owns a key.

use std::ptr;

use super::shape::{Shape, Wanted};
use super::{DeclaredTable, TableInfo, TableKey, key};
use crate::catalog::Catalog;
use crate::declare::{Flag, Host};
use crate::redact::masked;
use crate::report::{Diagnostic, Problem, is_typo};
use crate::text::{are_ids, is_same};

/// Sorted by key.
#[derive(Debug)]
pub(crate) struct Tables(Vec<&'static TableInfo>);

impl Tables {
    /// It adds the keys that lead to them to the catalog's.
    pub fn collect(catalog: &mut Catalog) -> Result<Self, Diagnostic> {
        let all = inventory::iter::<DeclaredTable>.into_iter().map(|declared| declared.0);
        let mut tables = Vec::from_iter(all.filter(|table| catalog.host().owns_any(table.engines)));
        tables.sort_by_key(|table| (table.config_key(), table.site));
        for (position, table) in tables.iter().enumerate() {
            let mistake = mistake_in(table, catalog).or_else(|| {
                let other = tables[..position]
                    .iter()
                    .find(|other| overlap(other, table, catalog.host()))?;
                Some(format!(
                    "shares keys or variables with table `{}` ({})",
                    other.config_key(),
                    other.site
                ))
            });
            if let Some(mistake) = mistake {
                let message = format!("table `{}` ({}) {mistake}", table.config_key(), table.site);
                return Err(Diagnostic::error(Problem::Declaration, message)
                    .with_fix("correct the declaration"));
            }
        }
        tables.iter().for_each(|table| catalog.keys.add_table(table.config_key(), &[]));
        Ok(Self(tables))
    }

    pub fn all(&self) -> &[&'static TableInfo] {
        &self.0
    }

    pub fn position_of(&self, table: &TableInfo) -> Option<usize> {
        self.0.iter().position(|&own| ptr::eq(own, table))
    }

    /// The table that owns the key `names`, which is no flag's and no setting's.
    pub fn owner_of(&self, names: &[&str], catalog: &Catalog) -> Option<TableKey> {
        let host = catalog.host();
        let first = names.first()?;
        let flag = flag_of(names, catalog);
        if is_librarys_own(first, host) || (is_same(first, host.flags_table) && flag.is_none()) {
            return None;
        }
        self.0.iter().enumerate().find_map(|(position, &table)| {
            let prefix = Vec::from_iter(table.prefix());
            let (start, rest) = names.split_at_checked(prefix.len())?;
            // The flags' table and a flag's id are read in any spelling, whatever is below them.
            let lenient = if flag.is_some() { 2 } else { 0 };
            let is_prefix =
                flag == flag_of(&prefix, catalog)
                    && start.iter().zip(&prefix).skip(lenient).all(|(name, own)| {
                        name == own || (!table.is_typed() && is_same(name, own))
                    });
            if !is_prefix {
                return None;
            }
            let path = Vec::from_iter(rest.iter().map(|&name| name.to_owned()));
            (table.is_typed() || table.may_read(&path)).then_some(TableKey {
                position,
                table,
                path,
            })
        })
    }

    /// The key that a user means by `name`. `None` leaves the name to the catalog, for a flag or a
    /// setting, or for the catalog's own suggestions.
    pub fn lookup(&self, name: &str, catalog: &Catalog) -> Result<Option<TableKey>, Diagnostic> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let unknown = match catalog.find(name) {
            Err(error) if error.problem() == Problem::UnknownName => error,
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
            table.prefix().next().map_or_else(|| table.shape().names(), |own| vec![own])
        });
        match names.find(|own| is_typo(first, own) || (is_same(first, own) && first != *own)) {
            Some(meant) => Err(unknown
                .with_fix(format!("did you mean `{meant}{}`?", masked(&name[first.len()..])))),
            None => Ok(None),
        }
    }

    /// The key that a user means by `name`, even if its table has no such field.
    pub fn find(&self, name: &str, catalog: &Catalog) -> Option<TableKey> {
        if self.0.is_empty() {
            return None;
        }
        let names = key::parse(name)?;
        let names = Vec::from_iter(names.iter().map(String::as_str));
        // What lies below a setting's key, and a flag's `enabled`, are no table's.
        let mut known = Some(&catalog.keys);
        for name in &names {
            known = known.and_then(|known| known.child(name));
            if known.is_some_and(|known| known.setting.is_some()) {
                return None;
            }
        }
        if flag_of(&names, catalog).is_some()
            && names.get(2).is_none_or(|name| is_same(name, Flag::ENABLED_KEY))
        {
            return None;
        }
        // An untyped table also owns the keys that it does not know inside those that it does.
        let known_part = (1..=names.len())
            .rev()
            .find_map(|length| Some((length, self.owner_of(&names[..length], catalog)?)));
        let (length, mut key) = known_part?;
        key.path.extend(names[length..].iter().map(|&name| name.to_owned()));
        Some(key)
    }
}

/// The flag whose entry the key `names` is at or in.
fn flag_of(names: &[&str], catalog: &Catalog) -> Option<usize> {
    match names {
        [table, id, ..] if is_same(table, catalog.host().flags_table) => catalog.index_of_id(id),
        _ => None,
    }
}

fn is_librarys_own(name: &str, host: &Host) -> bool {
    (host.has_log_table && is_same(name, "log"))
        || (host.rollout_prefix.is_some() && is_same(name, "rollout"))
        || host.profiles.is_some_and(|profiles| is_same(name, profiles))
}

fn mistake_in(table: &TableInfo, catalog: &Catalog) -> Option<String> {
    let (key, names) = (table.config_key(), Vec::from_iter(table.prefix()));
    let are_names = |text: &str, may_be_any| {
        text.split('.').all(|name| are_ids(name, &[]) || (may_be_any && name == "*"))
    };
    let patterns = [table.project, table.secrets, table.defined_by].into_iter().flatten();
    let mut patterns = patterns.chain(table.keys.iter().map(|(key, _)| key));
    if !key.is_empty() && !are_names(key, false) {
        return Some("has a `config` that is not bare keys joined by dots".to_owned());
    }
    if let Some(pattern) = patterns.find(|pattern| !are_names(pattern, true)) {
        return Some(format!("has `{pattern}`, which is not bare keys and `*` joined by dots"));
    }
    // A mistake in one of these would leave a secret or an entry unprotected.
    let mut patterns = [table.project, table.secrets, table.defined_by].into_iter().flatten();
    if let Some(pattern) =
        patterns.find(|pattern| !may_match(table.shape(), table.relative(pattern, table.shape())))
    {
        return Some(format!("has the pattern `{pattern}`, which matches none of its keys"));
    }
    let first = names.first()?;
    let host = catalog.host();
    let is_option = flag_of(&names, catalog).is_some()
        && names.get(2).is_none_or(|name| !is_same(name, Flag::ENABLED_KEY));
    if is_librarys_own(first, host) || (is_same(first, host.flags_table) && !is_option) {
        return Some(format!("is in `[{first}]`, which the library reads itself"));
    }
    let mut known = &catalog.keys;
    for name in names {
        known = known.child(name)?;
        if let Some(position) = known.setting {
            let setting = &catalog.settings[position];
            return Some(format!(
                "is at or below the key of setting `{}` ({})",
                setting.name(),
                setting.site
            ));
        }
    }
    None
}

fn may_match(shape: &Shape, pattern: &str) -> bool {
    let (name, rest) = pattern.split_once('.').unwrap_or((pattern, ""));
    let is_listed = matches!(shape.wanted(), Wanted::Struct(_) | Wanted::Enum(_));
    let mut names = vec![name];
    if name == "*" {
        names.extend(shape.names());
    }
    let mut children = names.into_iter().filter_map(|name| shape.child(name)).peekable();
    if children.peek().is_none() {
        // An array's items cannot be probed, nor a map whose keys are not text.
        return shape.wanted() == Wanted::Array || (name == "*" && !is_listed);
    }
    rest.is_empty() || children.any(|child| may_match(&child, rest))
}

fn overlap(first: &TableInfo, second: &TableInfo, host: &Host) -> bool {
    let is_option = |table: &TableInfo| {
        table.prefix().next().is_some_and(|name| is_same(name, host.flags_table))
    };
    let share_keys = is_option(first) == is_option(second)
        && first.prefix().zip(second.prefix()).all(|(a, b)| is_same(a, b));
    share_keys
        || first
            .env_prefix()
            .is_some_and(|prefix| second.env_prefix().is_some_and(|other| is_same(prefix, other)))
}
