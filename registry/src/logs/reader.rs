//! Reading a log across its archives, and through rotations that happen meanwhile.

use std::collections::{HashSet, VecDeque};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::display::printable_line;
use super::file::{Backoff, STOPPED_HOLDER_TIMEOUT};
use super::{archives, tail};
use crate::files::{FileId, LockTimeout, advisory, if_found, open_regular};
use crate::report::{Diagnostic, Location, Problem};

/// How many files a reader keeps open. This is well below the smallest usual limit on descriptors.
const MAX_OPEN_FILES: usize = 64;
/// A longer line was written by another program, and is returned in pieces.
const MAX_LINE_LEN: u64 = 64 << 10;

/// Reads a log's lines, oldest first. It creates nothing.
#[derive(Debug)]
pub struct LogReader {
    path: PathBuf,
    /// Open files with lines still to read, oldest first.
    queue: VecDeque<(BufReader<File>, FileId)>,
    finished: HashSet<FileVersion>,
    last_finished: Option<FileVersion>,
    /// Whether rotation deleted the last file that was read before the next one was opened.
    was_outrun: bool,
    /// Whether the first file of the queue is no longer the active one, and so is complete.
    is_rotated: bool,
    line: Vec<u8>,
}

/// Identifies a file that was read to its end, by id, size and time of the last write. The id alone
/// is not enough, since a later file may get the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct FileVersion(FileId, u64, SystemTime);

impl FileVersion {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self(FileId::of(file)?, metadata.len(), metadata.modified()?))
    }
}

