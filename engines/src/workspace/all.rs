//! Every workspace of a home: listing them, and following a project that has moved.

use std::path::{Path, PathBuf};

use jarvis_registry::{Diagnostic, Location, Problem, Registry};

use super::store::Store;
use super::{Workspace, directory, record_change};

/// A workspace that has variables, or whose store cannot be opened.
#[derive(Debug)]
pub struct Listed {
    /// `None` if it was last saved by a release that did not record it.
    pub directory: Option<PathBuf>,
    /// Its folder in the home.
    pub store: PathBuf,
    /// The names of its variables.
    pub names: Result<Vec<String>, Diagnostic>,
}

/// Sorted by directory. A store with no record is recognised if it is for `near` or an ancestor.
pub fn list(registry: &Registry, near: &Path) -> Result<Vec<Listed>, Diagnostic> {
    let home = registry.home()?;
    let near = directory::resolved(near).unwrap_or_default();
    let guesses: Vec<_> = near.ancestors().map(|ancestor| Store::new(home, ancestor)).collect();
    let stores = Store::all(home)?.into_iter().map(|store| {
        let known = guesses.iter().find(|guess| guess.folder == store.folder).unwrap_or(&store);
        Listed {
            directory: Some(known.directory.clone()).filter(|path| path.is_absolute()),
            names: store.variables().map(|variables| variables.into_keys().collect()),
            store: store.folder,
        }
    });
    let mut listed: Vec<_> =
        stores.filter(|found| !found.names.as_ref().is_ok_and(Vec::is_empty)).collect();
    listed.sort_by_key(|found| {
        (found.directory.is_none(), found.directory.clone(), found.store.clone())
    });
    Ok(listed)
}

/// What [`relocate`] did to one workspace.
#[derive(Debug)]
pub struct Moved {
    /// Its directory before.
    pub from: PathBuf,
    /// Its directory now.
    pub to: PathBuf,
    /// The names of its variables.
    pub names: Vec<String>,
}

/// Gives `new` the variables of `old`. A workspace inside `old` moves too, if `new` has its folder.
///
/// Each is written before the old one is emptied, so a move that was cut off can be run again.
pub fn relocate(registry: &Registry, old: &Path, new: &Path) -> Result<Vec<Moved>, Diagnostic> {
    let (home, target) = (registry.home()?, Workspace::at(registry, new)?.store);
    let nothing_to_move = || {
        Diagnostic::error(Problem::Missing, "there are no variables to move from here")
            .at(Location::file(old))
            .with_fix("`jarvis-flags env workspaces` lists the workspaces")
    };
    let mut stores = Store::all(home)?;
    let is_in_use = |path: &PathBuf| {
        Store::new(home, path).exists()
            || stores.iter().any(|store| store.directory.starts_with(path))
    };
    let mut candidates = directory::former(old).into_iter().chain(directory::resolved(old).ok());
    let source = Store::new(home, &candidates.find(is_in_use).ok_or_else(nothing_to_move)?);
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
    let inner = stores.into_iter().filter_map(|store| {
        let within = store.directory.strip_prefix(&source.directory).ok()?;
        let moved = directory::resolved(&target.directory.join(within)).ok()?;
        (moved != store.directory).then(|| (store, Store::new(home, &moved)))
    });
    let mut plan = Vec::new();
    for (from, to) in [(source.clone(), target.clone())].into_iter().chain(inner) {
        let (variables, present) = (from.variables()?, to.variables()?);
        if variables.is_empty() {
            continue;
        }
        if !present.is_empty() && present != variables {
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

    let moves = plan.into_iter().map(|(from, to, variables)| {
        let added = to.edit(&lock, |present| *present = variables)?;
        let names = from.edit(&lock, |present| present.clear())?;
        record_change(registry, &to.directory, &added, |_| false);
        record_change(registry, &from.directory, &names, |_| true);
        Ok(Moved { from: from.directory, to: to.directory, names })
    });
    moves.collect()
}
