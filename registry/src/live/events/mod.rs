//! The events that subscribers receive. Each event is one difference between two snapshots.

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
    /// Whether the flag was on before the change.
    pub old: bool,
    /// Whether the flag is on now.
    pub new: bool,
    /// The source that decided the new value.
    pub source: Source,
}

/// A change in a registry. Subscribe to events with
/// [`Registry::subscribe_all`](crate::Registry::subscribe_all).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A flag turned on or off.
    Flag(Change),
    /// A setting's value changed.
    #[non_exhaustive]
    Setting {
        /// The setting before the change.
        old: SettingExplanation,
        /// The setting after the change.
        new: SettingExplanation,
    },
    /// A flag will change at the next restart, or its pending change was cancelled.
    #[non_exhaustive]
    RestartPending {
        /// The flag.
        flag: &'static Flag,
        /// The value that the flag will have after a restart, or `None` if a restart would no
        /// longer change the flag.
        pending: Option<bool>,
    },
    /// A file cannot be read, or has an invalid value for a `fatal` setting. The registry keeps the
    /// last good values from that file.
    FileBroken(Diagnostic),
    /// The file at this path can be used again.
    FileFixed(PathBuf),
    /// Some keys of a table changed.
    Table(TableChange),
}

impl Event {
    /// Lists the differences from `old` to `new`. Events about files come first, because they often
    /// explain the other events.
    pub(crate) fn between(old: &Snapshot, new: &Snapshot) -> Vec<Self> {
        let mut events = Vec::new();
        for (path, _) in old.file_errors() {
            let is_still_broken = new.file_errors().any(|(other_path, _)| other_path == path);
            // A file can have several errors, and gets only one event.
            let is_reported = events
                .iter()
                .any(|event| matches!(event, Self::FileFixed(other_path) if other_path == path));
            if !is_still_broken && !is_reported {
                events.push(Self::FileFixed(path.to_owned()));
            }
        }
        for (path, error) in new.file_errors() {
            let is_new = !old.file_errors().any(|previous_error| previous_error == (path, error));
            if is_new {
                events.push(Self::FileBroken(error.clone()));
            }
        }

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
        for (old, new) in old.explain_all_settings().iter().zip(new.explain_all_settings()) {
            if old.value() != new.value() {
                events.push(Self::Setting { old: old.clone(), new: new.clone() });
            }
        }
        for (old, new) in old.tables.iter().zip(&new.tables) {
            if let Some(change) = TableChange::between(old, new) {
                events.push(Self::Table(change));
            }
        }
        events
    }
}
