//! Finding a project's config file, by searching upwards from the working directory.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::trust::{self, Trust};
use super::worktree;
use crate::declare::Host;
use crate::files::{canonical, folder_of, follow_links, link_to_nothing, simplified};
use crate::load::Inputs;
use crate::model::{Diagnostic, Location, Problem, Source};

/// A project's config file, which a team can commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
    path: PathBuf,
    local_path: PathBuf,
    pub(super) trust: Trust,
}

impl Project {
    /// The project's directory, with its symbolic links resolved. Trust is recorded for this path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path of the project's config file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of the file for the user's own choices in the project, which is not committed.
    pub fn local_path(&self) -> &Path {
        &self.local_path
    }

    /// The local file's path for [`Source::Local`], and else that of the project's config file.
    pub fn path_of(&self, source: Source) -> &Path {
        if source == Source::Local { &self.local_path } else { &self.path }
    }

    /// The file that stands for the project in messages: the shared one, unless it has only a local one.
    pub fn main_path(&self) -> &Path {
        if self.has_local_file() && !self.may_have_shared_file() {
            &self.local_path
        } else {
            &self.path
        }
    }

    /// The files to read, strongest first. A project may have only its local file.
    pub(super) fn files(&self) -> Vec<(Source, &Path)> {
        let mut files = Vec::new();
        if self.has_local_file() {
            files.push((Source::Local, self.local_path()));
        }
        if self.main_path() == self.path {
            files.push((Source::Project, self.path()));
        }
        files
    }

    /// Whether the user has trusted the project, so that its file can set values.
    pub fn is_trusted(&self) -> bool {
        self.trust != Trust::None
    }

    /// A project in a git worktree can inherit trust from a folder in the main checkout. Returns
    /// that folder, or `None` if the project inherits no trust.
    pub fn trusted_through(&self) -> Option<&Path> {
        match &self.trust {
            Trust::MainCheckout { folder, .. } => Some(folder),
            Trust::None | Trust::Listed => None,
        }
    }

    /// The warning that the file is ignored, or `None` if the project is trusted.
    pub(crate) fn untrusted_warning(&self, host: &Host) -> Option<Diagnostic> {
        if self.is_trusted() {
            return None;
        }
        let message = "this project is not trusted, so its file sets nothing";
        let fix = format!("read the file and run `{}`", host.command_line("project trust"));
        let warning = Diagnostic::warning(Problem::Untrusted, message);
        Some(warning.at(Location::file(self.main_path())).with_fix(fix))
    }

    /// The nearest project with a file, at or above the working directory.
    pub(crate) fn find(inputs: &Inputs) -> Option<Self> {
        Self::find_all(inputs).next()
    }

    /// Like [`find`](Self::find), but stops at the repository's root. A file outside the repository
    /// belongs to another project, and must not be edited.
    pub(crate) fn find_to_edit(inputs: &Inputs) -> Option<Self> {
        Self::find(inputs).filter(|project| project.is_within_repository(inputs))
    }

    /// Whether this project is inside the working directory's repository. Also true if there is no
    /// repository.
    pub(crate) fn is_within_repository(&self, inputs: &Inputs) -> bool {
        let mut nearer_projects =
            candidates(inputs).take_while(|candidate| candidate.root != self.root);
        !nearer_projects.any(|candidate| candidate.is_repository())
    }

    pub(super) fn is_repository(&self) -> bool {
        worktree::is_repository(&self.root)
    }

    /// Every project in the user's list of trusted projects (the "trust list"), even a project that
    /// no longer exists. The list is a file in `home`.
    pub(crate) fn all_listed(host: &Host, home: &Path) -> Result<Vec<Self>, Diagnostic> {
        let roots = trust::listed(&trust::read(home))?;
        let projects = roots.iter().filter_map(|root| Self::in_folder(host, root));
        Ok(projects.map(|project| Self { trust: Trust::Listed, ..project }).collect())
    }

    /// The project in `folder`. The folder need not exist. The trust list in `home` decides whether
    /// the project is trusted. Returns `None` if the program does not support projects.
    pub(crate) fn at(host: &Host, home: &Path, folder: &Path) -> Result<Option<Self>, Diagnostic> {
        let list = trust::read(home);
        let given_path = PathBuf::from_iter(folder.components());
        // Try the path as it was given before resolving links, since a trusted folder may have been
        // replaced by a link.
        let root = match trust::of(&list, &given_path)? {
            Trust::Listed => given_path,
            _ => real_path(&given_path)
                .map_or(given_path, |resolved_path| resolved_path.components().collect()),
        };
        let trust = trust::of(&list, &root)?;
        Ok(Self::in_folder(host, &root).map(|project| Self { trust, ..project }))
    }

    /// An untrusted project at `root`, or `None` if the program does not support projects.
    fn in_folder(host: &Host, root: &Path) -> Option<Self> {
        let path = root.join(host.project?).join(host.config_file);
        let local_path = path.with_extension("local.toml");
        Some(Self { root: root.to_owned(), path, local_path, trust: Trust::None })
    }

