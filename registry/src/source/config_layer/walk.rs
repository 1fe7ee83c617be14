//! The one walk over a layer's keys, which finds the declaration that each stands for.

use super::{LayerKind, MaySet};
use crate::catalog::{Catalog, Index, KnownKey};
use crate::config::ConfigValue;
use crate::declare::{Flag, RemovedFlag};
use crate::source::limits::{POLICY_KEYS, POLICY_TABLE};
use crate::text::is_same;

/// In a policy, this table locks settings by their variables, since many have no key.
pub(super) const VARIABLES_TABLE: &str = "env";

pub(super) struct Key<'a> {
    /// Its last part, as it is written.
    pub name: &'a str,
    /// The last part of its table's name, unless it is at the top.
    pub table: Option<&'a str>,
    pub value: ConfigValue<'a>,
    pub route: Route,
    pub kind: KeyKind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum KeyKind<'a> {
    Declared(Index, Spelling),
    RemovedFlag(&'static RemovedFlag),
    UnknownFlag,
    /// Declared keys belong under it. For the flags' table and the variables', none are given.
    NotATable(Option<&'a KnownKey>),
    /// A key of a policy's own table `[policy]`.
    OfPolicy,
    /// No flag or setting is at or below it.
    Other,
}

/// How a key names its declaration. Of two keys for one declaration, the smaller spelling wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spelling {
    /// Otherwise it is a variable.
    pub is_key: bool,
    pub is_former: bool,
    /// One bit for each part that differs from the declared one in case or `-`/`_`.
    differences: u32,
}

impl Spelling {
    const OF_KEY: Self = Self { is_key: true, is_former: false, differences: 0 };

    fn then(self, typed: &str, declared: &str) -> Self {
        Self { differences: self.differences << 1 | u32::from(typed != declared), ..self }
    }
}

/// The way from a layer's root to a key: its position in each table.
#[derive(Debug, Clone, Default)]
pub(super) struct Route(Vec<u32>);

impl Route {
    fn then(&self, position: usize) -> Self {
        Self([&self.0[..], &[position as u32]].concat())
    }

    /// The name and the value of each table on the way, and last of the key itself.
    pub fn steps<'a>(
        &self,
        root: ConfigValue<'a>,
    ) -> impl Iterator<Item = (&'a str, ConfigValue<'a>)> {
        self.0.iter().scan(root, |table, &position| {
            let (name, value) = table.entry_at(position as usize)?;
            *table = value;
            Some((name, value))
        })
    }
}

/// In the order of the file.
pub(super) fn keys<'a>(
    root: ConfigValue<'a>,
    kind: &LayerKind,
    catalog: &'a Catalog,
) -> Vec<Key<'a>> {
    let (host, mut walk) = (catalog.host(), Walk { catalog, keys: Vec::new() });
    for key in entries(root, None, &Route::default()) {
        let is_flags = is_same(key.name, host.flags_table);
        let is_variables = kind.may_set == MaySet::Locks && is_same(key.name, VARIABLES_TABLE);
        if (is_flags || is_variables) && key.value.table().is_none() {
            walk.add(key, KeyKind::NotATable(None));
        } else if is_flags {
            walk.flags(&key);
        } else if is_variables {
            walk.variables(&key);
        } else if kind.may_set == MaySet::Locks
            && is_same(key.name, POLICY_TABLE)
            && key.value.table().is_some()
        {
            walk.policy(&key);
        } else if kind.is_read_by_host && host.profiles.is_some_and(|own| is_same(own, key.name)) {
            // Each profile that is in use is a layer of its own.
        } else {
            walk.setting(key, &catalog.keys, Spelling::OF_KEY);
        }
    }
    walk.keys.sort_by_key(|key| key.value.offset());
    walk.keys
}

fn entries<'a>(
    table: ConfigValue<'a>,
    table_name: Option<&'a str>,
    route: &Route,
) -> impl Iterator<Item = Key<'a>> {
    table.entries().enumerate().map(move |(position, (name, value))| Key {
        name,
        table: table_name,
        value,
        route: route.then(position),
        kind: KeyKind::Other,
    })
}

