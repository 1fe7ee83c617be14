//! Finding the logs on the disk: the global log, and each session's log under the program's home
//! folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use walkdir::WalkDir;

use super::archives;
use super::options::log_path;
use crate::files::{folder_of, if_found};
use crate::model::{Diagnostic, Severity};

/// The logs that were found on the disk. See
/// [`Registry::stored_logs`](crate::Registry::stored_logs).
#[derive(Debug, Default)]
pub struct StoredLogs {
    logs: Vec<StoredLog>,
    diagnostics: Vec<Diagnostic>,
}

/// One log, with its archives.
#[derive(Debug, Clone)]
pub struct StoredLog {
    session: Option<String>,
    path: PathBuf,
    /// The files, oldest first. There is always at least one.
    pub(super) files: Vec<StoredFile>,
}

/// One file of a log: the active file, which is being written, or an older file that was rotated.
#[derive(Debug, Clone)]
pub struct StoredFile {
    path: PathBuf,
    bytes: u64,
    last_write: SystemTime,
}

impl StoredLogs {
    /// Finds the logs of the program `name`. `global` is the path of the global log's active file.
    /// A folder under `home` is a session if it has a `logs` subfolder. The global log's folder
    /// does not count. Symbolic links below `home` are not followed, so the search cannot loop or
    /// leave the home.
    pub(crate) fn find(name: &str, home: Option<&Path>, global: Option<&Path>) -> Self {
        let mut stored_logs = Self::default();
        if let Some(global) = global {
            stored_logs.add(None, global, |path| fs::metadata(path));
        }
        let global_folder = global.and_then(|path| path.parent()?.canonicalize().ok());
        let mut sessions = BTreeMap::new();
        let is_session_logs_folder = |path: &Path| {
            path.ends_with("logs")
                && (global_folder.is_none() || path.canonicalize().ok() != global_folder)
        };
        if let Some(home) = home {
            for entry in WalkDir::new(home).min_depth(1) {
                match entry {
                    Ok(entry)
                        if entry.file_type().is_dir() && is_session_logs_folder(entry.path()) =>
                    {
                        let folder = folder_of(entry.path());
                        let relative_path = folder.strip_prefix(home).unwrap_or(folder);
                        sessions.insert(relative_path.to_owned(), log_path(name, folder));
                    }
                    Ok(_) => {}
                    Err(error) => {
                        if let Some(cause) = error.io_error()
                            && cause.kind() != io::ErrorKind::NotFound
                        {
                            stored_logs.warn(error.path().unwrap_or(home), cause);
                        }
                    }
                }
            }
        }
        for (folder, path) in sessions {
            let session =
                if folder == Path::new("") { ".".into() } else { folder.to_string_lossy() };
            stored_logs.add(Some(session.into_owned()), &path, |path| fs::symlink_metadata(path));
        }
        stored_logs.logs.sort_by_key(StoredLog::last_write);
        stored_logs
    }

    fn add(&mut self, session: Option<String>, active_path: &Path, read_metadata: ReadMetadata) {
        match files_of(active_path, read_metadata) {
            Ok(files) if files.is_empty() => {}
            Ok(files) => self.logs.push(StoredLog { session, path: active_path.to_owned(), files }),
            Err(error) => self.warn(active_path, &error),
        }
    }

    fn warn(&mut self, path: &Path, error: &io::Error) {
        let problem = Diagnostic::io("look for logs", path, error);
        self.diagnostics.push(problem.with_severity(Severity::Warning));
    }

    /// The logs, sorted by the time of their last write, oldest first.
    pub fn logs(&self) -> &[StoredLog] {
        &self.logs
    }

    /// The total size of the logs.
    pub fn bytes(&self) -> u64 {
        self.logs.iter().map(StoredLog::bytes).sum()
    }

    /// A warning for each folder that could not be read.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// `fs::metadata`, which follows a symbolic link, or `fs::symlink_metadata`, which does not.
type ReadMetadata = fn(&Path) -> io::Result<fs::Metadata>;

/// The files of the log whose active file is `active_path`, oldest first.
fn files_of(active_path: &Path, read_metadata: ReadMetadata) -> io::Result<Vec<StoredFile>> {
    let numbers = archives::numbers(active_path)?.into_iter().rev();
    let mut files = Vec::new();
    for path in
        numbers.map(|number| archives::path(active_path, number)).chain([active_path.to_owned()])
    {
        if let Some(metadata) = if_found(read_metadata(&path))?.filter(fs::Metadata::is_file) {
            files.push(StoredFile {
                path,
                bytes: metadata.len(),
                last_write: metadata.modified()?,
            });
        }
    }
    Ok(files)
}

impl StoredLog {
    /// The session's folder, relative to the program's home folder. It is `None` for the global
    /// log.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// The active file, to hand to a [`LogReader`](super::LogReader).
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The total size of the log's files.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(StoredFile::bytes).sum()
    }

    /// When the log was last written.
    pub fn last_write(&self) -> SystemTime {
        self.files.iter().map(StoredFile::last_write).max().unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

impl StoredFile {
    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// When the file was last written.
    pub fn last_write(&self) -> SystemTime {
        self.last_write
    }
}
