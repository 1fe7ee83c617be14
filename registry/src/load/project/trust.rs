//! The trust list: the projects that the user trusts. The list is the file `trusted-projects.toml`
//! in the program's home folder.
//!
//! The file has two keys: `version = 1`, and `projects`, which is an array of canonical paths. In a
//! path, `%`, `"`, `\`, control characters and bytes that are not UTF-8 are written as `%XX`.
//!
//! While the list cannot be read, nothing starts in a folder that has a project. A running process
//! goes on trusting what it trusted before.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::worktree::Worktree;
use crate::files::Access;
use crate::model::{Diagnostic, Problem};
use crate::toml::{self, ConfigFile, ConfigValue, Document, Node};

const VERSION: u64 = 1;

/// Whether a project is trusted, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Trust {
    None,
    /// The project's own folder is in the trust list.
    Listed,
    /// The project is in a git worktree, and the matching folder of the main checkout is in the
    /// trust list.
    MainCheckout {
        folder: PathBuf,
        /// The two git files that link the worktree and the main checkout.
        pointers: [PathBuf; 2],
    },
}

pub(super) fn path(home: &Path) -> PathBuf {
    home.join("trusted-projects.toml")
}

pub(super) fn read(home: &Path) -> ConfigFile {
    ConfigFile::read(&path(home), None)
}

/// The folders in the list.
pub(super) fn listed(file: &ConfigFile) -> Result<Vec<PathBuf>, Diagnostic> {
    Ok(entries(file)?.into_iter().map(decoded).collect())
}

/// Whether the trust list in `file` trusts the project at `root`.
pub(super) fn of(file: &ConfigFile, root: &Path) -> Result<Trust, Diagnostic> {
    let entries = entries(file)?;
    if entries.contains(&*encoded(root)) {
        return Ok(Trust::Listed);
    }
    Ok(through_main_checkout(&entries, root).unwrap_or(Trust::None))
}

/// Returns the trust that a git worktree inherits. `root` inherits trust if `entries` has the
/// matching folder of the main checkout.
fn through_main_checkout(entries: &BTreeSet<&str>, root: &Path) -> Option<Trust> {
    let worktree = Worktree::around(root)?;
    let path_in_worktree = root.strip_prefix(&worktree.root).ok()?;
    let is_same_folder = |folder: &PathBuf| {
        let checkout = folder.ancestors().nth(path_in_worktree.components().count());
        folder.ends_with(path_in_worktree)
            && checkout.is_some_and(|checkout| match worktree.usual_checkout() {
                // Comparing paths avoids reading the trusted folders. Some of those folders may be
                // on a slow disk.
                Some(usual_checkout) => usual_checkout == checkout,
                None => worktree.belongs_to(checkout),
            })
    };
    let folder = entries.iter().map(|entry| decoded(entry)).find(is_same_folder)?;
    Some(Trust::MainCheckout { folder, pointers: worktree.pointers })
}

fn entries(file: &ConfigFile) -> Result<BTreeSet<&str>, Diagnostic> {
    match &file.error {
        Some(error) => Err(error.clone()),
        None => projects(&file.document),
    }
}

/// Adds the project at `root` to the trust list, or removes it. Returns whether the list changed.
pub(crate) fn set_trust(home: &Path, root: &Path, trusted: bool) -> Result<bool, Diagnostic> {
    let (path, root) = (path(home), encoded(root));
    let save = toml::save(&path, Access::Private, None, |document| {
        let mut projects = projects(document)?;
        let changed = if trusted { projects.insert(&root) } else { projects.remove(&*root) };
        if !changed {
            return Ok((document.clone(), false));
        }
        let lines: String = projects.iter().map(|root| format!("    \"{root}\",\n")).collect();
        let text = format!(
            "# The projects whose config files may set values. `project trust` writes this file.\n\
             version = {VERSION}\nprojects = [\n{lines}]\n"
        );
        Ok((Arc::new(Document::parse(&path, text.into_bytes())?), true))
    });
    Ok(save?.outcome)
}

fn projects(document: &Document) -> Result<BTreeSet<&str>, Diagnostic> {
    let root = ConfigValue::root(document);
    if root.entries().next().is_some()
        && root.get("version").and_then(ConfigValue::integer) != Some(VERSION)
    {
        return Err(Diagnostic::error(
            Problem::BrokenStore,
            "the list of trusted projects is in an unknown format",
        )
        .at(root.location())
        .with_fix("use the version that wrote it, or delete it and trust the projects again"));
    }
    let items = root.get("projects").into_iter().flat_map(ConfigValue::items);
    let paths = items.filter_map(|item| match item.node()? {
        // The text is not trimmed, since a folder's name may end in a space.
        Node::Text(path) => Some(path.as_str()),
        _ => None,
    });
    Ok(paths.collect())
}

/// Encodes `path` for the trust list. Unlike `percent_encode`, this leaves valid non-ASCII
/// characters readable.
fn encoded(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '%' | '"' | '\\' | '\0'..' ' | '\x7f' => {
                    text.push_str(percent_encode_byte(c as u8))
                }
                _ => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
    }
    text
}

fn decoded(text: &str) -> PathBuf {
    path_from_bytes(percent_decode_str(text).collect())
}

pub(super) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}
