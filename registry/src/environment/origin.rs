//! Describes where an environment variable comes from. The host (the program that uses this crate)
//! supplies the description.

use std::collections::BTreeMap;
use std::path::Path;

use super::Environment;

/// The function that a host gives to `Host::variable_origins`.
pub(crate) type FindOrigins =
    fn(&Environment, &Path, Option<&Path>) -> BTreeMap<String, VariableOrigin>;

/// Something that keeps setting an environment variable, such as a shell hook. Telling the user to
/// `unset` such a variable would not help, so the advice names the variable's origin instead.
///
/// A host reports origins with [`Host::variable_origins`](crate::Host::variable_origins).
#[derive(Debug, Clone)]
pub struct VariableOrigin {
    pub(crate) name: String,
    pub(crate) undo: String,
}

impl VariableOrigin {
    /// `name` completes the sentence "It is set by ...", and `undo` completes "To remove it, ...".
    pub fn new(name: impl Into<String>, undo: impl Into<String>) -> Self {
        Self { name: name.into(), undo: undo.into() }
    }
}
