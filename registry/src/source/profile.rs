//! The `profile` source: named sets of values that a program selects. Each profile is either a
//! separate file or a table in the user's config file.

use std::path::PathBuf;

use super::config_layer::{ConfigLayer, Contents, LayerKind};
use super::{CredentialRules, EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader, config};
use crate::config::{ConfigFile, ConfigValue};
use crate::report::{Diagnostic, Problem, closest};
use crate::text::quoted;

/// A profile that the program has selected.
#[derive(Debug, Clone)]
pub(crate) struct Profile {
    pub name: String,
    /// The profile's file. If this is `None`, the profile is a table in the user's config file.
    pub file: Option<PathBuf>,
}

static TABLE_KIND: LayerKind = LayerKind { source: Source::Profile, reset: None, ..config::KIND };
static FILE_KIND: LayerKind = LayerKind {
    credential_rules: CredentialRules { is_stored: true, may_receive_stored: false },
    is_read_by_host: false,
    ..TABLE_KIND
};

pub(crate) struct Profiles {
    layers: Vec<ConfigLayer>,
    /// A warning for each selected profile whose table does not exist. Strict loading turns the
    /// warning into an error.
    pub missing: Vec<Diagnostic>,
}

impl SourceReader for Profiles {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..SourceInfo::new("profile", "a profile", Kind::Explicit)
            }
        }
    }

    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let (mut layers, mut missing) = (Vec::new(), Vec::new());
        for (index, profile) in inputs.options.profiles.iter().rev().enumerate() {
            let (kind, file, table_path) = match &profile.file {
                Some(path) => {
                    let previous_file =
                        previous.map(|profiles| &profiles.layers[index].contents.file);
                    (&FILE_KIND, ConfigFile::read(path, previous_file), Vec::new())
                }
                None => {
                    let profiles_table = inputs.host().profiles.unwrap_or_default();
                    missing.extend(missing_table_warning(
                        &inputs.config,
                        profiles_table,
                        &profile.name,
                    ));
                    (
                        &TABLE_KIND,
                        inputs.config.clone(),
                        vec![profiles_table.to_owned(), profile.name.clone()],
                    )
                }
            };
            let name = format!("the profile {}", quoted(&profile.name));
            let other_way_to_unset = Some(format!("leave {name} out"));
            let contents = Contents {
                table_path,
                shows_name: true,
                other_way_to_unset,
                ..Contents::new(file, name)
            };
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

/// A warning if `file` has no table `name` inside `profiles_table`.
fn missing_table_warning(
    file: &ConfigFile,
    profiles_table: &str,
    name: &str,
) -> Option<Diagnostic> {
    let root = ConfigValue::root(&file.document);
    let profiles = root.get(profiles_table);
    if file.error.is_some() || profiles.and_then(|profiles| profiles.get(name)?.table()).is_some() {
        return None;
    }
    let profile_names =
        profiles.into_iter().flat_map(ConfigValue::entries).map(|(profile_name, _)| profile_name);
    let fix = match closest(name, profile_names.filter(|&candidate| candidate != name)) {
        Some(suggestion) => format!("did you mean {}?", quoted(suggestion)),
        None => format!("add its table under [{profiles_table}]"),
    };
    let message = format!("no profile is called {}", quoted(name));
    Some(Diagnostic::warning(Problem::UnknownName, message).at(root.location()).with_fix(fix))
}
