//! Which names and values a workspace takes.

use std::collections::BTreeMap;

use jarvis_registry::__private::{is_credential, is_variable, masked, quoted};
use jarvis_registry::{Diagnostic, Location, Problem, Registry, Severity};

use super::Shell;
use crate::HOST;

const LONGEST_NAME: usize = 1024;
const LONGEST_VALUE: usize = 100 << 10;
const LARGEST_WORKSPACE: usize = 1 << 20;

/// The start of every name that the hook uses, in either case.
pub(super) const OWN_PREFIX: &str = "_JARVIS_ENV";

/// Whether a row called `name` reaches shells and commands: `[A-Za-z_][A-Za-z0-9_]*`, and not reserved.
pub fn is_exported(name: &str) -> bool {
    is_variable(name) && reservation(name).is_none()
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
    if is_variable(name) {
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
        None if name.len() > LONGEST_NAME => ("the name is past the limit of 1 KiB", "shorten it"),
        None if value.len() > LONGEST_VALUE => (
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
    if size <= LARGEST_WORKSPACE {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::InvalidValue, "the workspace would be past its limit of 1 MiB")
        .with_fix("remove some variables, or move long values to files"))
}

/// What a user should know about a row that can be saved.
pub fn warnings(name: &str, value: &str) -> Vec<Diagnostic> {
    if let Err(invalid) = require_name(name) {
        return vec![invalid.with_severity(Severity::Warning)];
    }
    let mut found = Vec::new();
    let mut warn = |problem, message: &str, fix: &str| {
        found.push(
            Diagnostic::warning(problem, message)
                .at(Location::variable(name.to_owned()))
                .with_fix(fix),
        );
    };
    if is_credential(name) || masked(value) != value {
        warn(
            Problem::Exposed,
            "this looks like a secret, and it reaches shells in the clear",
            "keep secrets out of workspace variables",
        );
    }
    if name.starts_with("JARVIS_LOG_GLOBAL_") {
        warn(
            Problem::Conflict,
            "this affects the log that all workspaces share",
            "set JARVIS_LOG_SESSION_* for one project",
        );
    }
    let refusing: Vec<_> =
        Shell::ALL.into_iter().filter(|shell| shell.skips(name, value)).map(Shell::name).collect();
    if !refusing.is_empty() {
        let message = format!(
            "this is read-only or special in {}, so it is skipped there",
            refusing.join(" and ")
        );
        warn(Problem::Overridden, &message, "choose another name, or use `env exec`");
    }
    if let Ok(alone) = Registry::builder(&HOST).variable(name, value).build() {
        let is_about_row = |finding: &Diagnostic| {
            // Whether it is overridden depends on variables that only the shell will know.
            finding.location().and_then(Location::variable_name) == Some(name)
                && finding.problem() != Problem::Overridden
        };
        let findings = alone.snapshot().check().into_iter().filter(is_about_row);
        found.extend(findings.map(|finding| finding.with_severity(Severity::Warning)));
    }
    found
}
