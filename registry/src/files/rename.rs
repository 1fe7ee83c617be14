//! Renaming a file without destroying what another program has just written. Not every operating
//! system and file system supports these kinds of rename.

use std::io;
use std::path::Path;

/// Swaps two files atomically. Returns false, and changes nothing, if the system cannot swap files.
pub(super) fn exchange(first: &Path, second: &Path) -> io::Result<bool> {
    system::exchange(first, second)
}

/// Renames `from` to `to`, but fails with `AlreadyExists` if `to` exists. The fallback makes a hard
/// link and leaves `from` in place, so the caller must remove `from`.
pub(super) fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    if system::rename_new(from, to)? {
        return Ok(());
    }
    // A hard link never replaces a file either, but not every file system has hard links.
    if std::fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    if to.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    std::fs::rename(from, to)
}

/// Like [`rename_new`], for two names in an open folder. Some systems cannot refuse to replace
/// `to`. On those systems, this is a plain rename.
#[cfg(unix)]
pub(super) fn rename_new_in(
    folder: &std::fs::File,
    from: &std::ffi::OsStr,
    to: &std::ffi::OsStr,
) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    if system::rename_with(folder, from.as_ref(), to.as_ref(), system::RenameFlags::NOREPLACE)? {
        return Ok(());
    }
    Ok(rustix::fs::renameat(folder, from, folder, to)?)
}

/// Whether the file is itself a mount point, as when Docker's `-v` shares a single file. A rename
/// cannot replace a mount point.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn is_mount_point(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
            .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }
    #[cfg(not(target_os = "linux"))]
    false
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod system {
    use std::io;
    use std::os::fd::AsFd;
    use std::path::Path;

    pub use rustix::fs::RenameFlags;
    use rustix::fs::{CWD, renameat_with};
    use rustix::io::Errno;

    pub fn exchange(first: &Path, second: &Path) -> io::Result<bool> {
        rename_with(CWD, first, second, RenameFlags::EXCHANGE)
    }

    pub fn rename_new(from: &Path, to: &Path) -> io::Result<bool> {
        rename_with(CWD, from, to, RenameFlags::NOREPLACE)
    }

    /// Renames with `flags`. Returns false if the system or the file system does not support the
    /// flags.
    pub fn rename_with(
        folder: impl AsFd,
        from: &Path,
        to: &Path,
        flags: RenameFlags,
    ) -> io::Result<bool> {
        match renameat_with(&folder, from, &folder, to, flags) {
            Ok(()) => Ok(true),
            // A sandbox returns `PERM` for an unknown system call, so `PERM` also means "not
            // supported".
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::PERM) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod system {
    use std::io;
    use std::path::Path;

    pub fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
        Ok(false)
    }

    pub fn rename_new(_: &Path, _: &Path) -> io::Result<bool> {
        Ok(false)
    }
}
