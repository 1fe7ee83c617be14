//! Delivers events to subscribers, in order. No lock is held while a subscriber's callback runs.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use crate::live::Event;
#[cfg(feature = "logs")]
use crate::logs::Destination;

type Callback = Box<dyn Fn(&Event) + Send + Sync>;

struct Subscriber {
    callback: Callback,
    /// The log that was in use where the subscription was made.
    #[cfg(feature = "logs")]
    log: Destination,
    is_active: AtomicBool,
}

/// A guard that keeps a subscription active. Dropping the guard ends the subscription. If another
/// thread is already running the callback, that call still finishes.
#[must_use = "the subscription ends when this is dropped"]
pub struct Subscription(Arc<Subscriber>);

impl Drop for Subscription {
    fn drop(&mut self) {
        self.0.is_active.store(false, Ordering::Release);
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}

/// The subscribers of one registry.
///
/// The list holds only weak references, and each [`Subscription`] owns its callback. A callback can
/// therefore hold a clone of its registry without creating a reference cycle.
#[derive(Default)]
pub(crate) struct Subscribers(Mutex<State>);

#[derive(Default)]
struct State {
    subscribers: Vec<Weak<Subscriber>>,
    queue: VecDeque<(Weak<Subscriber>, Event)>,
    is_delivering: bool,
}

impl Subscribers {
    pub fn add(&self, callback: Callback) -> Subscription {
        let subscriber = Arc::new(Subscriber {
            callback,
            #[cfg(feature = "logs")]
            log: Destination::current(),
            is_active: AtomicBool::new(true),
        });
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

    /// Calls the subscribers for every queued event.
    ///
    /// Only one thread delivers at a time. If a delivery is already running, this call returns at
    /// once, and the running delivery handles the new events too. So if a callback makes a change,
    /// the new events are delivered after that callback returns.
    pub fn deliver(&self) {
        let mut state = self.0.lock();
        if state.is_delivering {
            return;
        }
        state.is_delivering = true;
        while let Some((subscriber, event)) = state.queue.pop_front() {
            MutexGuard::unlocked(&mut state, || {
                if let Some(subscriber) = subscriber.upgrade()
                    && subscriber.is_active.load(Ordering::Acquire)
                {
                    // If the callback panics, the panic hook reports the panic. Continue, because the
                    // other subscribers still need the event.
                    let call =
                        || _ = catch_unwind(AssertUnwindSafe(|| (subscriber.callback)(&event)));
                    #[cfg(feature = "logs")]
                    subscriber.log.while_in_use(call);
                    #[cfg(not(feature = "logs"))]
                    call();
                }
            });
        }
        state.is_delivering = false;
    }
}
