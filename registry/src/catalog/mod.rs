//! A host's declarations, collected and checked as a whole.

mod lookup;
mod order;
mod overdue;
mod validate;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use self::lookup::Named;
pub use self::overdue::assert_no_overdue_flags;
use crate::declare::{Declared, Flag, Host, RemovedFlag, SettingInfo, Subject, host_settings};
use crate::report::{Diagnostic, Problem};
use crate::text::folded;

/// Every linked declaration that names one of a host's engines.
#[derive(Debug)]
pub struct Catalog {
    host: &'static Host,
    flags: Vec<&'static Flag>,
    /// Sorted by variable.
    pub(crate) settings: Vec<Arc<SettingInfo>>,
    /// Indices of `settings`, each after those that it depends on.
    setting_order: Vec<usize>,
    pub(crate) removed_flags: Vec<&'static RemovedFlag>,
    /// Folded id, current or former, to index in `flags`.
    by_id: HashMap<String, usize>,
    /// Slot to index in `flags`.
    by_slot: Vec<Option<usize>>,
}

/// A declaration's place in its catalog.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Index {
    Flag(usize),
    Setting(usize),
}

impl Catalog {
    pub(crate) fn collect(host: &'static Host) -> Result<Self, Diagnostic> {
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
        settings.sort_unstable_by_key(|info| (info.env(), info.site));
        removed_flags.sort_unstable_by_key(|gone| (gone.id, gone.site));
        let own_settings = host_settings(host);
        validate::reject(host, &own_settings, &flags, &settings, &removed_flags)?;

        let own_settings = own_settings.into_iter().map(|(info, _role)| info);
        let mut settings: Vec<_> =
            settings.into_iter().cloned().chain(own_settings).map(Arc::new).collect();
        settings.sort_by(|a, b| a.env().cmp(b.env()));
        let mut by_id = HashMap::with_capacity(flags.len());
        let mut by_slot = Vec::new();
        for (index, flag) in flags.iter().enumerate() {
            by_id.extend([flag.id()].iter().chain(flag.former_ids()).map(|id| (folded(id), index)));
            let slot = flag.claim_slot();
            by_slot.resize(by_slot.len().max(slot + 1), None);
            by_slot[slot] = Some(index);
        }
        let setting_order = Vec::new();
        let mut catalog =
            Self { host, flags, settings, setting_order, removed_flags, by_id, by_slot };
        catalog.setting_order = order::dependencies_first(catalog.settings.len(), |index| {
            catalog.settings[index]
                .dependencies()
                .filter_map(|needed| catalog.index_of_setting(needed))
        });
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

    /// Every setting, sorted by variable. The host's own variables are among them.
    pub fn settings(&self) -> impl Iterator<Item = &SettingInfo> {
        self.settings.iter().map(Arc::as_ref)
    }

    /// Every declaration, each after those that it depends on.
    pub(crate) fn order(&self) -> impl Iterator<Item = Index> {
        (0..self.flags.len())
            .map(Index::Flag)
            .chain(self.setting_order.iter().copied().map(Index::Setting))
    }

    pub(crate) fn dependencies(&self, index: Index) -> impl Iterator<Item = Index> {
        let info = self.subject(index).setting();
        let flag = info.and_then(|info| self.index_of(info.needs_flag()?));
        let settings = info.into_iter().flat_map(SettingInfo::dependencies);
        let settings = settings.filter_map(|needed| self.index_of_setting(needed));
        flag.map(Index::Flag).into_iter().chain(settings.map(Index::Setting))
    }

    pub(crate) fn subject(&self, index: Index) -> Subject<'_> {
        match index {
            Index::Flag(index) => Subject::Flag(self.flags[index]),
            Index::Setting(index) => Subject::Setting(&self.settings[index]),
        }
    }

    pub(crate) fn index_of_variable(&self, name: &str) -> Option<usize> {
        self.settings.binary_search_by(|info| info.env().cmp(name)).ok()
    }

    pub(crate) fn index_of_setting(&self, setting: &SettingInfo) -> Option<usize> {
        self.index_of_variable(setting.env())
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
