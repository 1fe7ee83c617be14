//! One log's pending lines, and their way to its file: a group commit.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use parking_lot::{Mutex, MutexGuard};

use super::alarm::Alarm;
use super::file::RotatingFile;
use super::flusher::{DELAY, Flusher};
use super::{exit, line};
use crate::report::{Diagnostic, Location, Problem};

/// A caller that takes the pending lines past a multiple of this has the flusher write them now.
const BATCH: usize = 256 << 10;
/// Callers wait here. The batch being written can be as large again.
const MOST_PENDING: usize = 512 << 10;
/// While a log is failing, callers try it no more often than this.
const RETRY_PAUSE: Duration = Duration::from_millis(1);
/// For how long the flusher retries an outage by itself.
const LONGEST_RETRYING: Duration = Duration::from_secs(60);

pub(super) struct Sink {
    pending: Mutex<Pending>,
    /// Taken before `pending`.
    writer: Mutex<Writer>,
    flusher: Arc<Flusher>,
    alarm: Arc<Alarm>,
}

#[derive(Default)]
struct Pending {
    lines: Vec<u8>,
    /// Lines dropped after those in `lines`.
    dropped: u64,
    /// Whether a flush is scheduled.
    scheduled: bool,
    outage: Option<Outage>,
    /// Nothing may stay pending any more.
    closed: bool,
}

/// From a failed write until the next one that works.
struct Outage {
    began: Instant,
    tried: Instant,
}

struct Writer {
    file: RotatingFile,
    /// Lines taken from `pending` and not yet written.
    batch: Vec<u8>,
    dropped_since_flush: u64,
}

impl Sink {
    pub fn new(file: RotatingFile, flusher: Arc<Flusher>, alarm: Arc<Alarm>) -> Arc<Self> {
        let writer = Mutex::new(Writer { file, batch: Vec::new(), dropped_since_flush: 0 });
        let sink = Arc::new(Self { pending: Mutex::default(), writer, flusher, alarm });
        exit::register(&sink);
        sink
    }

    /// An `urgent` line, and all before it, is in the file when this returns.
    pub fn push(self: &Arc<Self>, line: &[u8], urgent: bool) {
        let mut pending = self.pending.lock();
        while pending.dropped > 0 || pending.lines.len() + line.len() > MOST_PENDING {
            let is_failing = !urgent
                && pending
                    .outage
                    .as_ref()
                    .is_some_and(|outage| outage.tried.elapsed() < RETRY_PAUSE);
            if is_failing
                || MutexGuard::unlocked(&mut pending, || self.write(self.writer.lock(), None))
                    .is_err()
            {
                pending.dropped += 1;
                return;
            }
        }
        let before = pending.lines.len();
        pending.lines.extend_from_slice(line);
        let fills_batch = pending.lines.len() / BATCH > before / BATCH;
        let writes_now = urgent || pending.closed;
        let is_scheduled = pending.scheduled;
        drop(pending);

        if writes_now {
            if self.write(self.writer.lock(), None).is_err() {
                self.schedule();
            }
        } else if !is_scheduled && !self.schedule() {
            let _told_by_the_alarm = self.write(self.writer.lock(), None);
        } else if fills_batch {
            let _scheduled_already = self.flusher.schedule(self.clone(), Duration::ZERO);
        }
    }

    /// False if the flusher's thread cannot be started.
    fn schedule(self: &Arc<Self>) -> bool {
        if mem::replace(&mut self.pending.lock().scheduled, true)
            || self.flusher.schedule(self.clone(), DELAY).is_ok()
        {
            return true;
        }
        self.pending.lock().scheduled = false;
        false
    }

    /// The flusher's turn, kept short for the sake of other logs. Returns when it should come again.
    pub fn flush_if_due(&self) -> Option<Duration> {
        let Some(writer) = self.writer.try_lock() else {
            return Some(DELAY);
        };
        self.pending.lock().scheduled = false;
        match self.write(writer, Some(Instant::now() + Duration::from_millis(2))) {
            Ok(()) => None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(DELAY),
            // Ever more rarely, and in the end only when another line comes.
            Err(_) => {
                let age = self.pending.lock().outage.as_ref()?.began.elapsed();
                (age < LONGEST_RETRYING).then(|| (age / 2).max(10 * DELAY))
            }
        }
    }

    pub fn flush(&self) -> Result<(), Diagnostic> {
        let outcome = self.write(self.writer.lock(), None);
        let mut writer = self.writer.lock();
        outcome.map_err(|error| writer.failure(&error))?;
        match mem::take(&mut writer.dropped_since_flush) {
            0 => Ok(()),
            count => Err(Diagnostic::error(
                Problem::Io,
                format!("{count} lines were dropped while the log could not be written"),
            )
            .at(Location::file(&writer.file.options.path))),
        }
    }

    /// From now on each line is written at once.
    pub fn stop_buffering(&self, deadline: Instant) {
        if let Some(mut pending) = self.pending.try_lock_until(deadline) {
            pending.closed = true;
        }
    }

    /// For a process that is ending: waits no longer than `deadline`, and runs none of the host's code.
    pub fn flush_until(&self, deadline: Instant) {
        if let Some(mut writer) = self.writer.try_lock_until(deadline) {
            let _nobody_to_tell = self.write_all(&mut writer, Some(deadline));
        }
    }

    /// Writes what is pending, and raises the alarm at the start of an outage.
    fn write(
        &self,
        mut writer: MutexGuard<'_, Writer>,
        deadline: Option<Instant>,
    ) -> io::Result<()> {
        let outcome = self.write_all(&mut writer, deadline);
        let mut pending = self.pending.lock();
        match &outcome {
            Ok(()) => pending.outage = None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => {
                let (tried, began) =
                    (Instant::now(), pending.outage.as_ref().map(|outage| outage.began));
                pending.outage = Some(Outage { began: began.unwrap_or(tried), tried });
                if began.is_none() {
                    let failure = writer.failure(error);
                    drop((pending, writer));
                    self.alarm.raise(failure);
                }
            }
        }
        outcome
    }

    fn write_all(&self, writer: &mut Writer, deadline: Option<Instant>) -> io::Result<()> {
        writer.file.append(&mut writer.batch, deadline)?;
        let mut pending = self.pending.lock();
        mem::swap(&mut pending.lines, &mut writer.batch);
        let dropped = mem::take(&mut pending.dropped);
        drop(pending);
        if dropped > 0 {
            writer.dropped_since_flush += dropped;
            writer.batch.extend(line::dropped_notice(dropped));
        }
        writer.file.append(&mut writer.batch, deadline)
    }
}

impl Writer {
    fn failure(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write the log", &self.file.options.path, error)
    }
}
