//! Appending whole lines to a file that other processes append to and rotate.
//!
//! The lock is on the active file itself. Whoever gets it checks that the path still leads to
//! that file, which covers another's rotation and a deletion from outside alike.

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
use crate::files::{self, Access, FileVersion, LockTimeout, Obstacle};

pub(super) const STOPPED_HOLDER: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct FileOptions {
    pub path: PathBuf,
    pub retention: Arc<ArcSwap<Retention>>,
    /// The global log stays open, so that it can still tell of a process that has run out of
    /// descriptors. Sessions can be any number, so theirs do not.
    pub stays_open: bool,
}

pub(super) struct RotatingFile {
    pub options: FileOptions,
    open: Option<OpenFile>,
    /// The file that we last wrote, and the size that we left it at.
    last_write: Option<(FileId, u64)>,
    timeout: LockTimeout,
}

struct OpenFile {
    file: File,
    id: FileId,
    child_count: usize,
}

impl RotatingFile {
    pub fn new(options: FileOptions) -> Self {
        Self { options, open: None, last_write: None, timeout: LockTimeout::new(STOPPED_HOLDER) }
    }

    /// Writes `lines`, and removes from it what was written. Past `deadline` a busy lock is
    /// `WouldBlock`; a stopped holder is `TimedOut`.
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

    /// One turn with the lock: fills the active file, and rotates it if lines are left.
    fn append_some(&mut self, lines: &mut &[u8], deadline: Option<Instant>) -> io::Result<()> {
        let mut backoff = Backoff::default();
        loop {
            let permit = WritePermit::acquire(deadline).ok_or(io::ErrorKind::WouldBlock)?;
            if self.try_append(lines)? {
                self.timeout.reset();
                return Ok(());
            }
            drop(permit);
            self.timeout.check(FileVersion::of(&self.options.path))?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            backoff.pause();
        }
    }

    /// False if another writer has the lock.
    fn try_append(&mut self, lines: &mut &[u8]) -> io::Result<bool> {
        let mut open = match self.open.take().filter(|open| open.child_count == fork::child_count())
        {
            Some(open) => open,
            None => OpenFile::new(&self.options.path)?,
        };
        let (had_lock, is_still_active) = match open.file.try_lock() {
            Ok(()) => {
                let is_still_active = self.write_locked(&mut open, lines);
                open.file.unlock()?;
                (true, is_still_active?)
            }
            Err(TryLockError::WouldBlock) => {
                (false, size_if_same(&self.options.path, &open.id)?.is_some())
            }
            Err(TryLockError::Error(error)) => return Err(Obstacle::no_locks(error)),
        };
        self.open = Some(open).filter(|_| is_still_active && self.options.stays_open);
        Ok(had_lock)
    }

    fn write_locked(&mut self, open: &mut OpenFile, lines: &mut &[u8]) -> io::Result<bool> {
        let (path, retention) = (&self.options.path, **self.options.retention.load());
        let Some(mut size) = size_if_same(path, &open.id)? else {
            return Ok(false);
        };
        // A writer that was killed in mid-write leaves a line unfinished.
        let is_torn = self.last_write != Some((open.id, size))
            && size > 0
            && last_byte(&open.file, size)? != b'\n';
        let room = retention.max_bytes.saturating_sub(size + u64::from(is_torn));
        let fitting = match lines.get(..usize::try_from(room).unwrap_or(usize::MAX)) {
            None => lines.len(),
            Some(head) => match memchr::memrchr(b'\n', head) {
                Some(newline) => newline + 1,
                // A line longer than the cap gets a file to itself.
                None if size == 0 => {
                    memchr::memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1)
                }
                None => 0,
            },
        };
        if fitting > 0 {
            let mend: &[u8] = if is_torn { b"\n" } else { b"" };
            if let Err(error) =
                open.file.write_all(mend).and_then(|()| open.file.write_all(&lines[..fitting]))
            {
                // Take back what a full disk let through: all of it is written again later.
                let _ = open.file.set_len(size);
                return Err(error);
            }
            size += (mend.len() + fitting) as u64;
            self.last_write = Some((open.id, size));
            *lines = &lines[fitting..];
        }
        if !lines.is_empty() {
            archives::rotate(path, retention.files)?;
        }
        Ok(lines.is_empty())
    }
}

impl OpenFile {
    fn new(path: &Path) -> io::Result<Self> {
        let open = || files::open_regular(path, File::options().read(true).append(true));
        let file = loop {
            if let Some(file) = files::if_found(open())? {
                break file;
            }
            let target = files::follow_links(path)?;
            let folder = files::folder_of(&target);
            files::create_private_folder(folder)?;
            match files::create_file(&target, Access::Private) {
                // Another writer was first.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => break created.map_err(|error| Obstacle::in_folder(folder, error))?,
            }
        };
        Ok(Self { id: FileId::of(&file)?, file, child_count: fork::child_count() })
    }
}

/// Ever longer pauses between attempts at a lock.
#[derive(Default)]
pub(super) struct Backoff(Duration);

impl Backoff {
    pub fn pause(&mut self) {
        self.0 = (self.0 * 2).clamp(Duration::from_micros(50), Duration::from_millis(1));
        thread::sleep(self.0);
    }
}

fn last_byte(mut file: &File, size: u64) -> io::Result<u8> {
    // Left as it is if the file has just been emptied from outside.
    let mut byte = [b'\n'];
    file.seek(SeekFrom::Start(size - 1))?;
    file.read(&mut byte).map(|_| byte[0])
}

/// Which file a handle is, whatever its name has become.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId(u64, u64);

impl FileId {
    #[cfg(unix)]
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_metadata(&file.metadata()?))
    }

    #[cfg(unix)]
    fn from_metadata(metadata: &std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(metadata.dev(), metadata.ino())
    }

    #[cfg(windows)]
    pub fn of(file: &File) -> io::Result<Self> {
        let information = winapi_util::file::information(file)?;
        Ok(Self(information.volume_serial_number(), information.file_index()))
    }
}

/// The size of the file at `path`, if that is still the file `id`.
pub(super) fn size_if_same(path: &Path, id: &FileId) -> io::Result<Option<u64>> {
    #[cfg(unix)]
    let found =
        std::fs::metadata(path).map(|metadata| (FileId::from_metadata(&metadata), metadata.len()));
    #[cfg(windows)]
    let found = File::open(path).and_then(|file| Ok((FileId::of(&file)?, file.metadata()?.len())));
    Ok(files::if_found(found)?.and_then(|(found, size)| (found == *id).then_some(size)))
}
