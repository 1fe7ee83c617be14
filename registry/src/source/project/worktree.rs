//! Recognising a git worktree from its files alone.
//!
//! A worktree's `.git` is a file that points to a record, `worktrees/NAME` in the main checkout's
//! git folder. That record's file `gitdir` points back. Anyone can write the first pointer, so only
//! the second proves anything.

use std::path::{Component, Path, PathBuf, Prefix};

use super::trust::path_from_bytes;
use crate::files::{canonical, folder_of, read_limited};

const MAX_POINTER_SIZE: u64 = 64 * 1024;

/// A folder whose `.git` and whose record point to each other.
pub(super) struct Worktree {
    pub root: PathBuf,
    /// The git folder that holds the record. Whose it is has not been checked.
    git_folder: PathBuf,
    /// The two files that make it a worktree.
    pub pointers: [PathBuf; 2],
}

impl Worktree {
    /// The nearest one at or above `folder`, which is canonical. A submodule may lie between them.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let own_pointer = root.join(".git");
        let record = canonical(&read_pointer(&own_pointer, "gitdir:")?).ok()?;
        let records = record.parent().filter(|folder| folder.ends_with("worktrees"))?;
        let back_pointer = record.join("gitdir");
        let named = read_pointer(&back_pointer, "")?;
        // The last name is not resolved, or a link to a real worktree's `.git` would pass.
        let names_root = named.ends_with(".git") && canonical(folder_of(&named)).ok()? == root;
        if !names_root || !have_same_owner(&own_pointer, &back_pointer) {
            return None;
        }
        let git_folder = records.parent()?.to_owned();
        Some(Self { root: root.to_owned(), git_folder, pointers: [own_pointer, back_pointer] })
    }

    /// The main checkout, if its git folder is in the usual place.
    pub fn usual_checkout(&self) -> Option<&Path> {
        if self.git_folder.ends_with(".git") { self.git_folder.parent() } else { None }
    }

    /// Whether the `.git` of `checkout` is, or points to, the folder with this worktree's record.
    /// A submodule's points to it.
    pub fn belongs_to(&self, checkout: &Path) -> bool {
        let own = checkout.join(".git");
        let folder = read_pointer(&own, "gitdir:").unwrap_or(own);
        canonical(&folder).is_ok_and(|folder| folder == self.git_folder)
    }
}

/// The path after `prefix` in `file`. A relative one starts at the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = read_limited(file, MAX_POINTER_SIZE).ok()??;
    let text = bytes.strip_prefix(prefix.as_bytes())?.trim_ascii();
    let target = folder_of(file).join(path_from_bytes(text.to_vec()));
    // Windows would send the user's credentials to any server that a forged file names.
    let server = server_of(&target);
    if server.is_some() && server != server_of(file) {
        return None;
    }
    Some(target)
}

/// The start of a Windows path that is not on a drive.
fn server_of(path: &Path) -> Option<Prefix<'_>> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    match prefix.kind() {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
        Prefix::VerbatimUNC(server, share) => Some(Prefix::UNC(server, share)),
        other => Some(other),
    }
}

/// A record outlives a worktree that was only deleted, and another user may then take its path.
#[cfg(unix)]
fn have_same_owner(first: &Path, second: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owner = |path: &Path| path.symlink_metadata().map(|metadata| metadata.uid());
    matches!((owner(first), owner(second)), (Ok(first), Ok(second)) if first == second)
}

#[cfg(not(unix))]
fn have_same_owner(_: &Path, _: &Path) -> bool {
    true
}
