//! The live values, and the changes to them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use super::{Builder, Change, Subscribers, Subscription, record};
use crate::catalog::Catalog;
use crate::config::{Edit, Store, Toggle};
use crate::declare::{Flag, Host, Prerequisite, Setting, SettingType};
use crate::environment::Environment;
use crate::report::{Diagnostic, Severity};
use crate::resolve::{Explanation, Snapshot, resolve};
use crate::source::{Inputs, Options, Sources};

/// A host's resolved values. Clones are cheap and share them, and any thread may use one.
#[derive(Clone)]
pub struct Registry {
    /// By slot. It sits outside `shared` to spare a query one load.
    values: Arc<[AtomicBool]>,
    shared: Arc<Shared>,
}

struct Shared {
    catalog: Arc<Catalog>,
    options: Arc<Options>,
    store: Store,
    current: ArcSwap<Snapshot>,
    /// Held from reading the file to publishing it, so that an older reading never wins.
    updating: Mutex<()>,
    subscribers: Subscribers,
}

/// What one toggle did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Saved {
    /// What was asked for.
    pub toggle: Toggle,
    /// False if the file already said so.
    pub changed: bool,
    /// The flag's state afterwards, which something stronger than the file may decide.
    pub explanation: Explanation,
}

impl Registry {
    /// Resolves the host's declarations from the process environment and config.toml.
    ///
    /// # Errors
    /// If declarations clash, or a value is fatal: see [`Snapshot::ensure_valid`]. A broken
    /// config.toml is no error: see [`Snapshot::config_error`].
    pub fn load(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).load()
    }

    /// Like [`load`](Self::load), for a host that must not start on its defaults.
    ///
    /// # Errors
    /// Also if config.toml cannot be used.
    pub fn load_strict(host: &'static Host) -> Result<Self, Diagnostic> {
        Self::builder(host).environment(Environment::capture()).strict().load()
    }

    /// Starts from an empty environment and no file.
    pub fn builder(host: &'static Host) -> Builder {
        Builder::new(host)
    }

    pub(crate) fn new(inputs: Inputs, store: Store) -> Self {
        let (catalog, options) = (inputs.catalog.clone(), inputs.options.clone());
        let sources = Sources::open(&inputs, None);
        let snapshot = Arc::new(resolve(inputs, sources, None));
        let registry = Self {
            values: (0..catalog.slot_count()).map(|_| AtomicBool::new(false)).collect(),
            shared: Arc::new(Shared {
                catalog,
                options,
                store,
                current: ArcSwap::new(snapshot.clone()),
                updating: Mutex::new(()),
                subscribers: Subscribers::default(),
            }),
        };
        registry.store_values(&snapshot);
        registry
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
        self.shared.current.load().get(setting)
    }

    /// Every value as it is now. It takes no lock.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.shared.current.load_full()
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
        &self.shared.catalog
    }

    /// The environment that the registry was built from.
    pub fn environment(&self) -> &Environment {
        &self.shared.options.environment
    }

    /// The folder of config.toml and the logs, which need not exist yet.
    ///
    /// # Errors
    /// If the environment names none.
    pub fn home(&self) -> Result<&Path, Diagnostic> {
        self.shared.options.home.as_deref().map_err(Diagnostic::clone)
    }

    /// The path of config.toml, or `None` if the registry has no file.
    pub fn config_path(&self) -> Option<&Path> {
        self.shared.store.file()
    }

    /// Saves one toggle. See [`toggle_all`](Self::toggle_all).
    pub fn toggle(&self, flag: &Flag, toggle: Toggle) -> Result<Saved, Diagnostic> {
        self.toggle_all(&[(flag, toggle)]).map(|mut saved| saved.swap_remove(0))
    }

    /// Saves the toggles to config.toml in one write, and publishes the result. What other
    /// processes have saved is kept, and is published too.
    ///
    /// # Errors
    /// If the file is broken, read-only or cannot be written. Nothing is saved then.
    pub fn toggle_all(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        let indices = toggles.iter().map(|(flag, _)| self.catalog().require(flag));
        let indices = indices.collect::<Result<Vec<_>, _>>()?;
        let host = self.catalog().host();
        let edits: Vec<_> =
            toggles.iter().map(|&(flag, toggle)| Edit::toggle(host, flag, toggle)).collect();
        let mut changed = Vec::new();
        let snapshot = self.update(|inputs, sources| {
            (inputs.config, changed) = self.shared.store.save(&inputs.config, &edits)?;
            *sources = Sources::open(inputs, Some(sources));
            Ok(())
        })?;
        let outcomes = toggles.iter().zip(indices).zip(changed);
        let saved = outcomes.map(|((&(_, toggle), index), changed)| Saved {
            toggle,
            changed,
            explanation: snapshot.flags[index].clone(),
        });
        Ok(saved.inspect(record::toggle).collect())
    }

    /// Reads config.toml again. A missing file means the defaults.
    ///
    /// # Errors
    /// If the file cannot be used, or a fatal setting in it is not valid. The last good values then
    /// stay, and the error is also among the [`diagnostics`](Self::diagnostics).
    pub fn reload(&self) -> Result<(), Diagnostic> {
        let outcome = self.reload_without_delivery();
        self.deliver_changes();
        outcome
    }

    /// Publishes the values, and leaves the subscribers to [`deliver_changes`](Self::deliver_changes).
    pub(crate) fn reload_without_delivery(&self) -> Result<(), Diagnostic> {
        let snapshot = self.publish(|inputs, sources| {
            inputs.config = self.shared.store.read_again(&inputs.config);
            *sources = Sources::open(inputs, Some(sources));
            Ok(())
        })?;
        let is_error_in_file = |found: &&Diagnostic| {
            found.severity() == Severity::Error
                && found.location().is_some_and(|at| at.path().is_some())
        };
        snapshot.diagnostics().iter().find(is_error_in_file).cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn deliver_changes(&self) {
        self.shared.subscribers.deliver();
    }

    /// Reports whether a prerequisite is met, as after a login or a logout.
    pub fn set_prerequisite(&self, prerequisite: &'static Prerequisite, met: bool) {
        let _never_fails = self.update(|inputs, _| {
            inputs.set_prerequisite(prerequisite, met);
            Ok(())
        });
    }

    /// Calls `callback` for each flag that turns on or off, in order, until the guard is dropped.
    ///
    /// It runs on a thread that made a change, or on one of the watcher's, with no lock held, so it
    /// may query and toggle. A restart flag's change waits: see [`Explanation::pending`].
    pub fn subscribe(&self, callback: impl Fn(&Change) + Send + Sync + 'static) -> Subscription {
        self.shared.subscribers.add(Box::new(callback))
    }

    fn update(
        &self,
        change: impl FnOnce(&mut Inputs, &mut Sources) -> Result<(), Diagnostic>,
    ) -> Result<Arc<Snapshot>, Diagnostic> {
        self.publish(change).inspect(|_| self.deliver_changes())
    }

    fn publish(
        &self,
        change: impl FnOnce(&mut Inputs, &mut Sources) -> Result<(), Diagnostic>,
    ) -> Result<Arc<Snapshot>, Diagnostic> {
        let updating = self.shared.updating.lock();
        let old = self.snapshot();
        let (mut inputs, mut sources) = (old.inputs.clone(), old.sources.clone());
        change(&mut inputs, &mut sources)?;
        let new = Arc::new(resolve(inputs, sources, Some(&old)));
        self.shared.current.store(new.clone());
        self.store_values(&new);
        let changes = Change::between(&old, &new);
        self.shared.subscribers.enqueue(&changes);
        drop(updating);

        record::update(&old, &new, &changes);
        Ok(new)
    }

    fn store_values(&self, snapshot: &Snapshot) {
        for state in snapshot.explain_all() {
            self.values[state.flag().slot()].store(state.enabled(), Ordering::Relaxed);
        }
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
