//! `env get` and `env list`, and what `doctor` and `status` say of the workspace.

use std::io::{self, IsTerminal, Write};

use jarvis_engines::workspace::{self, Workspace, is_exported, is_hook_loaded};
use jarvis_registry::user_text::{printable, quoted};
use jarvis_registry::{Diagnostic, Location, Problem, Registry};

use crate::commands::status::FileInUse;
use crate::commands::{Context, Failure, Outcome};
use crate::wording::{NO_VARIABLES, counted};

pub(super) fn get(context: &mut Context, workspace: &Workspace, name: &str) -> Outcome {
    let value = workspace.variables()?.remove(name);
    match &value {
        // A masked value would be a wrong answer to a script.
        Some(value) if workspace::masked(name, value) != *value => {
            let message = format!("{} looks like a secret, so it is not printed", quoted(name));
            return Err(Diagnostic::error(Problem::Exposed, message)
                .with_fix("give it to the program that needs it with `env exec`")
                .into());
        }
        _ if context.json => context.console.json(&value)?,
        Some(value) if io::stdout().is_terminal() => {
            writeln!(context.console, "{}", printable(value))?;
        }
        // Not through the console, which would strip escape sequences.
        Some(value) => writeln!(io::stdout(), "{value}")?,
        None => {}
    }
    value.map(drop).ok_or(Failure::No)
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

/// For `doctor`: a store that cannot be opened, or variables that have not reached this shell.
pub(in crate::jarvis) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let opened = Workspace::of(registry, ".").and_then(|found| Ok((found.variables()?, found)));
    let (variables, workspace) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            return Vec::from_iter((error.problem() == Problem::BrokenStore).then_some(error));
        }
    };
    let (environment, directory) = (registry.environment(), Location::file(workspace.directory()));
    let fix = if is_hook_loaded(environment) {
        "if you changed it by hand, open a new shell; after `cd` in bash, wait for the next prompt"
    } else {
        "load the hook in your shell's start-up file (see `jarvis-flags env hook --help`), or use `env exec`"
    };
    let is_missing = |(name, value): &(&String, &String)| {
        is_exported(name) && environment.get(name) != Some(value.as_ref())
    };
    let notes = variables.iter().filter(is_missing).map(|(name, _)| {
        let message = format!("this shell does not have the value from the workspace {directory}");
        Diagnostic::note(Problem::Overridden, message)
            .at(Location::variable(name.clone()))
            .with_fix(fix)
    });
    notes.collect()
}

/// For `status`: the workspace, if it has variables.
pub(in crate::jarvis) fn file_in_use(registry: &Registry) -> Option<FileInUse> {
    let workspace = Workspace::of(registry, ".").ok()?;
    let count = Some(workspace.variables().ok()?.len()).filter(|&count| count > 0)?;
    Some(FileInUse::new("workspace", workspace.directory(), counted(count, "variable")))
}
