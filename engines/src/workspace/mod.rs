//! Variables that belong to one project, for every shell and command in it.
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
pub(crate) mod origins;
mod rules;
mod seal;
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

/// A directory, and the variables that are saved for it in the home.
#[derive(Debug, Clone)]
pub struct Workspace {
    registry: Registry,
    store: Store,
}

impl Workspace {
    /// The nearest of `directory` and its ancestors that has saved variables, else `directory`.
    ///
    /// # Errors
    /// If `directory` is not a directory, there is no home, or a store on the way cannot be opened.
    pub fn of(registry: &Registry, directory: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let own = Self::at(registry, directory)?;
        Ok(match Store::nearest(registry.home()?, own.directory())? {
            Some(store) => Self { store, ..own },
            None => own,
        })
    }

    /// The workspace of exactly `directory`, with its symbolic links resolved.
    ///
    /// # Errors
    /// If there is no home, or `directory` is not a directory and has no store either.
    pub fn at(registry: &Registry, directory: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let (home, directory) = (registry.home()?, directory.as_ref());
        let store = match directory::resolved(directory) {
            Ok(real) => Store::new(home, &real),
            // A deleted project's variables can still be listed and removed.
            Err(error) => directory::former(directory)
                .map(|gone| Store::new(home, &gone))
                .filter(Store::exists)
                .ok_or_else(|| {
                    Diagnostic::io("use it as a workspace", directory, &error)
                        .with_fix("name a directory that exists")
                })?,
        };
        Ok(Self { registry: registry.clone(), store })
    }

    /// The directory, whose subdirectories share its variables.
    pub fn directory(&self) -> &Path {
        &self.store.directory
    }

    /// The file of `export` lines that a POSIX shell can source. It appears with the first save.
    pub fn proxy_env_path(&self) -> PathBuf {
        self.store.proxy_env_path()
    }

    /// The saved rows as they are now, also those that are not [exported](is_exported).
    ///
    /// # Errors
    /// If the store is damaged or its key is lost.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, Diagnostic> {
        self.store.variables()
    }

    /// Saves all of `variables` or none, and returns the names whose value changed.
    ///
    /// # Errors
    /// If a name is not valid, and as for [`save`](Self::save).
    pub fn set(&self, variables: &[(&str, &str)]) -> Result<Vec<String>, Diagnostic> {
        variables.iter().try_for_each(|(name, _)| rules::require_name(name))?;
        self.save(&variables.iter().map(|&(name, value)| (name, Some(value))).collect::<Vec<_>>())
    }

    /// Removes `names`, and returns those that were there.
    ///
    /// # Errors
    /// As for [`save`](Self::save).
    pub fn unset(&self, names: &[&str]) -> Result<Vec<String>, Diagnostic> {
        self.save(&names.iter().map(|&name| (name, None)).collect::<Vec<_>>())
    }

    /// Sets or, for `None`, removes each row, and returns the names that changed. Other rows stay
    /// as other processes left them. A row with an invalid name is kept, and is not exported.
    ///
    /// # Errors
    /// If a row fails [`validate`], the workspace would pass 1 MiB, or the store cannot be opened
    /// or written.
    pub fn save(&self, changes: &[(&str, Option<&str>)]) -> Result<Vec<String>, Diagnostic> {
        changes
            .iter()
            .try_for_each(|(name, value)| value.map_or(Ok(()), |value| validate(name, value)))?;
        let changed = self.store.save(changes)?;
        record_change(&self.registry, self.directory(), &changed, |name| {
            changes
                .iter()
                .rfind(|(other, _)| *other == name)
                .is_some_and(|(_, value)| value.is_none())
        });
        Ok(changed)
    }

    /// Removes every row, and returns their names.
    ///
    /// # Errors
    /// If the store cannot be opened or written.
    pub fn clear(&self) -> Result<Vec<String>, Diagnostic> {
        if !self.store.exists() {
            return Ok(Vec::new());
        }
        let removed = self.store.edit(&self.store.lock()?, BTreeMap::clear)?;
        record_change(&self.registry, self.directory(), &removed, |_| true);
        Ok(removed)
    }

    /// What a user should know about the rows `names`, if the workspace held `variables`.
    #[doc(hidden)]
    pub fn warnings(
        &self,
        variables: &BTreeMap<String, String>,
        names: &[&str],
    ) -> Vec<Diagnostic> {
        advice::warnings(self.registry.environment(), variables, names)
    }

    /// Gives `command` the variables as they are now, and takes back those that this process
    /// inherited from an earlier save or from another workspace. Set the command's own after this.
    ///
    /// # Errors
    /// If the store is damaged or its key is lost.
    pub fn apply(&self, command: &mut Command) -> Result<(), Diagnostic> {
        undo::apply(
            self.registry.environment(),
            self.directory(),
            &self.store.exported()?,
            command,
        );
        Ok(())
    }
}

/// Logs the names, and never the values.
fn record_change(
    registry: &Registry,
    directory: &Path,
    changed: &[String],
    is_removed: impl Fn(&str) -> bool,
) {
    if changed.is_empty() {
        return;
    }
    let (removed, set): (Vec<_>, Vec<_>) =
        changed.iter().map(String::as_str).partition(|name| is_removed(name));
    let [removed, set] = [removed, set].map(|names| (!names.is_empty()).then(|| names.join(",")));
    let (workspace, names) = (directory.display(), changed.join(","));
    let Actor { program, user, pid, .. } = Actor::current(registry.environment());
    tracing::info!(%workspace, names, set, removed, program, user, pid, "workspace variables changed");
}
