//! The one thread that writes lines which no caller has written within a few milliseconds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{io, thread};

use parking_lot::Mutex;

use super::sink::Sink;

const DELAY: Duration = Duration::from_millis(5);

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
    while let Ok(first) = scheduled.recv() {
        let mut due = vec![first];
        while !due.is_empty() {
            thread::sleep(DELAY);
            due.extend(scheduled.try_iter());
            // The host's failure callback runs here, and its panic must not end the flushing.
            due.retain(|sink| catch_unwind(AssertUnwindSafe(|| sink.tend())).unwrap_or(false));
        }
    }
}
