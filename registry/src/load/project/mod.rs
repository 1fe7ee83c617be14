//! Projects: a config file that a team commits to its repository. The file has no
//! effect until the user adds the project to the list of trusted projects (the "trust list"). Even
//! then the file can set only the flags, settings and table keys that are declared safe for
//! projects. A local file beside it holds one user's choices, under the same trust and limits.

mod hidden;
mod search;
mod trust;
mod worktree;

#[cfg(feature = "watch")]
use std::path::PathBuf;

pub use self::search::Project;
use self::trust::Trust;
pub(crate) use self::trust::set_trust;
pub use self::worktree::{Worktree, is_repository};
use super::Inputs;
use super::files::PreviousFiles;
use super::layer::{Contents, Layer, LayerKind, MaySet, Writers};
use crate::declare::FileKind;
use crate::model::{Diagnostic, Location, Severity, Source, Value};
use crate::toml::ConfigFile;

static KIND: LayerKind = LayerKind {
    source: Source::Project,
    may_set: MaySet::ProjectKeys,
    is_stored: false,
    may_receive_stored: false,
    writers: Writers::Unchecked,
    is_read_by_host: false,
    reset: Some("project reset"),
};
/// Used when the user passes a project file to the `check` command. Messages must not suggest
/// `project reset`: it edits the current project's file, which may be a different file.
static CHECK_COMMAND_KIND: LayerKind = LayerKind { reset: None, ..KIND };
/// The file of a trusted project above the one that applies.
static OUTER_KIND: LayerKind = LayerKind { may_set: MaySet::ProjectOptOuts, ..CHECK_COMMAND_KIND };
static LOCAL_KIND: LayerKind =
    LayerKind { source: Source::Local, reset: Some("project reset --local"), ..KIND };
static OUTER_LOCAL_KIND: LayerKind = LayerKind { source: Source::Local, ..OUTER_KIND };

pub(super) fn kind(source: Source) -> &'static LayerKind {
    if source == Source::Local { &LOCAL_KIND } else { &KIND }
}

fn outer_kind(source: Source) -> &'static LayerKind {
    if source == Source::Local { &OUTER_LOCAL_KIND } else { &OUTER_KIND }
}

pub(super) fn name(source: Source) -> &'static str {
    if source == Source::Local { "the project's local file" } else { "the project's file" }
}

/// The projects at and above the working directory.
#[derive(Debug, Default)]
pub(crate) struct Projects {
    /// The nearest project, trusted or not. The `project` commands act on this project.
    pub nearest: Option<Project>,
    /// The trusted projects, nearest first. The first one's file applies, and so do the opt-outs of
    /// the others.
    trusted: Vec<Project>,
    trust_file: Option<ConfigFile>,
    /// Why the list of trusted projects cannot be read.
    pub(super) error: Option<Diagnostic>,
    /// The warning that the nearest project is not trusted.
    pub(super) warning: Option<Diagnostic>,
}

impl Projects {
    /// Finds the projects, and reads their layers: the local files first, and each kind nearest first.
    pub(super) fn load(
        inputs: &Inputs,
        previous: Option<&Self>,
        previous_files: &PreviousFiles<'_>,
    ) -> (Self, Vec<Layer>) {
        if let Some(path) = inputs.options.checked_path(FileKind::Project) {
            let contents = Contents::new(ConfigFile::read(path, None), name(Source::Project));
            return (Self::default(), vec![Layer::new(&CHECK_COMMAND_KIND, contents, inputs)]);
        }
        // Reread the previously loaded files before the search. An editor may move a file away for
        // a moment while saving. `ConfigFile::read` waits for the file to return, but the search
        // does not wait.
        let reread_files = Vec::from_iter(
            previous_files.iter().map(|file| previous_files.read(&file.document.path)),
        );
        let (mut projects, mut layers) = (Self::search(inputs, previous), Vec::new());
        if let Some(nearest) = projects.nearest.as_ref().filter(|nearest| !nearest.is_trusted()) {
            if projects.error.is_none() {
                projects.warning = nearest.untrusted_warning(inputs.host());
            }
            for (source, path) in nearest.files() {
                let empty_contents = Contents::new(ConfigFile::skipped(path), name(source));
                let contents = Contents { is_trusted: Some(false), ..empty_contents };
                layers.push(Layer::new(kind(source), contents, inputs));
            }
        }
        for (position, project) in projects.trusted.iter().enumerate() {
            let mut untrust_hint =
                format!("run `{}`", inputs.host().command_line("project untrust"));
            if projects.nearest.as_ref() != Some(project) || project.trusted_through().is_some() {
                let trusted_folder = project.trusted_through().unwrap_or(project.root());
                untrust_hint += &format!(" in {}", Location::file(trusted_folder));
            }
            for (source, path) in project.files() {
                let reread_file = reread_files.iter().find(|file| file.is_at(path));
                let file = reread_file.cloned().unwrap_or_else(|| previous_files.read_new(path));
                let contents = Contents {
                    is_trusted: Some(true),
                    other_way_to_unset: Some(untrust_hint.clone()),
                    ..Contents::new(file, name(source))
                };
                let kind = if position == 0 { kind(source) } else { outer_kind(source) };
                layers.push(Layer::new(kind, contents, inputs));
            }
        }
        layers.sort_by_key(|layer| layer.source().rank());
        (projects, layers)
    }

