//! Finding the keys in a config file that are misspelt or in the wrong table. An unknown table is
//! not searched, since the program may keep anything in such a table.

use std::collections::HashMap;

use super::Route;
use super::near_miss::{letters_of, likely_keys};
use crate::declare::{Catalog, KnownKey};
use crate::model::{Diagnostic, Problem, did_you_mean};
use crate::text::{folded, is_same_name, quoted};
use crate::toml::ConfigValue;

/// A key in the wrong table is reported only if its name has at least this length. A shorter name,
/// such as `model`, may have a meaning of its own in the other table.
const MIN_DISTINCTIVE_LEN: usize = 9;

pub(super) struct TypoCheck<'a> {
    catalog: &'a Catalog,
    file: ConfigValue<'a>,
    /// The tree of all declared keys.
    root: KnownKey,
    /// Finds a setting's dotted key from its letters alone (see [`letters_of`]).
    by_letters: HashMap<String, &'a str>,
    /// Finds a setting's dotted key from the normalised name after its last dot. The value is
    /// `None` if several dotted keys end in that name.
    by_last_name: HashMap<String, Option<&'a str>>,
    /// Whether the program declares every key that it reads. That is the case if a declared table
    /// covers the top level of the file.
    ///
    /// Otherwise the program may read undeclared keys. If the file then has both an unknown key and
    /// a similar declared key, we do not warn: the user probably means two different keys.
    knows_all_keys: bool,
}

impl<'a> TypoCheck<'a> {
    pub fn new(catalog: &'a Catalog, file: ConfigValue<'a>) -> Self {
        let tables = Vec::from_iter(catalog.tables());
        let mut root = catalog.keys.clone();
        tables.iter().for_each(|table| root.add_table(table.config_key(), table.known_keys()));
        let (mut by_letters, mut by_last_name) = (HashMap::new(), HashMap::new());
        for key in catalog.settings().filter_map(|info| info.config_key()) {
            let Some((_, last)) = key.rsplit_once('.') else { continue };
            by_letters.insert(letters_of(key), key);
            if last.len() >= MIN_DISTINCTIVE_LEN {
                by_last_name.entry(folded(last)).and_modify(|key| *key = None).or_insert(Some(key));
            }
        }
        Self {
            catalog,
            file,
            root,
            by_letters,
            by_last_name,
            knows_all_keys: tables.iter().any(|table| table.config_key().is_empty()),
        }
    }

    /// Warnings for a key in the flags' table that seems to be a misplaced setting.
    pub fn setting_among_flags(&self, route: &Route) -> Vec<Diagnostic> {
        let Some((name, value)) = route.steps(self.file).last() else { return Vec::new() };
        let mut warnings = self.under_wrong_table(name, value);
        if warnings.is_empty() {
            warnings.extend(self.without_its_table(name, value));
        }
        warnings
    }

    /// Warnings for the key at `route` and for the keys nested in it. The key must not be the key
    /// of a flag or a setting.
    pub fn key(&self, route: &Route) -> Vec<Diagnostic> {
        let mut steps = Vec::from_iter(route.steps(self.file));
        let Some((name, value)) = steps.pop() else { return Vec::new() };
        let table = steps.last().map_or(self.file, |&(_, table)| table);
        let mut warnings = Vec::new();
        if let Some(declared) =
            steps.iter().try_fold(&self.root, |declared, (name, _)| declared.child(name))
        {
            self.search_entry(name, value, table, declared, &mut warnings);
        }
        warnings
    }

    /// The first warning that [`key`](Self::key) gives. Returns `None` for a declared key, and for
    /// the table `[env]`.
    pub fn mistake_in(&self, route: &Route) -> Option<Diagnostic> {
        let names = Vec::from_iter(route.steps(self.file).map(|(name, _)| name));
        let is_known =
            names.iter().try_fold(&self.root, |declared, name| declared.child(name)).is_some();
        if is_known || matches!(names[..], [name] if is_same_name(name, "env")) {
            return None;
        }
        self.key(route).into_iter().next()
    }

    fn search(&self, table: ConfigValue<'_>, declared: &KnownKey, warnings: &mut Vec<Diagnostic>) {
        if !declared.is_table() {
            return;
        }
        table.items().for_each(|item| self.search(item, declared, warnings));
        for (name, value) in table.entries() {
            self.search_entry(name, value, table, declared, warnings);
        }
    }

    /// Checks the entry `name` of `table`. `declared` has the keys that are declared for that
    /// table.
    fn search_entry(
        &self,
        name: &str,
        value: ConfigValue<'_>,
        table: ConfigValue<'_>,
        declared: &KnownKey,
        warnings: &mut Vec<Diagnostic>,
    ) {
        match (declared.child(name), declared.any_child()) {
            (Some(child), _) => self.search(value, child, warnings),
            (_, Some(wildcard_key)) if wildcard_key.is_table() && value.table().is_some() => {
                self.search(value, wildcard_key, warnings)
            }
            // The user chooses the names in this table. Skip a name unless it is exactly the name
            // of a declared top-level key.
            (_, Some(_)) if self.root.children().all(|key| key.name != name) => {}
            _ if self.is_root(declared) && is_same_name(name, "env") => warnings.extend(
                value.entries().filter_map(|(name, value)| self.variable_warning(name, value)),
            ),
            _ => {
                let misplaced = self.under_wrong_table(name, value);
                if misplaced.is_empty() && declared.any_child().is_none() {
                    warnings.extend(self.misspelling_warning(name, value, table, declared));
                }
                warnings.extend(misplaced);
            }
        }
    }

