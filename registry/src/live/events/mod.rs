//! What differs between two snapshots.

mod subscribers;
mod tables;

use std::path::PathBuf;

pub(super) use self::subscribers::Subscribers;
pub use self::subscribers::Subscription;
pub use self::tables::{KeyChange, TableChange};
use crate::declare::Flag;
use crate::report::Diagnostic;
use crate::resolve::{SettingExplanation, Snapshot};
use crate::source::Source;

/// A flag that turned on or off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The flag.
    pub flag: &'static Flag,
    /// Its value before.
    pub old: bool,
    /// Its value now.
    pub new: bool,
    /// The source that decided the new value.
    pub source: Source,
}

/// Something that happened to a registry: see [`Registry::subscribe_all`](crate::Registry::subscribe_all).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A flag turned on or off.
    Flag(Change),
    /// A setting has another value.
    #[non_exhaustive]
    Setting {
        /// Before.
        old: SettingExplanation,
        /// Now.
        new: SettingExplanation,
    },
    /// A restart would now change a flag, or no longer would.
    #[non_exhaustive]
    RestartPending {
        /// The flag.
        flag: &'static Flag,
        /// Its value after a restart, or `None` if that is the present one again.
        pending: Option<bool>,
    },
    /// A file cannot be read, or a fatal value in it is not valid. Its last good values stay.
    FileBroken(Diagnostic),
    /// The file at this path can be used again.
    FileFixed(PathBuf),
    /// Keys of a table have other values.
    Table(TableChange),
}

impl Event {
    /// The files first, since they explain the rest.
    pub(crate) fn between(old: &Snapshot, new: &Snapshot) -> Vec<Self> {
        let mut events = Vec::new();
        for (path, _) in
            old.file_errors().filter(|&(path, _)| new.file_errors().all(|(other, _)| other != path))
        {
            let is_told =
                events.iter().any(|event| matches!(event, Self::FileFixed(other) if other == path));
            events.extend((!is_told).then(|| Self::FileFixed(path.to_owned())));
        }
        let broken =
            new.file_errors().filter(|error| old.file_errors().all(|other| other != *error));
        events.extend(broken.map(|(_, error)| Self::FileBroken(error.clone())));

        for (old, new) in old.explain_all().iter().zip(new.explain_all()) {
            let (flag, source) = (new.flag(), new.source());
            if old.enabled() != new.enabled() {
                events.push(Self::Flag(Change {
                    flag,
                    old: old.enabled(),
                    new: new.enabled(),
                    source,
                }));
            }
            if old.pending() != new.pending() {
                events.push(Self::RestartPending { flag, pending: new.pending() });
            }
        }
        let settings = old.explain_all_settings().iter().zip(new.explain_all_settings());
        let changed = settings.filter(|(old, new)| old.value() != new.value());
        events
            .extend(changed.map(|(old, new)| Self::Setting { old: old.clone(), new: new.clone() }));
        for (old, new) in old.tables.iter().zip(&new.tables) {
            events.extend(TableChange::between(old, new).map(Self::Table));
        }
        events
    }
}
