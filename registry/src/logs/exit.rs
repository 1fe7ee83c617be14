//! Flushing every log when the process ends without running destructors.

use std::process;
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::fork::PerProcess;
use super::sink::Sink;

pub(super) const MAX_WAIT: Duration = Duration::from_secs(2);

/// Every log of one process.
struct ProcessSinks {
    process_id: u32,
    sinks: Mutex<Vec<Weak<Sink>>>,
}

fn process_sinks() -> &'static ProcessSinks {
    static SINKS: PerProcess<ProcessSinks> = PerProcess::new();
    SINKS.get_or_init(|| ProcessSinks { process_id: process::id(), sinks: Mutex::default() })
}

pub(super) fn register(sink: &Arc<Sink>) {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        // SAFETY: `at_exit` takes no arguments, lives as long as the program, and does not unwind.
        #[allow(unsafe_code)]
        unsafe {
            libc::atexit(at_exit)
        };
        // Flush before a fork, because a parent that daemonises ends with `_exit`, which runs no
        // hook.
        #[cfg(unix)]
        super::fork::install_handlers(|| flush_all(Duration::from_millis(100)));
    });
    let mut sinks = process_sinks().sinks.lock();
    if sinks.len() == sinks.capacity() {
        sinks.retain(|sink| sink.strong_count() > 0);
    }
    sinks.push(Arc::downgrade(sink));
}

pub(super) fn flush_all(max_wait: Duration) {
    for_each_sink(max_wait, Sink::flush_until);
}

extern "C" fn at_exit() {
    for_each_sink(MAX_WAIT, |sink, deadline| {
        // Other threads and later hooks may still log.
        sink.stop_buffering(deadline);
        sink.flush_until(deadline);
    });
}

fn for_each_sink(max_wait: Duration, action: impl Fn(&Sink, Instant)) {
    let ProcessSinks { process_id, sinks } = process_sinks();
    // A child of a raw `clone` ran no fork handler, and holds a copy of its parent's lines.
    if *process_id != process::id() {
        return;
    }
    let deadline = Instant::now() + max_wait;
    let sinks = sinks.try_lock_until(deadline).map(|sinks| sinks.clone()).unwrap_or_default();
    sinks.iter().filter_map(Weak::upgrade).for_each(|sink| action(&sink, deadline));
}