impl LogReader {
    /// Reads the log whose active file is `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            queue: VecDeque::new(),
            finished: HashSet::new(),
            last_finished: None,
            was_outrun: false,
            is_rotated: false,
            line: Vec::new(),
        }
    }

    /// The next whole line, safe to print, or `None` at the log's present end. Call it again later
    /// to follow the log.
    ///
    /// # Errors
    /// If one of the log's files cannot be read.
    pub fn next_line(&mut self) -> Result<Option<String>, Diagnostic> {
        let found =
            self.read_line().map_err(|error| Diagnostic::io("read the log", &self.path, &error))?;
        if !found {
            return Ok(None);
        }
        let line = printable_line(&self.line).into_owned();
        self.line.clear();
        Ok(Some(line))
    }

    /// The last `count` lines that `keep` accepts, oldest first. A new reader finds them from the
    /// end, however long the log is. [`next_line`](Self::next_line) goes on after them.
    ///
    /// # Errors
    /// If one of the log's files cannot be read.
    #[doc(hidden)]
    pub fn last_lines(
        &mut self,
        count: usize,
        keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Diagnostic> {
        if self.queue.is_empty() && self.finished.is_empty() {
            self.skip_to_last(count, &keep)
                .map_err(|error| Diagnostic::io("read the log", &self.path, &error))?;
        }
        let mut lines = VecDeque::new();
        while let Some(line) = self.next_line()? {
            if keep(&line) {
                lines.push_back(line);
            }
            if lines.len() > count {
                lines.pop_front();
            }
        }
        Ok(lines.into())
    }

    /// Returns a warning if the log was rotated faster than it was read, so that lines may be
    /// missing before the last one that was returned. Each gap is reported once.
    pub fn take_gap(&mut self) -> Option<Diagnostic> {
        if !std::mem::take(&mut self.was_outrun) {
            return None;
        }
        let message = "rotation has outrun the reading, so lines may be missing here";
        let warning = Diagnostic::warning(Problem::Missing, message)
            .at(Location::file(&self.path))
            .with_fix("keep more files of the log, or larger ones");
        Some(warning)
    }

    fn read_line(&mut self) -> io::Result<bool> {
        loop {
            if self.queue.is_empty() {
                self.open_unread(false)?;
            }
            let Some((file, id)) = self.queue.front_mut() else {
                return Ok(false);
            };
            file.take(MAX_LINE_LEN).read_until(b'\n', &mut self.line)?;
            if self.line.ends_with(b"\n") || self.line.len() as u64 >= MAX_LINE_LEN {
                return Ok(true);
            }
            if self.is_rotated {
                self.last_finished = Some(FileVersion::of(file.get_ref())?);
                self.finished.extend(self.last_finished);
                self.queue.pop_front();
                self.is_rotated = false;
                if !self.line.is_empty() {
                    return Ok(true);
                }
                continue;
            }
            match id.size_at(&self.path)? {
                // Read once more: lines may have come between the last read and the rotation.
                None => self.is_rotated = true,
                // Another program has emptied the file.
                Some(size) if size < file.stream_position()? => {
                    file.rewind()?;
                    self.line.clear();
                }
                Some(_) => return Ok(false),
            }
        }
    }

    /// Skips to the last `count` lines that `keep` accepts. It may stop earlier in the log, but
    /// never later.
    fn skip_to_last(&mut self, count: usize, keep: &impl Fn(&str) -> bool) -> io::Result<()> {
        self.open_unread(true)?;
        // Look for at least one line, so that reading starts at the start of a line.
        let mut wanted = count.max(1);
        for index in (0..self.queue.len()).rev() {
            let file = &mut self.queue[index].0;
            let start = tail::start_of_last(file.get_ref(), &mut wanted, keep)?;
            file.seek(SeekFrom::Start(start))?;
            if wanted == 0 {
                for (older, _) in self.queue.drain(..index) {
                    self.finished.insert(FileVersion::of(older.get_ref())?);
                }
                return Ok(());
            }
        }
        // The remaining lines may be in older files that were not opened, so read from the start.
        self.queue.clear();
        self.finished.clear();
        Ok(())
    }

    /// Opens the oldest unread files, and holds the active file's lock so that no rotation happens
    /// meanwhile. With `only_newest`, it opens the newest files and marks the others as read.
    fn open_unread(&mut self, only_newest: bool) -> io::Result<()> {
        loop {
            let active = open(&self.path)?;
            let is_locked = active.as_ref().is_some_and(|active| self.lock(active));
            // Without the lock, a writer may rotate meanwhile.
            let before = if is_locked { None } else { Some(self.file_ids()?) };
            if let Some(active) = &active
                && FileId::of(active)?.size_at(&self.path)?.is_none()
            {
                continue;
            }
            let numbers = archives::numbers(&self.path)?.into_iter().rev();
            let skipped =
                if only_newest { (numbers.len() + 1).saturating_sub(MAX_OPEN_FILES) } else { 0 };
            let paths =
                numbers.map(|number| archives::path(&self.path, number)).chain([self.path.clone()]);
            let mut has_last_finished = false;
            for (index, path) in paths.enumerate() {
                if self.queue.len() < MAX_OPEN_FILES
                    && let Some(file) = open(&path)?
                {
                    let version = FileVersion::of(&file)?;
                    has_last_finished |= self.last_finished == Some(version);
                    if index < skipped {
                        self.finished.insert(version);
                    } else if !self.finished.contains(&version) {
                        self.queue.push_back((BufReader::new(file), version.0));
                    }
                }
            }
            if before.is_none() || before == Some(self.file_ids()?) {
                if !self.queue.is_empty() {
                    self.was_outrun |= self.last_finished.take().is_some() && !has_last_finished;
                }
                return Ok(());
            }
            self.queue.clear();
        }
    }

    /// Takes the shared lock. Returns false if the file system has no locks, or the holder has
    /// stopped or is very slow.
    fn lock(&self, active: &File) -> bool {
        let (mut timeout, mut backoff) =
            (LockTimeout::new(STOPPED_HOLDER_TIMEOUT), Backoff::default());
        loop {
            match advisory::try_lock_shared(active) {
                Err(TryLockError::WouldBlock) if timeout.check(&self.path).is_ok() => {
                    backoff.pause()
                }
                outcome => return outcome.is_ok(),
            }
        }
    }

    /// Each path of the log, with the id of the file that is there now.
    fn file_ids(&self) -> io::Result<Vec<(PathBuf, Option<FileId>)>> {
        let numbers = archives::numbers(&self.path)?.into_iter();
        let paths =
            numbers.map(|number| archives::path(&self.path, number)).chain([self.path.clone()]);
        let with_id = |path: PathBuf| {
            let id = open(&path)?.as_ref().map(FileId::of).transpose()?;
            Ok((path, id))
        };
        paths.map(with_id).collect()
    }
}

fn open(path: &Path) -> io::Result<Option<File>> {
    if_found(open_regular(path, File::options().read(true)))
}
