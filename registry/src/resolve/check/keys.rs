//! Keys of the user's file that are misspelt or in the wrong table. A table that is not known may
//! hold anything, and is not searched.

use std::collections::HashMap;

use super::known_keys::KnownKey;
use super::near_miss::{letters_of, meant_keys};
use crate::catalog::Catalog;
use crate::config::ConfigValue;
use crate::report::{Diagnostic, Problem, did_you_mean};
use crate::resolve::Snapshot;
use crate::text::{folded, is_same, quoted};

/// A shorter key, such as `model`, may well mean something else in another table.
const SHORTEST_DISTINCTIVE_KEY: usize = 9;

pub(super) struct KeyCheck<'a> {
    catalog: &'a Catalog,
    file: ConfigValue<'a>,
    root: KnownKey,
    /// Each dotted key of a setting, by its [`letters_of`].
    by_letters: HashMap<String, &'static str>,
    /// The same, by its folded last part. `None` if several have that part.
    by_last_part: HashMap<String, Option<&'static str>>,
    /// Unless the host lists its other keys, a similar one beside ours is likely to be the host's.
    knows_all_keys: bool,
}

impl<'a> KeyCheck<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let catalog = snapshot.catalog();
        let (mut by_letters, mut by_last_part) = (HashMap::new(), HashMap::new());
        for key in catalog.settings().filter_map(|info| info.config_key()) {
            let Some((_, last)) = key.rsplit_once('.') else { continue };
            by_letters.insert(letters_of(key), key);
            if last.len() >= SHORTEST_DISTINCTIVE_KEY {
                by_last_part.entry(folded(last)).and_modify(|key| *key = None).or_insert(Some(key));
            }
        }
        Self {
            catalog,
            file: snapshot.config(),
            root: KnownKey::root(catalog),
            by_letters,
            by_last_part,
            knows_all_keys: !catalog.host().other_keys.is_empty(),
        }
    }

    /// A setting in the flags' table was reported as an unknown flag, whose fix does not help.
    pub fn correct_unknown_flags(&self, found: &mut Vec<Diagnostic>) {
        let table = self.file.get(self.catalog.host().flags_table);
        for (name, value) in table.into_iter().flat_map(ConfigValue::entries) {
            if self.catalog.index_of_id(name).is_some() || self.catalog.removed_flag(name).is_some()
            {
                continue;
            }
            let mut better = self.under_wrong_table(name, value);
            if better.is_empty() {
                better.extend(self.without_its_table(name, value));
            }
            if !better.is_empty() {
                let (place, name) = (value.location(), quoted(name));
                found
                    .retain(|old| old.location() != Some(&place) || !old.message().contains(&name));
                found.append(&mut better);
            }
        }
    }

    pub fn unread_keys(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        self.search(self.file, &self.root, &mut found);
        found.sort_by_key(|finding| finding.location().and_then(|place| place.line()));
        found
    }

    fn search(&self, table: ConfigValue<'_>, known: &KnownKey, found: &mut Vec<Diagnostic>) {
        if !known.is_table() && !self.is_root(known) {
            return;
        }
        table.items().for_each(|item| self.search(item, known, found));
        for (name, value) in table.entries() {
            match (known.child(name), known.any_child()) {
                (Some(child), _) => self.search(value, child, found),
                (_, Some(any)) if any.is_table() && value.table().is_some() => {
                    self.search(value, any, found)
                }
                // The user names these entries, so only our exact spelling counts.
                (_, Some(_)) if self.root.children().all(|key| key.name != name) => {}
                _ if self.is_root(known) && is_same(name, "env") => found
                    .extend(value.entries().filter_map(|(name, value)| self.variable(name, value))),
                _ => {
                    let misplaced = self.under_wrong_table(name, value);
                    if misplaced.is_empty() && known.any_child().is_none() {
                        found.extend(self.misspelt(name, value, table, known));
                    }
                    found.extend(misplaced);
                }
            }
        }
    }

    fn is_root(&self, known: &KnownKey) -> bool {
        std::ptr::eq(known, &self.root)
    }

    /// A line added at the end of the file lands in whichever table is last.
    fn under_wrong_table(&self, name: &str, value: ConfigValue<'_>) -> Vec<Diagnostic> {
        let mut keys = Vec::new();
        if let Some(known) = self.root.child(name)
            && (known.is_table() || name.len() >= SHORTEST_DISTINCTIVE_KEY)
        {
            add_known_keys(known.name.to_owned(), value, known, &mut keys);
        }
        keys.iter().filter_map(|(key, value)| self.misplaced(key, *value, key)).collect()
    }

    /// `tool_timeout_ms` or `mcp_tool_timeout_ms` for `mcp.tool_timeout_ms`.
    fn without_its_table(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        let by_last_part = || *self.by_last_part.get(&folded(name))?;
        let key = self.by_letters.get(&letters_of(name)).copied().or_else(by_last_part)?;
        self.misplaced(name, value, key).filter(|_| value.table().is_none())
    }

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
        Some(unread(name, value, fix))
    }

    fn variable(&self, name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
        let fix = || "it is a variable, so export it in the shell".to_owned();
        self.catalog.index_of_variable(name).map(|_| unread(name, value, fix()))
    }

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
            return Some(unread(name, value, advice.to_owned()));
        }
        let candidates = known.children().filter(|key| {
            key.is_table() == value.table().is_some()
                && (self.knows_all_keys || table.get(key.name).is_none())
        });
        let one_word_counts = self.knows_all_keys && !self.is_root(known);
        let candidates = Vec::from_iter(candidates);
        let mut meant = meant_keys(name, &candidates, one_word_counts);
        if meant.is_empty() {
            let longer = candidates.iter().filter(|key| is_longer_name(name, value, known, key));
            meant.extend(longer.map(|key| key.name));
        }
        match did_you_mean(&meant) {
            Some(fix) => Some(unread(name, value, fix)),
            None => self.without_its_table(name, value),
        }
    }
}

/// Such as `log_level` under `[log]`, or a table `[logging]` that has a key of `[log]`.
fn is_longer_name(typed: &str, value: ConfigValue<'_>, table: &KnownKey, key: &KnownKey) -> bool {
    let letters = letters_of(typed);
    letters == letters_of(&[table.name, key.name].concat())
        || (letters.starts_with(&letters_of(key.name))
            && value.entries().any(|(inner, _)| key.child(inner).is_some()))
}

/// Each known key at or below `value`, with its dotted name.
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

fn unread(name: &str, value: ConfigValue<'_>, fix: String) -> Diagnostic {
    Diagnostic::warning(Problem::UnknownName, format!("no setting reads {} here", quoted(name)))
        .at(value.location())
        .with_fix(fix)
}
