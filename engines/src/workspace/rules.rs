//! Decides which names and values can be saved in a workspace.
//!
//! A workspace is a directory for which the user has saved environment variables. The shell hook is
//! our script that sets those variables in a shell. For each variable, the hook also sets a marker:
//! an extra environment variable that records the previous value.

use std::collections::BTreeMap;

use jarvis_registry::user_text::quoted;
use jarvis_registry::{Diagnostic, Problem};

use crate::resolve::names::is_variable_name;

const MAX_NAME_LEN: usize = 1024;
const MAX_VALUE_LEN: usize = 100 << 10;
const MAX_WORKSPACE_BYTES: usize = 1 << 20;

/// The extra bytes that we count for each variable, to leave room for its marker.
const OVERHEAD_PER_VARIABLE: usize = 36;

/// The prefix of the shell hook's own variables. It is compared without regard to case.
pub(super) const HOOK_PREFIX: &str = "_JARVIS_ENV";

/// Whether a saved variable called `name` is given to shells and commands. The name must match
/// `[A-Za-z_][A-Za-z0-9_]*`, and it must not be a reserved name such as `HOME`.
pub fn is_exported(name: &str) -> bool {
    is_variable_name(name) && why_reserved(name).is_none()
}

/// Returns the reason why a workspace may not set `name`, or `None` if the name is allowed.
fn why_reserved(name: &str) -> Option<&'static str> {
    let has_hook_prefix =
        name.get(..HOOK_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(HOOK_PREFIX));
    // Windows ignores the case of names.
    let name = if cfg!(windows) { &name.to_ascii_uppercase() } else { name };
    match name {
        "HOME" | "USERPROFILE" | "JARVIS_CODE_HOME" => Some("it would move the store"),
        "PWD" | "PROMPT_COMMAND" | "precmd_functions" => Some("the shell hook depends on it"),
        _ if has_hook_prefix => Some("the shell hook uses such names"),
        _ => None,
    }
}

pub(super) fn ensure_valid_name(name: &str) -> Result<(), Diagnostic> {
    if is_variable_name(name) {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::InvalidValue, format!("{} is not a valid name", quoted(name)))
        .with_fix("use ASCII letters, digits and `_`, and start with no digit"))
}

/// Checks that a variable can be saved. The name need not be valid in a shell, but an invalid name
/// is never [exported](is_exported).
///
/// # Errors
/// Fails if the name is reserved or longer than 1 KiB, or if the value contains a NUL character or
/// is longer than 100 KiB. Also fails for a `PATH` that holds the text `$PATH`.
pub fn validate(name: &str, value: &str) -> Result<(), Diagnostic> {
    let (cause, fix) = match why_reserved(name) {
        Some(reason) => {
            (reason, "set it in your shell's own start-up file, or choose another name")
        }
        None if name.len() > MAX_NAME_LEN => ("the name is past the limit of 1 KiB", "shorten it"),
        None if value.len() > MAX_VALUE_LEN => (
            "the value is past the limit of 100 KiB",
            "put it in a file, and save that file's path",
        ),
        None if value.contains('\0') => ("no variable can hold a NUL character", "remove it"),
        None if extends_path(name, value) => (
            "nothing is expanded, so this would replace the PATH and not extend it",
            "write every folder out, or let your shell expand it: `env set \"PATH=$PWD/bin:$PATH\"`",
        ),
        None => return Ok(()),
    };
    Err(Diagnostic::error(Problem::InvalidValue, format!("cannot save {}: {cause}", quoted(name)))
        .with_fix(fix))
}

/// Whether this is a `PATH` that refers to the earlier one, in the syntax of any shell.
fn extends_path(name: &str, value: &str) -> bool {
    let refers_to_path = || {
        let value = value.to_ascii_uppercase();
        ["$PATH", "${PATH", "%PATH%", "$ENV:PATH"].iter().any(|text| value.contains(text))
    };
    (name == "PATH" || (cfg!(windows) && name.eq_ignore_ascii_case("PATH"))) && refers_to_path()
}

pub(super) fn ensure_within_size_limit(
    variables: &BTreeMap<String, String>,
) -> Result<(), Diagnostic> {
    // We count the space that the variables take in a process's environment. Each name counts
    // twice, because it is also part of the name of the variable's marker.
    let size: usize = variables
        .iter()
        .map(|(name, value)| 2 * name.len() + value.len() + OVERHEAD_PER_VARIABLE)
        .sum();
    if size <= MAX_WORKSPACE_BYTES {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::InvalidValue, "the workspace would be past its limit of 1 MiB")
        .with_fix("remove some variables, or move long values to files"))
}
