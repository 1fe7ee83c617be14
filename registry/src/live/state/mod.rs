//! Holds the state that a registry shares with its session registries, and publishes each change to
//! all of them. A session registry has the main registry's values, plus the overrides of one
//! session.
//!
//! To avoid deadlocks, locks are always taken in this order. Any lock in the list may be skipped.
//!
//! 1. the file lock on a folder, which a save takes;
//! 2. `updating`;
//! 3. the lock inside `publisher`, or `sessions`;
//! 4. the lock of the masker, of the log options, or of one registry's subscribers.
//!
//! Every reload needs `updating`. Code that holds `updating` must therefore never wait for another
//! process's lock, for a write to reach the disk, or for the network. Subscribers are called with
//! no lock held.

mod published;

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

pub(super) use self::published::{ON, Published, UNREAD};
use crate::declare::Catalog;
use crate::load::{Assignments, Inputs, Layers, Options};
#[cfg(feature = "logs")]
use crate::logs::{LogControl, record};
use crate::model::{Diagnostic, FirstReads};
use crate::resolve::{Publisher, Snapshot, resolve, resolve_session};
use crate::toml::Store;

/// The state that all clones of a registry, and all its session registries, have in common.
pub(crate) struct State {
    pub catalog: Arc<Catalog>,
    pub options: Arc<Options>,
    pub store: Store,
    pub reads: Arc<FirstReads>,
    /// The values of the main registry, without any session's overrides.
    pub main: Arc<Published>,
    pub publisher: Option<Box<dyn Publisher>>,
    #[cfg(feature = "logs")]
    logs: LogControl,
    /// The values of each session registry. Publishing holds this lock, so that a new session
    /// cannot miss a snapshot.
    sessions: Mutex<Vec<Weak<Published>>>,
    /// This lock is held from reading the files until publishing the result, so that an older read
    /// can never replace a newer read.
    updating: Mutex<()>,
}

impl State {
    pub fn new(inputs: Inputs, store: Store) -> Self {
        let (catalog, options) = (inputs.catalog.clone(), inputs.options.clone());
        let reads = inputs.reads.clone();
        let layers = Arc::new(Layers::load(&inputs, None));
        let publisher = inputs.host().new_publisher.map(|new| new());
        let mut initial = resolve_all(inputs, layers, publisher.as_deref(), None);
        if publisher.as_deref().is_some_and(Publisher::save_installation) {
            // Saving the installation changed its roll-out id or the warning about saving, so
            // resolve again.
            initial = resolve_all(initial.inputs, initial.layers, publisher.as_deref(), None);
        }
        let main = Arc::new(Published::new(initial));
        Self {
            catalog,
            options,
            store,
            reads,
            main,
            publisher,
            #[cfg(feature = "logs")]
            logs: LogControl::default(),
            sessions: Mutex::default(),
            updating: Mutex::default(),
        }
    }

    /// Returns the object that controls the logs. From the first call on, the secrets of every
    /// snapshot are added to the logs' masker.
    #[cfg(feature = "logs")]
    pub fn log_control(&self) -> &LogControl {
        if !self.logs.is_masking() {
            // The lock keeps a reload from publishing secrets that the masker would miss.
            let _updating = self.updating.lock();
            self.logs.start_masking(&self.main.snapshot.load());
        }
        &self.logs
    }

    /// Resolves the values of a new session, and registers the session for later updates.
    pub fn add_session(&self, overrides: Assignments) -> Result<Arc<Published>, Diagnostic> {
        let mut sessions = self.sessions.lock();
        let parent = self.main.snapshot.load();
        let snapshot = resolve_session(&parent, Arc::new(overrides), None);
        // A broken file never leaves a table without a value, because the file's last good version
        // is used. So if the table has a value in the parent but not in the session, the session's
        // overrides broke it.
        for (session_table, parent_table) in snapshot.tables.iter().zip(&parent.tables) {
            if let Some(error) = &session_table.error
                && session_table.value.is_none()
                && parent_table.value.is_some()
            {
                return Err(error.clone());
            }
        }
        let session = Published::new(snapshot);
        #[cfg(feature = "logs")]
        let session = Published {
            _secrets: self.logs.mask_for_session(&session.snapshot.load_full()),
            ..session
        };
        let session = Arc::new(session);
        // Remove ended sessions only when the list would have to reallocate.
        if sessions.len() == sessions.capacity() {
            sessions.retain(|session| session.strong_count() > 0);
            // Reserve room, so that this clean-up stays rare.
            let active_count = sessions.len();
            sessions.reserve(active_count);
        }
        sessions.push(Arc::downgrade(&session));
        Ok(session)
    }

