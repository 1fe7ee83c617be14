//! Walking a config file's keys, and finding the flag or setting that each key sets. All later
//! checks use the result, so the file is walked only once.

use super::{LayerKind, MaySet};
use crate::declare::{Catalog, KnownKey};
use crate::declare::{Flag, RemovedFlag};
use crate::load::policy::{POLICY_KEYS, POLICY_TABLE};
use crate::text::is_same_name;
use crate::toml::ConfigValue;

/// The table in which a policy can lock settings by the names of their environment variables. The
/// table exists because many settings have no config key.
pub(super) const VARIABLES_TABLE: &str = "env";

/// One key that the walk found.
pub(super) struct FoundKey<'a> {
    /// The last part of the key's name, as it is written.
    pub name: &'a str,
    /// The last part of the enclosing table's name, or `None` at the top level.
    pub table: Option<&'a str>,
    pub value: ConfigValue<'a>,
    pub route: Route,
    pub kind: KeyKind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum KeyKind<'a> {
    /// The key sets the flag or setting at this index in the catalog.
    Declared(usize, Spelling),
    RemovedFlag(&'static RemovedFlag),
    UnknownFlag,
    /// The key should be a table, but has another kind of value. The field is the table's
    /// declaration, or `None` for the flags' table and a policy's `[env]`.
    NotATable(Option<&'a KnownKey>),
    /// A key in the table `[policy]` of a policy file.
    InPolicyTable,
    /// Any other key. It sets no flag or setting, and contains no declared setting.
    Other,
}

/// How a key refers to its flag or setting. If two keys set the same flag or setting, the key whose
/// `Spelling` sorts first wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spelling {
    /// True for a config key, and false for an environment variable's name in a policy's `[env]`.
    pub is_key: bool,
    /// Whether the key is an old name of a flag or setting that has been renamed.
    pub is_former: bool,
    /// One bit for each name in the dotted key. A bit is set if the name differs from the declared
    /// name, either in case or in the use of `-` and `_`.
    differences: u32,
}

impl Spelling {
    const EXACT_KEY: Self = Self { is_key: true, is_former: false, differences: 0 };

    /// Extends the spelling by the next name in the dotted key.
    fn with_part(self, typed: &str, declared: &str) -> Self {
        Self { differences: self.differences << 1 | u32::from(typed != declared), ..self }
    }
}

/// The path from a config layer's root to a key. Each number is the index of an entry in the table
/// at that depth.
#[derive(Debug, Clone, Default)]
pub(super) struct Route(Vec<u32>);

impl Route {
    fn child(&self, position: usize) -> Self {
        Self([&self.0[..], &[position as u32]].concat())
    }

    /// The dotted key, as it is written.
    pub fn dotted(&self, root: ConfigValue<'_>) -> String {
        Vec::from_iter(self.steps(root).map(|(name, _)| name)).join(".")
    }

    /// The name and value of each table along the route, and then the name and value of the key
    /// itself.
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

/// All the keys below `root`, in file order.
pub(super) fn keys<'a>(
    root: ConfigValue<'a>,
    kind: &LayerKind,
    catalog: &'a Catalog,
) -> Vec<FoundKey<'a>> {
    let (host, mut walk) = (catalog.host(), Walk { catalog, keys: Vec::new() });
    for key in entries(root, None, &Route::default()) {
        let is_flags = is_same_name(key.name, host.flags_table);
        let is_variables = kind.may_set == MaySet::Locks && is_same_name(key.name, VARIABLES_TABLE);
        if (is_flags || is_variables) && key.value.table().is_none() {
            walk.add(key, KeyKind::NotATable(None));
        } else if is_flags {
            walk.visit_flags(&key);
        } else if is_variables {
            walk.visit_variables(&key);
        } else if kind.may_set == MaySet::Locks
            && is_same_name(key.name, POLICY_TABLE)
            && key.value.table().is_some()
        {
            walk.visit_policy(&key);
        } else if kind.is_read_by_host
            && host.profiles.is_some_and(|name| is_same_name(name, key.name))
        {
            // Skip the profiles' table. Each selected profile is walked as a separate config layer.
        } else {
            walk.visit_setting(key, &catalog.keys, Spelling::EXACT_KEY);
        }
    }
    walk.keys.sort_by_key(|key| key.value.offset());
    walk.keys
}

fn entries<'a>(
    table: ConfigValue<'a>,
    table_name: Option<&'a str>,
    route: &Route,
) -> impl Iterator<Item = FoundKey<'a>> {
    table.entries().enumerate().map(move |(position, (name, value))| FoundKey {
        name,
        table: table_name,
        value,
        route: route.child(position),
        kind: KeyKind::Other,
    })
}

