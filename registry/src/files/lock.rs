//! Locks between processes. The operating system releases a lock when the process that holds it
//! ends.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use super::{Obstacle, advisory};

/// How long a save waits for a lock while nothing changes. The unit tests wait less.
const STALLED_SAVE_TIMEOUT: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 10 });

/// A lock that keeps other processes from saving files in a folder, until this value is dropped.
#[derive(Debug)]
pub struct FolderLock(File);

impl FolderLock {
    /// Takes the lock on `folder`, in order to save the file `target`. If another process holds the
    /// lock, waits as long as `target` keeps changing. Gives up after 10 seconds without a change,
    /// or after one minute in total.
    pub fn acquire(folder: &Path, target: &Path) -> io::Result<Self> {
        Self::on_file(Self::open(folder)?, target)
    }

    fn open(folder: &Path) -> io::Result<File> {
        if cfg!(unix) {
            // Lock the folder itself, so that no lock file appears among the user's dotfiles.
            File::open(folder)
        } else {
            // Windows cannot lock a folder, so a lock file is used. The lock file is opened for
            // writing, because Windows cannot lock a file that is open only for appending.
            File::options().write(true).create(true).truncate(false).open(folder.join(".lock"))
        }
    }

    /// Like [`acquire`](Self::acquire), but locks `file`, which is open already.
    pub(super) fn on_file(file: File, target: &Path) -> io::Result<Self> {
        let mut timeout = LockTimeout::new(STALLED_SAVE_TIMEOUT);
        loop {
            match advisory::try_lock(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(Obstacle::no_locks(error)),
                Err(TryLockError::WouldBlock) => timeout.check(target)?,
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Checks that the folder's file system supports locks. The check does not wait, and writes
    /// nothing.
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
        // Closing the file is not enough. A child process that has forked but not yet called `exec`
        // shares the descriptor, and would keep the lock alive.
        let _ = advisory::unlock(&self.0);
    }
}

/// A file's size and modification time. A change in either shows that the file has been written.
/// The value is `None` if the file's metadata cannot be read.
#[derive(Debug, PartialEq)]
pub(crate) struct FileVersion(Option<(u64, SystemTime)>);

impl FileVersion {
    pub fn of(path: &Path) -> Self {
        Self(
            fs::metadata(path).and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok(),
        )
    }
}

/// Decides when to stop waiting for a lock. As long as the locked file keeps changing, other
/// processes are making progress, and the wait goes on. If the file stops changing, the lock's
/// holder is probably suspended or stuck.
#[derive(Debug)]
pub(crate) struct LockTimeout {
    max_idle_time: Duration,
    wait: Option<Wait>,
}

/// The state of a wait that is under way.
#[derive(Debug)]
struct Wait {
    start_time: Instant,
    version: FileVersion,
    /// When we last saw `version` change.
    last_change: Instant,
    /// When `version` was last read from the disk.
    last_read: Instant,
}

impl LockTimeout {
    /// The whole wait lasts at most this many times `max_idle_time`. Without that limit, a program
    /// that ignores the lock and keeps changing the file could keep us waiting for ever.
    const MAX_WAIT_FACTOR: u32 = 6;

    pub fn new(max_idle_time: Duration) -> Self {
        Self { max_idle_time, wait: None }
    }

    /// Call this after each failed attempt to lock. Returns an error when the caller should stop
    /// waiting.
    pub fn check(&mut self, path: &Path) -> io::Result<()> {
        self.check_at(Instant::now(), || FileVersion::of(path))
    }

    fn check_at(
        &mut self,
        now: Instant,
        read_version: impl FnOnce() -> FileVersion,
    ) -> io::Result<()> {
        let Some(wait) = &mut self.wait else {
            self.wait = Some(Wait {
                start_time: now,
                version: read_version(),
                last_change: now,
                last_read: now,
            });
            return Ok(());
        };
        // Read the version infrequently. On Windows each read opens the file, which can stop the
        // lock's holder from replacing it.
        if now - wait.last_read >= self.max_idle_time / 10
            || now - wait.last_change > self.max_idle_time
        {
            let version = read_version();
            wait.last_read = now;
            if wait.version != version {
                (wait.version, wait.last_change) = (version, now);
            }
        }
        if now - wait.last_change <= self.max_idle_time
            && now - wait.start_time <= Self::MAX_WAIT_FACTOR * self.max_idle_time
        {
            return Ok(());
        }
        let message = format!(
            "another process has held its lock for over {} s",
            self.max_idle_time.as_secs()
        );
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    }

    pub fn reset(&mut self) {
        self.wait = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates a wait, in which `size_at_second` gives the file's size at each second.
    fn seconds_until_timeout(size_at_second: impl Fn(u64) -> u64) -> Option<u64> {
        let (mut timeout, start) = (LockTimeout::new(Duration::from_secs(10)), Instant::now());
        (0..1000).find(|&second| {
            let version = FileVersion(Some((size_at_second(second), SystemTime::UNIX_EPOCH)));
            timeout.check_at(start + Duration::from_secs(second), || version).is_err()
        })
    }

    #[test]
    fn a_wait_goes_on_while_the_file_changes_but_not_for_ever() {
        assert_eq!(seconds_until_timeout(|_| 0), Some(11));
        assert_eq!(seconds_until_timeout(|second| second.min(20)), Some(31));
        assert_eq!(seconds_until_timeout(|second| second), Some(61));
    }

    #[test]
    fn a_save_gives_up_on_a_held_lock_even_while_other_files_in_the_folder_change() {
        let folder = tempfile::tempdir().unwrap();
        let acquire = || FolderLock::acquire(folder.path(), &folder.path().join("config.toml"));
        let _held = acquire().unwrap();
        thread::scope(|scope| {
            let (save, start) = (scope.spawn(acquire), Instant::now());
            while !save.is_finished() {
                let longest_wait = STALLED_SAVE_TIMEOUT * (LockTimeout::MAX_WAIT_FACTOR - 1);
                assert!(start.elapsed() < longest_wait, "the other files keep it waiting");
                drop(tempfile::NamedTempFile::new_in(&folder).unwrap());
                thread::sleep(Duration::from_millis(20));
            }
            let error = save.join().unwrap().unwrap_err();
            assert_eq!(error.to_string(), "another process has held its lock for over 1 s");
        });
    }
}
