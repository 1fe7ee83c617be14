//! The source `profile`: named sets of values that a program selects. Each is a file of its own, or
//! a table in the user's config file.

use std::path::PathBuf;

use super::config_layer::{ConfigLayer, Contents, LayerKind};
use super::{Credentials, EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader, config};
use crate::config::{ConfigFile, ConfigValue};
use crate::report::{Diagnostic, Problem, closest};
use crate::text::quoted;

/// A profile that the host has asked for.
#[derive(Debug, Clone)]
pub(crate) struct Profile {
    pub name: String,
    /// The profile's file. If this is `None`, the profile is a table in the user's config file.
    pub file: Option<PathBuf>,
}

static TABLE_KIND: LayerKind = LayerKind { source: Source::Profile, reset: None, ..config::KIND };
static FILE_KIND: LayerKind = LayerKind {
    credentials: Credentials { is_stored: true, may_receive_stored: false },
    is_read_by_host: false,
    ..TABLE_KIND
};

pub(crate) struct Profiles {
    layers: Vec<ConfigLayer>,
    /// A warning for each selected profile whose table does not exist. Only a strict load treats
    /// these as errors.
    pub missing: Vec<Diagnostic>,
}

impl SourceReader for Profiles {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..SourceInfo::new("profile", "a profile", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let (mut layers, mut missing) = (Vec::new(), Vec::new());
        for (index, profile) in inputs.options.profiles.iter().rev().enumerate() {
            let (kind, file, table) = match &profile.file {
                Some(path) => {
                    let earlier_file =
                        earlier.map(|profiles| &profiles.layers[index].contents.file);
                    (&FILE_KIND, ConfigFile::read(path, earlier_file), Vec::new())
                }
                None => {
                    let parent = inputs.host().profiles.unwrap_or_default();
                    missing.extend(missing_table(&inputs.config, parent, &profile.name));
                    (
                        &TABLE_KIND,
                        inputs.config.clone(),
                        vec![parent.to_owned(), profile.name.clone()],
                    )
                }
            };
            let name = format!("the profile {}", quoted(&profile.name));
            let way_out = Some(format!("leave {name} out"));
            let contents =
                Contents { table, shows_name: true, way_out, ..Contents::new(file, name) };
            layers.push(ConfigLayer::new(kind, contents, inputs));
        }
        missing.reverse();
        Self { layers, missing }
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.layers
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.missing
    }
}

fn missing_table(file: &ConfigFile, parent: &str, name: &str) -> Option<Diagnostic> {
    let root = ConfigValue::root(&file.document);
    let profiles = root.get(parent);
    if file.error.is_some() || profiles.and_then(|profiles| profiles.get(name)?.table()).is_some() {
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
