//! Restores the variables that a workspace changed, when a process leaves that workspace. A
//! workspace is a directory for which the user has saved environment variables.
//!
//! For each variable `NAME` that a workspace sets, we also set a marker variable,
//! `_JARVIS_ENV_WAS_NAME`. The marker records the previous state of `NAME`:
//!
//! - The marker is empty if `NAME` was unset.
//! - It is `=value` if `NAME` was exported.
//! - It is `:value` if `NAME` was a shell variable that was not exported.
//!
//! Markers are exported. So a child process that has inherited outdated variables from its shell
//! can restore the previous values too.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use jarvis_registry::Environment;

use super::rules::{HOOK_PREFIX, is_exported};
use super::store::Variables;

/// The environment variable that holds the directory of the workspace whose variables are applied.
pub(super) const ACTIVE_WORKSPACE: &str = "_JARVIS_ENV_WORKSPACE";

/// The state that a variable had before a workspace set it.
pub(super) enum PreviousState {
    Unset,
    Exported(OsString),
    ShellOnly(OsString),
}

/// Returns the name of the marker for the variable `name`.
pub(super) fn marker_name(name: &str) -> String {
    format!("{HOOK_PREFIX}_WAS_{name}")
}

/// Whether the marker for `name` says "unset" or "not exported". Returns `false` if there is no
/// marker.
pub(super) fn was_not_exported_before(environment: &Environment, name: &str) -> bool {
    environment
        .get(&marker_name(name))
        .is_some_and(|state| !state.as_encoded_bytes().starts_with(b"="))
}

/// Returns the name and previous state of each workspace variable in `environment`. Skips the names
/// in `new_variables`.
pub(super) fn variables_to_restore<'a>(
    environment: &'a Environment,
    new_variables: &'a Variables,
) -> impl Iterator<Item = (&'a str, PreviousState)> {
    let prefix = marker_name("");
    environment.iter().filter_map(move |(marker, state)| {
        let name = marker.to_str()?.strip_prefix(&prefix)?;
        // `is_exported` checks only that a workspace may set a variable with this name. It does not
        // look at the variable's state in the shell.
        if !is_exported(name) || new_variables.contains_key(name) {
            return None;
        }
        let previous_state = match state.as_encoded_bytes().first() {
            Some(b'=') => PreviousState::Exported(after_first_byte(state)),
            Some(b':') => PreviousState::ShellOnly(after_first_byte(state)),
            _ => PreviousState::Unset,
        };
        Some((name, previous_state))
    })
}

/// Sets `new_variables` in `command`'s environment, and restores any other workspace variables that
/// `environment` has. `directory` is the new workspace.
pub(super) fn apply(
    environment: &Environment,
    directory: &Path,
    new_variables: &Variables,
    command: &mut Command,
) {
    if !new_variables.is_empty() {
        command.env(ACTIVE_WORKSPACE, directory);
    } else if environment.get(ACTIVE_WORKSPACE).is_some() {
        command.env_remove(ACTIVE_WORKSPACE);
    }
    for (name, previous_state) in variables_to_restore(environment, new_variables) {
        match previous_state {
            PreviousState::Exported(value) => command.env(name, value),
            _ => command.env_remove(name),
        };
        command.env_remove(marker_name(name));
    }
    for (name, value) in new_variables {
        if environment.get(&marker_name(name)).is_none() {
            let mut marker_value = OsString::new();
            if let Some(previous_value) = environment.get(name) {
                marker_value.push("=");
                marker_value.push(previous_value);
            }
            command.env(marker_name(name), marker_value);
        }
        command.env(name, value);
    }
}

#[cfg(unix)]
fn after_first_byte(text: &OsStr) -> OsString {
    use std::os::unix::ffi::OsStrExt;
    OsStr::from_bytes(&text.as_bytes()[1..]).to_owned()
}

#[cfg(windows)]
fn after_first_byte(text: &OsStr) -> OsString {
    use std::os::windows::ffi::{OsStrExt, OsStringExt};
    OsString::from_wide(&text.encode_wide().skip(1).collect::<Vec<_>>())
}
