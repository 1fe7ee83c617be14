//! Locks between processes. The system frees them when their holder dies.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

/// Holds off other writers of a folder's files until it is dropped.
#[derive(Debug)]
pub struct FolderLock(File);

impl FolderLock {
    /// Waits for the lock for as long as its holders get work done.
    pub fn acquire(folder: &Path) -> io::Result<Self> {
        // Locking the folder itself leaves no lock file in a user's dotfiles.
        #[cfg(unix)]
        let file = File::open(folder)?;
        #[cfg(not(unix))]
        let file = File::options().append(true).create(true).open(folder.join(".lock"))?;

        let mut patience = Patience::new(Duration::from_secs(10));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => patience.observe(Activity::of(folder))?,
            }
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Differs whenever a file or a folder has been written.
#[derive(Debug, PartialEq)]
pub(crate) struct Activity(Option<(u64, SystemTime)>);

impl Activity {
    pub fn of(path: &Path) -> Self {
        Self(fs::metadata(path).and_then(|found| Ok((found.len(), found.modified()?))).ok())
    }
}

/// Tells a busy lock, which changes hands, from one whose holder has stopped.
#[derive(Debug)]
pub(crate) struct Patience {
    limit: Duration,
    unchanged_since: Option<(Activity, Instant)>,
}

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self { limit, unchanged_since: None }
    }

    /// Call it after each failed attempt. It fails once nothing has moved for the whole limit.
    pub fn observe(&mut self, activity: Activity) -> io::Result<()> {
        match &self.unchanged_since {
            Some((last, since)) if *last == activity => {
                if since.elapsed() > self.limit {
                    let seconds = self.limit.as_secs();
                    let message = format!("another process has held its lock for over {seconds} s");
                    return Err(io::Error::new(io::ErrorKind::TimedOut, message));
                }
            }
            _ => self.unchanged_since = Some((activity, Instant::now())),
        }
        Ok(())
    }

    pub fn reset(&mut self) {
        self.unchanged_since = None;
    }
}
