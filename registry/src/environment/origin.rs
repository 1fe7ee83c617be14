//! What put a variable into the environment, where the host can tell.

use std::collections::BTreeMap;
use std::path::Path;

use super::Environment;

/// Finds the origins by variable, given the home and the current directory.
#[doc(hidden)]
pub type FindOrigins = fn(&Environment, &Path, Option<&Path>) -> BTreeMap<String, Origin>;

/// Something that sets a variable again and again, so that `unset` does not remove it for long.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Origin {
    /// Completes "set by ...".
    pub name: String,
    /// Completes "to remove it, ...".
    pub undo: String,
}
