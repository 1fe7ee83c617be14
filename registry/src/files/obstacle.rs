//! Explains a failed write when the operating system's error message is unclear.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Why a file cannot be written. An obstacle is wrapped in an [`io::Error`], so that the code which
/// reports the error can suggest the right fix.
#[derive(Debug)]
pub enum Obstacle {
    /// The file system does not support locks. The field is the error from the attempt to lock.
    NoLocks(io::Error),
    /// No file can be created in this folder.
    ReadOnlyFolder(PathBuf),
}

impl Obstacle {
    /// Wraps the error from a failed attempt to lock a file.
    pub(crate) fn no_locks(error: io::Error) -> io::Error {
        io::Error::new(io::ErrorKind::Unsupported, Self::NoLocks(error))
    }

    /// Takes the error from creating a file in `folder`. If the error means that the folder is not
    /// writable, returns an error that names the folder. Any other error is returned unchanged.
    pub fn in_folder(folder: &Path, error: io::Error) -> io::Error {
        match error.kind() {
            kind @ (io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => {
                io::Error::new(kind, Self::ReadOnlyFolder(folder.to_owned()))
            }
            _ => error,
        }
    }

    /// The obstacle that `error` wraps, if there is one.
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
