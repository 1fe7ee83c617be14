//! The one thread that writes full batches, and lines which have waited a few milliseconds.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;

use super::fork::PerProcess;

pub(super) const DELAY: Duration = Duration::from_millis(5);

/// A log that the flusher can write.
pub(super) trait Flush: Send + Sync + 'static {
    /// Writes the pending lines, and gives up soon so that other logs do not have to wait. Returns
    /// how long to wait before the next attempt, if one is needed.
    fn flush_if_due(&self) -> Option<Duration>;
}

/// A log, and how soon it is to be written.
type Request<T> = (Arc<T>, Duration);

/// The handle on the thread. The thread starts with the first line, sleeps while nothing is
/// pending, and ends when this is dropped.
pub(super) struct Flusher<T>(PerProcess<Mutex<Option<Sender<Request<T>>>>>);

impl<T: Flush> Flusher<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(PerProcess::new()))
    }

    pub fn schedule(&self, sink: Arc<T>, delay: Duration) -> io::Result<()> {
        let mut slot = self.0.get_or_init(Mutex::default).lock();
        let sender = match &mut *slot {
            Some(sender) => sender,
            None => {
                let (sender, receiver) = mpsc::channel();
                thread::Builder::new().name("log-flusher".into()).spawn(move || run(&receiver))?;
                slot.insert(sender)
            }
        };
        sender.send((sink, delay)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

fn run<T: Flush>(scheduled: &Receiver<Request<T>>) {
    let mut turns: HashMap<*const T, (Instant, Arc<T>)> = HashMap::new();
    loop {
        let received = match turns.values().map(|(due, _)| due).min() {
            Some(due) => scheduled.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => scheduled.recv().map_err(RecvTimeoutError::from),
        };
        let now = Instant::now();
        match received {
            Ok(first) => {
                for (sink, delay) in [first].into_iter().chain(scheduled.try_iter()) {
                    let (due, _) = turns.entry(Arc::as_ptr(&sink)).or_insert((now + delay, sink));
                    *due = (*due).min(now + delay);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        turns.retain(|_, (due, sink)| {
            if *due > now {
                return true;
            }
            // The host's failure callback runs here, and its panic must not end the flushing.
            let again =
                catch_unwind(AssertUnwindSafe(|| sink.flush_if_due())).unwrap_or(Some(DELAY));
            let Some(pause) = again else { return false };
            *due = Instant::now() + pause;
            true
        });
    }
}
