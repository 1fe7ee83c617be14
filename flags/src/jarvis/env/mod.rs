//! The `env` command, which shows and changes the environment variables of a workspace.
//!
//! A workspace is a directory for which the user has saved environment variables.

mod all;
mod exec;
mod hook;
mod reading;
mod saving;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use jarvis_engines::workspace::Workspace;
use jarvis_registry::{Diagnostic, Problem};

pub(super) use self::reading::{check, file_in_use};
use self::saving::WorkspaceEditor;
use crate::commands::{Context, Outcome, examples};
use crate::completions::Shell;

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
    /// Save variables. If one is refused, none is saved
    #[command(after_help = examples!("env set JARVIS_LOG_LEVEL=debug NODE_ENV=development"))]
    Set {
        /// A name and its value. Nothing in the value is expanded
        #[arg(value_name = "NAME=VALUE", required = true, value_hint = ValueHint::Other)]
        assignments: Vec<OsString>,
    },
    /// Print one variable's value, or exit with 1 if the workspace does not have it
    #[command(after_help = examples!("env get NODE_ENV"))]
    Get {
        /// The variable
        #[arg(value_hint = ValueHint::Other)]
        name: String,
    },
    /// Remove variables
    #[command(after_help = examples!("env unset NODE_ENV"))]
    Unset {
        /// The variables
        #[arg(value_name = "NAME", required = true, value_hint = ValueHint::Other)]
        names: Vec<String>,
    },
    /// List the variables
    #[command(after_help = examples!("env list"))]
    List,
    /// Open a panel to edit the variables
    #[command(after_help = examples!("env edit"))]
    Edit,
    /// Save the variables of a .env file. If one is refused, none is saved
    #[command(after_help = examples!("env import .env"))]
    Import {
        /// The file, or - for standard input. Nothing in it is expanded or run
        file: PathBuf,
    },
    /// Remove all of the workspace's variables
    #[command(after_help = examples!("env clear", "env clear --workspace ../old-project"))]
    Clear,
    /// List every workspace, and mark those whose folder is gone
    #[command(after_help = examples!("env workspaces"))]
    Workspaces,
    /// Let the variables follow a project that has moved
    #[command(after_help = examples!("env move ../old-project ."))]
    Move {
        /// Where the project was
        old: PathBuf,
        /// Where it is now
        new: PathBuf,
    },
    /// Run a command with the variables
    #[command(after_help = examples!("env exec -- npm test"))]
    Exec {
        /// The program and its arguments
        #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true, value_hint = ValueHint::AnyPath)]
        words: Vec<OsString>,
    },
    /// Print the hook that gives a shell the variables of its directory
    #[command(after_help = hook::EXAMPLES)]
    Hook {
        /// The shell
        shell: Shell,
        // The shell hook passes these two options. A shell that is already open keeps its old hook
        // after an upgrade, so never rename or remove the options.
        #[arg(long, hide = true, value_name = "DIGEST")]
        changes_since: Option<String>,
        #[arg(long, hide = true)]
        direnv: bool,
    },
    /// Print the path of proxy.env, which any POSIX shell can source
    #[command(after_help = examples!("env path"))]
    Path,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Outcome {
        let registry = context.registry.clone();
        let find_workspace = || match &self.workspace {
            Some(directory) => Workspace::at(&registry, directory),
            None => Workspace::of(&registry, "."),
        };
        let editor = || {
            find_workspace().map(|workspace| WorkspaceEditor {
                workspace,
                is_chosen_by_user: self.workspace.is_some(),
            })
        };
        match self.command {
            Command::Hook { .. } | Command::Workspaces | Command::Move { .. }
                if self.workspace.is_some() =>
            {
                Err(Diagnostic::error(
                    Problem::InvalidValue,
                    "this command is not about one workspace",
                )
                .with_fix("leave out --workspace")
                .into())
            }
            Command::Set { assignments } => editor()?.set(context, &assignments),
            Command::Unset { names } => editor()?.unset(context, &names),
            Command::Edit => editor()?.edit(context),
            Command::Import { file } => editor()?.import(context, &file),
            Command::Clear => editor()?.clear(context),
            Command::Get { name } => reading::get(context, &find_workspace()?, &name),
            Command::List => reading::list(context, &find_workspace()?),
            Command::Path => context.print_path(&find_workspace()?.proxy_env_path()),
            Command::Workspaces => all::list(context),
            Command::Move { old, new } => all::relocate(context, &old, &new),
            Command::Exec { words } => exec::run(context, &find_workspace()?, &words),
            Command::Hook { shell, changes_since, direnv } => {
                hook::run(context, shell, changes_since.as_deref(), direnv)
            }
        }
    }
}