    /// Every project with a file at or above the working directory, the nearest first.
    pub(super) fn find_all(inputs: &Inputs) -> impl Iterator<Item = Self> {
        Self::find_possible(inputs).filter(Self::has_file)
    }

    /// Like [`find_all`](Self::find_all), and also each project whose folder cannot be read, since
    /// a file may be in there.
    pub(super) fn find_possible(inputs: &Inputs) -> impl Iterator<Item = Self> {
        let may_have_file =
            |project: &Self| project.may_have_shared_file() || project.has_local_file();
        candidates(inputs)
            .filter(move |project| may_have_file(project) && !project.is_user_config(inputs))
    }

    pub(super) fn has_file(&self) -> bool {
        self.path.symlink_metadata().is_ok() || self.has_local_file()
    }

    fn has_local_file(&self) -> bool {
        self.local_path.symlink_metadata().is_ok()
    }

    fn may_have_shared_file(&self) -> bool {
        let folder = folder_of(&self.path);
        let is_absent = |path: &Path| {
            let error = path.symlink_metadata().err().map(|error| error.kind());
            matches!(error, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
        };
        !is_absent(folder) && (!is_absent(&self.path) || link_to_nothing(folder).is_some())
    }

    /// The nearest project that has a file or is in the trust list. The user must be able to
    /// withdraw trust after the file is deleted. Otherwise a new file in that folder would be
    /// trusted.
    pub(crate) fn find_to_untrust(inputs: &Inputs, home: &Path) -> Option<Self> {
        let nearest_with_file = Self::find(inputs);
        let nearest = candidates(inputs).find(|project| {
            Some(project) == nearest_with_file.as_ref()
                || project.is_listed_in(home).unwrap_or(false)
        });
        nearest.or_else(|| Self::new(inputs))
    }

    /// Reads the trust list in `home`, and returns whether this project's own folder is in the
    /// list.
    pub(crate) fn is_listed_in(&self, home: &Path) -> Result<bool, Diagnostic> {
        Ok(trust::of(&trust::read(home), &self.root)? == Trust::Listed)
    }

    /// The place for a new project file: the repository's root, or else the working directory.
    pub(crate) fn new(inputs: &Inputs) -> Option<Self> {
        let repository = candidates(inputs).find(Self::is_repository);
        let mut places = repository.into_iter().chain(candidates(inputs).take(1));
        // Skip a folder if its project file is really the user's config file. But keep a project
        // whose file is a link that leads outside, so that the edit fails with an error.
        places.find(|project| {
            let links_outside = project.ensure_inside(&project.path).is_err()
                && !home_folders(inputs).any(|home| project.path.starts_with(home));
            links_outside || !project.is_user_config(inputs)
        })
    }

    /// Whether the project's file is really the user's own config file, directly or through a link.
    /// The user's file never counts as a project's file.
    fn is_user_config(&self, inputs: &Inputs) -> bool {
        let (resolved_path, name) = (real_path(&self.path), inputs.host().config_file);
        let mut user_files = home_folders(inputs)
            .map(|home| home.join(name))
            .chain(inputs.options.config_path.clone());
        resolved_path.is_some() && user_files.any(|file| real_path(&file) == resolved_path)
    }

    /// Fails if a symbolic link takes `file` outside the project. Otherwise a cloned repository
    /// could make an edit overwrite any of the user's files.
    pub(crate) fn ensure_inside(&self, file: &Path) -> Result<(), Diagnostic> {
        if real_path(file).is_some_and(|resolved_path| resolved_path.starts_with(&self.root)) {
            return Ok(());
        }
        Err(Diagnostic::error(
            Problem::Io,
            "a symbolic link leads out of the project, so nothing is saved",
        )
        .at(Location::file(file))
        .with_fix("replace the link with a file or a folder, or edit its target yourself"))
    }
}

/// The program's current home folder and its default one. They differ if an environment variable
/// moves the home.
fn home_folders(inputs: &Inputs) -> impl Iterator<Item = PathBuf> {
    let default_home =
        inputs.host().home.and_then(|home| home.locate(None, &inputs.options.environment));
    inputs.options.home.iter().cloned().chain(default_home)
}

/// Treats the working directory and each of its ancestors as a project, even if it has no project
/// file.
pub(super) fn candidates(inputs: &Inputs) -> impl Iterator<Item = Project> {
    let host = inputs.host();
    let roots = inputs.options.directory.iter().flat_map(|directory| directory.ancestors());
    roots.map(simplified).filter_map(|root| Project::in_folder(host, root))
}

/// The real file that a write to `path` would change, after following symbolic links. The file and
/// its folders need not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    let target = follow_links(path).ok()?;
    let existing_ancestor =
        target.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let missing_part = target.strip_prefix(existing_ancestor).ok()?;
    let is_plain = missing_part.components().all(|part| matches!(part, Component::Normal(_)));
    if !is_plain {
        return None;
    }
    Some(canonical(existing_ancestor).ok()?.join(missing_part))
}
