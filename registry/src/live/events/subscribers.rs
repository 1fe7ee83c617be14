//! Telling subscribers what changed, in order, with no lock held.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use crate::live::Event;

type Callback = Box<dyn Fn(&Event) + Send + Sync>;

struct Subscriber {
    callback: Callback,
    active: AtomicBool,
}

/// Ends a subscription when it is dropped. A call that another thread has begun still finishes.
#[must_use = "the subscription ends when this is dropped"]
pub struct Subscription(Arc<Subscriber>);

impl Drop for Subscription {
    fn drop(&mut self) {
        self.0.active.store(false, Ordering::Release);
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}

/// The guards own the callbacks, so one that holds a clone of its registry makes no cycle.
#[derive(Default)]
pub(crate) struct Subscribers(Mutex<State>);

#[derive(Default)]
struct State {
    subscribers: Vec<Weak<Subscriber>>,
    queue: VecDeque<(Weak<Subscriber>, Event)>,
    delivering: bool,
}

impl Subscribers {
    pub fn add(&self, callback: Callback) -> Subscription {
        let subscriber = Arc::new(Subscriber { callback, active: AtomicBool::new(true) });
        let mut state = self.0.lock();
        state.subscribers.retain(|other| other.strong_count() > 0);
        state.subscribers.push(Arc::downgrade(&subscriber));
        Subscription(subscriber)
    }

    pub fn enqueue(&self, events: &[Event]) {
        let State { subscribers, queue, .. } = &mut *self.0.lock();
        for event in events {
            queue.extend(subscribers.iter().map(|subscriber| (subscriber.clone(), event.clone())));
        }
    }

    /// One thread delivers at a time. A change made meanwhile, even by a callback, joins its queue.
    pub fn deliver(&self) {
        let mut state = self.0.lock();
        if std::mem::replace(&mut state.delivering, true) {
            return;
        }
        while let Some((subscriber, event)) = state.queue.pop_front() {
            MutexGuard::unlocked(&mut state, || {
                if let Some(subscriber) = subscriber.upgrade()
                    && subscriber.active.load(Ordering::Acquire)
                {
                    // The panic hook has reported it; the other subscribers still need the change.
                    let _ = catch_unwind(AssertUnwindSafe(|| (subscriber.callback)(&event)));
                }
            });
        }
        state.delivering = false;
    }
}
