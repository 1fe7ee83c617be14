//! Flushing every log when the process ends without running destructors.

use std::process;
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::fork::PerProcess;
use super::sink::Sink;

/// How long an exit or a panic waits for the logs to be written.
pub(super) const MAX_WAIT: Duration = Duration::from_secs(2);

/// The sinks of all the logs in one process. A sink holds the lines that a log has not written yet.
struct ProcessSinks {
    process_id: u32,
    sinks: Mutex<Vec<Weak<Sink>>>,
}

fn process_sinks() -> &'static ProcessSinks {
    static SINKS: PerProcess<ProcessSinks> = PerProcess::new();
    SINKS.get_or_init(|| ProcessSinks { process_id: process::id(), sinks: Mutex::default() })
}

/// Makes sure that `sink` is flushed when the process exits, panics or forks.
pub(super) fn register(sink: &Arc<Sink>) {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        // SAFETY: `at_exit` takes no arguments, lives as long as the program, and does not unwind.
        #[allow(unsafe_code)]
        unsafe {
            libc::atexit(at_exit)
        };
        // Flush before a fork. When a program becomes a daemon, the parent process ends with
        // `_exit`, and `_exit` runs no exit hook.
        #[cfg(unix)]
        super::fork::install_handlers(|| flush_all(Duration::from_millis(100)));
    });
    let mut sinks = process_sinks().sinks.lock();
    // Closed logs are removed only when the list is full, so that registering stays cheap.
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
        // Other threads and later exit hooks may still log, and nothing would flush their lines.
        sink.stop_buffering(deadline);
        sink.flush_until(deadline);
    });
}

fn for_each_sink(max_wait: Duration, action: impl Fn(&Sink, Instant)) {
    let ProcessSinks { process_id, sinks } = process_sinks();
    // The `clone` system call makes a child process without running the fork handlers. The child's
    // sinks are copies of the parent's, so a flush would write the parent's lines twice.
    if *process_id != process::id() {
        return;
    }
    let deadline = Instant::now() + max_wait;
    let Some(sinks) = sinks.try_lock_until(deadline).map(|sinks| sinks.clone()) else { return };
    for sink in sinks.iter().filter_map(Weak::upgrade) {
        action(&sink, deadline);
    }
}
