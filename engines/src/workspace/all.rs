//! Lists all workspaces, and moves their variables when a project has moved.
//!
//! A workspace is a directory for which the user has saved environment variables. Its store is the
//! folder in Jarvis's home that holds the variables.

use std::path::{Path, PathBuf};

use jarvis_registry::{Diagnostic, Location, Problem, Registry};

use super::store::Store;
use super::{Workspace, directory, log_change};

/// A workspace in the result of [`list`].
#[derive(Debug)]
pub struct ListedWorkspace {
    /// The project directory. It is `None` if the workspace was last saved by version 0.1.0, which
    /// did not record the directory.
    pub directory: Option<PathBuf>,
    /// The folder in Jarvis's home that holds the workspace's files.
    pub store: PathBuf,
    /// The names of the variables, or the error from reading them.
    pub names: Result<Vec<String>, Diagnostic>,
}

/// Lists the workspaces that have variables or that cannot be read, sorted by directory.
///
/// An old store does not record its directory. For such a store, we try `working_directory` and its
/// ancestors.
pub fn list(
    registry: &Registry,
    working_directory: &Path,
) -> Result<Vec<ListedWorkspace>, Diagnostic> {
    let home = registry.home()?;
    let working_directory = directory::canonical(working_directory).unwrap_or_default();
    let ancestor_stores: Vec<_> =
        working_directory.ancestors().map(|ancestor| Store::new(home, ancestor)).collect();
    let mut workspaces = Vec::new();
    for store in Store::all(home)? {
        let names: Result<Vec<_>, _> =
            store.variables().map(|variables| variables.into_keys().collect());
        if names.as_ref().is_ok_and(Vec::is_empty) {
            continue;
        }
        let matching_store =
            ancestor_stores.iter().find(|ancestor_store| ancestor_store.folder == store.folder);
        let path = &matching_store.unwrap_or(&store).directory;
        let directory = if path.is_absolute() { Some(path.clone()) } else { None };
        workspaces.push(ListedWorkspace { directory, store: store.folder, names });
    }
    workspaces.sort_by_key(|workspace| {
        (workspace.directory.is_none(), workspace.directory.clone(), workspace.store.clone())
    });
    Ok(workspaces)
}

/// A workspace whose variables [`relocate`] has moved.
#[derive(Debug)]
pub struct MovedWorkspace {
    /// The old directory.
    pub from: PathBuf,
    /// The new directory.
    pub to: PathBuf,
    /// The names of the variables that were moved.
    pub names: Vec<String>,
}

/// Moves the variables of the directory `old` to the directory `new`. The variables of a
/// subdirectory of `old` move too, if `new` has a subdirectory of the same name.
///
/// The variables are saved in the new workspace before they are removed from the old workspace. So
/// an interrupted move loses nothing, and can be run again.
pub fn relocate(
    registry: &Registry,
    old: &Path,
    new: &Path,
) -> Result<Vec<MovedWorkspace>, Diagnostic> {
    let home = registry.home()?;
    let target = Workspace::at(registry, new)?.store;
    let nothing_to_move = || {
        Diagnostic::error(Problem::Missing, "there are no variables to move from here")
            .at(Location::file(old))
            .with_fix("`jarvis-flags env workspaces` lists the workspaces")
    };
    let mut stores = Store::all(home)?;
    let contains_workspace = |path: &PathBuf| {
        Store::new(home, path).exists()
            || stores.iter().any(|store| store.directory.starts_with(path))
    };
    // `old` may be a symbolic link now. First try the link's own path, and then the link's target.
    let mut candidates =
        directory::former_canonical(old).into_iter().chain(directory::canonical(old).ok());
    let source =
        Store::new(home, &candidates.find(contains_workspace).ok_or_else(nothing_to_move)?);
    if source.directory == target.directory {
        return Err(Diagnostic::error(
            Problem::InvalidValue,
            "the two paths are the same workspace",
        )
        .with_fix("give the project's old path, and then its new one"));
    }

    let lock = target.lock()?;
    stores.retain(|store| store.folder != source.folder && store.folder != target.folder);
    stores.sort_by(|a, b| a.directory.cmp(&b.directory));
    let mut store_pairs = vec![(source.clone(), target.clone())];
    for store in stores {
        if let Ok(subdirectory) = store.directory.strip_prefix(&source.directory)
            && let Ok(new_directory) = directory::canonical(&target.directory.join(subdirectory))
            && new_directory != store.directory
        {
            store_pairs.push((store, Store::new(home, &new_directory)));
        }
    }

    // Check all the moves first, so that a conflict leaves everything unchanged.
    let mut plan = Vec::new();
    for (from, to) in store_pairs {
        let (variables, existing_variables) = (from.variables()?, to.variables()?);
        if variables.is_empty() {
            continue;
        }
        if !existing_variables.is_empty() && existing_variables != variables {
            return Err(Diagnostic::error(
                Problem::Conflict,
                "this workspace has variables already",
            )
            .at(Location::file(&to.directory))
            .with_fix("look at them with `env list` there, and remove them with `env clear`"));
        }
        plan.push((from, to, variables));
    }
    if plan.is_empty() {
        return Err(nothing_to_move());
    }

    let mut moves = Vec::new();
    for (from, to, variables) in plan {
        let added_names = to.edit(&lock, |saved_variables| *saved_variables = variables)?;
        let removed_names = from.edit(&lock, |saved_variables| saved_variables.clear())?;
        log_change(registry, &to.directory, &added_names, |_| false);
        log_change(registry, &from.directory, &removed_names, |_| true);
        moves.push(MovedWorkspace { from: from.directory, to: to.directory, names: removed_names });
    }
    Ok(moves)
}
