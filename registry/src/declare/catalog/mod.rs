//! Collects the declarations of a host program, and checks them as a whole.

mod advice;
mod known_keys;
mod lock_file;
mod lookup;
mod order;
mod overdue;
mod plugins;
mod unmet;
mod validate;

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

pub(crate) use self::known_keys::KnownKey;
pub use self::lock_file::assert_flags_match;
pub(crate) use self::lookup::is_from_plugin;
pub use self::overdue::assert_no_overdue_flags;
pub(crate) use self::plugins::{Plugin, PluginWarning};
use super::{Declaration, Declared, Flag, Host, RemovedFlag, TableInfo, Target, host_settings};
use crate::model::{Diagnostic, Problem};
use crate::text::folded;

/// All of a host's flags, settings and tables.
///
/// A declaration belongs to the catalog if it names one of the host's engines. The catalog also
/// holds the flags of the host's plugins.
#[derive(Debug)]
pub struct Catalog {
    host: &'static Host,
    /// The flags by id, then the settings by name, then the tables by key. The rest of the registry
    /// refers to a declaration by its index here.
    declarations: Vec<Declaration>,
    flags: Vec<&'static Flag>,
    first_table: usize,
    /// The indexes of the flags and settings, each after those that it depends on.
    pub(crate) order: Vec<usize>,
    /// The indexes of the flags that imply others.
    implying_flags: Vec<usize>,
    pub(crate) removed_flags: Vec<&'static RemovedFlag>,
    /// The keys of the settings and of the tables, as a tree.
    pub(crate) keys: KnownKey,
    /// The warnings about all plugins, including the plugins that were left out.
    pub(crate) plugin_warnings: Vec<PluginWarning>,
    /// The index of the flag with each current or former id. The ids are [`folded`].
    by_id: HashMap<String, usize>,
    /// The index of the flag with each slot. A slot is a flag's number, unique across all hosts, so
    /// the entry for another host's flag is `None`.
    by_slot: Vec<Option<usize>>,
}

/// Maps each folded id, current or former, to the index of its flag.
fn index_by_id(flags: &[&Flag]) -> HashMap<String, usize> {
    let mut by_id = HashMap::with_capacity(flags.len());
    for (index, flag) in flags.iter().enumerate() {
        by_id.extend([flag.id()].iter().chain(flag.former_ids()).map(|id| (folded(id), index)));
    }
    by_id
}

/// A plugin may require a flag whose feature has since become standard. That is always met.
fn without_standard_requirements(
    plugins: &[Plugin],
    removed_flags: &[&RemovedFlag],
) -> Vec<Plugin> {
    let standard = removed_flags.iter().filter(|removed| removed.now);
    let standard_ids = Vec::from_iter(standard.flat_map(|removed| removed.ids()).map(folded));
    let mut plugins = plugins.to_vec();
    for (flag, _) in plugins.iter_mut().flat_map(|plugin| &mut plugin.flags) {
        flag.requires.retain(|id| !standard_ids.contains(&folded(id)));
    }
    plugins
}

impl Catalog {
    /// Collects and validates the declarations of `host`, and adds the flags of `plugins`.
    ///
    /// `plugin_warnings` holds the warnings from reading the plugins. This function adds a warning
    /// for each plugin that must be left out.
    pub(crate) fn collect(
        host: &'static Host,
        plugins: &[Plugin],
        mut plugin_warnings: Vec<PluginWarning>,
    ) -> Result<Self, Diagnostic> {
        let (mut flags, mut settings, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        let mut removed_flags = Vec::new();
        for declared in inventory::iter::<Declared> {
            match *declared {
                Declared::Flag(flag) if host.owns_any(flag.engines()) => flags.push(flag),
                Declared::Setting(info) if host.owns_any(info.engines()) => settings.push(info),
                Declared::Table(table) if host.owns_any(table.engines) => tables.push(table),
                Declared::RemovedFlag(removed) if host.owns_any(removed.engines) => {
                    removed_flags.push(removed)
                }
                _ => {}
            }
        }
        flags.sort_unstable_by_key(|flag| (flag.id(), flag.site));
        tables.sort_unstable_by_key(|table| (table.config_key(), table.site));
        removed_flags.sort_unstable_by_key(|removed| (removed.id, removed.site));
        let settings_from_host = host_settings(host);
        let mut settings = Vec::from_iter(settings_from_host.iter().chain(settings));
        settings.sort_by_cached_key(|info| (info.name(), info.site));

        let names = validate::names(host, &flags, &settings, &removed_flags)?;
        if !plugins.is_empty() {
            let by_id = index_by_id(&flags);
            let find_compiled = |id: &str| by_id.get(&folded(id)).map(|&index| flags[index]);
            let plugins = without_standard_requirements(plugins, &removed_flags);
            let plugin_flags =
                plugins::admit(host, &plugins, names, find_compiled, &mut plugin_warnings);
            flags.extend(plugin_flags);
            flags.sort_by_key(|flag| flag.id());
        }

        let mut declarations = Vec::with_capacity(flags.len() + settings.len() + tables.len());
        declarations.extend(flags.iter().map(|flag| Declaration::of_flag(flag, host)));
        declarations.extend(settings.into_iter().cloned());
        let first_table = declarations.len();
        declarations.extend(tables.into_iter().map(Declaration::of_table));
        let mut by_slot = Vec::new();
        for (index, flag) in flags.iter().enumerate() {
            let slot = flag.claim_slot();
            by_slot.resize(by_slot.len().max(slot + 1), None);
            by_slot[slot] = Some(index);
        }
        let mut catalog = Self {
            host,
            keys: KnownKey::of_declarations(&declarations),
            declarations,
            by_id: index_by_id(&flags),
            implying_flags: (0..flags.len())
                .filter(|&index| !flags[index].implies().is_empty())
                .collect(),
            flags,
            first_table,
            order: Vec::new(),
            removed_flags,
            plugin_warnings,
            by_slot,
        };
        validate::tables(&catalog)?;
        catalog.order = order::dependencies_first(first_table, |index| catalog.dependencies(index))
            .map_err(|(first, second)| {
                validate::cycle_error(catalog.declaration(first), catalog.declaration(second))
            })?;
        Ok(catalog)
    }

    /// The host that the catalog belongs to.
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Every flag, sorted by id.
    pub fn flags(&self) -> &[&'static Flag] {
        &self.flags
    }

    /// Every setting, sorted by [name](Declaration::name). The list includes the settings that come
    /// from [`Host`], such as the variables for the home folder and the log level.
    pub fn settings(&self) -> impl Iterator<Item = &Declaration> {
        self.declarations[self.setting_indexes()].iter()
    }

    /// Every table, sorted by key.
    pub fn tables(&self) -> impl Iterator<Item = &'static TableInfo> {
        self.declarations[self.table_indexes()].iter().filter_map(Declaration::table)
    }

