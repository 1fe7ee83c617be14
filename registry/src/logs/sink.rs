//! Collecting a log's lines in memory, and writing them to the log's file in batches. A line is
//! pending until it joins a batch. The flusher is the background thread that writes most batches.
//! The host is the program that uses this crate, and the alarm tells the host of a failure.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use parking_lot::{Mutex, MutexGuard};

use super::alarm::Alarm;
use super::file::RotatingFile;
use super::flusher::{FLUSH_DELAY, Flush, Flusher};
use super::line;
use crate::model::{Diagnostic, Location, Problem};

/// The flusher is asked to write at once whenever the pending bytes reach a multiple of this size.
const BATCH_BYTES: usize = 256 << 10;
/// The limit on pending bytes. At the limit, the logging thread writes them itself before it adds a
/// line. The current batch is counted separately, and can be just as large.
const MAX_PENDING_BYTES: usize = 512 << 10;
/// While a log is failing, callers wait at least this long between attempts to write it.
const RETRY_PAUSE: Duration = Duration::from_millis(1);
/// How long the flusher thread keeps retrying a log that cannot be written.
const MAX_RETRY_TIME: Duration = Duration::from_secs(60);

/// Collects one log's lines in memory, and writes them to its file.
pub(super) struct Sink {
    pending: Mutex<Pending>,
    /// When both locks are needed, `writer` is locked before `pending`.
    writer: Mutex<Writer>,
    flusher: Arc<Flusher<Sink>>,
    alarm: Arc<Alarm>,
}

#[derive(Default)]
struct Pending {
    lines: Vec<u8>,
    /// How many lines were dropped because `lines` was full and could not be written.
    dropped_count: u64,
    /// Whether a flush is scheduled.
    is_scheduled: bool,
    outage: Option<Outage>,
    /// Whether buffering has stopped, so that each line must be written at once.
    is_unbuffered: bool,
}

/// The time from a failed write until the next write that succeeds.
struct Outage {
    start_time: Instant,
    last_attempt: Instant,
}

struct Writer {
    file: RotatingFile,
    /// Lines taken from `pending` and not yet written.
    batch: Vec<u8>,
    /// How many lines were dropped since the last [`Sink::flush`]. The next call reports them.
    dropped_since_flush: u64,
}

impl Sink {
    pub fn new(file: RotatingFile, flusher: Arc<Flusher<Sink>>, alarm: Arc<Alarm>) -> Arc<Self> {
        let writer = Mutex::new(Writer { file, batch: Vec::new(), dropped_since_flush: 0 });
        Arc::new(Self { pending: Mutex::default(), writer, flusher, alarm })
    }

    /// Adds a line. If `is_urgent` is true, this line and all pending lines are written before the
    /// call returns.
    pub fn push(self: &Arc<Self>, line: &[u8], is_urgent: bool) {
        let mut pending = self.pending.lock();
        // If the buffer is full, write it to make room. Also write if lines were dropped, so that
        // the warning about the dropped lines comes before this line in the file.
        while pending.dropped_count > 0 || pending.lines.len() + line.len() > MAX_PENDING_BYTES {
            let has_just_failed = pending
                .outage
                .as_ref()
                .is_some_and(|outage| outage.last_attempt.elapsed() < RETRY_PAUSE);
            let may_attempt_write = is_urgent || !has_just_failed;
            let write = || self.write_and_report(self.writer.lock(), None);
            if !may_attempt_write || MutexGuard::unlocked(&mut pending, write).is_err() {
                pending.dropped_count += 1;
                return;
            }
        }
        let previous_len = pending.lines.len();
        pending.lines.extend_from_slice(line);
        let fills_batch = pending.lines.len() / BATCH_BYTES > previous_len / BATCH_BYTES;
        let writes_now = is_urgent || pending.is_unbuffered;
        let is_scheduled = pending.is_scheduled;
        drop(pending);

        if writes_now {
            if self.write_and_report(self.writer.lock(), None).is_err() {
                self.schedule();
            }
        } else if !is_scheduled && !self.schedule() {
            // The flusher thread cannot be started, so this thread writes. A failure reaches the
            // host through the alarm.
            let _ = self.write_and_report(self.writer.lock(), None);
        } else if fills_batch {
            // A later flush is scheduled already, so nothing is lost if this request fails.
            let _ = self.flusher.schedule(self.clone(), Duration::ZERO);
        }
    }

