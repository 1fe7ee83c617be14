//! `project`: a file that a team commits. It sets nothing until the user trusts it, and then only
//! what is declared safe.

mod hidden;
mod search;
mod trust;
mod worktree;

use std::path::PathBuf;

pub use self::search::Project;
use self::trust::Trust;
pub(crate) use self::trust::set_trust;
use super::config_layer::{ConfigLayer, Contents, LayerKind, MaySet, WhenBroken, Writers};
use super::query::opted_out;
use super::{Credentials, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::config::ConfigFile;
use crate::declare::{FileKind, SettingInfo, Value};
use crate::report::{Diagnostic, Location};

pub(super) static KIND: LayerKind = LayerKind {
    source: Source::Project,
    may_set: MaySet::ProjectKeys,
    when_broken: WhenBroken::Error,
    credentials: Credentials { is_stored: false, may_receive_stored: false },
    writers: Writers::Unchecked,
    is_read_by_host: false,
    reset: Some("project reset"),
};
/// `project reset` would change the current directory's project, and not the file that is checked.
static CHECKED_KIND: LayerKind = LayerKind { reset: None, ..KIND };
pub(super) const NAME: &str = "the project's file";

#[derive(Default)]
pub(crate) struct ProjectFile {
    /// The nearest one, which the `project` commands mean.
    pub found: Option<Project>,
    /// The nearest one that is trusted. Only its file counts.
    trusted: Option<Project>,
    layers: Vec<ConfigLayer>,
    trust_file: Option<ConfigFile>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl SourceReader for ProjectFile {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..SourceInfo::new("project", "the project", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        if let Some(path) = inputs.options.checked_path(FileKind::Project) {
            let contents = Contents::new(ConfigFile::read(path, None), NAME);
            let layers = vec![ConfigLayer::new(&CHECKED_KIND, contents, inputs)];
            return Self { layers, ..Self::default() };
        }
        let earlier_layer = earlier.and_then(|own| own.trusted.as_ref().and(own.layers.last()));
        let earlier_file = earlier_layer.map(|layer| &layer.contents.file);
        // Before the search, which would miss a file that an editor has moved away for a moment.
        let settled = earlier_file.map(|file| ConfigFile::read(&file.document.path, Some(file)));
        let mut projects = Project::find_all(inputs).peekable();
        if projects.peek().is_none() {
            return Self::default();
        }
        let earlier_trust = earlier.and_then(|own| own.trust_file.as_ref());
        let home = inputs.options.home.as_ref().ok();
        let trust_file = home.map(|home| ConfigFile::read(&trust::path(home), earlier_trust));

        let mut own = Self::default();
        for mut project in projects {
            let trust = match &trust_file {
                Some(file) => trust::of(file, project.root()),
                None => Ok(Trust::None),
            };
            project.trust = trust.unwrap_or_else(|error| {
                own.errors = vec![error];
                // A running process keeps the last good answer.
                match earlier.and_then(|own| own.trusted.as_ref()) {
                    Some(before) if before.root() == project.root() => before.trust.clone(),
                    _ => Trust::None,
                }
            });
            own.found.get_or_insert_with(|| project.clone());
            if project.is_trusted() {
                own.trusted = Some(project);
                break;
            }
        }
        if let Some(nearest) = own.found.as_ref().filter(|nearest| !nearest.is_trusted()) {
            if own.errors.is_empty() {
                own.warnings.extend(nearest.untrusted_warning(inputs.host()));
            }
            let unread = Contents::new(ConfigFile::unread(nearest.path()), NAME);
            let contents = Contents { is_trusted: Some(false), ..unread };
            own.layers.push(ConfigLayer::new(&KIND, contents, inputs));
        }
        if let Some(project) = &own.trusted {
            let mut way_out = format!("run `{}`", inputs.host().command_line("project untrust"));
            if own.found != own.trusted || project.trusted_through().is_some() {
                let listed = project.trusted_through().unwrap_or(project.root());
                way_out += &format!(" in {}", Location::file(listed));
            }
            let read = Contents::new(ConfigFile::read(project.path(), settled.as_ref()), NAME);
            let contents = Contents { is_trusted: Some(true), way_out: Some(way_out), ..read };
            own.layers.push(ConfigLayer::new(&KIND, contents, inputs));
        }
        Self { trust_file, ..own }
    }

    fn read(&self, query: &mut Query<'_>) {
        self.layers.iter().for_each(|layer| layer.add_row(query));
        // The project may be trusted, and may have opted out.
        if !self.errors.is_empty()
            && self.trusted.is_none()
            && query.subject.setting().is_some_and(SettingInfo::is_project_opt_out)
        {
            let row = Layer::new(Source::Project, None, "");
            query.add(opted_out(row, "the list of trusted projects cannot be read"));
        }
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.layers
    }

    fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The file, each nearer place where one could appear, and what its trust rests on.
    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let Some(last) = self.trusted.clone().or_else(|| farthest_to_watch(inputs)) else {
            return Vec::new();
        };
        let nearer = search::candidates(inputs)
            .take_while(|project| project.root().starts_with(last.root()));
        let mut paths = Vec::from_iter(nearer.map(|project| project.path().to_owned()));
        paths.extend(inputs.options.home.iter().map(|home| trust::path(home)));
        if let Trust::MainCheckout { pointers, .. } = last.trust {
            paths.extend(pointers);
        }
        paths
    }
}

/// While no project applies. A trusted folder counts even if it is gone, since it may be cloned again.
fn farthest_to_watch(inputs: &Inputs) -> Option<Project> {
    let home = inputs.options.home.as_deref().ok();
    let listed = home.and_then(|home| trust::listed(&trust::read(home)).ok()).unwrap_or_default();
    let trusted =
        search::candidates(inputs).filter(|own| listed.iter().any(|root| root == own.root()));
    let places = trusted.chain(Project::find_all(inputs)).chain(Project::new(inputs));
    places.min_by_key(|project| project.root().components().count())
}

/// What a project's file sets, or would set if it were trusted.
#[derive(Debug)]
#[non_exhaustive]
pub struct ProjectContents {
    /// Each key that a project may set, as it is written, with its value in the file's sense.
    pub values: Vec<(String, Value)>,
    /// What is ignored, or why the file cannot be read.
    pub diagnostics: Vec<Diagnostic>,
}

impl ProjectContents {
    pub(crate) fn read(project: &Project, inputs: &Inputs) -> Self {
        let home = inputs.options.home.as_deref().ok();
        let contents = Contents::new(ConfigFile::read(project.path(), None), NAME);
        let layer = ConfigLayer::new(&KIND, contents, inputs);
        let mut diagnostics = [&layer.warnings[..], &layer.errors].concat();
        diagnostics.extend(home.and_then(|home| project.is_listed_in(home).err()));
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
