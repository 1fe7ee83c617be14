//! Environment variables that are saved for one project, and given to every shell and command in
//! that project.
//!
//! ```
//! use std::process::Command;
//!
//! use jarvis_engines::{HOST, workspace::Workspace};
//! use jarvis_registry::Registry;
//!
//! # let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let registry = Registry::builder(&HOST).variable("JARVIS_CODE_HOME", home.path()).build()?;
//! let workspace = Workspace::of(&registry, &project)?;
//! workspace.set(&[("JARVIS_LOG_LEVEL", "debug")])?;
//!
//! let mut build = Command::new("make");
//! workspace.apply(&mut build)?;
//! # assert!(build.get_envs().any(|(name, _)| name == "JARVIS_LOG_LEVEL"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
#[doc(hidden)]
pub mod all;
mod directory;
#[doc(hidden)]
pub mod dotenv;
mod encryption;
pub(crate) mod origins;
mod rules;
mod search;
mod shell;
mod store;
mod undo;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use jarvis_registry::{Actor, Diagnostic, Registry};

#[doc(hidden)]
pub use self::advice::masked;
pub use self::rules::{is_exported, validate};
#[doc(hidden)]
pub use self::shell::{Shell, is_hook_loaded};
use self::store::Store;

/// A directory and the environment variables that are saved for it. The variables are stored in
/// Jarvis's home folder, not in the directory.
#[derive(Debug, Clone)]
pub struct Workspace {
    registry: Registry,
    store: Store,
}

impl Workspace {
    /// Finds the workspace that applies in `directory`. The search goes from `directory` upwards,
    /// and stops at the first directory that has saved variables. A git worktree that has none
    /// uses those of its main checkout. If nothing is found, returns the workspace of the
    /// repository's root, or outside a repository that of `directory` itself.
    ///
    /// # Errors
    /// Fails if `directory` is not a directory, if there is no home, or if the saved variables of a
    /// directory in the search cannot be read.
    pub fn of(registry: &Registry, directory: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let (home, own) = (registry.home()?, Self::at(registry, directory)?);
        let store = search::nearest(home, own.directory())?.unwrap_or_else(|| {
            Store::new(home, search::new_root(registry.environment(), own.directory()))
        });
        Ok(Self { store, ..own })
    }

    /// Whether this is the workspace of `directory` itself, or of its repository's root. Any other
    /// workspace reaches further than a user in `directory` may expect.
    #[doc(hidden)]
    pub fn is_expected_in(&self, directory: impl AsRef<Path>) -> bool {
        directory::canonical(directory.as_ref()).is_ok_and(|directory| {
            let root = search::new_root(self.registry.environment(), &directory);
            self.directory() == directory || self.directory() == root
        })
    }

    /// Returns the workspace of exactly `directory`, without searching its ancestors. Symbolic
    /// links in the path are resolved.
    ///
    /// # Errors
    /// Fails if there is no home. Also fails if `directory` is not an existing directory, unless
    /// variables were once saved for it.
    pub fn at(registry: &Registry, directory: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let (home, directory) = (registry.home()?, directory.as_ref());
        let store = match directory::canonical(directory) {
            Ok(canonical_path) => Store::new(home, &canonical_path),
            // A deleted project's variables can still be listed and removed.
            Err(error) => directory::former_canonical(directory)
                .map(|former_path| Store::new(home, &former_path))
                .filter(Store::exists)
                .ok_or_else(|| {
                    Diagnostic::io("use it as a workspace", directory, &error)
                        .with_fix("name a directory that exists")
                })?,
        };
        Ok(Self { registry: registry.clone(), store })
    }

    /// Returns the workspace's directory. The variables also apply in its subdirectories.
    pub fn directory(&self) -> &Path {
        &self.store.directory
    }

    /// Returns the path of `proxy.env`, a file that a POSIX shell can source. Despite its name, the
    /// file has an `export` line for every exported variable, not only for proxy variables. The
    /// first save creates the file.
    pub fn proxy_env_path(&self) -> PathBuf {
        self.store.exports_file_path()
    }

