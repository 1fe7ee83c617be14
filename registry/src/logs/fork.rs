//! Logging on both sides of a `fork` without `exec`, as when a host daemonises.
//!
//! The child has none of the parent's threads, and shares its descriptors and so its locks. It
//! therefore never touches the parent's buffers or files, and makes its own when it needs them.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};
use std::{mem, thread};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static CHILDREN: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static WRITERS: AtomicUsize = AtomicUsize::new(0);

const PAUSE: Duration = Duration::from_micros(50);

/// A value that each process makes for itself.
pub(super) struct PerProcess<T>(OnceLock<Box<Link<T>>>);

struct Link<T> {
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
        let (generation, mut slot) = (GENERATION.load(Relaxed), self);
        loop {
            let link = slot
                .0
                .get_or_init(|| Box::new(Link { generation, value: make(), next: Self::new() }));
            if link.generation == generation {
                return &link.value;
            }
            slot = &link.next;
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // The parent's value may be half changed, and its descriptors closed and reused by now.
        if let Some(link) = self.0.take().filter(|link| link.generation != GENERATION.load(Relaxed))
        {
            mem::forget(link.value);
        }
    }
}

/// How many children this process has forked. A descriptor that was opened at a lower count is
/// shared with a child, and must not be locked.
pub(super) fn child_count() -> usize {
    CHILDREN.load(SeqCst)
}

/// Permission to open and lock a log. No fork happens while a permit is held. There are only a few
/// permits, which limits the number of descriptors in use.
pub(super) struct WritePermit(());

impl WritePermit {
    pub fn acquire(deadline: Option<Instant>) -> Option<Self> {
        const MAX_WRITERS: usize = 8;
        loop {
            let (others, permit) = (WRITERS.fetch_add(1, SeqCst), Self(()));
            if others < MAX_WRITERS && FORKS_UNDER_WAY.load(SeqCst) == 0 {
                return Some(permit);
            }
            drop(permit);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return None;
            }
            thread::sleep(PAUSE);
        }
    }
}

impl Drop for WritePermit {
    fn drop(&mut self) {
        WRITERS.fetch_sub(1, SeqCst);
    }
}

/// Registers the fork handlers, which call `before_fork` ahead of each fork. Call this only once.
#[cfg(unix)]
pub(super) fn install_handlers(before_fork: fn()) {
    static BEFORE_FORK: OnceLock<fn()> = OnceLock::new();
    BEFORE_FORK.get_or_init(|| before_fork);

    extern "C" fn before() {
        if let Some(before_fork) = BEFORE_FORK.get() {
            before_fork();
        }
        FORKS_UNDER_WAY.fetch_add(1, SeqCst);
        let deadline = Instant::now() + Duration::from_secs(1);
        while WRITERS.load(SeqCst) > 0 && Instant::now() < deadline {
            thread::sleep(PAUSE);
        }
    }
    extern "C" fn in_parent() {
        CHILDREN.fetch_add(1, SeqCst);
        FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, SeqCst);
        FORKS_UNDER_WAY.store(0, SeqCst);
        WRITERS.store(0, SeqCst);
    }
    // SAFETY: the handlers take no arguments, live as long as the program, and do not unwind. The
    // child's handler touches only atomics, so it is safe in a copy of a process that had several
    // threads.
    #[allow(unsafe_code)]
    unsafe {
        libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child))
    };
}
