//! Removing the oldest files of the sessions' logs.

use std::fs::{self, File, TryLockError};
use std::io;
use std::time::{Duration, SystemTime};

use super::stored::{StoredFile, StoredLog, StoredLogs};
use crate::files::{advisory, if_found, open_regular};
use crate::model::Diagnostic;

/// A file that was written within this time is never removed. Its session may still be running.
const MIN_AGE: Duration = Duration::from_secs(60 * 60);

/// The limits that tell [`Registry::prune_logs`](crate::Registry::prune_logs) which files to
/// remove. If no limit is set, no file is removed.
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct Prune {
    older_than: Option<Duration>,
    max_size: Option<u64>,
    dry_run: bool,
}

/// What pruning did, or in a dry run would do.
#[derive(Debug)]
pub struct Pruned {
    files: Vec<StoredFile>,
    bytes_left: u64,
    diagnostics: Vec<Diagnostic>,
}

impl Prune {
    /// Starts with no limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes the files whose last write is older than `age`.
    pub fn older_than(self, age: Duration) -> Self {
        Self { older_than: Some(age), ..self }
    }

    /// Removes the oldest files until the sessions' logs together take at most `bytes`.
    pub fn max_size(self, bytes: u64) -> Self {
        Self { max_size: Some(bytes), ..self }
    }

    /// Only reports which files would be removed.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    pub(crate) fn run(self, stored_logs: &StoredLogs) -> Pruned {
        let session_logs = stored_logs.logs().iter().filter(|log| log.session().is_some());
        let mut files: Vec<_> =
            session_logs.flat_map(|log| log.files.iter().map(move |file| (log, file))).collect();
        files.sort_by_key(|(_, file)| file.last_write());
        let bytes_left = files.iter().map(|(_, file)| file.bytes()).sum();
        let mut pruned = Pruned {
            files: Vec::new(),
            bytes_left,
            diagnostics: stored_logs.diagnostics().to_vec(),
        };
        let now = SystemTime::now();
        for (log, file) in files {
            let age = now.duration_since(file.last_write()).unwrap_or_default();
            let is_over_limit = self.older_than.is_some_and(|limit| age > limit)
                || self.max_size.is_some_and(|limit| pruned.bytes_left > limit);
            if !is_over_limit || age < MIN_AGE {
                break;
            }
            let was_removed = if self.dry_run { Ok(true) } else { remove_if_unchanged(log, file) };
            match was_removed {
                Ok(true) => {
                    pruned.bytes_left -= file.bytes();
                    pruned.files.push(file.clone());
                }
                Ok(false) => {}
                Err(error) => {
                    pruned.diagnostics.push(Diagnostic::io("remove the log", file.path(), &error));
                }
            }
        }
        pruned
    }
}

/// Removes `file`, unless the file has been written since the logs were listed. Returns whether the
/// file was removed.
fn remove_if_unchanged(log: &StoredLog, file: &StoredFile) -> io::Result<bool> {
    // Take the writers' lock on the active file. A resumed session then cannot append or rotate
    // while we remove `file`.
    let has_active_file = log.files.iter().any(|file| file.path() == log.path());
    let active_file = if has_active_file {
        open_regular(log.path(), File::options().read(true)).ok()
    } else {
        None
    };
    if let Some(active_file) = &active_file
        && matches!(advisory::try_lock(active_file), Err(TryLockError::WouldBlock))
    {
        return Ok(false);
    }
    match if_found(fs::symlink_metadata(file.path()))? {
        Some(metadata) if metadata.is_file() && metadata.modified()? == file.last_write() => {
            Ok(if_found(fs::remove_file(file.path()))?.is_some())
        }
        _ => Ok(false),
    }
}

impl Pruned {
    /// The files that were removed, oldest first.
    pub fn files(&self) -> &[StoredFile] {
        &self.files
    }

    /// The total size of the sessions' logs after pruning. The size can be above the limit, because
    /// files that were written in the last hour are never removed.
    pub fn bytes_left(&self) -> u64 {
        self.bytes_left
    }

    /// An error for each file that could not be removed, and a warning for each folder that could
    /// not be read.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}
