//! Notes about project files that have no effect. Only the nearest trusted project's file applies,
//! so it hides any file further up, such as one at the root of a monorepo.

use super::trust::{self, Trust};
use super::{Project, ProjectFile, search};
use crate::config::ConfigFile;
use crate::declare::Value;
use crate::report::{Diagnostic, Location, Problem};
use crate::source::{ConfigLayer, Inputs, Source};
use crate::text::quoted_key;

struct Entry {
    /// The key as it is declared, which may differ from its spelling in the file.
    key: String,
    value: Value,
    location: Location,
}

impl ProjectFile {
    /// Reads the project files further up, and returns a note for each key that they set. A key is
    /// skipped if the file that applies gives it the same value. If `name` is given, only keys at
    /// or below that name are reported.
    pub fn hidden_keys(&self, inputs: &Inputs, name: Option<&str>) -> Vec<Diagnostic> {
        let (Some(nearest), Some(layer)) = (&self.trusted, self.layers.last()) else {
            return Vec::new();
        };
        let mut hidden = Vec::new();
        for project in self.projects_above(nearest, inputs) {
            let file = ConfigFile::read(project.path(), None);
            hidden.extend(entries(&inputs.layer_of(Source::Project, &file.document), inputs));
        }
        for applied in entries(layer, inputs) {
            hidden.retain(|entry| entry.key != applied.key || entry.value != applied.value);
        }
        if let Some(name) = name {
            let wanted = declared_key(name, inputs);
            hidden.retain(|entry| {
                entry.key == wanted || entry.key.starts_with(&format!("{wanted}."))
            });
        }

        let nearest = Location::file(nearest.path());
        let notes = hidden.into_iter().map(|Entry { key, location, .. }| {
            let message = format!("{} is hidden by the nearer file {nearest}", quoted_key(&key));
            Diagnostic::note(Problem::Overridden, message)
                .at(location)
                .with_fix("only one project's file counts, so copy it there if it should apply")
        });
        notes.collect()
    }

    /// The projects above `nearest` that are worth a note: those in the same repository, and any
    /// others that are trusted.
    fn projects_above(&self, nearest: &Project, inputs: &Inputs) -> Vec<Project> {
        let is_trusted = |project: &Project| {
            let trust = self.trust_file.as_ref().map(|list| trust::of(list, project.root()));
            matches!(trust, Some(Ok(trust)) if trust != Trust::None)
        };
        let repository = search::candidates(inputs).find(Project::is_repository);
        let is_in_repository = |project: &Project| {
            repository
                .as_ref()
                .is_some_and(|repository| project.root().starts_with(repository.root()))
        };
        let above =
            Project::find_all(inputs).filter(|other| !other.root().starts_with(nearest.root()));
        // A git worktree may lie inside its main checkout. The main checkout's file is then just
        // another version of the same file, so skip it.
        let others = above.filter(|other| Some(other.root()) != nearest.trusted_through());
        others.filter(|other| is_in_repository(other) || is_trusted(other)).collect()
    }
}

/// The entries of `layer` that are valid and that a project may set.
fn entries(layer: &ConfigLayer, inputs: &Inputs) -> Vec<Entry> {
    let root = layer.whole_file();
    let entries = layer.values(&inputs.catalog).into_iter().flatten().map(|(written, value)| {
        // This lookup fails for a key with a quoted part. The note then points at the file, without
        // a line.
        let location = root.find(written.split('.')).unwrap_or(root).location();
        Entry { key: declared_key(&written, inputs), value, location }
    });
    entries.collect()
}

/// The declared config key for `name`, which may be any name of a flag, a setting or a table's key.
fn declared_key(name: &str, inputs: &Inputs) -> String {
    if let Ok(Some(key)) = inputs.tables.lookup(name, &inputs.catalog) {
        return key.name();
    }
    let key = inputs.catalog.find(name).and_then(|found| found.key(inputs.host()));
    key.unwrap_or_else(|_| name.to_owned())
}
