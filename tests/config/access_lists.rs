//! A save keeps a file's POSIX access control list.

use std::path::Path;

use rustix::fs::{XattrFlags, getxattr, setxattr};

use crate::support::{Sandbox, mode, set_mode, skip};

const ACCESS_LIST: &str = "system.posix_acl_access";
const DEFAULT_LIST: &str = "system.posix_acl_default";

/// An access control list in the kernel's format. Only the owner and one named user may read and
/// write.
fn sample_list() -> Vec<u8> {
    // In a user namespace, the only id that is sure to be valid is our own.
    let (user, no_id) = (rustix::process::getuid().as_raw(), u32::MAX);
    let (owner, named_user, group, mask, others) = (0x01_u16, 0x02, 0x04, 0x10, 0x20);
    let mut bytes = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in [
        (owner, 6_u16, no_id),
        (named_user, 6, user),
        (group, 0, no_id),
        (mask, 6, no_id),
        (others, 0, no_id),
    ] {
        bytes.extend(tag.to_le_bytes());
        bytes.extend(rights.to_le_bytes());
        bytes.extend(id.to_le_bytes());
    }
    bytes
}

fn try_set_list(path: &Path, name: &str) -> bool {
    let is_set = setxattr(path, name, &sample_list(), XattrFlags::empty()).is_ok();
    if !is_set {
        skip("it needs a file system with access control lists");
    }
    is_set
}

fn list_of(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = [0; 256];
    let length = getxattr(path, ACCESS_LIST, &mut bytes).ok()?;
    Some(bytes[..length].to_vec())
}

#[test]
fn a_save_keeps_the_list_so_the_group_gains_nothing() {
    let sandbox = Sandbox::with_config("# mine\n");
    if !try_set_list(&sandbox.config, ACCESS_LIST) {
        return;
    }
    sandbox.run("enable tower").exits(0);
    assert!(sandbox.config_text().contains("tower"));
    assert_eq!(list_of(&sandbox.config), Some(sample_list()));
}

#[test]
fn a_file_with_no_list_does_not_inherit_the_list_of_its_folder() {
    let sandbox = Sandbox::with_config("# mine\n");
    set_mode(&sandbox.config, 0o640);
    if !try_set_list(&sandbox.home, DEFAULT_LIST) {
        return;
    }
    sandbox.run("enable tower").exits(0);
    assert_eq!((list_of(&sandbox.config), mode(&sandbox.config)), (None, 0o640));
}
