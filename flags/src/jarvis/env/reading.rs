//! The commands `env get` and `env list`, and what `doctor` and `status` say about the workspace.
//!
//! A workspace is a directory for which the user has saved environment variables.

use std::io::{self, IsTerminal, Write};

use jarvis_engines::workspace::{self, Workspace, is_exported, is_hook_loaded};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Location, Problem, Registry};

use crate::commands::status::FileInUse;
use crate::commands::{Context, Failure, Outcome};
use crate::wording::{NO_VARIABLES, counted};

pub(super) fn get(context: &mut Context, workspace: &Workspace, name: &str) -> Outcome {
    let value = workspace.variables()?.remove(name);
    match &value {
        _ if context.json => context.console.json(&value)?,
        Some(value) if io::stdout().is_terminal() => {
            writeln!(context.console, "{}", printable(value))?;
        }
        // Write to stdout directly, because `context.console` would strip escape sequences from the
        // value.
        Some(value) => writeln!(io::stdout(), "{value}")?,
        None => {}
    }
    if value.is_some() { Ok(()) } else { Err(Failure::NegativeAnswer) }
}

pub(super) fn list(context: &mut Context, workspace: &Workspace) -> Outcome {
    let mut variables = workspace.variables()?;
    if context.json {
        variables.retain(|name, _| is_exported(name));
        return Ok(context.console.json(&variables)?);
    }
    if variables.is_empty() {
        writeln!(context.console, "{NO_VARIABLES}")?;
    }
    for (name, value) in &variables {
        let remark = if is_exported(name) { "" } else { "  (invalid name, not exported)" };
        writeln!(
            context.console,
            "{}={}{remark}",
            printable(name),
            printable(&workspace::masked(name, value))
        )?;
    }
    Ok(())
}

/// Returns the findings for `doctor`. An unreadable workspace gives an error. Otherwise each
/// workspace variable that is missing or different in this shell gives a note.
pub(in crate::jarvis) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let variables_and_workspace =
        Workspace::of(registry, ".").and_then(|workspace| Ok((workspace.variables()?, workspace)));
    let (variables, workspace) = match variables_and_workspace {
        Ok(variables_and_workspace) => variables_and_workspace,
        Err(error) if error.problem() == Problem::BrokenStore => return vec![error],
        // Other errors, such as a missing home folder, are not about the workspace.
        Err(_) => return Vec::new(),
    };
    let environment = registry.environment();
    let directory = Location::file(workspace.directory());
    let fix = if is_hook_loaded(environment) {
        "if you changed it by hand, open a new shell"
    } else {
        "load the hook in your shell's start-up file (see `jarvis-flags env hook --help`), or use `env exec`"
    };
    let is_missing_or_different = |(name, value): &(&String, &String)| {
        is_exported(name) && environment.get(name) != Some(value.as_ref())
    };
    let notes = variables.iter().filter(is_missing_or_different).map(|(name, _)| {
        let message = format!("this shell does not have the value from the workspace {directory}");
        Diagnostic::note(Problem::Overridden, message)
            .at(Location::variable(name.clone()))
            .with_fix(fix)
    });
    notes.collect()
}

/// Returns the workspace's row for `status`, or `None` if the workspace has no variables.
pub(in crate::jarvis) fn file_in_use(registry: &Registry) -> Option<FileInUse> {
    let workspace = Workspace::of(registry, ".").ok()?;
    let count = workspace.variables().ok()?.len();
    if count == 0 {
        return None;
    }
    Some(FileInUse::new("workspace", workspace.directory(), counted(count, "variable")))
}
