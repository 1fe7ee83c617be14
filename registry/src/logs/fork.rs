//! Logging on both sides of a `fork` without `exec`, as when a program becomes a daemon.
//!
//! The child has none of the parent's threads. The child shares the parent's file descriptors, and
//! therefore the parent's file locks. So the child never touches the parent's buffers or open
//! files. It makes new buffers and opens the files again when it first logs.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};
use std::{mem, thread};

/// This is 0 in the first process, 1 in a child that it forks, 2 in a grandchild, and so on.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static CHILD_COUNT: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static PERMITS_HELD: AtomicUsize = AtomicUsize::new(0);

const POLL_INTERVAL: Duration = Duration::from_micros(50);

/// A value that each process makes for itself. A forked child inherits its parent's value but must
/// not use that value. So the values form a linked list with one node for each generation.
pub(super) struct PerProcess<T>(OnceLock<Box<Node<T>>>);

struct Node<T> {
    generation: usize,
    value: T,
    next: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        let generation = GENERATION.load(Relaxed);
        let mut slot = self;
        loop {
            let node = slot
                .0
                .get_or_init(|| Box::new(Node { generation, value: make(), next: Self::new() }));
            if node.generation == generation {
                return &node.value;
            }
            slot = &node.next;
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // A value that was inherited from the parent is leaked, because dropping it is not safe.
        // Another thread may have been changing the value at the fork. Also, the child may have
        // closed the value's file descriptors, and reused their numbers for other files.
        if let Some(node) = self.0.take()
            && node.generation != GENERATION.load(Relaxed)
        {
            mem::forget(node.value);
        }
    }
}

/// How many children this process has forked. If the count has risen since a file was opened, a
/// child shares that descriptor, so it must not be locked.
pub(super) fn child_count() -> usize {
    CHILD_COUNT.load(SeqCst)
}

/// Permission to open and lock a log. A fork waits until no permit is held, so that the child
/// inherits no lock. There are only a few permits, so that the logs use only a few descriptors at a
/// time.
pub(super) struct WritePermit(());

impl WritePermit {
    /// Waits for a permit. Returns `None` if no permit is free by `deadline`.
    pub fn acquire(deadline: Option<Instant>) -> Option<Self> {
        const MAX_PERMITS: usize = 8;
        loop {
            // Increment the count before checking for forks. A fork that starts after the check
            // then waits until this permit is dropped.
            let other_permit_count = PERMITS_HELD.fetch_add(1, SeqCst);
            let permit = Self(());
            if other_permit_count < MAX_PERMITS && FORKS_UNDER_WAY.load(SeqCst) == 0 {
                return Some(permit);
            }
            drop(permit);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return None;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Drop for WritePermit {
    fn drop(&mut self) {
        PERMITS_HELD.fetch_sub(1, SeqCst);
    }
}

/// Registers the fork handlers, which call `before_fork` ahead of each fork. Call this only once.
#[cfg(unix)]
pub(super) fn install_handlers(before_fork: fn()) {
    static BEFORE_FORK: OnceLock<fn()> = OnceLock::new();
    BEFORE_FORK.get_or_init(|| before_fork);

    extern "C" fn before_in_parent() {
        if let Some(before_fork) = BEFORE_FORK.get() {
            before_fork();
        }
        FORKS_UNDER_WAY.fetch_add(1, SeqCst);
        let deadline = Instant::now() + Duration::from_secs(1);
        while PERMITS_HELD.load(SeqCst) > 0 && Instant::now() < deadline {
            thread::sleep(POLL_INTERVAL);
        }
    }
    extern "C" fn after_in_parent() {
        CHILD_COUNT.fetch_add(1, SeqCst);
        FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
    }
    extern "C" fn after_in_child() {
        GENERATION.fetch_add(1, SeqCst);
        FORKS_UNDER_WAY.store(0, SeqCst);
        PERMITS_HELD.store(0, SeqCst);
    }
    // SAFETY: the handlers take no arguments, live as long as the program, and do not unwind. The
    // child's handler touches only atomics, so it is safe in a copy of a process that had several
    // threads.
    #[allow(unsafe_code)]
    unsafe {
        libc::pthread_atfork(Some(before_in_parent), Some(after_in_parent), Some(after_in_child))
    };
}
