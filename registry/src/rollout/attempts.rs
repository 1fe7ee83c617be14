//! The record of attempts to fetch the roll-out rules. The record determines when the next attempt
//! is due, and is shared by all processes with the same home folder.
//!
//! An attempt is recorded before it is made, so the attempt counts even if the process crashes or
//! exits midway. The process keeps the record's file locked during the attempt. The operating
//! system frees the lock when the process ends. A suspended process keeps the lock, so another
//! process eventually replaces the locked file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cache::FORMAT;
use super::time::Time;
use crate::files::{self, advisory};

/// An attempt older than this counts as no longer running. The limit is a little longer than the
/// timeout of a fetch.
const MAX_DURATION: Duration = Duration::from_secs(9);
/// How many times in a row an interrupted attempt is retried without waiting.
pub(super) const MAX_QUICK_RETRIES: u32 = 3;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attempts {
    format: u32,
    /// When the latest attempt started.
    pub started_at: Option<Time>,
    /// How many attempts in a row have started but not ended, including an attempt that is running
    /// now.
    pub unfinished: u32,
    pub failures_in_a_row: u32,
    pub last_failure: Option<(Time, String)>,
    /// A random factor near 1. It scales the wait before the next attempt, so that installations do
    /// not all fetch at once. The factor is stored, so that every process computes the same wait.
    jitter: f64,
    /// The size of the last fetched rules, if they could not be saved.
    pub unsaved_bytes: Option<usize>,
}

impl Attempts {
    /// Reads the record. A missing or damaged file gives an empty record, which makes a fetch due.
    pub fn read(path: &Path) -> Self {
        match files::open_regular(path, File::options().read(true)) {
            Ok(file) => Self::read_from(&file),
            Err(_) => Self::default(),
        }
    }

    fn read_from(mut file: &File) -> Self {
        let mut bytes = Vec::new();
        let _ = file.rewind().and_then(|()| file.take(MAX_BYTES).read_to_end(&mut bytes));
        // Parse only the first JSON value. The file is rewritten in place, so the end of an older,
        // longer record may still follow the first value.
        match serde_json::Deserializer::from_slice(&bytes).into_iter::<Self>().next() {
            Some(Ok(record)) if record.format == FORMAT && record.age().is_some() => record,
            _ => Self::default(),
        }
    }

    fn age(&self) -> Option<Duration> {
        self.started_at?.age()
    }

    /// Chooses which record to follow. `self` comes from the file, and `own_record` from this
    /// process's last attempt. Normally the newer record wins.
    ///
    /// If the last fetched rules could not be saved, other processes cannot use them. Each process
    /// then follows its own record, and a process without a record fetches at once.
    pub fn reconcile(self, own_record: Option<&Self>) -> Self {
        match own_record {
            Some(own_record)
                if self.unsaved_bytes.is_some() || own_record.started_at >= self.started_at =>
            {
                own_record.clone()
            }
            None if self.unsaved_bytes.is_some() => Self { started_at: None, ..self },
            _ => self,
        }
    }

    pub fn has_succeeded(&self) -> bool {
        self.unfinished == 0 && self.failures_in_a_row == 0
    }

    pub fn is_due(&self, interval: Duration) -> bool {
        let wait = interval.as_secs_f64() * self.intervals_to_wait();
        self.age().is_none_or(|age| age.as_secs_f64() >= wait)
    }

    /// How many refresh intervals must pass before the next attempt. Repeated failures lengthen the
    /// wait, up to about four intervals.
    fn intervals_to_wait(&self) -> f64 {
        if (1..=MAX_QUICK_RETRIES).contains(&self.unfinished) {
            return 0.0;
        }
        let extra_interruptions = self.unfinished.saturating_sub(MAX_QUICK_RETRIES);
        let back_off = match self.failures_in_a_row.saturating_add(extra_interruptions) {
            0 | 1 => 1.0,
            2 => 2.0,
            _ => 4.0,
        };
        back_off * self.jitter.clamp(0.9, 1.1)
    }

