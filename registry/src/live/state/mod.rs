//! What a registry shares with those derived from it for sessions, and how a change reaches them all.
//!
//! Locks are taken in this order, and any may be left out:
//!
//! 1. a folder's lock on the disk, for a save;
//! 2. `updating`;
//! 3. the roll-outs' memory, or `sessions`;
//! 4. the masker's, the logs' options, or one registry's subscribers.
//!
//! Reloads need `updating`, so nothing that holds it waits for another process's lock, for a write to
//! reach the disk, or for the network. A subscriber is called with no lock held.

mod published;

use std::sync::{Arc, Once, Weak};

use parking_lot::Mutex;

pub(super) use self::published::Published;
use super::logging::{live_options, secrets};
use crate::catalog::Catalog;
use crate::config::Store;
use crate::live::record;
use crate::live::rollout::Rollouts;
use crate::logs::LogControl;
use crate::report::Diagnostic;
use crate::resolve::{Snapshot, resolve, resolve_session};
use crate::source::{Assignments, Inputs, Options, Sources};

pub(super) struct State {
    pub catalog: Arc<Catalog>,
    pub options: Arc<Options>,
    pub store: Store,
    pub main: Arc<Published>,
    pub rollouts: Rollouts,
    logs: LogControl,
    /// Done once something masks. Until then, start-up and reloads collect no secrets.
    masks: Once,
    /// Held while a new snapshot is published, so that a new session misses none.
    sessions: Mutex<Vec<Weak<Published>>>,
    /// Held from reading the files to publishing them, so that an older reading never wins.
    updating: Mutex<()>,
}

impl State {
    pub fn new(inputs: Inputs, store: Store) -> Self {
        let (catalog, options) = (inputs.catalog.clone(), inputs.options.clone());
        let sources = Sources::open(&inputs, None);
        let rollouts = Rollouts::default();
        let mut first = resolve_all(inputs, sources, &rollouts, None);
        if rollouts.save_installation() {
            first = resolve_all(first.inputs, first.sources, &rollouts, None);
        }
        let main = Published::new(first, None);
        Self {
            catalog,
            options,
            store,
            main,
            rollouts,
            logs: LogControl::default(),
            masks: Once::new(),
            sessions: Mutex::default(),
            updating: Mutex::default(),
        }
    }

    /// The logs' control, whose masker from now on holds every snapshot's secrets.
    pub fn masking_logs(&self) -> &LogControl {
        if !self.masks.is_completed() {
            let _no_reload_meanwhile = self.updating.lock();
            self.masks.call_once(|| secrets::hold(&self.main.snapshot.load(), self.logs.masker()));
        }
        &self.logs
    }

    pub fn add_session(&self, overrides: Assignments) -> Result<Arc<Published>, Diagnostic> {
        let may_hold_secret = overrides.has_text();
        let mut sessions = self.sessions.lock();
        let parent = self.main.snapshot.load();
        let snapshot = resolve_session(&parent, Arc::new(overrides), None);
        // The parent merges last good versions, so an error without a value is the session's own.
        for (own, parent) in snapshot.tables.iter().zip(&parent.tables) {
            if let (Some(error), None, Some(_)) = (&own.error, &own.value, &parent.value) {
                return Err(error.clone());
            }
        }
        let secrets =
            may_hold_secret.then(|| secrets::hold_for_session(&snapshot, self.logs.masker()));
        let session = Published::new(snapshot, secrets);
        if sessions.len() == sessions.capacity() {
            sessions.retain(|session| session.strong_count() > 0);
            // So that the next sweep is as many sessions away as this one was long.
            let alive = sessions.len();
            sessions.reserve(alive);
        }
        sessions.push(Arc::downgrade(&session));
        Ok(session)
    }

    /// Publishes the result of `change`, and leaves the subscribers to [`deliver`](Self::deliver).
    pub fn publish<T>(
        &self,
        change: impl FnOnce(&mut Inputs, &mut Sources) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.publish_saved(&[], change)
    }

    fn publish_saved<T>(
        &self,
        saved_keys: &[String],
        change: impl FnOnce(&mut Inputs, &mut Sources) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        let (outcome, mut snapshot) = self.publish_once(saved_keys, change)?;
        if self.rollouts.save_installation() {
            ((), snapshot) = self.publish_once(&[], |_, _| Ok(()))?;
        }
        Ok((outcome, snapshot))
    }

    fn publish_once<T>(
        &self,
        saved_keys: &[String],
        change: impl FnOnce(&mut Inputs, &mut Sources) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        let updating = self.updating.lock();
        let old = self.main.snapshot.load_full();
        let (mut inputs, mut sources) = (old.inputs.clone(), old.sources.clone());
        let outcome = change(&mut inputs, &mut sources)?;
        let new = Arc::new(resolve_all(inputs, sources, &self.rollouts, Some(&old)));

        // Before any code can get a new secret, and so log it.
        if self.masks.is_completed() {
            secrets::hold(&new, self.logs.masker());
        }
        self.logs.apply(&live_options(&new).0);

        let sessions = self.sessions.lock();
        let events = self.main.replace(new.clone());
        for session in sessions.iter().filter_map(Weak::upgrade) {
            let earlier = session.snapshot.load_full();
            session.replace(Arc::new(resolve_session(
                &new,
                earlier.inputs.session.clone(),
                Some(&earlier),
            )));
        }
        drop((sessions, updating));
        self.rollouts.record_changes(&old, &new);
        record::update(&old, &new, &events, saved_keys);
        Ok((outcome, new))
    }

    /// Reads every file again, after `write` has changed any of them.
    pub fn reopen<T>(
        &self,
        write: impl FnOnce(&mut Inputs) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.reopen_after_save(&[], write)
    }

    /// Like [`reopen`](Self::reopen), but the caller logs the changes of the dotted `saved_keys`.
    pub fn reopen_after_save<T>(
        &self,
        saved_keys: &[String],
        write: impl FnOnce(&mut Inputs) -> Result<T, Diagnostic>,
    ) -> Result<(T, Arc<Snapshot>), Diagnostic> {
        self.publish_saved(saved_keys, |inputs, sources| {
            let outcome = write(inputs)?;
            inputs.config = self.store.read_again(&inputs.config);
            *sources = Sources::open(inputs, Some(sources));
            Ok(outcome)
        })
    }

    pub fn deliver(&self) {
        self.main.subscribers.deliver();
        let sessions = self.sessions.lock().clone();
        sessions.iter().filter_map(Weak::upgrade).for_each(|session| session.subscribers.deliver());
    }
}

fn resolve_all(
    mut inputs: Inputs,
    mut sources: Sources,
    rollouts: &Rollouts,
    earlier: Option<&Snapshot>,
) -> Snapshot {
    rollouts.add_decisions(&mut inputs, &mut sources);
    resolve(inputs, sources, earlier)
}
