//! Keeping a file's POSIX access control list (ACL) when the file is replaced.
//!
//! When a file has an ACL, the group bits of its mode act as a mask: they limit the access that the
//! ACL grants. So copying the mode alone could widen access in two ways. If the new file has no
//! ACL, the group bits apply to the whole group. If the new file inherits an ACL from its folder,
//! that ACL may name other users.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr, getxattr};
use rustix::io::Errno;

const ACL_ATTRIBUTE: &str = "system.posix_acl_access";
/// Linux's limit for any extended attribute.
const MAX_ACL_BYTES: usize = 64 << 10;

/// Gives `file` the same ACL as the file at `original`. If the original has no ACL, any ACL of
/// `file` is removed.
pub(super) fn keep_acl(file: &File, original: &Path) -> io::Result<()> {
    copy_acl(file, original)
        .map_err(|error| io::Error::new(error.kind(), "its access control list could not be kept"))
}

fn copy_acl(file: &File, original: &Path) -> Result<(), Errno> {
    let mut acl = vec![0; MAX_ACL_BYTES];
    if let Some(length) = none_if_no_acl(getxattr(original, ACL_ATTRIBUTE, &mut acl[..]))? {
        return fsetxattr(file, ACL_ATTRIBUTE, &acl[..length], XattrFlags::empty());
    }
    if none_if_no_acl(fgetxattr(file, ACL_ATTRIBUTE, &mut acl[..]))?.is_some() {
        fremovexattr(file, ACL_ATTRIBUTE)?;
    }
    Ok(())
}

/// Turns the errors that mean "this file has no ACL" or "this file system has no ACLs" into `None`.
fn none_if_no_acl(length: Result<usize, Errno>) -> Result<Option<usize>, Errno> {
    match length {
        Ok(0) | Err(Errno::NODATA | Errno::NOTSUP | Errno::NOSYS) => Ok(None),
        result => result.map(Some),
    }
}
