//! Finds the environment variables that came from a workspace. Advice about such a variable can
//! then tell the user to run `env unset`.
//!
//! A workspace is a directory for which the user has saved environment variables.

use std::collections::BTreeMap;
use std::path::Path;

use jarvis_registry::{Environment, Location, VariableOrigin};

use super::search;
use super::store::{self, Store};
use super::undo::{self, ACTIVE_WORKSPACE};

/// Returns the origin of each variable that still has the value from the current workspace.
pub(crate) fn find(
    environment: &Environment,
    home: &Path,
    directory: Option<&Path>,
) -> BTreeMap<String, VariableOrigin> {
    let Some(store) = current_store(environment, home, directory) else {
        return BTreeMap::new();
    };
    let workspace = format!("the workspace {}", Location::file(&store.directory));
    let mut origins = BTreeMap::new();
    for (name, saved_value) in store.exported_variables().unwrap_or_default() {
        // If the value differs from the saved value, the user has set the variable by hand.
        if environment.get(&name) != Some(saved_value.as_ref()) {
            continue;
        }
        let mut removal_advice = format!("run `jarvis-flags env unset {name}` in {workspace}");
        if !undo::was_not_exported_before(environment, &name) {
            removal_advice += ", and then unset it in the shell";
        }
        origins.insert(name, VariableOrigin::new(&workspace, removal_advice));
    }
    origins
}

fn current_store(
    environment: &Environment,
    home: &Path,
    directory: Option<&Path>,
) -> Option<Store> {
    if let Some(workspace) = environment.path(ACTIVE_WORKSPACE) {
        return Some(Store::new(home, &workspace));
    }
    // A shell that sourced proxy.env has the variables but not `ACTIVE_WORKSPACE`, so we also look
    // for a workspace that contains the working directory.
    let directory = directory?;
    if !store::any_workspace_was_saved(home) {
        return None;
    }
    search::nearest(home, directory).ok().flatten()
}
