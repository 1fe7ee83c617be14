//! Profiles: named sets of values that a program selects. Each profile is either a
//! separate file or a table in the user's config file.

use std::path::PathBuf;

use super::Inputs;
use super::files::{PreviousFiles, USER_FILE};
use super::layer::{Contents, Layer, LayerKind};
use crate::model::{Diagnostic, Problem, Source, closest};
use crate::text::quoted;
use crate::toml::{ConfigFile, ConfigValue};

/// A profile that the program has selected.
#[derive(Debug, Clone)]
pub(crate) struct Profile {
    pub name: String,
    /// The profile's file. If this is `None`, the profile is a table in the user's config file.
    pub file: Option<PathBuf>,
}

static IN_USER_FILE: LayerKind = LayerKind { source: Source::Profile, reset: None, ..USER_FILE };
static OWN_FILE: LayerKind =
    LayerKind { may_receive_stored: false, is_read_by_host: false, ..IN_USER_FILE };

/// Reads the selected profiles, strongest first. Also returns a warning for each that does not exist.
pub(super) fn load(inputs: &Inputs, previous: &PreviousFiles<'_>) -> (Vec<Layer>, Vec<Diagnostic>) {
    let (mut layers, mut missing) = (Vec::new(), Vec::new());
    for profile in &inputs.options.profiles {
        let (kind, file, table_path) = match &profile.file {
            Some(path) => (&OWN_FILE, previous.read(path), Vec::new()),
            None => {
                let table = inputs.host().profiles.unwrap_or_default();
                missing.extend(missing_table_warning(&inputs.config, table, &profile.name));
                (&IN_USER_FILE, inputs.config.clone(), vec![table.to_owned(), profile.name.clone()])
            }
        };
        let name = format!("the profile {}", quoted(&profile.name));
        let other_way_to_unset = Some(format!("leave {name} out"));
        let contents = Contents {
            table_path,
            is_named: true,
            other_way_to_unset,
            ..Contents::new(file, name)
        };
        layers.push(Layer::new(kind, contents, inputs));
    }
    layers.reverse();
    (layers, missing)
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
