//! Appending whole lines to a log file. Other processes may append to the same file, or rotate it.
//!
//! The lock is on the active file itself. Whoever gets the lock checks that the path still leads to
//! that file, because another process may have rotated or deleted it.
//!
//! The writer then appends as many whole lines as fit. If lines are left, it rotates while it holds
//! the lock, and starts again. A line longer than the limit gets a file to itself, and a line that
//! a killed writer left unfinished is ended before the next one.
//!
//! Only the global log stays open, and on Windows none does. At most 8 writers are at work at once,
//! so any number of sessions takes at most 17 descriptors. While a viewer on Windows holds a log
//! open, it grows past its limit.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use super::archives;
use super::fork::{self, WritePermit};
use super::options::Retention;
use crate::files::{self, Access, FileId, LockTimeout, Obstacle, advisory};

/// If a locked file has not changed for this long, we assume that the process which holds the lock
/// is suspended or stuck, and stop waiting.
pub(super) const STALLED_LOCK_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct FileOptions {
    pub path: PathBuf,
    pub retention: Arc<ArcSwap<Retention>>,
    /// Whether the file stays open between writes. The global log stays open, so that it still
    /// works when the process has no file descriptor left. A session's log is closed, because there
    /// can be any number of sessions. On Windows every log is closed, because a folder with an open
    /// file cannot be moved.
    pub stays_open: bool,
}

pub(super) struct RotatingFile {
    pub options: FileOptions,
    open_file: Option<OpenFile>,
    /// The file that we last wrote, and its size after that write.
    last_write: Option<(FileId, u64)>,
    timeout: LockTimeout,
}

struct OpenFile {
    file: File,
    id: FileId,
    /// How many children the process had forked when the file was opened. A child that is forked
    /// later shares the descriptor, and so would share its lock.
    child_count: usize,
}

impl RotatingFile {
    pub fn new(options: FileOptions) -> Self {
        Self {
            options,
            open_file: None,
            last_write: None,
            timeout: LockTimeout::new(STALLED_LOCK_TIMEOUT),
        }
    }

    /// Writes `lines`, and removes the written bytes from `lines`. The error is `WouldBlock` if the
    /// lock is still busy at `deadline`, and `TimedOut` if the lock's holder is stuck.
    pub fn append(&mut self, lines: &mut Vec<u8>, deadline: Option<Instant>) -> io::Result<()> {
        let mut rest = lines.as_slice();
        let mut outcome = Ok(());
        while !rest.is_empty() && outcome.is_ok() {
            outcome = self.append_some(&mut rest, deadline);
        }
        let written = lines.len() - rest.len();
        lines.drain(..written);
        outcome
    }

    /// Takes the lock once, and writes the lines that fit in the active file. Rotates the file if
    /// any lines remain.
    fn append_some(&mut self, lines: &mut &[u8], deadline: Option<Instant>) -> io::Result<()> {
        let mut backoff = Backoff::default();
        loop {
            let permit = WritePermit::acquire(deadline).ok_or(io::ErrorKind::WouldBlock)?;
            // On Windows there is a temporary error while another program has the file open. We
            // wait until the program closes the file, just as we wait for the lock.
            let in_use_error = match self.try_append(lines) {
                Ok(true) => {
                    self.timeout.reset();
                    return Ok(());
                }
                Ok(false) => None,
                Err(error) if files::is_in_use(&error) => Some(error),
                Err(error) => return Err(error),
            };
            drop(permit);
            self.timeout
                .check(&self.options.path)
                .map_err(|timed_out| in_use_error.unwrap_or(timed_out))?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            backoff.pause();
        }
    }

    /// Makes one attempt to lock and write the file. Returns false if another writer has the lock.
    fn try_append(&mut self, lines: &mut &[u8]) -> io::Result<bool> {
        let mut open_file = match self.open_file.take() {
            Some(open_file) if open_file.child_count == fork::child_count() => open_file,
            stale => {
                // Close any old descriptor first, in case the process has no free descriptor left.
                drop(stale);
                OpenFile::new(&self.options.path)?
            }
        };
        let (got_lock, is_still_active) = match advisory::try_lock(&open_file.file) {
            Ok(()) => {
                let is_still_active = self.write_locked(&mut open_file, lines);
                advisory::unlock(&open_file.file)?;
                (true, is_still_active?)
            }
            Err(TryLockError::WouldBlock) => {
                (false, open_file.id.size_at(&self.options.path)?.is_some())
            }
            Err(TryLockError::Error(error)) => return Err(Obstacle::no_locks(error)),
        };
        self.open_file =
            if is_still_active && self.options.stays_open { Some(open_file) } else { None };
        Ok(got_lock)
    }

