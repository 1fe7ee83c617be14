//! Notes about project files that have no effect. Only the nearest trusted project's file applies.
//! That file hides every project file in a folder above it, such as a file at the root of a
//! monorepo, except for its opt-outs.

use super::trust::{self, Trust};
use super::{Project, Projects, search};
use crate::load::{Inputs, Layer};
use crate::model::{Diagnostic, Location, Problem, Value};
use crate::text::quoted_key;
use crate::toml::ConfigFile;

struct Entry {
    /// The config key as it is declared. The file may spell the key differently.
    key: String,
    value: Value,
    location: Location,
}

impl Projects {
    /// Reads the project files in the folders above the trusted project, and returns a note for
    /// each config key in those files. Skips a key if the trusted project's file gives it the same
    /// value. If `name` is given, only keys at or below that name are reported.
    pub fn hidden_keys(
        &self,
        layers: &[Layer],
        inputs: &Inputs,
        name: Option<&str>,
    ) -> Vec<Diagnostic> {
        let Some(trusted_project) = self.trusted.first() else {
            return Vec::new();
        };
        let mut hidden_entries = Vec::new();
        for project in self.projects_above(trusted_project, inputs) {
            for (source, path) in project.files() {
                let file = ConfigFile::read(path, None);
                hidden_entries.extend(entries(&inputs.layer_of(source, &file.document), inputs));
            }
        }
        for applied_entry in layers.iter().flat_map(|layer| entries(layer, inputs)) {
            hidden_entries.retain(|entry| {
                entry.key != applied_entry.key || entry.value != applied_entry.value
            });
        }
        if let Some(name) = name {
            let wanted_key = declared_key(name, inputs);
            hidden_entries.retain(|entry| {
                entry.key == wanted_key || entry.key.starts_with(&format!("{wanted_key}."))
            });
        }

        let applied_file = Location::file(trusted_project.main_path());
        let notes = hidden_entries.into_iter().map(|Entry { key, location, .. }| {
            let message =
                format!("{} is hidden by the nearer file {applied_file}", quoted_key(&key));
            Diagnostic::note(Problem::Overridden, message)
                .at(location)
                .about(key)
                .with_fix("only one project's file counts, so copy it there if it should apply")
        });
        notes.collect()
    }

    /// The projects above `trusted_project`. Only trusted projects and projects in the same
    /// repository count.
    fn projects_above(&self, trusted_project: &Project, inputs: &Inputs) -> Vec<Project> {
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
        let outer_projects = Project::find_all(inputs)
            .filter(|project| !project.root().starts_with(trusted_project.root()));
        // A git worktree may lie inside its main checkout. The main checkout's file is then just
        // another version of the same file, so skip the main checkout.
        let distinct_projects = outer_projects
            .filter(|project| Some(project.root()) != trusted_project.trusted_through());
        distinct_projects
            .filter(|project| is_in_repository(project) || is_trusted(project))
            .collect()
    }
}

/// The valid entries of `layer`, without the keys that projects may not set.
fn entries(layer: &Layer, inputs: &Inputs) -> Vec<Entry> {
    let root = layer.whole_file();
    let entries =
        layer.values(&inputs.catalog).into_iter().flatten().map(|(written_key, value)| {
            // This lookup fails for a key with quotes, such as `a."b.c"`. The note then points at
            // the file, without a line.
            let location = root.find(written_key.split('.')).unwrap_or(root).location();
            Entry { key: declared_key(&written_key, inputs), value, location }
        });
    entries.collect()
}

/// Converts `name` to its declared config key. `name` may refer to a flag, a setting or a table's
/// key.
fn declared_key(name: &str, inputs: &Inputs) -> String {
    inputs.catalog.find(name).map_or_else(|_| name.to_owned(), |target| target.key_or_variable())
}
