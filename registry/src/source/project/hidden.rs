//! What a project further up, such as a monorepo's root, loses to the nearest trusted one.

use super::trust::{self, Trust};
use super::{Project, ProjectFile, search};
use crate::config::ConfigFile;
use crate::declare::Value;
use crate::report::{Diagnostic, Location, Problem};
use crate::source::{ConfigLayer, Inputs, Source};
use crate::text::quoted_key;

struct Entry {
    /// As it is declared, however the file spells it.
    key: String,
    value: Value,
    location: Location,
}

impl ProjectFile {
    /// A note for each key that a file further up sets, unless the file that applies has the same
    /// value. With a `name`, only the notes about that. It reads those files.
    pub fn hidden_keys(&self, inputs: &Inputs, name: Option<&str>) -> Vec<Diagnostic> {
        let (Some(nearest), Some(layer)) = (&self.trusted, self.layers.last()) else {
            return Vec::new();
        };
        let mut hidden = Vec::new();
        for project in self.projects_above(nearest, inputs) {
            let file = ConfigFile::read(project.path(), None);
            hidden.extend(entries(&inputs.layer_of(Source::Project, &file.document), inputs));
        }
        for own in entries(layer, inputs) {
            hidden.retain(|entry| entry.key != own.key || entry.value != own.value);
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

    /// Those in the same repository, and any others that are trusted.
    fn projects_above(&self, nearest: &Project, inputs: &Inputs) -> Vec<Project> {
        let is_trusted = |project: &Project| {
            let trust = self.trust_file.as_ref().map(|list| trust::of(list, project.root()));
            matches!(trust, Some(Ok(trust)) if trust != Trust::None)
        };
        let repository = search::candidates(inputs).find(Project::is_repository);
        let is_in_repository = |project: &Project| {
            repository.as_ref().is_some_and(|own| project.root().starts_with(own.root()))
        };
        let above =
            Project::find_all(inputs).filter(|other| !other.root().starts_with(nearest.root()));
        // A worktree may lie inside its main checkout, whose file is only another version of its own.
        let others = above.filter(|other| Some(other.root()) != nearest.trusted_through());
        others.filter(|other| is_in_repository(other) || is_trusted(other)).collect()
    }
}

/// Those that are valid, and that a project may set.
fn entries(layer: &ConfigLayer, inputs: &Inputs) -> Vec<Entry> {
    let root = layer.whole_file();
    let entries = layer.values(&inputs.catalog).into_iter().flatten().map(|(written, value)| {
        // A key with a part in quotes is not found, and is then placed at the whole file.
        let location = root.find(written.split('.')).unwrap_or(root).location();
        Entry { key: declared_key(&written, inputs), value, location }
    });
    entries.collect()
}

/// One spelling for all the names of a flag, a setting or a table's key.
fn declared_key(name: &str, inputs: &Inputs) -> String {
    if let Ok(Some(key)) = inputs.tables.lookup(name, &inputs.catalog) {
        return key.name();
    }
    let key = inputs.catalog.find(name).and_then(|found| found.key(inputs.host()));
    key.unwrap_or_else(|_| name.to_owned())
}