    /// Writes the lines that fit, and rotates the file if more are left. Returns whether the file
    /// is still the active file. The caller holds the lock.
    fn write_locked(&mut self, open_file: &mut OpenFile, lines: &mut &[u8]) -> io::Result<bool> {
        let (path, retention) = (&self.options.path, **self.options.retention.load());
        let Some(mut size) = open_file.id.size_at(path)? else {
            return Ok(false);
        };
        // A writer that was killed during a write may have left a line without its newline. There
        // is no need to check if we were the last to write.
        let mut has_unfinished_line = self.last_write != Some((open_file.id, size))
            && size > 0
            && last_byte(&open_file.file, size)? != b'\n';
        let room = retention.max_bytes.saturating_sub(size + u64::from(has_unfinished_line));
        let mut length = fitting_length(lines, room, size == 0);
        loop {
            if length > 0 {
                let newline: &[u8] = if has_unfinished_line { b"\n" } else { b"" };
                let file = &mut open_file.file;
                let written =
                    file.write_all(newline).and_then(|()| file.write_all(&lines[..length]));
                if let Err(error) = written {
                    // If the disk is full, a part of the lines may have been written. Remove that
                    // part, since all of the lines are written again later.
                    let _ = files::truncate(file, path, size);
                    return Err(error);
                }
                size += (newline.len() + length) as u64;
                has_unfinished_line = false;
                self.last_write = Some((open_file.id, size));
                *lines = &lines[length..];
            }
            if lines.is_empty() {
                return Ok(true);
            }
            match archives::rotate(path, retention.files) {
                // A program that has the file open can block rotation for hours. Let the file grow
                // past its limit, so that no line is lost.
                Err(error) if files::is_in_use(&error) => length = lines.len(),
                Err(error) => return Err(error),
                Ok(()) => return Ok(false),
            }
        }
    }
}

/// The length in bytes of the longest prefix of `lines` that ends a line and fits in `room`.
fn fitting_length(lines: &[u8], room: u64, is_file_empty: bool) -> usize {
    let Some(head) = lines.get(..usize::try_from(room).unwrap_or(usize::MAX)) else {
        return lines.len();
    };
    match memchr::memrchr(b'\n', head) {
        Some(newline) => newline + 1,
        // A line that is longer than the size limit gets a file to itself.
        None if is_file_empty => {
            memchr::memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1)
        }
        None => 0,
    }
}

impl OpenFile {
    fn new(path: &Path) -> io::Result<Self> {
        let open = || files::try_open_regular(path, File::options().read(true).append(true));
        let file = loop {
            if let Some(file) = files::if_found(open())? {
                break file;
            }
            let target = files::follow_links(path)?;
            let folder = files::folder_of(&target);
            files::create_private_folder(folder)?;
            match files::create_file(&target, Access::Private) {
                // Another writer has just created the file, so open it again.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => break created.map_err(|error| Obstacle::in_folder(folder, error))?,
            }
        };
        Ok(Self { id: FileId::of(&file)?, file, child_count: fork::child_count() })
    }
}

/// Growing pauses between attempts at a lock.
#[derive(Default)]
pub(super) struct Backoff(Duration);

impl Backoff {
    pub fn pause(&mut self) {
        self.0 = (self.0 * 2).clamp(Duration::from_micros(50), Duration::from_millis(1));
        thread::sleep(self.0);
    }
}

fn last_byte(mut file: &File, size: u64) -> io::Result<u8> {
    // If another program has just emptied the file, nothing is read and this newline is returned.
    let mut byte = [b'\n'];
    file.seek(SeekFrom::Start(size - 1))?;
    file.read(&mut byte).map(|_| byte[0])
}
