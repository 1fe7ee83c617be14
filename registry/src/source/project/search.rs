//! Finding the project's file.

use std::path::{Component, Path, PathBuf};

use super::trust::{self, Trust};
use crate::declare::Host;
use crate::files::{canonical, follow_links, simplified};
use crate::report::{Diagnostic, Location, Problem};
use crate::source::Inputs;

/// A project's config file, which a team can commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
    path: PathBuf,
    pub(super) trust: Trust,
}

impl Project {
    /// The project's directory, with its symbolic links resolved. Trust is recorded for this path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the user has let the file set values.
    pub fn is_trusted(&self) -> bool {
        self.trust != Trust::None
    }

    /// If it is in a git worktree, and is trusted only because the same folder of the main checkout
    /// is: that folder.
    pub fn trusted_through(&self) -> Option<&Path> {
        match &self.trust {
            Trust::MainCheckout { folder, .. } => Some(folder),
            Trust::None | Trust::Listed => None,
        }
    }

    /// Why the file sets nothing, unless it is trusted.
    pub(crate) fn untrusted_warning(&self, host: &Host) -> Option<Diagnostic> {
        (!self.is_trusted()).then(|| {
            Diagnostic::warning(
                Problem::Untrusted,
                "this project is not trusted, so its file sets nothing",
            )
            .at(Location::file(&self.path))
            .with_fix(format!("read the file and run `{}`", host.command_line("project trust")))
        })
    }

    /// The nearest one at or above the directory.
    pub(crate) fn find(inputs: &Inputs) -> Option<Self> {
        Self::find_all(inputs).next()
    }

    /// The nearest one up to the repository's root. A file above that is someone else's.
    pub(crate) fn find_to_edit(inputs: &Inputs) -> Option<Self> {
        Self::find(inputs).filter(|project| project.is_within_repository(inputs))
    }

    /// False if the directory is in a repository, and the project is above that.
    pub(crate) fn is_within_repository(&self, inputs: &Inputs) -> bool {
        let mut nearer = candidates(inputs).take_while(|other| other.root != self.root);
        !nearer.any(|other| other.is_repository())
    }

    /// A worktree's or a submodule's `.git` is a file.
    pub(super) fn is_repository(&self) -> bool {
        self.root.join(".git").exists()
    }

    /// Each one in the list of trusted projects in `home`, whether or not it still exists.
    pub(crate) fn all_listed(host: &Host, home: &Path) -> Result<Vec<Self>, Diagnostic> {
        let roots = trust::listed(&trust::read(home))?;
        let projects = roots.iter().filter_map(|root| Self::in_folder(host, root));
        Ok(projects.map(|project| Self { trust: Trust::Listed, ..project }).collect())
    }

    /// The one in `folder`, which need not exist, with the trust that the list in `home` gives it.
    pub(crate) fn at(host: &Host, home: &Path, folder: &Path) -> Result<Option<Self>, Diagnostic> {
        let list = trust::read(home);
        let given = PathBuf::from_iter(folder.components());
        // A folder in the list may have been replaced by a link since.
        let root = match trust::of(&list, &given)? {
            Trust::Listed => given,
            _ => real_path(&given).map_or(given, |real| real.components().collect()),
        };
        let trust = trust::of(&list, &root)?;
        Ok(Self::in_folder(host, &root).map(|project| Self { trust, ..project }))
    }

    /// `None` for a host without projects.
    fn in_folder(host: &Host, root: &Path) -> Option<Self> {
        let path = root.join(host.project?).join(host.config_file);
        Some(Self { root: root.to_owned(), path, trust: Trust::None })
    }

    /// Each one at or above the directory, the nearest first.
    pub(super) fn find_all(inputs: &Inputs) -> impl Iterator<Item = Self> {
        candidates(inputs).filter(|project| {
            project.path.symlink_metadata().is_ok() && !project.is_the_home(inputs)
        })
    }

    /// The nearest one that is trusted or has a file. Trust can be taken back after the file has
    /// gone, so that a new one does not inherit it.
    pub(crate) fn find_to_untrust(inputs: &Inputs, home: &Path) -> Option<Self> {
        let with_file = Self::find(inputs);
        let nearest = candidates(inputs).find(|project| {
            Some(project) == with_file.as_ref() || project.is_listed_in(home).unwrap_or(false)
        });
        nearest.or_else(|| Self::new(inputs))
    }

    /// Whether the list of trusted projects in `home` has it now.
    pub(crate) fn is_listed_in(&self, home: &Path) -> Result<bool, Diagnostic> {
        Ok(trust::of(&trust::read(home), &self.root)? == Trust::Listed)
    }

    /// Where a new one goes: at the repository's root, else in the directory.
    pub(crate) fn new(inputs: &Inputs) -> Option<Self> {
        let repository = candidates(inputs).find(Self::is_repository);
        let mut places = repository.into_iter().chain(candidates(inputs).take(1));
        // A repository's link to the home is not passed over, so that an edit can refuse it.
        places.find(|project| {
            let is_link_to_home = project.ensure_inside().is_err()
                && !homes(inputs).any(|home| project.path.starts_with(home));
            is_link_to_home || !project.is_the_home(inputs)
        })
    }

    /// The user's own file is no project's, also when dotfiles are linked to it.
    fn is_the_home(&self, inputs: &Inputs) -> bool {
        let (real, name) = (real_path(&self.path), inputs.host().config_file);
        let mut own_files =
            homes(inputs).map(|home| home.join(name)).chain(inputs.options.config_path.clone());
        real.is_some() && own_files.any(|file| real_path(&file) == real)
    }

    /// A cloned repository must not be able to aim an edit at another of the user's files.
    pub(crate) fn ensure_inside(&self) -> Result<(), Diagnostic> {
        if real_path(&self.path).is_some_and(|real| real.starts_with(&self.root)) {
            return Ok(());
        }
        Err(Diagnostic::error(
            Problem::Io,
            "a symbolic link leads out of the project, so nothing is saved",
        )
        .at(Location::file(&self.path))
        .with_fix("replace the link with a file or a folder, or edit its target yourself"))
    }
}

/// The home, and where it would be without its variable.
fn homes(inputs: &Inputs) -> impl Iterator<Item = PathBuf> {
    let usual = inputs.host().home.and_then(|home| home.locate(None, &inputs.options.environment));
    inputs.options.home.iter().cloned().chain(usual)
}

/// From the directory upwards.
pub(super) fn candidates(inputs: &Inputs) -> impl Iterator<Item = Project> {
    let host = inputs.host();
    let roots = inputs.options.directory.iter().flat_map(|directory| directory.ancestors());
    roots.map(simplified).filter_map(|root| Project::in_folder(host, root))
}

/// Where a write to `path` would land, even if that file and its folders do not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    let target = follow_links(path).ok()?;
    let existing = target.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = target.strip_prefix(existing).ok()?;
    let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
    Some(canonical(existing).ok().filter(|_| is_plain)?.join(rest))
}
