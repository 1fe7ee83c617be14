//! Locks between processes. The system frees them when their holder dies.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use super::{Obstacle, advisory};

/// Holds off other writers of a folder's files until it is dropped.
#[derive(Debug)]
pub struct FolderLock(File);

impl FolderLock {
    /// Waits for the lock for as long as its holders keep saving the file `target`.
    pub fn acquire(folder: &Path, target: &Path) -> io::Result<Self> {
        Self::on(Self::open(folder)?, target)
    }

    fn open(folder: &Path) -> io::Result<File> {
        if cfg!(unix) {
            // Locking the folder itself leaves no lock file in a user's dotfiles.
            File::open(folder)
        } else {
            // Windows locks no folder, and no file that is open only for appending.
            File::options().write(true).create(true).truncate(false).open(folder.join(".lock"))
        }
    }

    pub(super) fn on(file: File, target: &Path) -> io::Result<Self> {
        let mut timeout = LockTimeout::new(Duration::from_secs(10));
        loop {
            match advisory::try_lock(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(Obstacle::no_locks(error)),
                Err(TryLockError::WouldBlock) => timeout.check(target)?,
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Whether the folder's file system has locks. It neither waits nor writes.
    #[cfg(unix)]
    pub fn probe(folder: &Path) -> io::Result<()> {
        match File::open(folder)?.try_lock() {
            Err(TryLockError::Error(error)) => Err(Obstacle::no_locks(error)),
            Ok(()) | Err(TryLockError::WouldBlock) => Ok(()),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = advisory::unlock(&self.0);
    }
}

/// Differs whenever a file has been written.
#[derive(Debug, PartialEq)]
pub(crate) struct FileVersion(Option<(u64, SystemTime)>);

impl FileVersion {
    pub fn of(path: &Path) -> Self {
        Self(fs::metadata(path).and_then(|found| Ok((found.len(), found.modified()?))).ok())
    }
}

/// Tells a busy lock, which changes hands, from one whose holder has stopped.
#[derive(Debug)]
pub(crate) struct LockTimeout {
    limit: Duration,
    wait: Option<Wait>,
}

#[derive(Debug)]
struct Wait {
    began: Instant,
    version: FileVersion,
    changed: Instant,
    looked: Instant,
}

impl LockTimeout {
    /// Programs that take no lock can change the file too, so the whole wait is at most this many
    /// times the limit.
    const MAX_WAITS: u32 = 6;

    pub fn new(limit: Duration) -> Self {
        Self { limit, wait: None }
    }

    /// Call it after each failed attempt. It fails once the file has not changed for the whole limit.
    pub fn check(&mut self, path: &Path) -> io::Result<()> {
        self.check_at(Instant::now(), || FileVersion::of(path))
    }

    fn check_at(&mut self, now: Instant, look: impl FnOnce() -> FileVersion) -> io::Result<()> {
        let Some(wait) = &mut self.wait else {
            self.wait = Some(Wait { began: now, version: look(), changed: now, looked: now });
            return Ok(());
        };
        // Seldom, since on Windows a look opens the file, which can keep the holder from replacing it.
        if now - wait.looked >= self.limit / 10 || now - wait.changed > self.limit {
            let version = look();
            wait.looked = now;
            if wait.version != version {
                (wait.version, wait.changed) = (version, now);
            }
        }
        if now - wait.changed <= self.limit && now - wait.began <= Self::MAX_WAITS * self.limit {
            return Ok(());
        }
        let message =
            format!("another process has held its lock for over {} s", self.limit.as_secs());
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    }

    pub fn reset(&mut self) {
        self.wait = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which the wait ends, where `size` gives the file's size at each second.
    fn times_out_at(size: impl Fn(u64) -> u64) -> Option<u64> {
        let (mut timeout, start) = (LockTimeout::new(Duration::from_secs(10)), Instant::now());
        (0..1000).find(|&second| {
            let version = FileVersion(Some((size(second), SystemTime::UNIX_EPOCH)));
            timeout.check_at(start + Duration::from_secs(second), || version).is_err()
        })
    }

    #[test]
    fn a_wait_goes_on_while_the_file_changes_but_not_for_ever() {
        assert_eq!(times_out_at(|_| 0), Some(11));
        assert_eq!(times_out_at(|second| second.min(20)), Some(31));
        assert_eq!(times_out_at(|second| second), Some(61));
    }
}
