//! Reading a log's lines, even if the log is rotated meanwhile. A log consists of the active file
//! and the archives. The active file is being written. When it is full, rotation renames it, and it
//! becomes an archive.

use std::collections::{HashSet, VecDeque};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::display::printable_line;
use super::file::{Backoff, STALLED_LOCK_TIMEOUT};
use super::{archives, tail};
use crate::files::{FileId, LockTimeout, advisory, if_found, open_regular};
use crate::model::{Diagnostic, Location, Problem};

/// How many files a reader keeps open. This is well below the smallest usual limit on descriptors.
const MAX_OPEN_FILES: usize = 64;
/// A line that is longer than this is returned in pieces. Our logger never writes so long a line,
/// but another program may.
const MAX_LINE_LEN: u64 = 64 << 10;

/// Reads a log's lines, oldest first. It creates no file or folder.
#[derive(Debug)]
pub struct LogReader {
    path: PathBuf,
    /// Open files with lines still to read, oldest first.
    queue: VecDeque<(BufReader<File>, FileId)>,
    /// The files that were read to their end, or skipped.
    finished: HashSet<FileVersion>,
    last_finished: Option<FileVersion>,
    /// Whether lines may be missing. If rotation has deleted `last_finished`, it may also have
    /// deleted newer files that we never read.
    has_gap: bool,
    /// Whether the first file of the queue is no longer the active file, and so is complete.
    is_current_file_rotated: bool,
    /// The part of the current line that has been read so far.
    line: Vec<u8>,
}

/// Identifies a file that was read to its end, by id, size and time of the last write. The id alone
/// is not enough, since a later file may get the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct FileVersion(FileId, u64, SystemTime);

impl FileVersion {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self(FileId::of(file)?, metadata.len(), metadata.modified()?))
    }
}

/// Which files to open if the number of unread files exceeds [`MAX_OPEN_FILES`].
#[derive(Clone, Copy)]
enum FilesToOpen {
    Oldest,
    /// The newest files are opened, and the older files are marked as finished.
    Newest,
}