    pub(crate) fn setting_indexes(&self) -> Range<usize> {
        self.flags.len()..self.first_table
    }

    pub(crate) fn table_indexes(&self) -> Range<usize> {
        self.first_table..self.declarations.len()
    }

    pub(crate) fn declaration(&self, index: usize) -> &Declaration {
        &self.declarations[index]
    }

    /// The flag, setting or whole table at `index`, as its config key names it.
    pub(crate) fn target(&self, index: usize) -> Target<'_> {
        Target { catalog: self, index, path: Vec::new(), is_variable: false }
    }

    /// The flags and settings that must be resolved before the declaration at `index`.
    pub(crate) fn dependencies(&self, index: usize) -> impl Iterator<Item = usize> {
        let declaration = self.declaration(index);
        let requires = declaration.flag().map_or(&[][..], Flag::requires);
        let flags = requires.iter().copied().chain(declaration.needs_flag());
        let settings = declaration.fallback().into_iter().chain(declaration.needs_setting());
        let settings = settings.filter_map(|needed| self.index_of_setting(needed));
        flags.filter_map(|needed| self.index_of(needed)).chain(settings)
    }

    /// The flags that directly imply the flag at `index`. A setting has none.
    pub(crate) fn impliers(&self, index: usize) -> impl Iterator<Item = usize> {
        self.implying_flags.iter().copied().filter(move |&implier| {
            self.flags.get(index).is_some_and(|flag| self.flags[implier].implies().contains(flag))
        })
    }

    fn index_of_name(&self, name: &str) -> Option<usize> {
        let settings = &self.declarations[self.setting_indexes()];
        Some(self.flags.len() + settings.binary_search_by(|info| info.name().cmp(name)).ok()?)
    }

    /// The setting whose variable is exactly `name`.
    pub(crate) fn index_of_variable(&self, name: &str) -> Option<usize> {
        self.index_of_name(name).filter(|&index| self.declaration(index).variable().is_some())
    }

    /// Returns `None` for another host's setting, even if this host has a setting with the same
    /// name.
    pub(crate) fn index_of_setting(&self, setting: &Declaration) -> Option<usize> {
        self.index_of_name(setting.name())
            .filter(|&index| self.declaration(index).engines() == setting.engines())
    }

    pub(crate) fn index_of_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(&folded(id)).copied()
    }

    /// The index of `flag`, or `None` if it belongs to another host.
    pub(crate) fn index_of(&self, flag: &Flag) -> Option<usize> {
        *self.by_slot.get(flag.slot())?
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.by_slot.len()
    }

    /// Like [`index_of`](Self::index_of), but another host's flag is an error.
    pub(crate) fn require(&self, flag: &Flag) -> Result<usize, Diagnostic> {
        self.index_of(flag).ok_or_else(|| {
            let (id, site, host) = (flag.id(), flag.site, self.host.name());
            Diagnostic::error(Problem::Declaration, format!("`{id}` ({site}) is no flag of {host}"))
                .with_fix(format!("name one of {host}'s engines in its declaration"))
        })
    }
}
