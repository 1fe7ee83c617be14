//! Taking back what a workspace set.
//!
//! Beside each variable that it sets, a shell or a command gets a marker with the earlier state:
//! nothing if it was unset, `=value` if it was exported, and `:value` if only the shell had it.
//! Markers are exported, so a child of a stale shell can take its parent's variables back too.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use jarvis_registry::Environment;

use super::rules::{OWN_PREFIX, is_exported};
use super::store::Variables;

/// The directory of the workspace whose variables a process has.
pub(super) const APPLIED: &str = "_JARVIS_ENV_WORKSPACE";

pub(super) enum Earlier {
    Unset,
    Exported(OsString),
    ShellOnly(OsString),
}

pub(super) fn marker(name: &str) -> String {
    format!("{OWN_PREFIX}_WAS_{name}")
}

/// Whether taking `name` back leaves a child process without it.
pub(super) fn was_unset(environment: &Environment, name: &str) -> bool {
    environment.get(&marker(name)).is_some_and(|state| !state.as_encoded_bytes().starts_with(b"="))
}

/// The variables that a workspace set in `environment`, and that are not among `wanted`.
pub(super) fn leftovers<'a>(
    environment: &'a Environment,
    wanted: &'a Variables,
) -> impl Iterator<Item = (&'a str, Earlier)> {
    let prefix = marker("");
    environment.iter().filter_map(move |(marker, state)| {
        let name = marker
            .to_str()?
            .strip_prefix(&prefix)
            .filter(|name| is_exported(name) && !wanted.contains_key(*name))?;
        let earlier = match state.as_encoded_bytes().first() {
            Some(b'=') => Earlier::Exported(after_first_byte(state)),
            Some(b':') => Earlier::ShellOnly(after_first_byte(state)),
            _ => Earlier::Unset,
        };
        Some((name, earlier))
    })
}

/// Gives `command` the variables `wanted` of the workspace `directory`, and those of no other.
pub(super) fn apply(
    environment: &Environment,
    directory: &Path,
    wanted: &Variables,
    command: &mut Command,
) {
    if !wanted.is_empty() {
        command.env(APPLIED, directory);
    } else if environment.get(APPLIED).is_some() {
        command.env_remove(APPLIED);
    }
    for (name, earlier) in leftovers(environment, wanted) {
        match earlier {
            Earlier::Exported(value) => command.env(name, value),
            _ => command.env_remove(name),
        };
        command.env_remove(marker(name));
    }
    for (name, value) in wanted {
        if environment.get(&marker(name)).is_none() {
            let earlier =
                environment.get(name).into_iter().flat_map(|value| [OsStr::new("="), value]);
            command.env(marker(name), earlier.collect::<OsString>());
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