    /// Applies `change` and publishes the new snapshot. The events are only queued, so the caller
    /// must then call [`deliver`](Self::deliver).
    pub fn publish<T>(
        &self,
        change: impl FnOnce(&mut Inputs, &mut Arc<Layers>) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.publish_after_save(&[], change)
    }

    /// Like [`publish`](Self::publish), but does not log the changes of `saved_keys`.
    fn publish_after_save<T>(
        &self,
        saved_keys: &[String],
        change: impl FnOnce(&mut Inputs, &mut Arc<Layers>) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        let (outcome, mut snapshot) = self.publish_once(saved_keys, change)?;
        if self.publisher.as_deref().is_some_and(Publisher::save_installation) {
            // Saving the installation changed its roll-out id or the warning about saving, so
            // publish again.
            ((), snapshot) = self.publish_once(&[], |_, _| Ok(()))?;
        }
        Ok((outcome, snapshot))
    }

    fn publish_once<T>(
        &self,
        saved_keys: &[String],
        change: impl FnOnce(&mut Inputs, &mut Arc<Layers>) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        let updating = self.updating.lock();
        let old = self.main.snapshot.load_full();
        let (mut inputs, mut layers) = (old.inputs.clone(), old.layers.clone());
        let outcome = change(&mut inputs, &mut layers)?;
        let new = Arc::new(resolve_all(inputs, layers, self.publisher.as_deref(), Some(&old)));

        // The masker must learn new secrets before the snapshot is published. Otherwise a secret
        // could reach the log.
        #[cfg(feature = "logs")]
        self.logs.follow(&new);

        let sessions = self.sessions.lock();
        let changes = self.main.replace(new.clone());
        for session in sessions.iter().filter_map(Weak::upgrade) {
            let previous = session.snapshot.load_full();
            let overrides = previous.inputs.session.clone();
            session.replace(Arc::new(resolve_session(&new, overrides, Some(&previous))));
        }
        drop((sessions, updating));
        if let Some(publisher) = &self.publisher {
            publisher.record_changes(&old, &new);
        }
        #[cfg(feature = "logs")]
        record::changes(&old, &new, &changes, saved_keys);
        Ok((outcome, new))
    }

    /// Calls `write`, which may change a file. Then reads every file again, and publishes the
    /// result.
    pub fn reopen<T>(
        &self,
        write: impl FnOnce(&mut Inputs) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.reopen_after_save(&[], write)
    }

    /// Like [`reopen`](Self::reopen), but does not log the changes of the dotted `saved_keys`. The
    /// caller logs those changes.
    pub fn reopen_after_save<T>(
        &self,
        saved_keys: &[String],
        write: impl FnOnce(&mut Inputs) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.publish_after_save(saved_keys, |inputs, layers| {
            let outcome = write(inputs)?;
            inputs.config = self.store.read_again(&inputs.config);
            *layers = Arc::new(Layers::load(inputs, Some(layers)));
            Ok(outcome)
        })
    }

    /// The lines about the experiments that may have a part in a panic, from the main registry and
    /// from every session. The panicking thread may hold any lock, so this waits only for a moment.
    pub fn experiments_involved(&self) -> Vec<String> {
        let mut lines = self.main.snapshot.load().experiments_involved();
        let sessions =
            self.sessions.try_lock_for(Duration::from_millis(100)).map(|list| list.clone());
        for session in sessions.iter().flatten().filter_map(Weak::upgrade) {
            for line in session.snapshot.load().experiments_involved() {
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        lines
    }

    /// Delivers the queued events to the subscribers of the main registry and of every session.
    pub fn deliver(&self) {
        self.main.subscribers.deliver();
        let sessions = self.sessions.lock().clone();
        for session in sessions.iter().filter_map(Weak::upgrade) {
            session.subscribers.deliver();
        }
    }
}

/// Adds the roll-out decisions to the inputs, and then resolves every value.
fn resolve_all(
    mut inputs: Inputs,
    layers: Arc<Layers>,
    publisher: Option<&dyn Publisher>,
    previous: Option<&Snapshot>,
) -> Snapshot {
    if let Some(publisher) = publisher {
        publisher.add_decisions(&mut inputs, &layers);
    }
    resolve(inputs, layers, previous)
}
