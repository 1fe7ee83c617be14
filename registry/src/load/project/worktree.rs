//! Recognising a repository and a git worktree by their files, without running git.
//!
//! Git keeps a "record" of each worktree, usually in `.git/worktrees/NAME` in the main checkout.
//! The worktree's own `.git` is a file that points to the record. The record's `gitdir` file points
//! back. Anyone can forge a `.git` file, so only the back pointer proves that a worktree is real.

use std::path::{Component, Path, PathBuf, Prefix};

use super::trust::path_from_bytes;
use crate::files::{canonical, folder_of, read_limited};

const MAX_POINTER_SIZE: u64 = 64 * 1024;

/// Whether `folder` is the root of a repository of git, Jujutsu, Mercurial or Sapling. `.git` may be
/// a file, as in a worktree or a submodule.
pub fn is_repository(folder: &Path) -> bool {
    [".git", ".jj", ".hg", ".sl"].iter().any(|mark| folder.join(mark).exists())
}

/// A verified worktree: its `.git` file and its record point to each other.
#[derive(Debug)]
pub struct Worktree {
    /// The folder that has the `.git` file.
    pub root: PathBuf,
    /// The git folder that holds the record. `belongs_to` checks which checkout owns this folder.
    git_folder: PathBuf,
    /// The worktree's `.git` file, and the record's `gitdir` file.
    pub(super) pointers: [PathBuf; 2],
}

impl Worktree {
    /// The nearest worktree at or above `folder`, which must be a canonical path. The search
    /// continues past a submodule.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let forward_pointer = root.join(".git");
        let record = canonical(&read_pointer(&forward_pointer, "gitdir:")?).ok()?;
        let records = record.parent().filter(|folder| folder.ends_with("worktrees"))?;
        let back_pointer = record.join("gitdir");
        let back_target = read_pointer(&back_pointer, "")?;
        // Resolve links only in the folder, not in `.git` itself. Otherwise a link to a real
        // worktree's `.git` would pass this check.
        let points_back_to_root =
            back_target.ends_with(".git") && canonical(folder_of(&back_target)).ok()? == root;
        if !points_back_to_root || !have_same_owner(&forward_pointer, &back_pointer) {
            return None;
        }
        let git_folder = records.parent()?.to_owned();
        Some(Self { root: root.to_owned(), git_folder, pointers: [forward_pointer, back_pointer] })
    }

    /// The main checkout, in the usual case that the git folder is `CHECKOUT/.git`.
    pub fn usual_checkout(&self) -> Option<&Path> {
        if self.git_folder.ends_with(".git") { self.git_folder.parent() } else { None }
    }

    /// Whether this is a worktree of `checkout`. The `.git` of `checkout` may be the git folder
    /// itself or, in a submodule, a file that points to the git folder.
    pub fn belongs_to(&self, checkout: &Path) -> bool {
        let dot_git = checkout.join(".git");
        let folder = read_pointer(&dot_git, "gitdir:").unwrap_or(dot_git);
        canonical(&folder).is_ok_and(|folder| folder == self.git_folder)
    }
}

/// Reads the path that follows `prefix` in `file`. A relative path starts at the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = read_limited(file, MAX_POINTER_SIZE).ok()??;
    let text = bytes.strip_prefix(prefix.as_bytes())?.trim_ascii();
    let target = folder_of(file).join(path_from_bytes(text.to_vec()));
    // Refuse a path on another network server. Windows sends the user's credentials to the server
    // when it opens such a path, and a forged file could name any server.
    let server = server_of(&target);
    if server.is_some() && server != server_of(file) {
        return None;
    }
    Some(target)
}

/// The network server or device that a Windows path starts with, or `None` for a path on a drive.
fn server_of(path: &Path) -> Option<Prefix<'_>> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    match prefix.kind() {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
        Prefix::VerbatimUNC(server, share) => Some(Prefix::UNC(server, share)),
        other => Some(other),
    }
}

/// Whether one user owns both files. Git keeps a worktree's record after its folder is deleted.
/// Without this check, another user could recreate the folder and inherit its trust.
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