    /// Schedules a flush. Returns false if the flusher's thread cannot be started.
    fn schedule(self: &Arc<Self>) -> bool {
        let was_scheduled = mem::replace(&mut self.pending.lock().is_scheduled, true);
        if was_scheduled || self.flusher.schedule(self.clone(), FLUSH_DELAY).is_ok() {
            return true;
        }
        self.pending.lock().is_scheduled = false;
        false
    }

    /// Writes the pending lines. Returns an error if the lines cannot be written, or if lines were
    /// dropped since the last call.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        let outcome = self.write_and_report(self.writer.lock(), None);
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
            pending.is_unbuffered = true;
        }
    }

    /// Writes the pending lines before an exit, a panic or a fork. This method waits no longer than
    /// `deadline`, and does not call the host's failure callback.
    pub fn flush_until(&self, deadline: Instant) {
        if let Some(mut writer) = self.writer.try_lock_until(deadline) {
            // The process may be about to end, so it is not safe to report a failure to the host.
            let _ = self.write_batches(&mut writer, Some(deadline));
        }
    }

    /// Writes the pending lines. The first failure of an outage is reported to the host through the
    /// alarm.
    fn write_and_report(
        &self,
        mut writer: MutexGuard<'_, Writer>,
        deadline: Option<Instant>,
    ) -> io::Result<()> {
        let outcome = self.write_batches(&mut writer, deadline);
        let mut pending = self.pending.lock();
        match &outcome {
            Ok(()) => pending.outage = None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => {
                let now = Instant::now();
                if let Some(outage) = &mut pending.outage {
                    outage.last_attempt = now;
                } else {
                    pending.outage = Some(Outage { start_time: now, last_attempt: now });
                    let failure = writer.failure(error);
                    // Release both locks, because the host's callback may log.
                    drop((pending, writer));
                    self.alarm.raise(failure);
                }
            }
        }
        outcome
    }

    /// Writes any lines that are left over from the previous attempt. Then writes the pending
    /// lines.
    fn write_batches(&self, writer: &mut Writer, deadline: Option<Instant>) -> io::Result<()> {
        writer.file.append(&mut writer.batch, deadline)?;
        let mut pending = self.pending.lock();
        mem::swap(&mut pending.lines, &mut writer.batch);
        let dropped_count = mem::take(&mut pending.dropped_count);
        drop(pending);
        if dropped_count > 0 {
            writer.dropped_since_flush += dropped_count;
            writer.batch.extend(line::dropped_notice(dropped_count));
        }
        writer.file.append(&mut writer.batch, deadline)
    }
}

impl Flush for Sink {
    fn try_flush(&self) -> Option<Duration> {
        let Some(writer) = self.writer.try_lock() else {
            return Some(FLUSH_DELAY);
        };
        self.pending.lock().is_scheduled = false;
        match self.write_and_report(writer, Some(Instant::now() + Duration::from_millis(2))) {
            Ok(()) => None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(FLUSH_DELAY),
            // Retry less often as the outage goes on. After `MAX_RETRY_TIME` the flusher gives up,
            // and the next line that is logged causes the next attempt.
            Err(_) => {
                let age = self.pending.lock().outage.as_ref()?.start_time.elapsed();
                if age < MAX_RETRY_TIME { Some((age / 2).max(10 * FLUSH_DELAY)) } else { None }
            }
        }
    }
}

impl Writer {
    fn failure(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write the log", &self.file.options.path, error)
    }
}
