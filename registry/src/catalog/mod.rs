//! Collects the declarations of a host program, and checks them as a whole.

mod known_keys;
mod lookup;
mod order;
mod overdue;
mod plugins;
mod unmet;
mod validate;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

pub(crate) use self::known_keys::KnownKey;
pub use self::lookup::Named;
pub use self::overdue::assert_no_overdue_flags;
pub(crate) use self::plugins::{Plugin, PluginWarning};
use crate::declare::{Declared, Flag, Host, RemovedFlag, SettingInfo, Subject, host_settings};
use crate::report::{Diagnostic, Problem};
use crate::text::folded;

/// All of a host's flags and settings.
///
/// A declaration belongs to the catalog if it names one of the host's engines. The catalog also
/// holds the flags of the host's plugins.
#[derive(Debug)]
pub struct Catalog {
    host: &'static Host,
    flags: Vec<&'static Flag>,
    /// Every setting, sorted by name.
    pub(crate) settings: Vec<Arc<SettingInfo>>,
    /// Every flag and setting, ordered so that each declaration comes after its dependencies.
    pub(crate) order: Vec<Index>,
    pub(crate) removed_flags: Vec<&'static RemovedFlag>,
    /// The tree of known config keys, for both the settings and the declared tables.
    pub(crate) keys: KnownKey,
    /// The warnings about all plugins, including the plugins that were left out.
    pub(crate) plugin_warnings: Vec<PluginWarning>,
    /// Maps each current or former id to an index in `flags`. The ids are normalised with
    /// [`folded`], so that case and the choice of `-` or `_` make no difference.
    by_id: HashMap<String, usize>,
    /// Maps each slot to an index in `flags`. A slot is a flag's number, unique across all hosts.
    /// The entry for another host's flag is `None`.
    by_slot: Vec<Option<usize>>,
}

/// The position of a flag or a setting in its catalog.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Index {
    Flag(usize),
    Setting(usize),
}

impl Index {
    /// The position in the list of flags or in the list of settings.
    pub fn position(self) -> usize {
        let (Self::Flag(position) | Self::Setting(position)) = self;
        position
    }
}

/// Maps each folded id, current or former, to the index of its flag.
fn index_by_id(flags: &[&Flag]) -> HashMap<String, usize> {
    let mut by_id = HashMap::with_capacity(flags.len());
    for (index, flag) in flags.iter().enumerate() {
        by_id.extend([flag.id()].iter().chain(flag.former_ids()).map(|id| (folded(id), index)));
    }
    by_id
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
        let (mut flags, mut settings, mut removed_flags) = (Vec::new(), Vec::new(), Vec::new());
        for declared in inventory::iter::<Declared> {
            match *declared {
                Declared::Flag(flag) if host.owns_any(flag.engines()) => flags.push(flag),
                Declared::Setting(info) if host.owns_any(info.engines()) => settings.push(info),
                Declared::RemovedFlag(removed) if host.owns_any(removed.engines) => {
                    removed_flags.push(removed)
                }
                _ => {}
            }
        }
        flags.sort_unstable_by_key(|flag| (flag.id(), flag.site));
        settings.sort_unstable_by_key(|info| (info.name(), info.site));
        removed_flags.sort_unstable_by_key(|removed| (removed.id, removed.site));
        let settings_from_host = host_settings(host);
        let names =
            validate::validate(host, &settings_from_host, &flags, &settings, &removed_flags)?;
        if !plugins.is_empty() {
            let by_id = index_by_id(&flags);
            let find_compiled = |id: &str| by_id.get(&folded(id)).map(|&index| flags[index]);
            let plugin_flags =
                plugins::admit(host, plugins, names, find_compiled, &mut plugin_warnings);
            flags.extend(plugin_flags);
            flags.sort_by_key(|flag| flag.id());
        }

        let mut settings: Vec<_> = settings.into_iter().cloned().map(Arc::new).collect();
        for (info, _role) in settings_from_host {
            let position = settings.partition_point(|other| other.name() <= info.name());
            settings.insert(position, Arc::new(info));
        }
        let by_id = index_by_id(&flags);
        let mut by_slot = Vec::new();
        for (index, flag) in flags.iter().enumerate() {
            let slot = flag.claim_slot();
            by_slot.resize(by_slot.len().max(slot + 1), None);
            by_slot[slot] = Some(index);
        }
        let mut catalog = Self {
            host,
            flags,
            settings,
            order: Vec::new(),
            keys: KnownKey::default(),
            removed_flags,
            plugin_warnings,
            by_id,
            by_slot,
        };
        catalog.order = catalog.dependencies_first()?;
        catalog.keys = KnownKey::tree_of_setting_keys(&catalog);
        Ok(catalog)
    }

    /// Orders the declarations so that each comes after its dependencies. All flags come before all
    /// settings. That order is valid because no flag depends on a setting.
    fn dependencies_first(&self) -> Result<Vec<Index>, Diagnostic> {
        // The sort works on plain node numbers: first the flags, and then the settings.
        let flag_count = self.flags.len();
        let to_index = |node| {
            if node < flag_count { Index::Flag(node) } else { Index::Setting(node - flag_count) }
        };
        let to_node = |index| match index {
            Index::Flag(position) => position,
            Index::Setting(position) => flag_count + position,
        };
        let needs = |node| self.dependencies(to_index(node)).map(to_node);
        match order::dependencies_first(flag_count + self.settings.len(), needs) {
            Ok(order) => Ok(order.into_iter().map(to_index).collect()),
            Err((first, second)) => Err(validate::cycle_error(
                self.subject(to_index(first)),
                self.subject(to_index(second)),
            )),
        }
    }

    /// The host that the catalog belongs to.
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Every flag, sorted by id.
    pub fn flags(&self) -> &[&'static Flag] {
        &self.flags
    }

    /// Every setting, sorted by [name](SettingInfo::name). The list includes the settings that come
    /// from [`Host`], such as the variables for the home folder and the log level.
    pub fn settings(&self) -> impl Iterator<Item = &SettingInfo> {
        self.settings.iter().map(Arc::as_ref)
    }

    /// The flags and settings that must be resolved before the declaration at `index`.
    pub(crate) fn dependencies(&self, index: Index) -> impl Iterator<Item = Index> {
        let (requires, info) = match self.subject(index) {
            Subject::Flag(flag) => (flag.requires(), None),
            Subject::Setting(info) => (&[][..], Some(info)),
        };
        let flags = requires.iter().copied().chain(info.and_then(SettingInfo::needs_flag));
        let settings = info.into_iter().flat_map(SettingInfo::dependencies);
        let settings =
            settings.filter_map(|needed| self.index_of_setting(needed).map(Index::Setting));
        flags.filter_map(|needed| self.index_of(needed).map(Index::Flag)).chain(settings)
    }

    pub(crate) fn subject(&self, index: Index) -> Subject<'_> {
        match index {
            Index::Flag(index) => Subject::Flag(self.flags[index]),
            Index::Setting(index) => Subject::Setting(&self.settings[index]),
        }
    }

    fn index_of_name(&self, name: &str) -> Option<usize> {
        self.settings.binary_search_by(|info| info.name().cmp(name)).ok()
    }

    pub(crate) fn index_of_variable(&self, name: &str) -> Option<usize> {
        self.index_of_name(name).filter(|&index| self.settings[index].variable().is_some())
    }

    /// Returns `None` for another host's setting, even if this host has a setting with the same
    /// name.
    pub(crate) fn index_of_setting(&self, setting: &SettingInfo) -> Option<usize> {
        self.index_of_name(setting.name())
            .filter(|&index| self.settings[index].engines() == setting.engines())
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