    /// Watches the project's file, the trust list, and each nearer path where a project file could
    /// appear. If a worktree inherits its trust, its git files are watched too.
    #[cfg(feature = "watch")]
    pub(super) fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let Some(farthest) = self.trusted.last().cloned().or_else(|| farthest_to_watch(inputs))
        else {
            return Vec::new();
        };
        let nearer_projects = search::candidates(inputs)
            .take_while(|project| project.root().starts_with(farthest.root()));
        let mut paths = Vec::from_iter(
            nearer_projects
                .flat_map(|project| [project.path(), project.local_path()].map(PathBuf::from)),
        );
        paths.extend(inputs.options.home.iter().map(|home| trust::path(home)));
        for project in &self.trusted {
            if let Trust::MainCheckout { pointers, .. } = &project.trust {
                paths.extend_from_slice(pointers);
            }
        }
        paths
    }

    /// Finds the nearest project and the trusted ones. It reads no project's file.
    fn search(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let mut projects = Project::find_possible(inputs).peekable();
        if projects.peek().is_none() {
            return Self::default();
        }
        let previous_trust = previous.and_then(|previous| previous.trust_file.as_ref());
        let home = inputs.options.home.as_ref().ok();
        let trust_file = home.map(|home| ConfigFile::read(&trust::path(home), previous_trust));
        let mut settings = inputs.catalog.settings();
        let has_opt_outs = settings.any(|info| info.is_opt_out() && info.is_for_projects());

        let mut found = Self::default();
        for mut project in projects {
            let trust = match &trust_file {
                Some(file) => trust::of(file, project.root()),
                None => Ok(Trust::None),
            };
            project.trust = trust.unwrap_or_else(|error| {
                found.error = Some(error.with_severity(Severity::Error));
                // The trust list cannot be read, so a running process keeps trusting the projects
                // that it trusted before.
                let mut trusted_before = previous.iter().flat_map(|previous| &previous.trusted);
                let before = trusted_before.find(|before| before.root() == project.root());
                before.map_or(Trust::None, |before| before.trust.clone())
            });
            // A folder that cannot be read matters only if the user has trusted it.
            if !project.is_trusted() && !project.has_file() {
                continue;
            }
            found.nearest.get_or_insert_with(|| project.clone());
            // A worktree may lie inside its main checkout, whose file is then only another version
            // of the same file.
            let is_main_checkout =
                found.trusted.iter().any(|inner| inner.trusted_through() == Some(project.root()));
            if project.is_trusted() && !is_main_checkout {
                found.trusted.push(project);
                if !has_opt_outs {
                    break;
                }
            }
        }
        Self { trust_file, ..found }
    }
}

/// The outermost project folder to watch while no trusted project applies. A trusted folder counts
/// even if it has no config file now, since the repository may be cloned into that folder again.
#[cfg(feature = "watch")]
fn farthest_to_watch(inputs: &Inputs) -> Option<Project> {
    let home = inputs.options.home.as_deref().ok();
    let listed = home.and_then(|home| trust::listed(&trust::read(home)).ok()).unwrap_or_default();
    let trusted = search::candidates(inputs)
        .filter(|project| listed.iter().any(|root| root == project.root()));
    let candidates_to_watch = trusted.chain(Project::find_all(inputs)).chain(Project::new(inputs));
    candidates_to_watch.min_by_key(|project| project.root().components().count())
}

/// What a project's file sets, or would set if the project were trusted.
#[derive(Debug)]
#[non_exhaustive]
pub struct ProjectContents {
    /// The keys and values, spelt as in the file. Keys that a project may not set are left out.
    pub values: Vec<(String, Value)>,
    /// Warnings about the keys that are ignored, or the reason why the file cannot be read.
    pub diagnostics: Vec<Diagnostic>,
}

impl ProjectContents {
    pub(crate) fn read(project: &Project, source: Source, inputs: &Inputs) -> Self {
        let home = inputs.options.home.as_deref().ok();
        let contents = Contents::new(ConfigFile::read(project.path_of(source), None), name(source));
        let layer = Layer::new(kind(source), contents, inputs);
        let mut diagnostics = [&layer.warnings[..], &layer.errors].concat();
        if source == Source::Project {
            diagnostics.extend(home.and_then(|home| project.is_listed_in(home).err()));
        }
        let mut values = Vec::new();
        for value in layer.values(&inputs.catalog) {
            match value {
                Ok(value) => values.push(value),
                Err(error) => diagnostics.push(error),
            }
        }
        Self { values, diagnostics }
    }
}