    fn is_root(&self, declared: &KnownKey) -> bool {
        std::ptr::eq(declared, &self.root)
    }

    /// Warns about a declared top-level key that is inside another table. This happens easily,
    /// since a line that is added at the end of a file belongs to the last table.
    fn under_wrong_table(&self, name: &str, value: ConfigValue<'_>) -> Vec<Diagnostic> {
        let mut keys = Vec::new();
        if let Some(declared) = self.root.child(name)
            && (declared.is_table() || name.len() >= MIN_DISTINCTIVE_LEN)
        {
            add_known_keys(declared.name.to_owned(), value, declared, &mut keys);
        }
        keys.iter().filter_map(|(key, value)| self.misplaced_warning(key, *value, key)).collect()
    }

    /// Warns about a setting that is written without its table, such as `tool_timeout_ms` or
    /// `mcp_tool_timeout_ms` for `mcp.tool_timeout_ms`.
    fn without_its_table(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        if value.table().is_some() {
            return None;
        }
        let by_last_name = || *self.by_last_name.get(&folded(name))?;
        let key = self.by_letters.get(&letters_of(name)).copied().or_else(by_last_name)?;
        self.misplaced_warning(name, value, key)
    }

    /// Warns that `name` should be written as the dotted `key`. Returns `None` if the file already
    /// has `key`, unless the program declares all its keys.
    fn misplaced_warning(
        &self,
        name: &str,
        value: ConfigValue<'_>,
        key: &str,
    ) -> Option<Diagnostic> {
        let mut fix = match key.rsplit_once('.') {
            None => "move it above the first table".to_owned(),
            Some((table, last)) if is_same_name(last, name) => format!("move it under [{table}]"),
            Some((table, last)) => format!("move it under [{table}], and call it `{last}`"),
        };
        match self
            .file
            .find(key.split('.'))
            .and_then(|existing_value| existing_value.location().line())
        {
            Some(line) if self.knows_all_keys => fix += &format!(", in place of line {line}"),
            Some(_) => return None,
            None => {}
        }
        Some(unused_key_warning(name, value, fix).about(key))
    }

    /// Warns if `name` is an environment variable, which cannot be set in this file.
    fn variable_warning(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        let setting = self.catalog.declaration(self.catalog.index_of_variable(name)?);
        let fix = "it is a variable, so export it in the shell".to_owned();
        Some(unused_key_warning(name, value, fix).about(setting.key_or_variable()))
    }

    /// Warns about the unknown entry `name`, if the name is an environment variable or resembles a
    /// declared key.
    fn misspelling_warning(
        &self,
        name: &str,
        value: ConfigValue<'_>,
        table: ConfigValue<'_>,
        declared: &KnownKey,
    ) -> Option<Diagnostic> {
        if let Some(finding) = self.variable_warning(name, value) {
            return Some(finding);
        }
        if self.is_root(declared)
            && value.table().is_none()
            && let Some(advice) = self.catalog.host().advice_for(name)
        {
            return Some(unused_key_warning(name, value, advice.to_owned()));
        }
        let candidates = declared.children().filter(|key| {
            // A typed table has no children in the tree of keys, so `is_table` misses it. It is the
            // only kind of key that has no `setting` and no `table_key`.
            let is_table = key.is_table() || (key.setting.is_none() && key.table_key.is_none());
            is_table == value.table().is_some()
                && !key.is_former
                && (self.knows_all_keys || table.get(key.name).is_none())
        });
        let last_word_is_enough = self.knows_all_keys && !self.is_root(declared);
        let candidates = Vec::from_iter(candidates);
        let mut suggestions = likely_keys(name, &candidates, last_word_is_enough);
        if suggestions.is_empty() {
            let keys_with_shorter_name =
                candidates.iter().filter(|key| is_longer_name(name, value, declared, key));
            suggestions.extend(keys_with_shorter_name.map(|key| key.name));
        }
        match did_you_mean(&suggestions) {
            Some(fix) => {
                let meant = self.root.key_of(declared.child(suggestions[0])?)?;
                Some(unused_key_warning(name, value, fix).about(meant))
            }
            None => self.without_its_table(name, value),
        }
    }
}

/// Whether `typed` is a longer form of the name of `key`. For example, `log_level` inside `[log]`
/// is a longer form of `level`. Likewise `[logging]` is a longer form of `[log]`, provided that the
/// two tables share a key.
fn is_longer_name(typed: &str, value: ConfigValue<'_>, table: &KnownKey, key: &KnownKey) -> bool {
    let letters = letters_of(typed);
    letters == letters_of(&[table.name, key.name].concat())
        || (letters.starts_with(&letters_of(key.name))
            && value.entries().any(|(inner, _)| key.child(inner).is_some()))
}

/// Adds to `keys` each declared key at or below `value`, with its dotted name.
fn add_known_keys<'a>(
    key: String,
    value: ConfigValue<'a>,
    declared: &KnownKey,
    keys: &mut Vec<(String, ConfigValue<'a>)>,
) {
    if !declared.is_table() && value.table().is_none() {
        return keys.push((key, value));
    }
    for (name, inner) in value.entries() {
        if let Some(child) = declared.child(name) {
            add_known_keys(format!("{key}.{}", child.name), inner, child, keys);
        }
    }
}

fn unused_key_warning(name: &str, value: ConfigValue<'_>, fix: String) -> Diagnostic {
    Diagnostic::warning(Problem::UnknownName, format!("no setting reads {} here", quoted(name)))
        .at(value.location())
        .with_fix(fix)
}
