//! Waiting until a file or a folder is on the disk.

use std::fs::File;
use std::io;

/// Use this and not `File::sync_all`. On macOS that is `F_FULLFSYNC`, which also empties the
/// drive's own cache, and which most SMB servers and some other file systems refuse.
pub(super) fn sync(file: &File) -> io::Result<()> {
    let outcome = file.sync_all();
    #[cfg(target_vendor = "apple")]
    let outcome = outcome.or_else(|error| fsync_if_refused(file, error));
    outcome
}

/// A write that failed stays an error, since a second sync could succeed with the data lost.
#[cfg(any(target_vendor = "apple", all(unix, test)))]
fn fsync_if_refused(file: &File, error: io::Error) -> io::Result<()> {
    // Each file system has its own way to say that it does not know the request.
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
        let after = |file: &File, code| fsync_if_refused(file, io::Error::from_raw_os_error(code));
        let file = tempfile::tempfile().unwrap();
        for code in [libc::ENOTSUP, libc::ENOTTY, libc::EINVAL] {
            after(&file, code).unwrap();
        }
        for code in [libc::EIO, libc::ENOSPC] {
            assert_eq!(after(&file, code).unwrap_err().raw_os_error(), Some(code));
        }
        // A pipe cannot be synced, so an error shows that `fsync` is really called.
        let pipe = File::from(std::os::fd::OwnedFd::from(io::pipe().unwrap().1));
        assert!(after(&pipe, libc::ENOTSUP).is_err());
    }
}
