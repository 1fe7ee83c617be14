//! Which of a process's variables a workspace set, so that advice can say `env unset`.

use std::collections::BTreeMap;
use std::path::Path;

use jarvis_registry::{Environment, Location, VariableOrigin};

use super::store::{self, Store};
use super::undo::{self, APPLIED};

pub(crate) fn find(
    environment: &Environment,
    home: &Path,
    directory: Option<&Path>,
) -> BTreeMap<String, VariableOrigin> {
    let store = match (environment.path(APPLIED), directory) {
        (Some(applied), _) => Some(Store::new(home, &applied)),
        // A shell that sourced proxy.env does not say so.
        (None, Some(directory)) if store::has_any(home) => {
            Store::nearest(home, directory).ok().flatten()
        }
        _ => None,
    };
    let Some(store) = store else {
        return BTreeMap::new();
    };
    let workspace = format!("the workspace {}", Location::file(&store.directory));
    let saved = store.exported().unwrap_or_default().into_iter();
    // Any other value was set by hand.
    let in_effect = saved.filter(|(name, value)| environment.get(name) == Some(value.as_ref()));
    let origins = in_effect.map(|(name, _)| {
        let mut undo = format!("run `jarvis-flags env unset {name}` in {workspace}");
        if !undo::was_unset(environment, &name) {
            undo += ", and then unset it in the shell";
        }
        (name, VariableOrigin::new(&workspace, undo))
    });
    origins.collect()
}
