//! Flushing every log when the process ends without running destructors.

use std::process;
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::fork::PerProcess;
use super::sink::Sink;

pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// With the id of the process that they belong to.
fn sinks() -> &'static (u32, Mutex<Vec<Weak<Sink>>>) {
    static SINKS: PerProcess<(u32, Mutex<Vec<Weak<Sink>>>)> = PerProcess::new();
    SINKS.get_or_init(|| (process::id(), Mutex::default()))
}

pub(super) fn register(sink: &Arc<Sink>) {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        // SAFETY: `at_exit` takes no arguments, lives as long as the program, and does not unwind.
        #[allow(unsafe_code)]
        unsafe {
            libc::atexit(at_exit)
        };
        #[cfg(unix)]
        super::fork::install_handlers();
    });
    let mut sinks = sinks().1.lock();
    if sinks.len() == sinks.capacity() {
        sinks.retain(|sink| sink.strong_count() > 0);
    }
    sinks.push(Arc::downgrade(sink));
}

pub(super) fn flush_all(longest_wait: Duration) {
    for_each_sink(longest_wait, Sink::flush_until);
}

extern "C" fn at_exit() {
    for_each_sink(LONGEST_WAIT, |sink, deadline| {
        // Other threads and later hooks may still log.
        sink.stop_buffering(deadline);
        sink.flush_until(deadline);
    });
}

fn for_each_sink(longest_wait: Duration, action: impl Fn(&Sink, Instant)) {
    let (owner, sinks) = sinks();
    // A child of a raw `clone` ran no fork handler, and holds a copy of its parent's lines.
    if *owner != process::id() {
        return;
    }
    let deadline = Instant::now() + longest_wait;
    let sinks = sinks.try_lock_until(deadline).map(|sinks| sinks.clone()).unwrap_or_default();
    sinks.iter().filter_map(Weak::upgrade).for_each(|sink| action(&sink, deadline));
}
