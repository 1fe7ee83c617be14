//! Reading the "entries" of a config file. An entry is the value that the file gives one flag or
//! setting. If several config keys set the same flag or setting, this module chooses one key.

use super::walk::Spelling;
use super::{ConfigLayer, Key, KeyKind, MaySet, Route};
use crate::catalog::{Catalog, Index, KnownKey, Named};
use crate::declare::{Subject, Value};
use crate::report::{Diagnostic, Location, Problem, renamed};
use crate::text::quoted;

/// A file's entries, sorted by the index of their flag or setting in the catalog.
#[derive(Debug, Clone, Default)]
pub(super) struct Entries(Vec<(Index, Entry)>);

#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// The value, or `None` if a setting is blank. For an opt-out, `true` means opted out, as in
    /// the opt-out's environment variable.
    pub value: Result<Option<Value>, Invalid>,
    pub location: Location,
    /// The key in the file, or `None` for an opt-out that is misspelt or in the wrong table.
    pub route: Option<Route>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Invalid {
    Value,
    /// The setting's enclosing table is not a table in the file, as in `log = 1` for `log.level`.
    NotATable,
}

impl Entries {
    pub fn get(&self, index: Index) -> Option<&Entry> {
        let position = self.0.binary_search_by_key(&index, |&(entry_index, _)| entry_index).ok()?;
        Some(&self.0[position].1)
    }

