//! The record of a home's attempts to fetch, which says when the next one is due.
//!
//! An attempt is recorded before it is made, so one that a crash or an exit cuts short still counts.
//! Its process locks the record's file meanwhile. The system frees that lock when the process ends,
//! and if the process is only stopped, another one replaces the file after a while.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cache::FORMAT;
use super::time::Time;
use crate::files::{self, advisory};

/// A little longer than a fetch may take.
const MAX_DURATION: Duration = Duration::from_secs(9);
/// How often an attempt that did not finish is made again at once.
pub(super) const MAX_QUICK_RETRIES: u32 = 3;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attempts {
    format: u32,
    /// Of the latest attempt.
    pub started_at: Option<Time>,
    /// How many in a row have begun and not ended. One that is under way counts.
    pub unfinished: u32,
    pub failures_in_a_row: u32,
    pub last_failure: Option<(Time, String)>,
    /// Stretches the wait for the next attempt, the same for every process of the home.
    jitter: f64,
    /// The size of the latest answer, if it could not be saved.
    pub unsaved_bytes: Option<usize>,
}

impl Attempts {
    /// A record that is missing or damaged is an empty one, which makes a fetch due.
    pub fn read(path: &Path) -> Self {
        match files::open_regular(path, File::options().read(true)) {
            Ok(file) => Self::read_from(&file),
            Err(_) => Self::default(),
        }
    }

    fn read_from(mut file: &File) -> Self {
        let mut bytes = Vec::new();
        let _ = file.rewind().and_then(|()| file.take(MAX_BYTES).read_to_end(&mut bytes));
        // The file is rewritten in place, so the end of a longer record may still follow.
        match serde_json::Deserializer::from_slice(&bytes).into_iter::<Self>().next() {
            Some(Ok(record)) if record.format == FORMAT && record.age().is_some() => record,
            _ => Self::default(),
        }
    }

    fn age(&self) -> Option<Duration> {
        self.started_at?.age()
    }

    /// The home's record, unless this process has a later one of its `own`. An answer that was not
    /// saved is of no use to other processes, so each of them then goes by its own record.
    pub fn or_own(self, own: Option<&Self>) -> Self {
        match own {
            Some(own) if self.unsaved_bytes.is_some() || own.started_at >= self.started_at => {
                own.clone()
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

    fn intervals_to_wait(&self) -> f64 {
        if (1..=MAX_QUICK_RETRIES).contains(&self.unfinished) {
            return 0.0;
        }
        let given_up = self.unfinished.saturating_sub(MAX_QUICK_RETRIES);
        let back_off = match self.failures_in_a_row.saturating_add(given_up) {
            0 | 1 => 1.0,
            2 => 2.0,
            _ => 4.0,
        };
        back_off * self.jitter.clamp(0.9, 1.1)
    }

    /// How many in a row were cut short. One that is under way does not count.
    pub fn cut_short(&self, path: &Path) -> u32 {
        let is_locked = || {
            let Ok(file) = files::open_regular(path, File::options().read(true)) else {
                return false;
            };
            let outcome = advisory::try_lock_shared(&file);
            let _ = advisory::unlock(&file);
            matches!(outcome, Err(TryLockError::WouldBlock))
        };
        if self.may_be_under_way() && is_locked() { self.unfinished - 1 } else { self.unfinished }
    }

    fn may_be_under_way(&self) -> bool {
        self.unfinished > 0 && self.age().is_some_and(|age| age < MAX_DURATION)
    }

    pub fn begin(&mut self) {
        self.format = FORMAT;
        self.started_at = Some(Time::now_but_not(self.started_at));
        self.unfinished = self.unfinished.saturating_add(1);
        self.jitter = 0.9 + 0.2 * fastrand::f64();
        self.unsaved_bytes = None;
    }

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

/// The record's file, locked by this process until it is dropped.
pub(super) struct AttemptsLock(File);

impl AttemptsLock {
    /// Returns the lock and the record, or `None` while another attempt is under way.
    pub fn acquire(path: &Path) -> io::Result<Option<(Self, Attempts)>> {
        const TRIES: u32 = 50;
        let file = files::open_in_place(path)?;
        // A reader, or a process that is about to record its attempt, has the lock for a moment.
        for tries in 1..=TRIES {
            let is_locked = Self::try_lock(&file);
            let record = Attempts::read_from(&file);
            if is_locked {
                return Ok(Some((Self(file), record)));
            }
            if tries > 2 && record.may_be_under_way() {
                return Ok(None);
            }
            thread::sleep(Duration::from_millis(2));
        }

        // The holder is stopped, or has left the lock to a child of its own.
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

    /// On a file system without locks every process gets it, which only costs more requests.
    fn try_lock(file: &File) -> bool {
        !matches!(advisory::try_lock(file), Err(TryLockError::WouldBlock))
    }

    /// It is not synced: a power cut only makes the next fetch come sooner.
    pub fn write(&self, record: &Attempts) -> io::Result<()> {
        let (mut file, bytes) = (&self.0, serde_json::to_vec(record)?);
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }
}

impl Drop for AttemptsLock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = advisory::unlock(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(unfinished: u32, failures_in_a_row: u32) -> f64 {
        Attempts { unfinished, failures_in_a_row, jitter: 1.0, ..Attempts::default() }
            .intervals_to_wait()
    }

    #[test]
    fn the_wait_doubles_with_failures_up_to_four_intervals() {
        assert_eq!([0, 1, 2, 3, 99].map(|failures| wait(0, failures)), [1.0, 1.0, 2.0, 4.0, 4.0]);
    }

    #[test]
    fn an_unfinished_attempt_is_retried_at_once_three_times_and_then_as_a_failure_is() {
        let waits = [1, 2, 3, 4, 5, 6].map(|unfinished| wait(unfinished, 0));
        assert_eq!(waits, [0.0, 0.0, 0.0, 1.0, 2.0, 4.0]);
    }
}
