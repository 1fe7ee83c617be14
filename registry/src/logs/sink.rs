//! One log's pending lines, which are written to its file in batches (a group commit).

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use parking_lot::{Mutex, MutexGuard};

use super::alarm::Alarm;
use super::file::RotatingFile;
use super::flusher::{DELAY, Flush, Flusher};
use super::line;
use crate::report::{Diagnostic, Location, Problem};

/// Each time the pending bytes pass a multiple of this, the flusher is asked to write at once.
const BATCH_BYTES: usize = 256 << 10;
/// With this many bytes pending, a caller must wait for a write. The batch that is being written
/// can hold as many bytes again.
const MAX_PENDING_BYTES: usize = 512 << 10;
/// While a log is failing, callers wait at least this long between attempts to write it.
const RETRY_PAUSE: Duration = Duration::from_millis(1);
/// For how long the flusher retries an outage by itself.
const MAX_RETRY_TIME: Duration = Duration::from_secs(60);

pub(super) struct Sink {
    pending: Mutex<Pending>,
    /// When both locks are needed, this one is taken before `pending`.
    writer: Mutex<Writer>,
    flusher: Arc<Flusher<Sink>>,
    alarm: Arc<Alarm>,
}

#[derive(Default)]
struct Pending {
    lines: Vec<u8>,
    /// How many lines were dropped after those in `lines`.
    dropped: u64,
    /// Whether a flush is scheduled.
    scheduled: bool,
    outage: Option<Outage>,
    /// Whether buffering has stopped, so that each line must be written at once.
    closed: bool,
}

/// The time from a failed write until the next write that succeeds.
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
    pub fn new(file: RotatingFile, flusher: Arc<Flusher<Sink>>, alarm: Arc<Alarm>) -> Arc<Self> {
        let writer = Mutex::new(Writer { file, batch: Vec::new(), dropped_since_flush: 0 });
        Arc::new(Self { pending: Mutex::default(), writer, flusher, alarm })
    }

    /// Adds a line. If it is `urgent`, it and all earlier lines are in the file when this returns.
    pub fn push(self: &Arc<Self>, line: &[u8], urgent: bool) {
        let mut pending = self.pending.lock();
        while pending.dropped > 0 || pending.lines.len() + line.len() > MAX_PENDING_BYTES {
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
        let fills_batch = pending.lines.len() / BATCH_BYTES > before / BATCH_BYTES;
        let writes_now = urgent || pending.closed;
        let is_scheduled = pending.scheduled;
        drop(pending);

        if writes_now {
            if self.write(self.writer.lock(), None).is_err() {
                self.schedule();
            }
        } else if !is_scheduled && !self.schedule() {
            // There is no flusher, so write here. A failure reaches the host through the alarm.
            let _ = self.write(self.writer.lock(), None);
        } else if fills_batch {
            // A flush is scheduled already, so a failure to bring it forward loses nothing.
            let _ = self.flusher.schedule(self.clone(), Duration::ZERO);
        }
    }

    /// Schedules a flush. Returns false if the flusher's thread cannot be started.
    fn schedule(self: &Arc<Self>) -> bool {
        if mem::replace(&mut self.pending.lock().scheduled, true)
            || self.flusher.schedule(self.clone(), DELAY).is_ok()
        {
            return true;
        }
        self.pending.lock().scheduled = false;
        false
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

    /// Flushes for a process that is ending. It waits no longer than `deadline`, and runs none of
    /// the host's code.
    pub fn flush_until(&self, deadline: Instant) {
        if let Some(mut writer) = self.writer.try_lock_until(deadline) {
            // The process is ending, so there is nobody to report a failure to.
            let _ = self.write_all(&mut writer, Some(deadline));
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

impl Flush for Sink {
    fn flush_if_due(&self) -> Option<Duration> {
        let Some(writer) = self.writer.try_lock() else {
            return Some(DELAY);
        };
        self.pending.lock().scheduled = false;
        match self.write(writer, Some(Instant::now() + Duration::from_millis(2))) {
            Ok(()) => None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(DELAY),
            // Retry less often as the outage goes on. In the end, only a new line causes a retry.
            Err(_) => {
                let age = self.pending.lock().outage.as_ref()?.began.elapsed();
                if age < MAX_RETRY_TIME { Some((age / 2).max(10 * DELAY)) } else { None }
            }
        }
    }
}

impl Writer {
    fn failure(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write the log", &self.file.options.path, error)
    }
}
