//! Finds the workspace that applies in a directory, and the place for a new one.

use std::path::{Path, PathBuf};

use jarvis_registry::repository::{Worktree, is_repository};
use jarvis_registry::{Diagnostic, Environment};

use super::directory;
use super::store::Store;

/// Returns the first store that has variables, searching from `directory` upwards. A git worktree
/// that has none tries the same folders of its main checkout, before the folders above itself.
pub(super) fn nearest(home: &Path, directory: &Path) -> Result<Option<Store>, Diagnostic> {
    let mut folders = Vec::from_iter(directory.ancestors().map(Path::to_owned));
    if let Some(worktree) = Worktree::around(directory)
        && let Some(checkout) = main_checkout(home, &worktree)?
    {
        let inside = folders.iter().filter_map(|folder| folder.strip_prefix(&worktree.root).ok());
        // Collecting the components drops the separator that joining an empty path leaves.
        let in_checkout: Vec<PathBuf> =
            inside.map(|folder| checkout.join(folder).components().collect()).collect();
        let above_worktree = in_checkout.len();
        folders.splice(above_worktree..above_worktree, in_checkout);
    }
    for folder in folders {
        let store = Store::new(home, &folder);
        if !store.variables()?.is_empty() {
            return Ok(Some(store));
        }
    }
    Ok(None)
}

fn main_checkout(home: &Path, worktree: &Worktree) -> Result<Option<PathBuf>, Diagnostic> {
    if let Some(checkout) = worktree.usual_checkout() {
        return Ok(Some(checkout.to_owned()));
    }
    // The git folder of a submodule does not lie in its checkout, so we ask each workspace.
    let stores = Store::all(home)?;
    let mut folders = stores.iter().flat_map(|store| store.directory.ancestors());
    let checkout = folders.find(|folder| folder.is_absolute() && worktree.belongs_to(folder));
    Ok(checkout.map(Path::to_owned))
}

/// Where a new workspace for `directory` starts: at the root of its repository, or else there.
///
/// A repository of dotfiles in the user's home folder does not count, since its workspace would
/// reach every other project.
pub(super) fn new_root<'a>(environment: &Environment, directory: &'a Path) -> &'a Path {
    let user_folders = ["HOME", "USERPROFILE"]
        .map(|name| environment.path(name).and_then(|path| directory::canonical(&path).ok()));
    let holds_user_folder =
        |folder: &Path| user_folders.iter().flatten().any(|user| user.starts_with(folder));
    let mut folders = directory.ancestors().take_while(|folder| !holds_user_folder(folder));
    folders.find(|folder| is_repository(folder)).unwrap_or(directory)
}
