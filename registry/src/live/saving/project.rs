//! Saving to a project's config file, and changing which projects the user trusts.
//!
//! An edit goes to the nearest project's file, but never to one above the repository's root or
//! through a link that leads out of the project. If there is none, the edit creates one at the
//! root, or in the current directory outside a repository, and trusts it. Editing a file that
//! exists never trusts it.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path};

use super::Destination;
use crate::files::{Access, folder_of, read_limited};
use crate::live::Registry;
use crate::load::{Inputs, Project, set_trust};
#[cfg(feature = "logs")]
use crate::logs::record;
use crate::model::{Diagnostic, Problem};
use crate::toml::{self, EditFn, Save};

impl Registry {
    /// Trusts the current project, or stops trusting it. Returns whether the user's list of trusted
    /// projects changed.
    ///
    /// The config file of a trusted project can set values in every process of this user. A Git
    /// worktree can be [trusted through its main checkout](Project::trusted_through). This call
    /// does not remove that kind of trust.
    ///
    /// # Errors
    /// If there is no project to trust, or the list of trusted projects cannot be read or saved.
    pub fn set_project_trust(&self, trusted: bool) -> Result<bool, Diagnostic> {
        let (snapshot, home) = (self.snapshot(), self.home()?);
        let inputs = &snapshot.inputs;
        let project =
            if trusted { Project::find(inputs) } else { Project::find_to_untrust(inputs, home) };
        let project = project.ok_or_else(|| no_project_error(inputs))?;
        self.save_trust(&project, trusted)
    }

    /// The projects that the user trusts, sorted. This includes projects whose folder no longer
    /// exists.
    ///
    /// # Errors
    /// If the list of trusted projects cannot be read.
    pub fn trusted_projects(&self) -> Result<Vec<Project>, Diagnostic> {
        Project::all_listed(self.catalog().host(), self.home()?)
    }

    /// Returns the project in `folder`, including whether it is trusted. The folder and its config
    /// file need not exist.
    ///
    /// # Errors
    /// If the host has no projects, or the list of trusted projects cannot be read.
    pub fn project_in(&self, folder: &Path) -> Result<Project, Diagnostic> {
        let folder = path::absolute(folder)
            .map_err(|error| Diagnostic::io("find the folder", folder, &error))?;
        let project = Project::at(self.catalog().host(), self.home()?, &folder)?;
        project.ok_or_else(|| no_project_error(&self.snapshot().inputs))
    }

    /// Removes `project` from the list of trusted projects. `project` need not be the current
    /// project. Returns whether the project was in the list.
    ///
    /// # Errors
    /// If the list of trusted projects cannot be read or saved.
    pub fn untrust_project(&self, project: &Project) -> Result<bool, Diagnostic> {
        self.save_trust(project, false)
    }

    fn save_trust(&self, project: &Project, trusted: bool) -> Result<bool, Diagnostic> {
        let changed = set_trust(self.home()?, project.root(), trusted)?;
        self.state.reopen(|_| Ok(()))?;
        #[cfg(feature = "logs")]
        record::trust_saved(project.root(), trusted, changed, self.environment());
        self.state.deliver();
        Ok(changed)
    }
}

/// Applies `edit` to a file of the project. If the save creates its first file, the project becomes
/// trusted. The result says which edits changed the file.
pub(super) fn save_in_project(
    inputs: &Inputs,
    file: Destination,
    edit: EditFn<'_>,
) -> Result<Save<Vec<bool>>, Diagnostic> {
    let existing_project = Project::find_to_edit(inputs);
    let project = existing_project
        .clone()
        .or_else(|| Project::new(inputs))
        .ok_or_else(|| no_project_error(inputs))?;
    let path = project.path_of(file.source());
    project.ensure_inside(path)?;
    let home = inputs.options.home.as_deref().map_err(Diagnostic::clone)?;
    // If the trust list is unreadable, fail now, before the save creates a file.
    project.is_listed_in(home)?;
    let save = toml::save(path, Access::Usual, None, |old| {
        let (new, changes) = edit(old)?;
        // This comes before the write, so that git never sees the file.
        if file == Destination::Local && !new.text.is_empty() {
            keep_out_of_git(&project)?;
        }
        Ok((new, changes))
    })?;
    if existing_project.is_none() && save.created {
        let changed = set_trust(home, project.root(), true)?;
        #[cfg(feature = "logs")]
        record::trust_saved(project.root(), true, changed, &inputs.options.environment);
    }
    Ok(save)
}

/// Names the local file in a `.gitignore` beside it. A new `.gitignore` also names itself, so that the
/// repository shows no change at all.
fn keep_out_of_git(project: &Project) -> Result<(), Diagnostic> {
    const MAX_BYTES: u64 = 1 << 20;
    let path = project.local_path().with_file_name(".gitignore");
    project.ensure_inside(&path)?;
    let name = project.local_path().file_name().unwrap_or_default().to_string_lossy();
    let add_name = || -> io::Result<()> {
        let old = read_limited(&path, MAX_BYTES)?
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let start = match &old {
            Some(text) if text.lines().any(|line| line.trim_start_matches('/') == name) => {
                return Ok(());
            }
            Some(text) if text.is_empty() || text.ends_with('\n') => "",
            Some(_) => "\n",
            None => "/.gitignore\n",
        };
        fs::create_dir_all(folder_of(&path))?;
        let mut file = fs::File::options().append(true).create(true).open(&path)?;
        file.write_all(format!("{start}/{name}\n").as_bytes())
    };
    add_name().map_err(|error| Diagnostic::io("keep the local file out of git", &path, &error))
}

fn no_project_error(inputs: &Inputs) -> Diagnostic {
    let host = inputs.host();
    let (message, fix) = match (host.project, Project::new(inputs)) {
        (None, _) => (
            format!("{} has no project files", host.name()),
            format!("use your own {}", host.config_file),
        ),
        (Some(_), None) => (
            "this directory cannot be a project".to_owned(),
            "change to the project's directory".to_owned(),
        ),
        (Some(folder), Some(_)) => (
            format!("there is no {folder}/{} in this directory or above it", host.config_file),
            format!(
                "change to the project's directory, or create one with `{}`",
                host.command_line("project enable ID")
            ),
        ),
    };
    Diagnostic::error(Problem::Missing, message).with_fix(fix)
}

pub(super) fn not_for_projects_error(name: &str) -> Diagnostic {
    Diagnostic::error(Problem::InvalidValue, format!("a project may not set `{name}`"))
        .with_fix("save it in your own config file instead")
}

pub(super) fn opt_out_only_error(key: &str) -> Diagnostic {
    Diagnostic::error(Problem::InvalidValue, format!("a project may set `{key}` only to false"))
        .with_fix("unset it in the project's file, and each user decides")
}
