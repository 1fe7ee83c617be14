//! [`Registry`]: querying values, reloading them and subscribing to changes.

use std::fmt;
use std::panic::Location;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use serde::de::DeserializeOwned;

use super::state::{ON, Published, State, UNREAD};
use super::{Builder, Change, Event, Subscription};
use crate::declare::Catalog;
use crate::declare::Table;
use crate::declare::{Flag, Host, Prerequisite, Setting, SettingType};
use crate::environment::Environment;
use crate::load::{Assignments, Giver, Inputs, Overrides};
use crate::model::{Asked, Diagnostic};
use crate::resolve::{Explanation, Snapshot};
use crate::toml::Store;

/// The current values of a host's flags, settings and tables.
///
/// A program usually creates one registry at start-up, with [`Registry::load`]. Clones are cheap
/// and share the same values, and any thread may use a clone.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry, Toggle, flag};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// flag! {
///     /// Renders pages on the graphics card.
///     static FAST_RENDER = {
///         id: "fast-render",
///         title: "Fast rendering",
///         default: false,
///         engines: [MAIN],
///     };
/// }
///
/// // Unlike `Registry::load`, this reads no files, and saves only in memory.
/// let registry = Registry::builder(&HOST).build()?;
/// assert!(!registry.enabled(&FAST_RENDER));
///
/// let clone = registry.clone();
/// registry.toggle(&FAST_RENDER, Toggle::Enable)?;
/// assert!(clone.enabled(&FAST_RENDER));
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Clone)]
pub struct Registry {
    /// The same array as `published.values`. With this direct reference, a query follows one
    /// pointer fewer.
    values: Arc<[AtomicU8]>,
    published: Arc<Published>,
    pub(crate) state: Arc<State>,
}

