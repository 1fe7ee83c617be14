//! Appending whole lines to a file that other processes append to and rotate.
//!
//! The lock is on the active file itself. Whoever gets it checks that the path still leads to
//! that file, which covers another's rotation and a deletion from outside alike.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::archives;
use super::options::Retention;
use crate::files::{self, Activity, Patience};

pub(super) const STOPPED_HOLDER: Duration = Duration::from_secs(1);

pub(super) struct RotatingFile {
    pub path: PathBuf,
    retention: Retention,
    open: Option<OpenFile>,
    patience: Patience,
}

struct OpenFile {
    file: File,
    id: FileId,
    /// The size that we left it at.
    known_size: u64,
}

impl RotatingFile {
    pub fn new(path: PathBuf, retention: Retention) -> Self {
        Self { path, retention, open: None, patience: Patience::new(STOPPED_HOLDER) }
    }

    pub fn close(&mut self) {
        self.open = None;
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
        let mut open = match self.open.take() {
            Some(open) => open,
            None => OpenFile::new(&self.path)?,
        };
        if !lock(&self.path, || open.file.try_lock(), &mut self.patience, deadline)? {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let still_active = self.write_locked(&mut open, lines);
        open.file.unlock()?;
        if still_active? {
            self.open = Some(open);
        }
        Ok(())
    }

    fn write_locked(&self, open: &mut OpenFile, lines: &mut &[u8]) -> io::Result<bool> {
        let Some(mut size) = size_if_same(&self.path, &open.id)? else {
            return Ok(false);
        };
        // A writer that was killed in mid-write leaves a line unfinished.
        let is_torn = size != open.known_size && size > 0 && last_byte(&open.file, size)? != b'\n';
        let room = self.retention.max_bytes.saturating_sub(size + u64::from(is_torn));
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
            open.known_size = size;
            *lines = &lines[fitting..];
        }
        if !lines.is_empty() {
            archives::rotate(&self.path, self.retention.files)?;
        }
        Ok(lines.is_empty())
    }
}

impl OpenFile {
    fn new(path: &Path) -> io::Result<Self> {
        let open =
            || files::open_regular(path, File::options().read(true).append(true).create(true));
        let file = match files::if_found(open())? {
            Some(file) => file,
            None => files::create_private_folder(files::folder_of(path)).and_then(|()| open())?,
        };
        Ok(Self { id: FileId::of(&file)?, file, known_size: 0 })
    }
}

/// Repeats `attempt` until it gets the lock, or else `deadline` passes and the answer is false.
pub(super) fn lock(
    path: &Path,
    attempt: impl Fn() -> Result<(), TryLockError>,
    patience: &mut Patience,
    deadline: Option<Instant>,
) -> io::Result<bool> {
    let mut pause = Duration::from_micros(50);
    loop {
        match attempt() {
            Ok(()) => {
                patience.reset();
                return Ok(true);
            }
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => patience.observe(Activity::of(path))?,
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(false);
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(1));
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
