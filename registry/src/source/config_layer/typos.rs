//! Finding the keys in a config file that are misspelt or in the wrong table. An unknown table is
//! not searched, since the program may keep anything in it.

use std::collections::HashMap;

use super::Route;
use super::near_miss::{letters_of, meant_keys};
use crate::catalog::{Catalog, KnownKey};
use crate::config::ConfigValue;
use crate::report::{Diagnostic, Problem, did_you_mean};
use crate::source::Inputs;
use crate::text::{folded, is_same, quoted};

/// The shortest key that is reported as misplaced when it is found in another table. A shorter one,
/// such as `model`, may have its own meaning there.
const MIN_DISTINCTIVE_LEN: usize = 9;

pub(super) struct TypoCheck<'a> {
    catalog: &'a Catalog,
    file: ConfigValue<'a>,
    /// The tree of all declared keys.
    root: KnownKey,
    /// Each setting's dotted key, indexed by [`letters_of`] that key.
    by_letters: HashMap<String, &'static str>,
    /// Each setting's dotted key, indexed by its normalised last part. The value is `None` if
    /// several keys end in that part.
    by_last_part: HashMap<String, Option<&'static str>>,
    /// Whether every key that the program reads is declared, because one table covers the rest of
    /// the file. If not, an unknown key next to a similar declared one is probably the program's
    /// own, and is not reported.
    knows_all_keys: bool,
}

impl<'a> TypoCheck<'a> {
    pub fn new(inputs: &'a Inputs, file: ConfigValue<'a>) -> Self {
        let (catalog, tables) = (&*inputs.catalog, inputs.tables.all());
        let mut root = catalog.keys.clone();
        tables.iter().for_each(|table| root.add_table(table.config_key(), table.known_keys()));
        let (mut by_letters, mut by_last_part) = (HashMap::new(), HashMap::new());
        for key in catalog.settings().filter_map(|info| info.config_key()) {
            let Some((_, last)) = key.rsplit_once('.') else { continue };
            by_letters.insert(letters_of(key), key);
            if last.len() >= MIN_DISTINCTIVE_LEN {
                by_last_part.entry(folded(last)).and_modify(|key| *key = None).or_insert(Some(key));
            }
        }
        Self {
            catalog,
            file,
            root,
            by_letters,
            by_last_part,
            knows_all_keys: tables.iter().any(|table| table.config_key().is_empty()),
        }
    }

    /// Warnings for a key in the flags' table that seems to be a misplaced setting.
    pub fn setting_among_flags(&self, route: &Route) -> Vec<Diagnostic> {
        let Some((name, value)) = route.steps(self.file).last() else { return Vec::new() };
        let mut found = self.under_wrong_table(name, value);
        if found.is_empty() {
            found.extend(self.without_its_table(name, value));
        }
        found
    }

    /// Warnings for the key at `route`, which sets no flag or setting, and for the keys below it.
    pub fn key(&self, route: &Route) -> Vec<Diagnostic> {
        let mut steps = Vec::from_iter(route.steps(self.file));
        let Some((name, value)) = steps.pop() else { return Vec::new() };
        let table = steps.last().map_or(self.file, |&(_, table)| table);
        let mut found = Vec::new();
        if let Some(known) = steps.iter().try_fold(&self.root, |known, (name, _)| known.child(name))
        {
            self.search_entry(name, value, table, known, &mut found);
        }
        found
    }

    /// The first warning that [`key`](Self::key) gives. Returns `None` for a declared key, and for
    /// the table `[env]`.
    pub fn mistake_in(&self, route: &Route) -> Option<Diagnostic> {
        let names = Vec::from_iter(route.steps(self.file).map(|(name, _)| name));
        let is_known = names.iter().try_fold(&self.root, |known, name| known.child(name)).is_some();
        if is_known || matches!(names[..], [name] if is_same(name, "env")) {
            return None;
        }
        self.key(route).into_iter().next()
    }

    fn search(&self, table: ConfigValue<'_>, known: &KnownKey, found: &mut Vec<Diagnostic>) {
        if !known.is_table() {
            return;
        }
        table.items().for_each(|item| self.search(item, known, found));
        for (name, value) in table.entries() {
            self.search_entry(name, value, table, known, found);
        }
    }

    /// Checks the entry `name` of `table`. `known` has the keys that are declared for that table.
    fn search_entry(
        &self,
        name: &str,
        value: ConfigValue<'_>,
        table: ConfigValue<'_>,
        known: &KnownKey,
        found: &mut Vec<Diagnostic>,
    ) {
        match (known.child(name), known.any_child()) {
            (Some(child), _) => self.search(value, child, found),
            (_, Some(any)) if any.is_table() && value.table().is_some() => {
                self.search(value, any, found)
            }
            // The user chooses the names in this table, so a name is only suspect if it is exactly
            // that of a declared top-level key.
            (_, Some(_)) if self.root.children().all(|key| key.name != name) => {}
            _ if self.is_root(known) && is_same(name, "env") => {
                found.extend(value.entries().filter_map(|(name, value)| self.variable(name, value)))
            }
            _ => {
                let misplaced = self.under_wrong_table(name, value);
                if misplaced.is_empty() && known.any_child().is_none() {
                    found.extend(self.misspelt(name, value, table, known));
                }
                found.extend(misplaced);
            }
        }
    }

