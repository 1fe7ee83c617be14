//! The path by which a workspace is known.

use std::io;
use std::path::{self, Path, PathBuf};

/// With its links resolved, and on Windows without `\\?\`. A file is an error.
pub(super) fn resolved(directory: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(directory)?;
    if real.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// The path that a directory had before it was moved or deleted, even if a link stands there now.
pub(super) fn former(directory: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(directory).ok()?;
    absolute.ancestors().skip(1).find_map(|parent| {
        let rest = absolute.strip_prefix(parent).ok()?;
        Some(resolved(parent).ok()?.join(rest).components().collect())
    })
}