    pub fn insert(&mut self, index: Index, entry: Entry) {
        match self.0.binary_search_by_key(&index, |&(entry_index, _)| entry_index) {
            Ok(position) => self.0[position].1 = entry,
            Err(position) => self.0.insert(position, (index, entry)),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(Index, &Entry) -> bool) {
        self.0.retain(|(index, entry)| keep(*index, entry));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Index, &Entry)> {
        self.0.iter().map(|(index, entry)| (*index, entry))
    }
}

impl Entry {
    fn new(key: &Key<'_>, value: Result<Option<Value>, Invalid>) -> Self {
        Self { value, location: key.value.location(), route: Some(key.route.clone()) }
    }
}

/// A key that sets a flag or setting, with that declaration's index and the key's spelling.
type Candidate<'a> = (Index, Spelling, &'a Key<'a>);

impl ConfigLayer {
    pub(super) fn read_entries(&mut self, keys: &[Key<'_>], catalog: &Catalog) {
        let mut candidates = Vec::new();
        for key in keys {
            let KeyKind::Declared(index, spelling) = key.kind else { continue };
            if self.is_project_opting_in(key, &catalog.named(index, true)) {
                let name = quoted(&self.written_name(&key.route));
                let message = format!("a project may set {name} only to false, so it is ignored");
                let warning = Diagnostic::warning(Problem::InvalidValue, message)
                    .with_fix("remove it, and each user decides");
                self.warnings.push(warning.at(key.value.location()));
            } else {
                candidates.push((index, spelling, key));
            }
        }
        candidates.sort_by_key(|&(index, spelling, _)| (index, spelling));
        for competing_keys in candidates.chunk_by(|a, b| a.0 == b.0) {
            let (index, subject) = (competing_keys[0].0, catalog.subject(competing_keys[0].0));
            let entry = match self.kind.may_set {
                MaySet::Locks if !MaySet::Locks.allows(subject) => continue,
                MaySet::Locks => self.choose_policy_key(competing_keys, catalog),
                _ if subject.setting().is_some() => {
                    self.choose_setting_key(competing_keys, catalog)
                }
                _ => self.choose_flag_key(competing_keys, catalog),
            };
            self.entries.0.push((index, entry));
        }
        for key in keys {
            if let KeyKind::NotATable(Some(declared_key)) = key.kind {
                self.invalidate_settings_below(key, declared_key, catalog);
            }
        }
    }

    /// Whether `key` is in a project's file and opts the user in. For an opt-out such as telemetry,
    /// a project may only opt out.
    fn is_project_opting_in(&self, key: &Key<'_>, named: &Named<'_>) -> bool {
        self.kind.may_set == MaySet::ProjectKeys
            && matches!(read(named, key), Ok(Some(value)) if named.subject.is_refused_in_project(&value))
    }

    /// Handles a `key` that should be a table but is not. Marks the table's opt-outs and `fatal`
    /// settings as invalid, so that the mistake is not silently ignored.
    fn invalidate_settings_below(
        &mut self,
        key: &Key<'_>,
        declared_key: &KnownKey,
        catalog: &Catalog,
    ) {
        for position in declared_key.settings_below() {
            let (info, index) = (&catalog.settings[position], Index::Setting(position));
            if (info.is_fatal() || info.is_opt_out()) && self.entries.get(index).is_none() {
                self.entries.insert(index, Entry::new(key, Err(Invalid::NotATable)));
            }
        }
    }

    /// Chooses among the keys for one setting: the key whose [`Spelling`] sorts first wins. An
    /// invalid value is reported later by the resolver, since its effect depends on the other
    /// sources.
    fn choose_setting_key(&mut self, competing_keys: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let (index, _, key) = competing_keys[0];
        let named = catalog.named(index, true);
        for (number, (_, spelling, key)) in competing_keys.iter().enumerate() {
            if spelling.is_former {
                self.warn_of_former_name(key, &named, number == 0);
            }
        }
        Entry::new(key, read(&named, key))
    }

    /// Chooses among the keys for one flag: the first key with a valid value wins.
    fn choose_flag_key(&mut self, competing_keys: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let named = catalog.named(competing_keys[0].0, true);
        let mut winner: Option<(Option<Value>, &Key<'_>)> = None;
        for &(_, spelling, key) in competing_keys {
            if spelling.is_former {
                self.warn_of_former_name(key, &named, winner.is_none());
                if winner.is_some() {
                    continue;
                }
            }
            let name = key.name;
            let warning = match (read(&named, key), &winner) {
                (Err(_), _) => {
                    let message = format!("`{name}` is not true or false, so it is ignored");
                    Diagnostic::warning(Problem::InvalidValue, message)
                        .with_fix("set it to true or false")
                }
                (Ok(value), Some((winning_value, winning_key))) if value != *winning_value => {
                    let (winning_name, line) =
                        (winning_key.name, winning_key.value.location().line().unwrap_or_default());
                    let message = format!(
                        "`{name}` disagrees with `{winning_name}` on line {line}, which wins"
                    );
                    Diagnostic::warning(Problem::Conflict, message)
                        .with_fix("remove one of the two")
                }
                (Ok(value), _) => {
                    winner.get_or_insert((value, key));
                    continue;
                }
            };
            self.warnings.push(warning.at(key.value.location()));
        }
        match winner {
            Some((value, key)) => Entry::new(key, Ok(value)),
            None => Entry::new(competing_keys[0].2, Err(Invalid::Value)),
        }
    }

    /// Chooses among a policy's keys for one flag or setting. A policy can use the config key, or
    /// the environment variable's name in the table `[env]`. As in other sources, the variable
    /// takes precedence.
    ///
    /// Every value must be valid. All spellings of the config key must agree on the value. All
    /// names of the variable must agree too.
    fn choose_policy_key(&mut self, competing_keys: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let mut valid_keys: Vec<(bool, Option<Value>, &Key<'_>)> = Vec::new();
        for &(index, spelling, key) in competing_keys {
            let (named, location) = (catalog.named(index, spelling.is_key), key.value.location());
            if spelling.is_former {
                self.warn_of_former_name(key, &named, true);
            }
            let Ok(mut value) = read(&named, key) else {
                self.reject(named.invalid().at(location));
                continue;
            };
            if let (None, Subject::Setting(info)) = (&value, named.subject) {
                value = info.default_value();
            }
            match valid_keys.iter().find(|(is_key, ..)| *is_key == spelling.is_key) {
                Some((_, first_value, _)) if *first_value != value => {
                    let name = quoted(&self.written_name(&key.route));
                    let message = format!("{name} is set twice, to different values");
                    let error = Diagnostic::error(Problem::Conflict, message).at(location);
                    self.reject(error.with_fix("keep one spelling of it"));
                }
                Some(_) => {}
                None => valid_keys.push((spelling.is_key, value, key)),
            }
        }
        match valid_keys.into_iter().next() {
            Some((_, value, key)) => Entry::new(key, Ok(value)),
            None => Entry::new(competing_keys[0].2, Err(Invalid::Value)),
        }
    }

    fn warn_of_former_name(&mut self, key: &Key<'_>, current: &Named<'_>, is_used: bool) {
        let is_setting_key = current.is_key && current.subject.setting().is_some();
        let former =
            if is_setting_key { self.written_name(&key.route) } else { key.name.to_owned() };
        self.warnings.push(renamed(&former, &current.name(), is_used).at(key.value.location()));
    }
}

fn read(named: &Named<'_>, key: &Key<'_>) -> Result<Option<Value>, Invalid> {
    match key.value.node() {
        Some(node) => named.read_node(node).map_err(|_| Invalid::Value),
        None => Ok(None),
    }
}
