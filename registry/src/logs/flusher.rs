//! The one thread that writes lines which no caller has written within a few milliseconds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;

use super::sink::Sink;

pub(super) const DELAY: Duration = Duration::from_millis(5);

/// The thread starts with the first line, sleeps while nothing is pending, and ends with this.
#[derive(Default)]
pub(super) struct Flusher(Mutex<Option<Sender<Arc<Sink>>>>);

impl Flusher {
    pub fn schedule(&self, sink: Arc<Sink>) -> io::Result<()> {
        let mut slot = self.0.lock();
        let sender = match &mut *slot {
            Some(sender) => sender,
            None => {
                let (sender, receiver) = mpsc::channel();
                thread::Builder::new().name("log-flusher".into()).spawn(move || run(&receiver))?;
                slot.insert(sender)
            }
        };
        sender.send(sink).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

fn run(scheduled: &Receiver<Arc<Sink>>) {
    let mut turns: Vec<(Instant, Arc<Sink>)> = Vec::new();
    loop {
        let received = match turns.iter().map(|(due, _)| due).min() {
            Some(due) => scheduled.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => scheduled.recv().map_err(RecvTimeoutError::from),
        };
        let now = Instant::now();
        match received {
            Ok(sink) => match turns.iter_mut().find(|(_, other)| Arc::ptr_eq(other, &sink)) {
                Some((due, _)) => *due = (*due).min(now + DELAY),
                None => turns.push((now + DELAY, sink)),
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        turns.retain_mut(|(due, sink)| {
            if *due > now {
                return true;
            }
            // The host's failure callback runs here, and its panic must not end the flushing.
            let again = catch_unwind(AssertUnwindSafe(|| sink.tend())).unwrap_or(Some(DELAY));
            again.inspect(|&pause| *due = Instant::now() + pause).is_some()
        });
    }
}
