//! `profile`: named layers that a host adds, each a file or a table of the user's file.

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
    /// With none, it is a table of the user's file.
    pub file: Option<PathBuf>,
}

static TABLE: LayerKind = LayerKind { source: Source::Profile, reset: None, ..config::KIND };
static FILE: LayerKind = LayerKind {
    credentials: Credentials { is_stored: true, may_receive_stored: false },
    is_read_by_host: false,
    ..TABLE
};

pub(crate) struct Profiles {
    layers: Vec<ConfigLayer>,
    /// A warning for each table that is not there. Only a strict load fails on it.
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
                    let known = earlier.map(|all| &all.layers[index].contents.file);
                    (&FILE, ConfigFile::read(path, known), Vec::new())
                }
                None => {
                    let parent = inputs.host().profiles.unwrap_or_default();
                    missing.extend(missing_table(&inputs.config, parent, &profile.name));
                    (&TABLE, inputs.config.clone(), vec![parent.to_owned(), profile.name.clone()])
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
