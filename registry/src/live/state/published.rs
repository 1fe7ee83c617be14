//! The current values of one registry, and the subscribers to notify when those values change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;

use crate::live::{Event, Subscribers};
use crate::resolve::{KeyChange, Snapshot};

pub(crate) struct Published {
    /// Whether each flag is on, indexed by `Flag::slot`.
    pub values: Arc<[AtomicBool]>,
    pub snapshot: ArcSwap<Snapshot>,
    pub(in crate::live) subscribers: Subscribers,
    /// For a session registry, this guard keeps the session's own secrets masked until the registry
    /// is dropped.
    #[cfg(feature = "logs")]
    pub _secrets: Option<crate::redact::SessionSecrets>,
}

impl Published {
    pub fn new(snapshot: Snapshot) -> Self {
        let values: Arc<[_]> =
            (0..snapshot.catalog().slot_count()).map(|_| AtomicBool::new(false)).collect();
        store_values(&values, &snapshot);
        Self {
            values,
            snapshot: ArcSwap::from_pointee(snapshot),
            subscribers: Subscribers::default(),
            #[cfg(feature = "logs")]
            _secrets: None,
        }
    }

    /// Publishes the snapshot `new`, and returns what changed. The events are queued, and the
    /// subscribers are not called yet.
    pub fn replace(&self, new: Arc<Snapshot>) -> Vec<KeyChange> {
        let old = self.snapshot.swap(new.clone());
        store_values(&self.values, &new);
        let changes = KeyChange::between(&old, &new);
        self.subscribers.enqueue(&Event::between(&old, &new, &changes));
        changes
    }
}

fn store_values(values: &[AtomicBool], snapshot: &Snapshot) {
    for explanation in snapshot.explain_all() {
        values[explanation.flag().slot()].store(explanation.enabled(), Ordering::Relaxed);
    }
}