    /// Reads the saved variables from the disk, including the variables that are not
    /// [exported](is_exported).
    ///
    /// # Errors
    /// Fails if the encrypted file is damaged or its key is lost.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, Diagnostic> {
        self.store.variables()
    }

    /// Saves `variables`, and returns the names whose value changed. If one variable is refused,
    /// nothing is saved.
    ///
    /// # Errors
    /// Fails if a name is not a valid variable name, and in the same cases as [`save`](Self::save).
    pub fn set(&self, variables: &[(&str, &str)]) -> Result<Vec<String>, Diagnostic> {
        let mut changes = Vec::new();
        for &(name, value) in variables {
            rules::ensure_valid_name(name).map_err(|error| {
                match advice::what_was_meant(&self.registry, name, value) {
                    Some(fix) => error.with_fix(fix),
                    None => error,
                }
            })?;
            changes.push((name, Some(value)));
        }
        self.save(&changes)
    }

    /// Removes the variables `names`, and returns the names of the variables that existed.
    ///
    /// # Errors
    /// Fails in the same cases as [`save`](Self::save).
    pub fn unset(&self, names: &[&str]) -> Result<Vec<String>, Diagnostic> {
        self.save(&names.iter().map(|&name| (name, None)).collect::<Vec<_>>())
    }

    /// Sets each variable in `changes` that has a value, and removes each variable that has `None`.
    /// Returns the names of the variables that changed.
    ///
    /// Other variables are left alone, even if another process has just changed them. A variable
    /// with an invalid name is saved, but it is not exported.
    ///
    /// # Errors
    /// Fails if [`validate`] rejects a variable, if the workspace would exceed 1 MiB, or if its
    /// files cannot be read or written.
    pub fn save(&self, changes: &[(&str, Option<&str>)]) -> Result<Vec<String>, Diagnostic> {
        for &(name, value) in changes {
            if let Some(value) = value {
                validate(name, value)?;
            }
        }
        let changed_names = self.store.save(changes)?;
        // If a name is given several times, its last entry counts.
        let final_values: BTreeMap<_, _> = changes.iter().copied().collect();
        let is_removed = |name: &str| final_values.get(name).is_some_and(Option::is_none);
        log_change(&self.registry, self.directory(), &changed_names, is_removed);
        Ok(changed_names)
    }

    /// Removes every variable, and returns their names.
    ///
    /// # Errors
    /// Fails if the workspace's files cannot be read or written.
    pub fn clear(&self) -> Result<Vec<String>, Diagnostic> {
        if !self.store.exists() {
            return Ok(Vec::new());
        }
        let removed = self.store.edit(&self.store.lock()?, BTreeMap::clear)?;
        log_change(&self.registry, self.directory(), &removed, |_| true);
        Ok(removed)
    }

    /// Returns the warnings for each name in `names`. `variables` is treated as the workspace's
    /// full contents.
    #[doc(hidden)]
    pub fn warnings(
        &self,
        variables: &BTreeMap<String, String>,
        names: &[&str],
    ) -> Vec<Diagnostic> {
        advice::warnings(&self.registry, variables, names)
    }

    /// Reads the saved variables and adds them to the environment of `command`.
    ///
    /// This process may have inherited outdated variables, from an earlier save or from another
    /// workspace. This method first undoes those variables in the environment of `command`, and
    /// then adds the saved variables. To give `command` variables of your own, set them after this
    /// call.
    ///
    /// # Errors
    /// Fails if the encrypted file is damaged or its key is lost.
    pub fn apply(&self, command: &mut Command) -> Result<(), Diagnostic> {
        undo::apply(
            self.registry.environment(),
            self.directory(),
            &self.store.exported_variables()?,
            command,
        );
        Ok(())
    }
}

/// Logs which variables changed. The values are never logged, because they may be secrets.
fn log_change(
    registry: &Registry,
    directory: &Path,
    changed_names: &[String],
    is_removed: impl Fn(&str) -> bool,
) {
    if changed_names.is_empty() {
        return;
    }
    let (removed, set): (Vec<_>, Vec<_>) =
        changed_names.iter().map(String::as_str).partition(|name| is_removed(name));
    // A field whose value is `None` is left out of the log line.
    let as_field = |names: Vec<&str>| if names.is_empty() { None } else { Some(names.join(",")) };
    let (removed, set) = (as_field(removed), as_field(set));
    let (workspace, names) = (directory.display(), changed_names.join(","));
    let Actor { program, user, pid, .. } = Actor::current(registry.environment());
    tracing::info!(%workspace, names, set, removed, program, user, pid, "workspace variables changed");
}
