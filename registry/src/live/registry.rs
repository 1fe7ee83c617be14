//! The live values, and the changes to them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;

use super::state::{Published, State};
use super::{Builder, Change, Event, Subscription};
use crate::catalog::Catalog;
use crate::config::Store;
use crate::declare::{Flag, Host, Prerequisite, Setting, SettingType};
use crate::environment::Environment;
use crate::report::Diagnostic;
use crate::resolve::{Explanation, Snapshot};
use crate::source::{Assignments, Inputs, Overrides};
use crate::tables::Table;

/// A host's resolved values. Clones are cheap and share them, and any thread may use one.
#[derive(Clone)]
pub struct Registry {
    /// The same as in `published`, to save a query one load.
    values: Arc<[AtomicBool]>,
    published: Arc<Published>,
    pub(super) state: Arc<State>,
}

impl Registry {
    /// Resolves the host's declarations from the process environment and config.toml.
    ///
    /// # Errors
    /// If declarations clash, the policy is broken, or a value is fatal: see [`Snapshot::ensure_valid`]. A broken
    /// config.toml is no error: see [`Snapshot::config_error`].
    pub fn load(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).load()
    }

    /// Like [`load`](Self::load), for a host that must not start on its defaults.
    ///
    /// # Errors
    /// Also if config.toml, or a trusted project's file, cannot be used.
    pub fn load_strict(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).strict().load()
    }

    /// Starts from an empty environment and no file.
    pub fn builder(host: &'static Host) -> Builder {
        Builder::new(host)
    }

    pub(crate) fn new(inputs: Inputs, store: Store) -> Self {
        let state = Arc::new(State::new(inputs, store));
        Self { values: state.main.values.clone(), published: state.main.clone(), state }
    }

    /// A registry for one session of a server: this one's values, under `overrides`. It follows
    /// this one's reloads and toggles, and needs no thread or descriptor. The policy and the engine
    /// still win. An override of a restart flag applies from the start.
    ///
    /// # Errors
    /// For an unknown name, a value that is not valid, or one of the host's own variables.
    pub fn for_session(&self, overrides: &Overrides) -> Result<Self, Diagnostic> {
        let snapshot = self.published.snapshot.load_full();
        let mut assignments = Assignments::clone(&snapshot.inputs.session);
        assignments.add_for_session(overrides, self.catalog(), &snapshot.inputs.tables)?;
        let published = self.state.add_session(assignments)?;
        Ok(Self { values: published.values.clone(), published, state: self.state.clone() })
    }

    pub(super) fn is_session(&self) -> bool {
        !Arc::ptr_eq(&self.published, &self.state.main)
    }

    /// Whether `flag` is on. It takes no lock and allocates nothing. Another host's flag is off.
    ///
    /// A reload may fall between two queries: take a [`snapshot`](Self::snapshot) to read several
    /// flags as one.
    #[inline]
    pub fn enabled(&self, flag: &Flag) -> bool {
        self.values.get(flag.slot()).is_some_and(|value| value.load(Ordering::Relaxed))
    }

    /// The value of `setting`. It takes no lock. Another host's setting has its default.
    pub fn get<T: SettingType>(&self, setting: &Setting<T>) -> T {
        self.published.snapshot.load().get(setting)
    }

    /// The value of `table`: the merge of every source, read as its type. It takes no lock, and is
    /// a pointer's clone.
    ///
    /// # Panics
    /// If the table is another host's.
    pub fn table<T>(&self, table: &Table<T>) -> Arc<T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        self.published.snapshot.load().table(table)
    }

    /// Every value as it is now. It takes no lock.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.published.snapshot.load_full()
    }

    /// Why `flag` is on or off, or `None` for another host's flag.
    pub fn explain(&self, flag: &Flag) -> Option<Explanation> {
        self.snapshot().explain(flag).cloned()
    }

    /// Every flag's explanation, sorted by id.
    pub fn explain_all(&self) -> Vec<Explanation> {
        self.snapshot().explain_all().to_vec()
    }

    /// The ids of the flags that are on, sorted.
    pub fn enabled_ids(&self) -> Vec<&'static str> {
        self.snapshot().enabled_ids()
    }

    /// Every problem with the environment and the file.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.snapshot().diagnostics().to_vec()
    }

    /// The host's declarations.
    pub fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    /// The environment that the registry was built from.
    pub fn environment(&self) -> &Environment {
        &self.state.options.environment
    }

    /// The folder of config.toml and the logs, which need not exist yet.
    ///
    /// # Errors
    /// If the environment names none.
    pub fn home(&self) -> Result<&Path, Diagnostic> {
        self.state.options.home.as_deref().map_err(Diagnostic::clone)
    }

    /// The path of config.toml, or `None` if the registry has no file.
    pub fn config_path(&self) -> Option<&Path> {
        self.state.store.file()
    }

    /// Reads config.toml and every other source's files again. A missing file sets nothing.
    ///
    /// # Errors
    /// If a file cannot be used, or a fatal setting in it is not valid. The last good values then
    /// stay, and the error is also among the [`diagnostics`](Self::diagnostics).
    pub fn reload(&self) -> Result<(), Diagnostic> {
        let outcome = self.reload_without_delivery();
        self.state.deliver();
        outcome
    }

    pub(super) fn reload_without_delivery(&self) -> Result<(), Diagnostic> {
        let ((), snapshot) = self.state.reopen(|_| Ok(()))?;
        snapshot.file_errors().next().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// Starts a thread that calls the subscribers at each message, so that one that blocks holds up
    /// neither a reload nor a fetch. It ends when the sender is dropped.
    #[cfg(any(feature = "watch", feature = "rollout"))]
    pub(super) fn deliver_in_background(&self) -> std::io::Result<std::sync::mpsc::SyncSender<()>> {
        let ((sender, messages), state) = (std::sync::mpsc::sync_channel(1), self.state.clone());
        let thread = std::thread::Builder::new().name("subscribers".into());
        thread.spawn(move || messages.iter().for_each(|()| state.deliver()))?;
        Ok(sender)
    }

    /// Reports whether a prerequisite is met, as after a login or a logout.
    pub fn set_prerequisite(&self, prerequisite: &'static Prerequisite, met: bool) {
        let _never_fails = self.state.publish(|inputs, _| {
            inputs.set_prerequisite(prerequisite, met);
            Ok(())
        });
        self.state.deliver();
    }

    /// Calls `callback` for each flag that turns on or off, in order, until the guard is dropped.
    ///
    /// It runs on a thread that made a change, or on one of the watcher's, with no lock held, so it
    /// may query and toggle. A restart flag's change waits: see [`Explanation::pending`].
    pub fn subscribe(&self, callback: impl Fn(&Change) + Send + Sync + 'static) -> Subscription {
        self.subscribe_all(move |event| {
            if let Event::Flag(change) = event {
                callback(change);
            }
        })
    }

    /// Like [`subscribe`](Self::subscribe), with each new value of `setting`.
    pub fn subscribe_setting<T: SettingType>(
        &self,
        setting: &'static Setting<T>,
        callback: impl Fn(T) + Send + Sync + 'static,
    ) -> Subscription {
        let is_ours = self.catalog().index_of_setting(setting.info()).is_some();
        self.subscribe_all(move |event| {
            if let Event::Setting { new, .. } = event
                && is_ours
                && new.setting().name() == setting.info().name()
            {
                callback(new.typed());
            }
        })
    }

    /// Like [`subscribe`](Self::subscribe), with each new value of `table`.
    pub fn subscribe_table<T>(
        &self,
        table: &'static Table<T>,
        callback: impl Fn(Arc<T>) + Send + Sync + 'static,
    ) -> Subscription
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        self.subscribe_all(move |event| {
            if let Event::Table(change) = event
                && let Some(value) = change.value_of(table)
            {
                callback(value);
            }
        })
    }

    /// Like [`subscribe`](Self::subscribe), for every [`Event`]: also settings, tables, a restart that
    /// becomes pending, and a file that breaks or is fixed.
    pub fn subscribe_all(&self, callback: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.published.subscribers.add(Box::new(callback))
    }

    /// See [`Snapshot::child_variables`].
    pub fn child_variables(&self) -> Vec<(&'static str, &'static str)> {
        self.snapshot().child_variables()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("host", &self.catalog().host().name())
            .field("enabled", &self.enabled_ids())
            .finish_non_exhaustive()
    }
}
