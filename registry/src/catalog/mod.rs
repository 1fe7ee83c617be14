//! A host's declarations, collected and checked as a whole.

mod known_keys;
mod lookup;
mod order;
mod overdue;
mod plugins;
mod unmet;
mod validate;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use self::known_keys::KnownKey;
pub use self::lookup::Named;
pub use self::overdue::assert_no_overdue_flags;
pub(crate) use self::plugins::{Plugin, PluginWarning};
use crate::declare::{Declared, Flag, Host, RemovedFlag, SettingInfo, Subject, host_settings};
use crate::report::{Diagnostic, Problem};
use crate::text::folded;

/// Every linked declaration that names one of a host's engines, and its plugins' flags.
#[derive(Debug)]
pub struct Catalog {
    host: &'static Host,
    flags: Vec<&'static Flag>,
    /// Sorted by name.
    pub(crate) settings: Vec<Arc<SettingInfo>>,
    /// Every declaration, each after those that it depends on.
    pub(crate) order: Vec<Index>,
    pub(crate) removed_flags: Vec<&'static RemovedFlag>,
    /// The settings' keys, and the keys that lead to the tables.
    pub(crate) keys: KnownKey,
    /// What is wrong with the plugins, whether or not they were admitted.
    pub(crate) plugin_warnings: Vec<PluginWarning>,
    /// Folded id, current or former, to index in `flags`.
    by_id: HashMap<String, usize>,
    /// Slot to index in `flags`.
    by_slot: Vec<Option<usize>>,
}

/// A declaration's place in its catalog.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Index {
    Flag(usize),
    Setting(usize),
}

impl Index {
    /// Among the flags, or among the settings.
    pub fn position(self) -> usize {
        let (Self::Flag(position) | Self::Setting(position)) = self;
        position
    }
}

/// Under each folded id, current or former.
fn index_by_id(flags: &[&Flag]) -> HashMap<String, usize> {
    let mut by_id = HashMap::with_capacity(flags.len());
    for (index, flag) in flags.iter().enumerate() {
        by_id.extend([flag.id()].iter().chain(flag.former_ids()).map(|id| (folded(id), index)));
    }
    by_id
}

impl Catalog {
    /// `plugin_warnings` are those from reading the plugins. One that cannot be admitted gets another.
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
                Declared::RemovedFlag(gone) if host.owns_any(gone.engines) => {
                    removed_flags.push(gone)
                }
                _ => {}
            }
        }
        flags.sort_unstable_by_key(|flag| (flag.id(), flag.site));
        settings.sort_unstable_by_key(|info| (info.name(), info.site));
        removed_flags.sort_unstable_by_key(|gone| (gone.id, gone.site));
        let own_settings = host_settings(host);
        let names = validate::reject(host, &own_settings, &flags, &settings, &removed_flags)?;
        if !plugins.is_empty() {
            let by_id = index_by_id(&flags);
            let compiled = |id: &str| by_id.get(&folded(id)).map(|&index| flags[index]);
            let admitted = plugins::admit(host, plugins, names, compiled, &mut plugin_warnings);
            flags.extend(admitted);
            flags.sort_by_key(|flag| flag.id());
        }

        let own_settings = own_settings.into_iter().map(|(info, _role)| info);
        let mut settings: Vec<_> =
            settings.into_iter().cloned().chain(own_settings).map(Arc::new).collect();
        settings.sort_by(|a, b| a.name().cmp(b.name()));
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
        catalog.keys = KnownKey::of_settings(&catalog);
        Ok(catalog)
    }

    /// Flags come first, and no flag depends on a setting.
    fn dependencies_first(&self) -> Result<Vec<Index>, Diagnostic> {
        let flags = self.flags.len();
        let index = |number| {
            if number < flags { Index::Flag(number) } else { Index::Setting(number - flags) }
        };
        let number = |index| match index {
            Index::Flag(index) => index,
            Index::Setting(index) => flags + index,
        };
        match order::dependencies_first(flags + self.settings.len(), |own| {
            self.dependencies(index(own)).map(number)
        }) {
            Ok(order) => Ok(order.into_iter().map(index).collect()),
            Err((first, second)) => {
                Err(validate::cycle(self.subject(index(first)), self.subject(index(second))))
            }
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

    /// Every setting, sorted by [name](SettingInfo::name). The host's own variables are among them.
    pub fn settings(&self) -> impl Iterator<Item = &SettingInfo> {
        self.settings.iter().map(Arc::as_ref)
    }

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

    pub(crate) fn index_of_setting(&self, setting: &SettingInfo) -> Option<usize> {
        self.index_of_name(setting.name())
            .filter(|&index| self.settings[index].engines() == setting.engines())
    }

    pub(crate) fn index_of_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(&folded(id)).copied()
    }

    pub(crate) fn index_of(&self, flag: &Flag) -> Option<usize> {
        *self.by_slot.get(flag.slot())?
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.by_slot.len()
    }

    pub(crate) fn require(&self, flag: &Flag) -> Result<usize, Diagnostic> {
        self.index_of(flag).ok_or_else(|| {
            let (id, site, host) = (flag.id(), flag.site, self.host.name());
            Diagnostic::error(Problem::Declaration, format!("`{id}` ({site}) is no flag of {host}"))
                .with_fix(format!("name one of {host}'s engines in its declaration"))
        })
    }
}
