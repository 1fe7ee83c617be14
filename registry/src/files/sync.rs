//! Waiting until a file or a folder is on the disk.

use std::fs::File;
use std::io;

/// Syncs `file` to the disk. Use this function in place of `File::sync_all`. On macOS, `sync_all`
/// asks for a full sync (`F_FULLFSYNC`). Most SMB servers and some other file systems refuse that
/// request, and this function then falls back to a plain `fsync`.
pub(super) fn sync(file: &File) -> io::Result<()> {
    let outcome = file.sync_all();
    #[cfg(target_vendor = "apple")]
    let outcome = outcome.or_else(|error| fsync_if_refused(file, error));
    outcome
}

/// Calls `fsync` if `error` says that the file system does not support a full sync. Returns any
/// other error unchanged. If a write has failed, a second sync could report success even though the
/// data is lost.
#[cfg(any(target_vendor = "apple", all(unix, test)))]
fn fsync_if_refused(file: &File, error: io::Error) -> io::Result<()> {
    // File systems differ in which error they return for a request that they do not support.
    const REFUSALS: [i32; 4] = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY, libc::EINVAL];
    match error.raw_os_error() {
        Some(code) if REFUSALS.contains(&code) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    }
}

#[cfg(all(unix, test))]
mod tests {
    use super::*;

    #[test]
    fn a_refused_full_sync_becomes_fsync_and_a_failed_one_stays_an_error() {
        let retry_after_error =
            |file: &File, code| fsync_if_refused(file, io::Error::from_raw_os_error(code));
        let file = tempfile::tempfile().unwrap();
        for code in [libc::ENOTSUP, libc::ENOTTY, libc::EINVAL] {
            retry_after_error(&file, code).unwrap();
        }
        for code in [libc::EIO, libc::ENOSPC] {
            assert_eq!(retry_after_error(&file, code).unwrap_err().raw_os_error(), Some(code));
        }
        // A pipe cannot be synced, so an error shows that `fsync` is really called.
        let pipe = File::from(std::os::fd::OwnedFd::from(io::pipe().unwrap().1));
        assert!(retry_after_error(&pipe, libc::ENOTSUP).is_err());
    }
}
