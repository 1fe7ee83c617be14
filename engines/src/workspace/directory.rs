//! Works out the canonical path of a directory, which is what identifies a workspace.

use std::io;
use std::path::{self, Path, PathBuf};

/// Returns the absolute path of `directory` with symbolic links resolved, and on Windows without the
/// prefix `\\?\`. Fails if the path does not exist or is not a directory.
pub(super) fn canonical(directory: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(directory)?;
    if real.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// Returns the canonical path that `directory` had before it was moved or deleted.
///
/// Only its nearest existing ancestor is resolved. The last component is kept as it is, because the
/// user may have left a symbolic link to the new location there.
pub(super) fn former_canonical(directory: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(directory).ok()?;
    absolute.ancestors().skip(1).find_map(|parent| {
        let rest = absolute.strip_prefix(parent).ok()?;
        Some(canonical(parent).ok()?.join(rest).components().collect())
    })
}