impl LogReader {
    /// Reads the log whose active file is `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            queue: VecDeque::new(),
            finished: HashSet::new(),
            last_finished: None,
            has_gap: false,
            is_current_file_rotated: false,
            line: Vec::new(),
        }
    }

    /// Returns the next whole line, with control characters escaped, or `None` if there is no
    /// further line yet. Call this method again later to follow the log.
    ///
    /// # Errors
    /// If one of the log's files cannot be read.
    pub fn next_line(&mut self) -> Result<Option<String>, Diagnostic> {
        let has_line =
            self.read_line().map_err(|error| Diagnostic::io("read the log", &self.path, &error))?;
        if !has_line {
            return Ok(None);
        }
        let line = printable_line(&self.line).into_owned();
        self.line.clear();
        Ok(Some(line))
    }

    /// Returns the last `count` lines that `keep` accepts, oldest first. A reader that has read
    /// nothing yet searches backwards from the end, so this method is fast even for a long log.
    /// Afterwards, [`next_line`](Self::next_line) returns the lines that were written later.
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
            self.skip_to_last_lines(count, &keep)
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

    /// Returns a warning if lines may be missing before the latest returned line. This happens when
    /// rotation deletes files before the reader reaches them. Each gap is reported once.
    pub fn take_gap(&mut self) -> Option<Diagnostic> {
        if !std::mem::take(&mut self.has_gap) {
            return None;
        }
        let message = "rotation has outrun the reading, so lines may be missing here";
        let warning = Diagnostic::warning(Problem::Missing, message)
            .at(Location::file(&self.path))
            .with_fix("keep more files of the log, or larger ones");
        Some(warning)
    }

    /// Reads up to the end of a line into `self.line`. Returns false if there is no whole line yet.
    fn read_line(&mut self) -> io::Result<bool> {
        loop {
            if self.queue.is_empty() {
                self.open_unread(FilesToOpen::Oldest)?;
            }
            let Some((file, id)) = self.queue.front_mut() else {
                return Ok(false);
            };
            file.take(MAX_LINE_LEN).read_until(b'\n', &mut self.line)?;
            if self.line.ends_with(b"\n") || self.line.len() as u64 >= MAX_LINE_LEN {
                return Ok(true);
            }
            if self.is_current_file_rotated {
                self.last_finished = Some(FileVersion::of(file.get_ref())?);
                self.finished.extend(self.last_finished);
                self.queue.pop_front();
                self.is_current_file_rotated = false;
                // Nothing will be added to a rotated file, so its unfinished last line is returned
                // as it is.
                if !self.line.is_empty() {
                    return Ok(true);
                }
                continue;
            }
            match id.size_at(&self.path)? {
                // The file has been rotated. Read it once more, because lines may have been added
                // between our last read and the rotation.
                None => self.is_current_file_rotated = true,
                // Another program has emptied the file.
                Some(size) if size < file.stream_position()? => {
                    file.rewind()?;
                    self.line.clear();
                }
                Some(_) => return Ok(false),
            }
        }
    }

    /// Moves the reader forward, to a place at or before the last `count` lines that `keep`
    /// accepts.
    fn skip_to_last_lines(&mut self, count: usize, keep: &impl Fn(&str) -> bool) -> io::Result<()> {
        self.open_unread(FilesToOpen::Newest)?;
        // Look for at least one line, even if `count` is 0. Otherwise the reader could stop in the
        // middle of a line.
        let mut lines_wanted = count.max(1);
        for index in (0..self.queue.len()).rev() {
            let file = &mut self.queue[index].0;
            let start = tail::start_of_last_lines(file.get_ref(), &mut lines_wanted, keep)?;
            file.seek(SeekFrom::Start(start))?;
            if lines_wanted == 0 {
                for (older_file, _) in self.queue.drain(..index) {
                    self.finished.insert(FileVersion::of(older_file.get_ref())?);
                }
                return Ok(());
            }
        }
        // The remaining lines may be in older files that were not opened, so read from the start.
        self.queue.clear();
        self.finished.clear();
        Ok(())
    }

    /// Opens unread files and adds them to the queue. This method holds the active file's lock, so
    /// that no rotation happens meanwhile.
    fn open_unread(&mut self, files_to_open: FilesToOpen) -> io::Result<()> {
        loop {
            let active_file = open(&self.path)?;
            let is_locked = active_file
                .as_ref()
                .is_some_and(|active_file| self.wait_for_shared_lock(active_file));
            // Without the lock, a writer may rotate meanwhile. We then notice that the files' ids
            // have changed, and start again.
            let ids_before = if is_locked { None } else { Some(self.file_ids()?) };
            // Start again if the file that we locked has been rotated already.
            if let Some(active_file) = &active_file
                && FileId::of(active_file)?.size_at(&self.path)?.is_none()
            {
                continue;
            }
            let numbers = archives::numbers(&self.path)?.into_iter().rev();
            let skip_count = match files_to_open {
                FilesToOpen::Oldest => 0,
                FilesToOpen::Newest => (numbers.len() + 1).saturating_sub(MAX_OPEN_FILES),
            };
            let paths =
                numbers.map(|number| archives::path(&self.path, number)).chain([self.path.clone()]);
            let mut found_last_finished = false;
            for (index, path) in paths.enumerate() {
                if self.queue.len() < MAX_OPEN_FILES
                    && let Some(file) = open(&path)?
                {
                    let version = FileVersion::of(&file)?;
                    found_last_finished |= self.last_finished == Some(version);
                    if index < skip_count {
                        self.finished.insert(version);
                    } else if !self.finished.contains(&version) {
                        self.queue.push_back((BufReader::new(file), version.0));
                    }
                }
            }
            if ids_before.is_none() || ids_before == Some(self.file_ids()?) {
                if !self.queue.is_empty() {
                    let had_finished_a_file = self.last_finished.take().is_some();
                    self.has_gap |= had_finished_a_file && !found_last_finished;
                }
                return Ok(());
            }
            self.queue.clear();
        }
    }

    /// Takes the shared lock on `active_file`. Returns false if the file system has no locks, or if
    /// another process holds the lock for too long.
    fn wait_for_shared_lock(&self, active_file: &File) -> bool {
        let mut timeout = LockTimeout::new(STALLED_LOCK_TIMEOUT);
        let mut backoff = Backoff::default();
        loop {
            match advisory::try_lock_shared(active_file) {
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
