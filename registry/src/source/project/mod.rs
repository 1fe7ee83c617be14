//! `project`: a file that a team commits. It sets nothing until the user trusts it, and then only
//! what is declared safe.

mod search;
mod trust;

use std::path::{Path, PathBuf};

pub use self::search::Project;
pub(crate) use self::trust::set_trust;
use super::entries::Entries;
use super::{Advice, EntryKind, Inputs, Kind, Layer, Meaning, Provider, Query, Source};
use crate::catalog::Catalog;
use crate::config::{ConfigFile, ConfigValue, keys};
use crate::declare::Value;
use crate::report::{Diagnostic, Location, Problem};
use crate::text::quoted;

const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub(crate) struct ProjectFile {
    /// The nearest one, which the `project` commands mean.
    pub found: Option<Project>,
    /// The nearest one that is trusted. Only its file is read.
    trusted: Option<Project>,
    entries: Option<Entries>,
    trust_file: Option<ConfigFile>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Provider for ProjectFile {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..Meaning::new("project", "the project", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let earlier_file =
            earlier.and_then(|own| own.entries.as_ref()).map(|entries| &entries.file);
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
            let listed = match &trust_file {
                Some(file) => trust::is_trusted(file, project.root()),
                None => Ok(false),
            };
            project.is_trusted = listed.unwrap_or_else(|error| {
                own.errors = vec![error];
                // A running process keeps the last good answer.
                let before = earlier.and_then(|own| own.trusted.as_ref());
                before.is_some_and(|before| before.root() == project.root())
            });
            own.found.get_or_insert_with(|| project.clone());
            if project.is_trusted {
                own.trusted = Some(project);
                break;
            }
        }
        if let Some(nearest) = &own.found
            && own.errors.is_empty()
        {
            own.warnings.extend(nearest.distrust(inputs.host()));
        }
        if let Some(project) = &own.trusted {
            let file = ConfigFile::read(project.path(), settled.as_ref());
            own.errors.extend(file.error.clone());
            let mut entries = read_entries(file, &inputs.catalog);
            own.warnings.extend(warnings(&mut entries, &inputs.catalog));
            own.entries = Some(entries);
        }
        Self { trust_file, ..own }
    }

    fn read(&self, query: &mut Query<'_>) {
        let (subject, host) = (query.subject, query.inputs.host());
        if !subject.is_for_projects() {
            return;
        }
        if let Some(nearest) = self.found.as_ref().filter(|nearest| !nearest.is_trusted) {
            let place = Location::file(nearest.path());
            query.add(Layer::new(Source::Project, None, "not trusted").at(place));
        }
        let (Some(project), Some(entries)) = (&self.trusted, &self.entries) else { return };
        let Some(layer) = entries.layer(Source::Project, query) else { return };
        query.add(layer.with_advice(|layer| {
            let place = layer.location().map(Location::to_string).unwrap_or_default();
            let mut undo =
                format!("change {place} or run `{}`", host.command_line("project untrust"));
            if self.found != self.trusted {
                undo += &format!(" in {}", Location::file(project.root()));
            }
            Advice::choice("the project's file".to_owned(), subject, layer.value(), undo)
        }));
    }

    fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The file, and each nearer place where one could appear.
    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let farthest = self.trusted.clone().or_else(|| Project::find_all(inputs).last());
        let Some(last) = farthest.or_else(|| Project::new(inputs)) else {
            return Vec::new();
        };
        let nearer = search::candidates(inputs)
            .take_while(|project| project.root().starts_with(last.root()));
        let trust_file = inputs.options.home.iter().map(|home| trust::path(home));
        nearer.map(|project| project.path().to_owned()).chain(trust_file).collect()
    }
}

fn read_entries(file: ConfigFile, catalog: &Catalog) -> Entries {
    Entries::new(file, Vec::new(), catalog, Some("project reset"))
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
    pub(crate) fn read(project: &Project, catalog: &Catalog, home: Option<&Path>) -> Self {
        let mut entries = read_entries(ConfigFile::read(project.path(), None), catalog);
        let mut diagnostics = warnings(&mut entries, catalog);
        diagnostics.extend(entries.file.error.clone());
        diagnostics.extend(home.and_then(|home| project.is_listed_in(home).err()));
        let mut values = Vec::new();
        for key in keys(ConfigValue::root(&entries.file.document), catalog) {
            let found = key.index.map(|index| catalog.named(index, true));
            let Some(found) = found.filter(|found| found.subject.is_for_projects()) else {
                continue;
            };
            match key.value.raw().map_or(Ok(None), |node| found.read_node(node)) {
                Ok(value) => values.extend(
                    value.map(|value| (key.name, found.subject.rule().in_file_sense(value))),
                ),
                // The flags' table has been checked already.
                Err(_) if key.is_among_flags => {}
                Err(error) => diagnostics.push(error.at(key.value.location())),
            }
        }
        Self { values, diagnostics }
    }
}

/// Takes those about the flags' table, and adds one for each key that a project may not set.
fn warnings(entries: &mut Entries, catalog: &Catalog) -> Vec<Diagnostic> {
    let mut warnings = std::mem::take(&mut entries.warnings);
    let mut ignored = keys(ConfigValue::root(&entries.file.document), catalog);
    ignored.retain(|key| match key.index {
        Some(index) => !catalog.subject(index).is_for_projects(),
        None => !key.is_among_flags,
    });
    for (number, key) in ignored.iter().enumerate().take(MOST_WARNINGS + 1) {
        let place = key.value.location();
        let message = match number {
            _ if key.index.is_none()
                && warnings.iter().any(|other| other.location() == Some(&place)) =>
            {
                continue;
            }
            MOST_WARNINGS => format!(
                "{} more keys that a project may not set start here",
                ignored.len() - number
            ),
            _ => format!("a project may not set {}, so it is ignored", quoted(&key.name)),
        };
        let fix = format!("remove it, or move it to your own {}", catalog.host().config_file);
        warnings.push(Diagnostic::warning(Problem::UnknownName, message).at(place).with_fix(fix));
    }
    warnings
}