    fn is_root(&self, known: &KnownKey) -> bool {
        std::ptr::eq(known, &self.root)
    }

    /// Warns about a declared top-level key that is inside another table. This happens easily,
    /// since a line that is added at the end of a file belongs to the last table.
    fn under_wrong_table(&self, name: &str, value: ConfigValue<'_>) -> Vec<Diagnostic> {
        let mut keys = Vec::new();
        if let Some(known) = self.root.child(name)
            && (known.is_table() || name.len() >= MIN_DISTINCTIVE_LEN)
        {
            add_known_keys(known.name.to_owned(), value, known, &mut keys);
        }
        keys.iter().filter_map(|(key, value)| self.misplaced(key, *value, key)).collect()
    }

    /// Warns about a setting that is written without its table, such as `tool_timeout_ms` or
    /// `mcp_tool_timeout_ms` for `mcp.tool_timeout_ms`.
    fn without_its_table(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        if value.table().is_some() {
            return None;
        }
        let by_last_part = || *self.by_last_part.get(&folded(name))?;
        let key = self.by_letters.get(&letters_of(name)).copied().or_else(by_last_part)?;
        self.misplaced(name, value, key)
    }

    /// Warns that `name` should be written as the dotted `key`. No warning is given if the file
    /// already has that key and `name` may be one of the program's own.
    fn misplaced(&self, name: &str, value: ConfigValue<'_>, key: &str) -> Option<Diagnostic> {
        let mut fix = match key.rsplit_once('.') {
            None => "move it above the first table".to_owned(),
            Some((table, last)) if is_same(last, name) => format!("move it under [{table}]"),
            Some((table, last)) => format!("move it under [{table}], and call it `{last}`"),
        };
        match self.file.find(key.split('.')).and_then(|present| present.location().line()) {
            Some(line) if self.knows_all_keys => fix += &format!(", in place of line {line}"),
            Some(_) => return None,
            None => {}
        }
        Some(unread_warning(name, value, fix))
    }

    /// Warns if `name` is an environment variable, which cannot be set in this file.
    fn variable(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        self.catalog.index_of_variable(name)?;
        Some(unread_warning(name, value, "it is a variable, so export it in the shell".to_owned()))
    }

    /// Warns about the unknown entry `name`, if it is a variable or resembles a declared key.
    fn misspelt(
        &self,
        name: &str,
        value: ConfigValue<'_>,
        table: ConfigValue<'_>,
        known: &KnownKey,
    ) -> Option<Diagnostic> {
        if let Some(finding) = self.variable(name, value) {
            return Some(finding);
        }
        if self.is_root(known)
            && value.table().is_none()
            && let Some(advice) = self.catalog.host().advice_for(name)
        {
            return Some(unread_warning(name, value, advice.to_owned()));
        }
        let candidates = known.children().filter(|key| {
            // A typed table has no children in the tree, so it is recognised by being neither a
            // setting nor a value.
            let is_table = key.is_table() || (key.setting.is_none() && key.value_kind.is_none());
            is_table == value.table().is_some()
                && !key.is_former
                && (self.knows_all_keys || table.get(key.name).is_none())
        });
        let last_word_is_enough = self.knows_all_keys && !self.is_root(known);
        let candidates = Vec::from_iter(candidates);
        let mut meant = meant_keys(name, &candidates, last_word_is_enough);
        if meant.is_empty() {
            let longer = candidates.iter().filter(|key| is_longer_name(name, value, known, key));
            meant.extend(longer.map(|key| key.name));
        }
        match did_you_mean(&meant) {
            Some(fix) => Some(unread_warning(name, value, fix)),
            None => self.without_its_table(name, value),
        }
    }
}

/// Whether `typed` is a longer form of `key`. Examples are `log_level` in `[log]` for `level`, and
/// a table `[logging]` that holds one of the keys of `[log]`.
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
    known: &KnownKey,
    keys: &mut Vec<(String, ConfigValue<'a>)>,
) {
    if !known.is_table() && value.table().is_none() {
        return keys.push((key, value));
    }
    for (name, inner) in value.entries() {
        if let Some(child) = known.child(name) {
            add_known_keys(format!("{key}.{}", child.name), inner, child, keys);
        }
    }
}

fn unread_warning(name: &str, value: ConfigValue<'_>, fix: String) -> Diagnostic {
    Diagnostic::warning(Problem::UnknownName, format!("no setting reads {} here", quoted(name)))
        .at(value.location())
        .with_fix(fix)
}
