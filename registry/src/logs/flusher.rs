//! The background thread that writes the logs. It writes a log when a batch is full, or when a line
//! has waited for a few milliseconds.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;

use super::fork::PerProcess;

/// How long a line usually waits in memory, so that several lines can be written together.
pub(super) const FLUSH_DELAY: Duration = Duration::from_millis(5);

/// A log that the flusher can write.
pub(super) trait Flush: Send + Sync + 'static {
    /// Writes the pending lines. If the file is locked, this function gives up quickly, so that
    /// other logs do not have to wait. Returns how long to wait before the next attempt, if one is
    /// needed.
    fn try_flush(&self) -> Option<Duration>;
}

/// A request to flush a log after a delay.
type Request<T> = (Arc<T>, Duration);

/// The handle of the flusher thread. The thread starts with the first request, sleeps while nothing
/// is pending, and ends when the handle is dropped. A forked child starts a thread of its own.
pub(super) struct Flusher<T>(PerProcess<Mutex<Option<Sender<Request<T>>>>>);

impl<T: Flush> Flusher<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(PerProcess::new()))
    }

    /// Asks the thread to flush `log` after `delay`. Returns an error if the thread cannot be
    /// started.
    pub fn schedule(&self, log: Arc<T>, delay: Duration) -> io::Result<()> {
        let mut current_sender = self.0.get_or_init(Mutex::default).lock();
        let sender = match &mut *current_sender {
            Some(sender) => sender,
            None => {
                let (sender, receiver) = mpsc::channel();
                thread::Builder::new().name("log-flusher".into()).spawn(move || run(&receiver))?;
                current_sender.insert(sender)
            }
        };
        sender.send((log, delay)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

fn run<T: Flush>(requests: &Receiver<Request<T>>) {
    // This map holds each log that waits for a flush, with the time when the flush is due. The
    // map's key is the log's address in memory.
    let mut waiting_logs: HashMap<*const T, (Instant, Arc<T>)> = HashMap::new();
    loop {
        let received = match waiting_logs.values().map(|(due, _)| due).min() {
            Some(due) => requests.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => requests.recv().map_err(RecvTimeoutError::from),
        };
        let now = Instant::now();
        match received {
            Ok(first_request) => {
                for (log, delay) in [first_request].into_iter().chain(requests.try_iter()) {
                    let (due, _) =
                        waiting_logs.entry(Arc::as_ptr(&log)).or_insert((now + delay, log));
                    // If a log already has a flush scheduled, keep the earlier time.
                    *due = (*due).min(now + delay);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        waiting_logs.retain(|_, (due, log)| {
            if *due > now {
                return true;
            }
            // A failed write calls the program's `on_failure` callback. A panic in that callback
            // must not end this thread.
            let retry_after =
                catch_unwind(AssertUnwindSafe(|| log.try_flush())).unwrap_or(Some(FLUSH_DELAY));
            let Some(pause) = retry_after else { return false };
            *due = Instant::now() + pause;
            true
        });
    }
}
