//! Keeping a file's POSIX access control list when the file is replaced.
//!
//! With such a list, the group's bits of the mode are the most that any named user or group gets.
//! So the same mode with no list, or with the one that a new file takes from its folder, would let
//! others in.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr, getxattr};
use rustix::io::Errno;

const ATTRIBUTE: &str = "system.posix_acl_access";
/// Linux's limit for any extended attribute.
const MAX_BYTES: usize = 64 << 10;

/// Gives `file` the list of the file at `original`, or none if that has none.
pub(super) fn keep_acl(file: &File, original: &Path) -> io::Result<()> {
    copy(file, original)
        .map_err(|error| io::Error::new(error.kind(), "its access control list could not be kept"))
}

fn copy(file: &File, original: &Path) -> Result<(), Errno> {
    let mut list = vec![0; MAX_BYTES];
    if let Some(length) = if_present(getxattr(original, ATTRIBUTE, &mut list[..]))? {
        return fsetxattr(file, ATTRIBUTE, &list[..length], XattrFlags::empty());
    }
    if if_present(fgetxattr(file, ATTRIBUTE, &mut list[..]))?.is_some() {
        fremovexattr(file, ATTRIBUTE)?;
    }
    Ok(())
}

/// `None` if the file has no list, or its file system has none at all.
fn if_present(length: Result<usize, Errno>) -> Result<Option<usize>, Errno> {
    match length {
        Ok(0) | Err(Errno::NODATA | Errno::NOTSUP | Errno::NOSYS) => Ok(None),
        other => other.map(Some),
    }
}