    /// How many attempts in a row were interrupted. An attempt that is still running does not
    /// count.
    pub fn interrupted_count(&self, path: &Path) -> u32 {
        let is_locked = || {
            let Ok(file) = files::open_regular(path, File::options().read(true)) else {
                return false;
            };
            let outcome = advisory::try_lock_shared(&file);
            let _ = advisory::unlock(&file);
            matches!(outcome, Err(TryLockError::WouldBlock))
        };
        if self.may_be_running() && is_locked() { self.unfinished - 1 } else { self.unfinished }
    }

    fn may_be_running(&self) -> bool {
        self.unfinished > 0 && self.age().is_some_and(|age| age < MAX_DURATION)
    }

    pub fn begin(&mut self) {
        self.format = FORMAT;
        self.started_at = Some(Time::now_distinct_from(self.started_at));
        self.unfinished = self.unfinished.saturating_add(1);
        self.jitter = 0.9 + 0.2 * fastrand::f64();
        self.unsaved_bytes = None;
    }

    /// Records that the attempt has ended, with the cause if it failed.
    pub fn end(&mut self, failure: Option<&str>) {
        self.unfinished = 0;
        match failure {
            Some(cause) => {
                self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
                self.last_failure = Some((Time::now(), cause.to_owned()));
            }
            None => self.failures_in_a_row = 0,
        }
    }
}

/// An exclusive lock on the record's file. Dropping the value unlocks the file.
pub(super) struct AttemptsLock(File);

impl AttemptsLock {
    /// Returns the lock and the record, or `None` while another attempt is running.
    pub fn acquire(path: &Path) -> io::Result<Option<(Self, Attempts)>> {
        const MAX_TRIES: u32 = 50;
        let file = files::open_in_place(path)?;
        // Try several times, because the lock may soon be free. Its holder may be a reader, or a
        // process that has not recorded an attempt yet.
        for tries in 1..=MAX_TRIES {
            let got_lock = Self::try_lock(&file);
            let record = Attempts::read_from(&file);
            if got_lock {
                return Ok(Some((Self(file), record)));
            }
            if tries > 2 && record.may_be_running() {
                return Ok(None);
            }
            thread::sleep(Duration::from_millis(2));
        }

        // No attempt is running, yet the lock is still held. The lock's owner is suspended, or a
        // child process has inherited the lock. Replace the file with a new file, which can be
        // locked.
        let record = Attempts::read_from(&file);
        drop(file);
        files::if_found(fs::remove_file(path))?;
        let file = files::open_in_place(path)?;
        if !Self::try_lock(&file) {
            return Ok(None);
        }
        let lock = Self(file);
        lock.write(&record)?;
        Ok(Some((lock, record)))
    }

    /// Returns whether this process got the lock. On a file system without locks every process gets
    /// the lock. The only harm is extra requests.
    fn try_lock(file: &File) -> bool {
        !matches!(advisory::try_lock(file), Err(TryLockError::WouldBlock))
    }

    /// Writes the record without syncing it to disk. At worst, a power cut loses the record and the
    /// next fetch comes early.
    pub fn write(&self, record: &Attempts) -> io::Result<()> {
        let (mut file, bytes) = (&self.0, serde_json::to_vec(record)?);
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }
}

impl Drop for AttemptsLock {
    fn drop(&mut self) {
        // Closing the file is not enough. Between fork and exec, a child process has a copy of the
        // descriptor, which would keep the lock alive.
        let _ = advisory::unlock(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intervals(unfinished: u32, failures_in_a_row: u32) -> f64 {
        Attempts { unfinished, failures_in_a_row, jitter: 1.0, ..Attempts::default() }
            .intervals_to_wait()
    }

    #[test]
    fn the_wait_doubles_with_failures_up_to_four_intervals() {
        assert_eq!(
            [0, 1, 2, 3, 99].map(|failures| intervals(0, failures)),
            [1.0, 1.0, 2.0, 4.0, 4.0]
        );
    }

    #[test]
    fn an_unfinished_attempt_is_retried_at_once_three_times_and_then_backs_off() {
        let waits = [1, 2, 3, 4, 5, 6].map(|unfinished| intervals(unfinished, 0));
        assert_eq!(waits, [0.0, 0.0, 0.0, 1.0, 2.0, 4.0]);
    }
}