impl Registry {
    /// Resolves the host's declarations from the process environment and config.toml.
    ///
    /// # Errors
    /// If declarations clash, if a config file cannot be read, or if a setting that is declared
    /// `fatal` has an invalid value. See [`Snapshot::ensure_valid`].
    pub fn load(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).load()
    }

    /// Like [`load`](Self::load), for a host that must never fall back to its defaults.
    ///
    /// # Errors
    /// The same as [`load`](Self::load), and also if a file holds an invalid value.
    pub fn load_strict(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).strict().load()
    }

    /// Returns a [`Builder`] that starts with an empty environment and no files.
    pub fn builder(host: &'static Host) -> Builder {
        Builder::new(host)
    }

    pub(crate) fn new(inputs: Inputs, store: Store) -> Self {
        let state = Arc::new(State::new(inputs, store));
        Self { values: state.main.values.clone(), published: state.main.clone(), state }
    }

    /// Creates a registry for one session of a server. The new registry has this registry's values,
    /// with `overrides` applied on top.
    ///
    /// The new registry sees every later reload and toggle of this registry, and needs no thread or
    /// file descriptor. An override cannot change a value that the policy locks, or turn on a flag
    /// that the engine does not support. An override of a flag that is declared `restart` applies
    /// at once.
    ///
    /// # Errors
    /// If an override has an unknown name or an invalid value, or sets one of the [`Host`]'s own
    /// environment variables, such as the home folder's variable.
    pub fn for_session(&self, overrides: &Overrides) -> Result<Self, Diagnostic> {
        let snapshot = self.published.snapshot.load_full();
        let mut assignments = Assignments::clone(&snapshot.inputs.session);
        assignments.add(overrides, Giver::Session, self.catalog())?;
        let published = self.state.add_session(assignments)?;
        Ok(Self { values: published.values.clone(), published, state: self.state.clone() })
    }

    pub(super) fn is_session(&self) -> bool {
        !Arc::ptr_eq(&self.published, &self.state.main)
    }

    /// Whether `flag` is on. The call takes no lock and allocates nothing. A flag that belongs to
    /// another host is always off.
    ///
    /// A reload may happen between two queries. To read several flags consistently, take a
    /// [`snapshot`](Self::snapshot).
    ///
    /// The registry remembers where each flag was first read, for [`Builder::explore`] and
    /// [`experiments_involved`](Self::experiments_involved). Put `#[track_caller]` on a function
    /// that only wraps this one.
    #[inline]
    #[track_caller]
    pub fn enabled(&self, flag: &Flag) -> bool {
        let Some(state) = self.values.get(flag.slot()) else { return false };
        let bits = state.load(Ordering::Relaxed);
        if bits < UNREAD { bits == ON } else { self.read_first(flag, state) }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn read_first(&self, flag: &Flag, state: &AtomicU8) -> bool {
        if let Some(index) = self.catalog().index_of(flag) {
            self.state.reads.note(index, Asked::ByName, Location::caller());
        }
        state.fetch_and(!UNREAD, Ordering::Relaxed) & ON != 0
    }

    /// Checks that `flag` is on, at the door of a feature that the user has asked for.
    ///
    /// ```
    /// # use jarvis_registry::{Engine, Host, Registry, flag};
    /// # static MAIN: Engine = Engine::new("main");
    /// static HOST: Host = Host::new("acme", &[&MAIN]).command("acme flags");
    /// flag! {
    ///     /// Renders pages on the graphics card.
    ///     static GPU = { id: "gpu", title: "Fast rendering", default: false, engines: [MAIN] };
    /// }
    ///
    /// let error = Registry::builder(&HOST).build()?.require(&GPU).unwrap_err();
    /// assert_eq!(error.message(), "Fast rendering is experimental and off");
    /// assert_eq!(error.fix(), Some("run `acme flags enable gpu`"));
    /// # Ok::<(), jarvis_registry::Diagnostic>(())
    /// ```
    ///
    /// # Errors
    /// If the flag is off. The error is for the user: it names the cause, such as a policy, the
    /// engine or a pending restart, and every step that turns the flag on.
    #[track_caller]
    pub fn require(&self, flag: &Flag) -> Result<(), Diagnostic> {
        self.published.snapshot.load().require(flag)
    }

    /// Text for a panic hook to print, with a line for each flag that the program has read and that
    /// differs from its default, here or in a session. The line gives the flag's source, where it
    /// was first read, and how to rule it out. Returns `None` if there is no such flag.
    pub fn experiments_involved(&self) -> Option<String> {
        let lines = self.state.experiments_involved();
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }

    /// The value of `setting`. This takes no lock. Returns the default if the setting belongs to
    /// another host.
    #[track_caller]
    pub fn get<T: SettingType>(&self, setting: &Setting<T>) -> T {
        self.published.snapshot.load().get(setting)
    }

    /// The value of `table`, merged from every source and read into its type. This takes no lock,
    /// and only clones an `Arc`.
    ///
    /// # Panics
    /// If the table belongs to another host.
    pub fn table<T>(&self, table: &Table<T>) -> Arc<T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        self.published.snapshot.load().table(table)
    }

    /// An unchanging view of all the current values. This takes no lock.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.published.snapshot.load_full()
    }

    /// Explains why `flag` is on or off. Returns `None` if the flag belongs to another host.
    #[track_caller]
    pub fn explain(&self, flag: &Flag) -> Option<Explanation> {
        self.snapshot().explain(flag).cloned()
    }

    /// Every flag's explanation, sorted by id.
    #[track_caller]
    pub fn explain_all(&self) -> Vec<Explanation> {
        self.snapshot().explain_all().to_vec()
    }

    /// The ids of the flags that are on, sorted.
    #[track_caller]
    pub fn enabled_ids(&self) -> Vec<&'static str> {
        self.snapshot().enabled_ids()
    }

    /// Every problem that was found in the environment and in the config files.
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

    /// The host's home, which is the folder for config.toml and the logs. The folder may not exist
    /// yet.
    ///
    /// # Errors
    /// If the environment gives no home folder.
    pub fn home(&self) -> Result<&Path, Diagnostic> {
        self.state.options.home.as_deref().map_err(Diagnostic::clone)
    }

    /// The path of config.toml, or `None` if the registry has no file.
    pub fn config_path(&self) -> Option<&Path> {
        self.state.store.file()
    }

    /// Rereads config.toml and the files of every other source. A missing file counts as empty.
    ///
    /// # Errors
    /// If a file cannot be used, or has an invalid value for a `fatal` setting. The registry then
    /// keeps the last good values, and also lists the error in its
    /// [`diagnostics`](Self::diagnostics).
    pub fn reload(&self) -> Result<(), Diagnostic> {
        let outcome = self.reload_without_delivery();
        self.state.deliver();
        outcome
    }

    /// Reloads, and queues the events without calling the subscribers.
    pub(crate) fn reload_without_delivery(&self) -> Result<(), Diagnostic> {
        let ((), snapshot) = self.state.reopen(|_| Ok(()))?;
        match snapshot.file_errors().next() {
            Some((_, error)) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Starts a delivery thread. Each message on the returned sender makes the thread deliver the
    /// queued events to the subscribers. A slow subscriber then delays neither a reload nor a
    /// fetch. The thread ends when the returned sender is dropped.
    #[cfg(any(feature = "watch", feature = "rollout"))]
    pub(crate) fn spawn_delivery_thread(&self) -> std::io::Result<std::sync::mpsc::SyncSender<()>> {
        let (sender, messages) = std::sync::mpsc::sync_channel(1);
        let state = self.state.clone();
        let thread = std::thread::Builder::new().name("subscribers".into());
        thread.spawn(move || messages.iter().for_each(|()| state.deliver()))?;
        Ok(sender)
    }

    /// Tells the registry whether a prerequisite is met, for example after a login or a logout.
    pub fn set_prerequisite(&self, prerequisite: &'static Prerequisite, met: bool) {
        // `publish` fails only if the closure does.
        let _ = self.state.publish(|inputs, _| {
            inputs.set_prerequisite(prerequisite, met);
            Ok(())
        });
        self.state.deliver();
    }

    /// Calls `callback` each time a flag turns on or off, in the order of the changes, until the
    /// returned [`Subscription`] is dropped.
    ///
    /// The callback runs on a thread that made a change, or on a background thread of the registry.
    /// No lock is held, so the callback may query and toggle flags.
    ///
    /// A flag that is declared `restart` keeps its value until the next start, so changing such a
    /// flag does not call `callback`. See [`Explanation::pending`].
    ///
    /// Callbacks run one at a time, perhaps outside any async runtime. One that blocks delays the
    /// others and the thread that made the change, though never the watcher or the refresher. Its
    /// log lines go to the session in whose span it subscribed.
    pub fn subscribe(&self, callback: impl Fn(&Change) + Send + Sync + 'static) -> Subscription {
        self.subscribe_all(move |event| {
            if let Event::Flag(change) = event {
                callback(change);
            }
        })
    }

    /// Like [`subscribe`](Self::subscribe), but calls `callback` with each new value of `setting`.
    pub fn subscribe_setting<T: SettingType>(
        &self,
        setting: &'static Setting<T>,
        callback: impl Fn(T) + Send + Sync + 'static,
    ) -> Subscription {
        let belongs_to_host = self.catalog().index_of_setting(setting.info()).is_some();
        self.subscribe_all(move |event| {
            if let Event::Setting { new, .. } = event
                && belongs_to_host
                && new.declaration().name() == setting.info().name()
            {
                callback(new.typed());
            }
        })
    }

    /// Like [`subscribe`](Self::subscribe), but calls `callback` with each new value of `table`.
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

    /// Like [`subscribe`](Self::subscribe), but for every kind of [`Event`]. Events also report
    /// changes to settings and tables, changes that need a restart, and files that break or are
    /// fixed.
    pub fn subscribe_all(&self, callback: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.published.subscribers.add(Box::new(callback))
    }

    /// The environment variables that pass the current flags to a child process. See
    /// [`Snapshot::child_variables`].
    #[track_caller]
    pub fn child_variables(&self) -> Vec<(&'static str, &'static str)> {
        self.snapshot().child_variables()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("host", &self.catalog().host().name())
            .field("enabled", &self.snapshot().ids_that_are_on())
            .finish_non_exhaustive()
    }
}
