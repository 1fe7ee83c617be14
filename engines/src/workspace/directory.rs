//! Works out the canonical path of a directory. The canonical path identifies a workspace, which is
//! a directory for which the user has saved environment variables.

use std::io;
use std::path::{self, Path, PathBuf};

/// Returns the absolute path of `directory` with symbolic links resolved, and on Windows without
/// the prefix `\\?\`. Fails if the path does not exist or is not a directory.
pub(super) fn canonical(directory: &Path) -> io::Result<PathBuf> {
    let resolved = dunce::canonicalize(directory)?;
    if resolved.is_dir() { Ok(resolved) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// Returns the canonical path that `directory` had before it was moved or deleted.
///
/// We resolve symbolic links only in the nearest ancestor that still exists. We do not resolve
/// `directory` itself, because the user may have replaced it with a link to the new location.
pub(super) fn former_canonical(directory: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(directory).ok()?;
    absolute.ancestors().skip(1).find_map(|parent| {
        let rest = absolute.strip_prefix(parent).ok()?;
        Some(canonical(parent).ok()?.join(rest).components().collect())
    })
}
