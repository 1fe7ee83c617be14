//! `profile`: named layers that a host adds, each a file or a table of the user's file.

use std::path::PathBuf;

use super::entries::Entries;
use super::{Advice, Credentials, EntryKind, Inputs, Kind, Meaning, Provider, Query, Source};
use crate::config::{ConfigFile, ConfigValue};
use crate::report::{Diagnostic, Location, Problem, closest};
use crate::text::quoted;

/// A profile that the host has asked for.
#[derive(Debug)]
pub(crate) struct Profile {
    pub name: String,
    /// With none, it is a table of the user's file.
    pub file: Option<PathBuf>,
}

pub(crate) struct Profiles {
    /// In the order that they were added.
    layers: Vec<Entries>,
    files: Vec<PathBuf>,
    /// Why the first table that is not there cannot be used. Only a strict load fails on it.
    pub missing: Option<Diagnostic>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Provider for Profiles {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                credentials: Credentials { is_stored: true, may_receive_stored: false },
                is_logged: true,
                ..Meaning::new("profile", "a profile", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let mut all = Self {
            layers: Vec::new(),
            files: Vec::new(),
            missing: None,
            errors: Vec::new(),
            warnings: Vec::new(),
        };
        for (index, profile) in inputs.options.profiles.iter().enumerate() {
            let mut entries = match &profile.file {
                Some(path) => {
                    let file = ConfigFile::read(path, earlier.map(|all| &all.layers[index].file));
                    all.files.push(path.clone());
                    all.errors.extend(file.error.clone());
                    Entries::new(file, Vec::new(), &inputs.catalog, None)
                }
                None => {
                    let parent = inputs.host().profiles.unwrap_or_default();
                    let missing = missing_table(&inputs.config, parent, &profile.name);
                    all.warnings.extend(missing.clone());
                    all.missing = all.missing.or(missing);
                    let table = vec![parent.to_owned(), profile.name.clone()];
                    Entries::new(inputs.config.clone(), table, &inputs.catalog, None)
                }
            };
            all.warnings.append(&mut entries.warnings);
            all.layers.push(entries);
        }
        all
    }

    fn read(&self, query: &mut Query<'_>) {
        let subject = query.subject;
        for (profile, entries) in query.inputs.options.profiles.iter().zip(&self.layers).rev() {
            let Some(mut layer) = entries.layer(Source::Profile, query) else { return };
            if profile.file.is_none() {
                layer.credentials = Credentials::TRUSTED_FILE;
            }
            let name = format!("the profile {}", quoted(&profile.name));
            query.add(layer.with_remark_prefix(&name).with_advice(|layer| {
                let place = layer.location().map(Location::to_string).unwrap_or_default();
                Advice::choice(
                    name.clone(),
                    subject,
                    layer.value(),
                    format!("change {place} or leave {name} out"),
                )
            }));
        }
    }

    fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn watched_paths(&self, _: &Inputs) -> Vec<PathBuf> {
        self.files.clone()
    }
}

fn missing_table(file: &ConfigFile, parent: &str, name: &str) -> Option<Diagnostic> {
    let root = ConfigValue::root(&file.document);
    let profiles = root.get(parent);
    if file.error.is_some() || profiles.and_then(|all| all.get(name)?.table()).is_some() {
        return None;
    }
    let others = profiles.into_iter().flat_map(ConfigValue::entries).map(|(other, _)| other);
    let fix = match closest(name, others.filter(|&other| other != name)) {
        Some(meant) => format!("did you mean {}?", quoted(meant)),
        None => format!("add its table under [{parent}]"),
    };
    let message = format!("no profile is called {}", quoted(name));
    Some(Diagnostic::warning(Problem::UnknownName, message).at(root.location()).with_fix(fix))
}