impl<'a> Key<'a> {
    fn entries(&self) -> impl Iterator<Item = Self> {
        entries(self.value, Some(self.name), &self.route)
    }
}

struct Walk<'a> {
    catalog: &'a Catalog,
    keys: Vec<Key<'a>>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, key: Key<'a>, kind: KeyKind<'a>) {
        self.keys.push(Key { kind, ..key });
    }

    /// `key` is an entry of a table that has the keys `known`, and is spelt as `spelling` says.
    fn setting(&mut self, key: Key<'a>, known: &'a KnownKey, spelling: Spelling) {
        let Some(known) = known.child(key.name) else {
            return self.add(key, KeyKind::Other);
        };
        let spelling = spelling.then(key.name, known.name);
        if let Some(position) = known.setting {
            let spelling = Spelling { is_former: known.is_former, ..spelling };
            self.add(key, KeyKind::Declared(Index::Setting(position), spelling));
        } else if !known.is_table() {
            // It is a declared table's own key.
            self.add(key, KeyKind::Other);
        } else if key.value.table().is_some() {
            key.entries().for_each(|inner| self.setting(inner, known, spelling));
        } else {
            self.add(key, KeyKind::NotATable(Some(known)));
        }
    }

    fn flags(&mut self, table: &Key<'a>) {
        let catalog = self.catalog;
        let known = catalog.keys.child(catalog.host().flags_table);
        for key in table.entries() {
            let Some(position) = catalog.index_of_id(key.name) else {
                // A setting may once have been a flag.
                if let Some(known) = known.filter(|known| known.child(key.name).is_some()) {
                    self.setting(key, known, Spelling::OF_KEY);
                    continue;
                }
                let removed = catalog.removed_flag(key.name);
                self.add(key, removed.map_or(KeyKind::UnknownFlag, KeyKind::RemovedFlag));
                continue;
            };
            let flag = catalog.flags()[position];
            let is_former = flag.is_former_id(key.name);
            let spelling = Spelling { is_former, ..Spelling::OF_KEY }
                .then(key.name, flag.id())
                .then(table.name, catalog.host().flags_table);
            let kind = KeyKind::Declared(Index::Flag(position), spelling);
            if key.value.table().is_none() {
                self.add(key, kind);
                continue;
            }
            let mut ids = [flag.id()].into_iter().chain(flag.former_ids().iter().copied());
            let options = ids.find_map(|id| known?.child(id));
            for option in key.entries() {
                match options {
                    // Messages about it name the flag.
                    _ if is_same(option.name, Flag::ENABLED_KEY) => {
                        self.add(Key { name: key.name, ..option }, kind)
                    }
                    Some(options) => self.setting(option, options, Spelling::OF_KEY),
                    None => self.add(option, KeyKind::Other),
                }
            }
        }
    }

    /// A host may have settings of its own in a table of this name, and those keep their keys.
    fn policy(&mut self, table: &Key<'a>) {
        let known = self.catalog.keys.child(POLICY_TABLE);
        for key in table.entries() {
            match known {
                Some(known) if known.child(key.name).is_some() => {
                    self.setting(key, known, Spelling::OF_KEY.then(table.name, known.name))
                }
                _ if POLICY_KEYS.iter().any(|own| is_same(own, key.name)) => {
                    self.add(key, KeyKind::OfPolicy)
                }
                _ => self.add(key, KeyKind::Other),
            }
        }
    }

    fn variables(&mut self, table: &Key<'a>) {
        for key in table.entries() {
            let kind = match self.catalog.find_variable(key.name) {
                Some(found) => {
                    let is_former = found.deprecation.is_some();
                    KeyKind::Declared(found.index, Spelling { is_former, ..Spelling::default() })
                }
                None => KeyKind::Other,
            };
            self.add(key, kind);
        }
    }
}
