//! The values that one registry shows, and who is told when they change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;

use crate::live::{Event, Subscribers};
use crate::redact::SessionSecrets;
use crate::resolve::Snapshot;

pub(in crate::live) struct Published {
    /// By each flag's slot.
    pub values: Arc<[AtomicBool]>,
    pub snapshot: ArcSwap<Snapshot>,
    pub subscribers: Subscribers,
    /// A session's own secrets stay masked for as long as it shows them.
    _secrets: Option<SessionSecrets>,
}

impl Published {
    pub fn new(snapshot: Snapshot, secrets: Option<SessionSecrets>) -> Arc<Self> {
        let values: Arc<[_]> =
            (0..snapshot.catalog().slot_count()).map(|_| AtomicBool::new(false)).collect();
        store_values(&values, &snapshot);
        Arc::new(Self {
            values,
            snapshot: ArcSwap::from_pointee(snapshot),
            subscribers: Subscribers::default(),
            _secrets: secrets,
        })
    }

    /// The subscribers' calls are only queued.
    pub fn replace(&self, new: Arc<Snapshot>) -> Vec<Event> {
        let old = self.snapshot.swap(new.clone());
        store_values(&self.values, &new);
        let events = Event::between(&old, &new);
        self.subscribers.enqueue(&events);
        events
    }
}

fn store_values(values: &[AtomicBool], snapshot: &Snapshot) {
    for state in snapshot.explain_all() {
        values[state.flag().slot()].store(state.enabled(), Ordering::Relaxed);
    }
}
