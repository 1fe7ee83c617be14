//! Flushing every log when the process ends without running destructors.

use std::process;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::sink::Sink;

const LONGEST_WAIT: Duration = Duration::from_secs(2);

static SINKS: Mutex<Vec<Weak<Sink>>> = Mutex::new(Vec::new());
static HOOKED_PROCESS: OnceLock<u32> = OnceLock::new();

pub(super) fn register(sink: &Arc<Sink>) {
    HOOKED_PROCESS.get_or_init(|| {
        // SAFETY: `at_exit` takes no arguments, lives as long as the program, and does not unwind.
        #[allow(unsafe_code)]
        unsafe {
            libc::atexit(at_exit)
        };
        process::id()
    });
    let mut sinks = SINKS.lock();
    sinks.retain(|sink| sink.strong_count() > 0);
    sinks.push(Arc::downgrade(sink));
}

pub(super) fn flush_all() {
    for_each_sink(Sink::flush_until);
}

extern "C" fn at_exit() {
    for_each_sink(|sink, deadline| {
        // Other threads and later hooks may still log.
        sink.stop_buffering(deadline);
        sink.flush_until(deadline);
    });
}

fn for_each_sink(action: impl Fn(&Sink, Instant)) {
    // A forked child holds a copy of lines that its parent will write.
    if HOOKED_PROCESS.get() != Some(&process::id()) {
        return;
    }
    let deadline = Instant::now() + LONGEST_WAIT;
    let sinks = SINKS.try_lock_until(deadline).map(|sinks| sinks.clone()).unwrap_or_default();
    sinks.iter().filter_map(Weak::upgrade).for_each(|sink| action(&sink, deadline));
}
