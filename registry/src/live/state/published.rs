//! The current values of one registry, and the subscribers to notify when those values change.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use arc_swap::ArcSwap;

use crate::live::{Event, Subscribers};
use crate::resolve::{KeyChange, Snapshot};

/// The bit of a flag's state that says that it is on.
pub(in crate::live) const ON: u8 = 1;
/// The bit that is set until the first query of the flag. One load then tells a query both the
/// value and whether it has to note its caller.
pub(in crate::live) const UNREAD: u8 = 2;

pub(crate) struct Published {
    /// The state of each flag, indexed by `Flag::slot`.
    pub values: Arc<[AtomicU8]>,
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
            (0..snapshot.catalog().slot_count()).map(|_| AtomicU8::new(UNREAD)).collect();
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

fn store_values(values: &[AtomicU8], snapshot: &Snapshot) {
    for explanation in &snapshot.flags {
        let state = &values[explanation.flag().slot()];
        if explanation.enabled() {
            state.fetch_or(ON, Ordering::Relaxed);
        } else {
            state.fetch_and(!ON, Ordering::Relaxed);
        }
    }
}
