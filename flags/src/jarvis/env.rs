//! `env`: a workspace's variables.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, process};

use clap::{Args, Subcommand};
use jarvis_engines::workspace::{self, Workspace, is_exported};
use jarvis_registry::__private::printable;
use jarvis_registry::{Diagnostic, Layer, Location, Problem, Registry, Source};
use serde_json::json;

use super::Shell;
use crate::commands::{Context, Outcome};
use crate::panel::{VariablesPanel, terminal};
use crate::wording::NO_VARIABLES;

#[derive(Debug, Args)]
pub(super) struct Arguments {
    /// Use exactly this directory's workspace, not the nearest one above the current directory
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Save variables: all of them, or none
    Set {
        #[arg(value_name = "NAME=VALUE", required = true)]
        assignments: Vec<OsString>,
    },
    /// Remove variables
    Unset {
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
    },
    /// List the variables
    List,
    /// Open a panel to edit the variables
    Edit,
    /// Run a command with the variables
    Exec {
        #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// Print the hook for a shell's rc file
    Hook {
        shell: Shell,
        // Shells that are open keep calling this after an upgrade, so it must stay as it is.
        #[arg(long, hide = true, value_name = "DIGEST")]
        changes_since: Option<String>,
    },
    /// Print the path of proxy.env, which any POSIX shell can source
    Path,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Outcome {
        let registry = context.registry.clone();
        let find = || match &self.workspace {
            Some(directory) => Workspace::at(&registry, directory),
            None => Workspace::of(&registry, "."),
        };
        match self.command {
            Command::Set { assignments } => set(context, &find()?, &assignments),
            Command::Unset { names } => {
                let (workspace, names) =
                    (find()?, names.iter().map(String::as_str).collect::<Vec<_>>());
                let _logs = context.start_logs();
                reply(context, &workspace, &workspace.unset(&names)?)
            }
            Command::List => list(context, &find()?),
            Command::Edit => edit(context, &find()?),
            Command::Exec { words } => exec(&registry, &find()?, &words),
            Command::Hook { .. } if self.workspace.is_some() => Err(Diagnostic::error(
                Problem::InvalidValue,
                "the hook follows the shell's directory",
            )
            .with_fix("leave out --workspace")
            .into()),
            Command::Hook { shell, changes_since } => {
                hook(context, shell, changes_since.as_deref())
            }
            Command::Path => context.print_path(&find()?.proxy_env_path()),
        }
    }
}

fn set(context: &mut Context, workspace: &Workspace, assignments: &[OsString]) -> Outcome {
    // An argument is named by its number, since a malformed one may be a bare secret.
    let variables = assignments.iter().zip(1..).map(|(assignment, number)| {
        let error = |cause, fix| {
            Diagnostic::error(Problem::InvalidValue, format!("argument {number} {cause}"))
                .with_fix(fix)
        };
        let text =
            assignment.to_str().ok_or_else(|| error("is not UTF-8 text", "convert it to UTF-8"))?;
        text.split_once('=').ok_or_else(|| {
            error("has no `=`", "write it as NAME=VALUE, with no spaces around the `=`")
        })
    });
    let variables = variables.collect::<Result<Vec<_>, _>>()?;
    // The log is started only for what can be saved.
    let is_acceptable = variables
        .iter()
        .all(|(name, value)| is_exported(name) && workspace::validate(name, value).is_ok());
    let _logs = is_acceptable.then(|| context.start_logs());
    let changed = workspace.set(&variables)?;
    warn(context, workspace, &variables.iter().map(|&(name, _)| name).collect::<Vec<_>>())?;
    reply(context, workspace, &changed)
}

fn edit(context: &mut Context, workspace: &Workspace) -> Outcome {
    let claim = terminal::claim(
        context.registry.environment(),
        "use `env list`, `env set` and `env unset`",
    )?;
    let mut logs = None;
    let changed =
        terminal::run(claim, &mut VariablesPanel::new(&context.registry, workspace)?, || {
            logs.get_or_insert_with(|| context.start_logs());
        })?;
    let changed = changed.unwrap_or_default();
    warn(context, workspace, &changed.iter().map(String::as_str).collect::<Vec<_>>())?;
    reply(context, workspace, &changed)
}

fn warn(context: &Context, workspace: &Workspace, names: &[&str]) -> Outcome {
    if !names.is_empty() {
        context.console.errors.report_warnings(&workspace.warnings(&workspace.variables()?, names));
    }
    Ok(())
}

/// For `doctor`: a store that cannot be opened, or variables that have not reached this shell.
pub(super) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let variables = match Workspace::of(registry, ".").and_then(|workspace| workspace.variables()) {
        Ok(variables) => variables,
        Err(error) => {
            return Vec::from_iter((error.problem() == Problem::BrokenStore).then_some(error));
        }
    };
    let is_missing = |(name, value): &(&String, &String)| {
        is_exported(name) && registry.environment().get(name) != Some(value.as_ref())
    };
    let notes = variables.iter().filter(is_missing).map(|(name, _)| {
        Diagnostic::note(Problem::Overridden, "this shell does not have the workspace's value")
            .at(Location::variable(name.clone()))
            .with_fix("load the output of `env hook` in the shell's rc file, or use `env exec`")
    });
    notes.collect()
}

/// It names the workspace, which may be a directory above the current one.
fn reply(context: &mut Context, workspace: &Workspace, changed: &[String]) -> Outcome {
    let directory = workspace.directory().to_string_lossy();
    if context.json {
        return Ok(context.console.json(&json!({ "workspace": directory, "changed": changed }))?);
    }
    let what = if changed.is_empty() {
        "Nothing was changed".to_owned()
    } else {
        format!("Changed {}", changed.join(", "))
    };
    Ok(writeln!(context.console, "{}", printable(&format!("{what} in the workspace {directory}")))?)
}

fn list(context: &mut Context, workspace: &Workspace) -> Outcome {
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

fn exec(registry: &Registry, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let mut command = process::Command::new(&words[0]);
    workspace.apply(command.args(&words[1..]))?;
    // The command is part of this run, so `--enable`, `--disable` and `--set` reach it.
    let snapshot = registry.snapshot();
    for state in snapshot.explain_all() {
        command
            .envs(given(state.layers()).map(|&on| (state.flag().env(), u8::from(on).to_string())));
    }
    for state in snapshot.explain_all_settings() {
        command.envs(
            given(state.layers()).map(|value| (state.setting().env(), value.variable_text())),
        );
    }
    // Becoming the command passes on its exit status and every signal.
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(2)),
        Err(error) => error,
    };
    Err(Diagnostic::error(Problem::Io, format!("cannot run the command: {error}"))
        .at(Location::file(Path::new(&words[0])))
        .with_fix("check its name, and that it is executable and on PATH")
        .into())
}

fn given<T>(layers: &[Layer<T>]) -> Option<&T> {
    layers.iter().find(|layer| layer.source() == Source::CommandLine)?.value()
}

fn hook(context: &mut Context, shell: Shell, known: Option<&str>) -> Outcome {
    let shell = match shell {
        Shell::Bash => workspace::Shell::Bash,
        Shell::Zsh => workspace::Shell::Zsh,
        Shell::Fish => workspace::Shell::Fish,
    };
    let script = match known {
        None => shell.hook(&env::current_exe()?),
        Some(known) => {
            let (script, error) =
                shell.changes(&context.registry, env::current_dir().ok().as_deref(), known);
            context.console.errors.report_warnings(&error);
            script
        }
    };
    // Past the console, which would strip escape sequences from the values.
    Ok(io::stdout().write_all(script.as_bytes())?)
}
