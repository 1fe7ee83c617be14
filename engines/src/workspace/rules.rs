//! Which names and values a workspace takes.

use std::collections::BTreeMap;

use jarvis_registry::user_text::quoted;
use jarvis_registry::{Diagnostic, Problem};

use crate::names::is_variable_name;

const MAX_NAME_LEN: usize = 1024;
const MAX_VALUE_LEN: usize = 100 << 10;
const MAX_WORKSPACE_BYTES: usize = 1 << 20;

/// The start of every name that the hook uses, in either case.
pub(super) const OWN_PREFIX: &str = "_JARVIS_ENV";

/// Whether a row called `name` reaches shells and commands: `[A-Za-z_][A-Za-z0-9_]*`, and not reserved.
pub fn is_exported(name: &str) -> bool {
    is_variable_name(name) && reservation(name).is_none()
}

fn reservation(name: &str) -> Option<&'static str> {
    let is_own =
        name.get(..OWN_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(OWN_PREFIX));
    // Windows ignores the case of names.
    let name = if cfg!(windows) { &name.to_ascii_uppercase() } else { name };
    match name {
        "HOME" | "USERPROFILE" | "JARVIS_CODE_HOME" => Some("it would move the store"),
        "PWD" | "PROMPT_COMMAND" | "precmd_functions" => Some("the shell hook depends on it"),
        _ => is_own.then_some("the shell hook uses such names"),
    }
}

pub(super) fn require_name(name: &str) -> Result<(), Diagnostic> {
    if is_variable_name(name) {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::InvalidValue, format!("{} is not a valid name", quoted(name)))
        .with_fix("use ASCII letters, digits and `_`, and start with no digit"))
}

/// Whether a row can be saved at all.
///
/// # Errors
/// If the name is reserved or past 1 KiB, or the value holds NUL or is past 100 KiB.
pub fn validate(name: &str, value: &str) -> Result<(), Diagnostic> {
    let (cause, fix) = match reservation(name) {
        Some(reason) => {
            (reason, "set it in your shell's own start-up file, or choose another name")
        }
        None if name.len() > MAX_NAME_LEN => ("the name is past the limit of 1 KiB", "shorten it"),
        None if value.len() > MAX_VALUE_LEN => (
            "the value is past the limit of 100 KiB",
            "put it in a file, and save that file's path",
        ),
        None if value.contains('\0') => ("no variable can hold a NUL character", "remove it"),
        None => return Ok(()),
    };
    Err(Diagnostic::error(Problem::InvalidValue, format!("cannot save {}: {cause}", quoted(name)))
        .with_fix(fix))
}

pub(super) fn require_room(variables: &BTreeMap<String, String>) -> Result<(), Diagnostic> {
    // What a row takes in a process's environment, with its undo marker.
    let size: usize = variables.iter().map(|(name, value)| 2 * name.len() + value.len() + 36).sum();
    if size <= MAX_WORKSPACE_BYTES {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::InvalidValue, "the workspace would be past its limit of 1 MiB")
        .with_fix("remove some variables, or move long values to files"))
}
