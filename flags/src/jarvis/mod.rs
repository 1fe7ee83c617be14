//! The `jarvis-flags` program: the generic commands, and those that only Jarvis has.

mod completions;
mod env;
mod resolve;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use jarvis_engines::HOST;
use jarvis_registry::{Environment, Registry};

use crate::OverrideArgs;
use crate::commands::{self, Options};

/// Shows, explains and changes Jarvis Code's feature flags.
#[derive(Debug, Parser)]
#[command(name = "jarvis-flags", version)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    overrides: OverrideArgs,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Generic(commands::Command),
    /// Show the model, provider, headers or proxy that Jarvis would use
    #[command(subcommand)]
    Resolve(resolve::Command),
    /// Show and change the variables of this directory's workspace
    Env(env::Arguments),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// Runs the program on the process's arguments and environment.
pub fn main() -> ExitCode {
    let environment = Environment::capture();
    let color = match environment.color() {
        Some(true) => ColorChoice::Always,
        Some(false) => ColorChoice::Never,
        None => ColorChoice::Auto,
    };
    let matches = Program::command().color(color).get_matches();
    let program = Program::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let builder = Registry::builder(&HOST)
        .environment(environment)
        .command_line(program.overrides)
        .fallback_version(env!("CARGO_PKG_VERSION"));
    program.options.run(builder, |context| match program.command {
        None => commands::Command::List.run(context),
        Some(Command::Generic(commands::Command::Doctor)) => {
            commands::doctor::run(context, env::check(&context.registry))
        }
        Some(Command::Generic(commands::Command::Report)) => {
            commands::report::run(context, env::check(&context.registry))
        }
        Some(Command::Generic(command)) => command.run(context),
        Some(Command::Resolve(command)) => command.run(context),
        Some(Command::Env(arguments)) => arguments.run(context),
        Some(Command::Completions { shell }) => {
            completions::print(context, Program::command(), shell)
        }
    })
}