impl<'a> FoundKey<'a> {
    fn entries(&self) -> impl Iterator<Item = Self> {
        entries(self.value, Some(self.name), &self.route)
    }
}

struct Walk<'a> {
    catalog: &'a Catalog,
    keys: Vec<FoundKey<'a>>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, key: FoundKey<'a>, kind: KeyKind<'a>) {
        self.keys.push(FoundKey { kind, ..key });
    }

    /// Classifies `key` and everything below it. `declared` has the declared keys of the enclosing
    /// table, and `spelling` describes the path to that table.
    fn visit_setting(&mut self, key: FoundKey<'a>, declared: &'a KnownKey, spelling: Spelling) {
        let Some(declared) = declared.child(key.name) else {
            return self.add(key, KeyKind::Other);
        };
        let spelling = spelling.with_part(key.name, declared.name);
        if let Some(position) = declared.setting {
            let spelling = Spelling { is_former: declared.is_former, ..spelling };
            self.add(key, KeyKind::Declared(position, spelling));
        } else if !declared.is_table() {
            // A `table!` owns this key. `give_to_table` handles its contents later.
            self.add(key, KeyKind::Other);
        } else if key.value.table().is_some() {
            key.entries().for_each(|inner| self.visit_setting(inner, declared, spelling));
        } else {
            self.add(key, KeyKind::NotATable(Some(declared)));
        }
    }

    fn visit_flags(&mut self, table: &FoundKey<'a>) {
        let catalog = self.catalog;
        let declared = catalog.keys.child(catalog.host().flags_table);
        for key in table.entries() {
            let Some(position) = catalog.index_of_id(key.name) else {
                // A setting that used to be a flag may still have a key in the flags' table.
                if let Some(declared) =
                    declared.filter(|declared| declared.child(key.name).is_some())
                {
                    self.visit_setting(key, declared, Spelling::EXACT_KEY);
                    continue;
                }
                let removed = catalog.removed_flag(key.name);
                self.add(key, removed.map_or(KeyKind::UnknownFlag, KeyKind::RemovedFlag));
                continue;
            };
            let flag = catalog.flags()[position];
            let is_former = flag.is_former_id(key.name);
            let spelling = Spelling { is_former, ..Spelling::EXACT_KEY }
                .with_part(key.name, flag.id())
                .with_part(table.name, catalog.host().flags_table);
            let kind = KeyKind::Declared(position, spelling);
            if key.value.table().is_none() {
                self.add(key, kind);
                continue;
            }
            let mut ids = [flag.id()].into_iter().chain(flag.former_ids().iter().copied());
            let options = ids.find_map(|id| declared?.child(id));
            for option in key.entries() {
                match options {
                    // Use the flag's name for its `enabled` key, so that messages name the flag.
                    _ if is_same_name(option.name, Flag::ENABLED_KEY) => {
                        self.add(FoundKey { name: key.name, ..option }, kind)
                    }
                    Some(options) => self.visit_setting(option, options, Spelling::EXACT_KEY),
                    None => self.add(option, KeyKind::Other),
                }
            }
        }
    }

    /// Classifies the keys of `[policy]`. The program may declare its own settings under
    /// `[policy]`. If a name is both a setting and a policy key, the setting wins.
    fn visit_policy(&mut self, table: &FoundKey<'a>) {
        let declared = self.catalog.keys.child(POLICY_TABLE);
        for key in table.entries() {
            match declared {
                Some(declared) if declared.child(key.name).is_some() => self.visit_setting(
                    key,
                    declared,
                    Spelling::EXACT_KEY.with_part(table.name, declared.name),
                ),
                _ if POLICY_KEYS.iter().any(|name| is_same_name(name, key.name)) => {
                    self.add(key, KeyKind::InPolicyTable)
                }
                _ => self.add(key, KeyKind::Other),
            }
        }
    }

    fn visit_variables(&mut self, table: &FoundKey<'a>) {
        for key in table.entries() {
            let kind = match self.catalog.find_variable(key.name) {
                Some(target) => {
                    let declaration = target.declaration();
                    let is_written = |name: &str| is_same_name(name, key.name);
                    let spelling = Spelling {
                        is_key: false,
                        is_former: declaration.former_env().iter().copied().any(is_written),
                        differences: u32::from(!declaration.variable().is_some_and(is_written)),
                    };
                    KeyKind::Declared(target.index, spelling)
                }
                None => match self.catalog.removed_variable(key.name) {
                    Some(removed) => KeyKind::RemovedFlag(removed),
                    None => KeyKind::Other,
                },
            };
            self.add(key, kind);
        }
    }
}
