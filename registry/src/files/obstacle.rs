//! Causes that the system's own error does not name.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Why a file cannot be written. It travels inside an [`io::Error`].
#[derive(Debug)]
pub enum Obstacle {
    /// The file system gave this error for a lock.
    NoLocks(io::Error),
    /// No file can be made in this folder.
    ReadOnlyFolder(PathBuf),
}

impl Obstacle {
    /// Wraps what a failed attempt to lock gave.
    pub(crate) fn no_locks(error: io::Error) -> io::Error {
        io::Error::new(io::ErrorKind::Unsupported, Self::NoLocks(error))
    }

    /// Blames `folder`, if that is why `error` came from making a file in it.
    pub fn in_folder(folder: &Path, error: io::Error) -> io::Error {
        match error.kind() {
            kind @ (io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => {
                io::Error::new(kind, Self::ReadOnlyFolder(folder.to_owned()))
            }
            _ => error,
        }
    }

    pub(crate) fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLocks(error) => write!(f, "the file system refuses locks: {error}"),
            Self::ReadOnlyFolder(folder) => {
                write!(f, "the folder {} is read-only", folder.display())
            }
        }
    }
}

impl std::error::Error for Obstacle {}
