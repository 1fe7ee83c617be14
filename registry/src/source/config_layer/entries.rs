//! What a layer says about each flag and setting.

use super::walk::Spelling;
use super::{ConfigLayer, Key, KeyKind, MaySet, Route};
use crate::catalog::{Catalog, Index, KnownKey, Named};
use crate::declare::{Subject, Value};
use crate::report::{Diagnostic, Location, Problem, renamed};
use crate::text::quoted;

/// Sorted by index.
#[derive(Debug, Clone, Default)]
pub(super) struct Entries(Vec<(Index, Entry)>);

#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// In the variable's sense. A setting that is blank has `None`.
    pub value: Result<Option<Value>, Invalid>,
    pub location: Location,
    pub route: Route,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Invalid {
    Value,
    /// One of the tables that lead to the key is something else.
    Table,
}

impl Entries {
    pub fn get(&self, index: Index) -> Option<&Entry> {
        let position = self.0.binary_search_by_key(&index, |&(own, _)| own).ok()?;
        Some(&self.0[position].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Index, &Entry)> {
        self.0.iter().map(|(index, entry)| (*index, entry))
    }
}

impl Entry {
    fn new(key: &Key<'_>, value: Result<Option<Value>, Invalid>) -> Self {
        Self { value, location: key.value.location(), route: key.route.clone() }
    }
}

/// A key of a declaration.
type Candidate<'a> = (Index, Spelling, &'a Key<'a>);

impl ConfigLayer {
    pub(super) fn read_entries(&mut self, keys: &[Key<'_>], catalog: &Catalog) {
        let mut candidates = Vec::new();
        for key in keys {
            let KeyKind::Declared(index, spelling) = key.kind else { continue };
            if self.opts_project_in(key, &catalog.named(index, true)) {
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
        for same in candidates.chunk_by(|a, b| a.0 == b.0) {
            let (index, subject) = (same[0].0, catalog.subject(same[0].0));
            let entry = match self.kind.may_set {
                MaySet::Locks if !MaySet::Locks.allows(subject) => continue,
                MaySet::Locks => self.choose_lock(same, catalog),
                _ if subject.setting().is_some() => self.choose_setting(same, catalog),
                _ => self.choose_flag(same, catalog),
            };
            self.entries.0.push((index, entry));
        }
        for key in keys {
            if let KeyKind::NotATable(Some(known)) = key.kind {
                self.mark_settings_below(key, known, catalog);
            }
        }
    }

    fn opts_project_in(&self, key: &Key<'_>, named: &Named<'_>) -> bool {
        self.kind.may_set == MaySet::ProjectKeys
            && matches!(read(named, key), Ok(Some(value)) if named.subject.is_refused_in_project(&value))
    }

    /// An opt-out or a fatal setting must not be lost in silence because its table is something else.
    fn mark_settings_below(&mut self, key: &Key<'_>, known: &KnownKey, catalog: &Catalog) {
        for position in known.settings_below() {
            let (info, index) = (&catalog.settings[position], Index::Setting(position));
            if (info.is_fatal() || info.is_opt_out())
                && let Err(place) = self.entries.0.binary_search_by_key(&index, |&(own, _)| own)
            {
                self.entries.0.insert(place, (index, Entry::new(key, Err(Invalid::Table))));
            }
        }
    }

    /// The resolver reports an invalid value, since what that costs depends on the other sources.
    fn choose_setting(&mut self, same: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let (index, _, key) = same[0];
        let named = catalog.named(index, true);
        for (number, (_, spelling, key)) in same.iter().enumerate() {
            if spelling.is_former {
                self.warn_of_former_name(key, &named, number == 0);
            }
        }
        Entry::new(key, read(&named, key))
    }

    /// The first valid key wins.
    fn choose_flag(&mut self, same: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let named = catalog.named(same[0].0, true);
        let mut winner: Option<(Option<Value>, &Key<'_>)> = None;
        for &(_, spelling, key) in same {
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
                (Ok(value), Some((won, by))) if value != *won => {
                    let (other, line) = (by.name, by.value.location().line().unwrap_or_default());
                    let message =
                        format!("`{name}` disagrees with `{other}` on line {line}, which wins");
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
            None => Entry::new(same[0].2, Err(Invalid::Value)),
        }
    }

    /// Every key must be valid, and agree with the others of its kind. A variable beats a key here too.
    fn choose_lock(&mut self, same: &[Candidate<'_>], catalog: &Catalog) -> Entry {
        let mut valid: Vec<(bool, Option<Value>, &Key<'_>)> = Vec::new();
        for &(index, spelling, key) in same {
            let (named, place) = (catalog.named(index, spelling.is_key), key.value.location());
            if spelling.is_former {
                self.warn_of_former_name(key, &named, true);
            }
            let Ok(mut value) = read(&named, key) else {
                self.reject(named.invalid().at(place));
                continue;
            };
            if let (None, Subject::Setting(info)) = (&value, named.subject) {
                value = info.default_value();
            }
            match valid.iter().find(|(is_key, ..)| *is_key == spelling.is_key) {
                Some((_, twin, _)) if *twin != value => {
                    let name = quoted(&self.written_name(&key.route));
                    let message = format!("{name} is set twice, to different values");
                    let error = Diagnostic::error(Problem::Conflict, message).at(place);
                    self.reject(error.with_fix("keep one spelling of it"));
                }
                Some(_) => {}
                None => valid.push((spelling.is_key, value, key)),
            }
        }
        match valid.into_iter().next() {
            Some((_, value, key)) => Entry::new(key, Ok(value)),
            None => Entry::new(same[0].2, Err(Invalid::Value)),
        }
    }

    fn warn_of_former_name(&mut self, key: &Key<'_>, current: &Named<'_>, is_used: bool) {
        let is_settings_key = current.is_key && current.subject.setting().is_some();
        let former =
            if is_settings_key { self.written_name(&key.route) } else { key.name.to_owned() };
        self.warnings.push(renamed(&former, &current.name(), is_used).at(key.value.location()));
    }
}

fn read(named: &Named<'_>, key: &Key<'_>) -> Result<Option<Value>, Invalid> {
    match key.value.raw() {
        Some(node) => named.read_node(node).map_err(|_| Invalid::Value),
        None => Ok(None),
    }
}
