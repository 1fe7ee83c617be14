//! The `jarvis-flags` program. It has two groups of commands. The generic commands are available to
//! any program that uses this library. The other commands are only for Jarvis.

mod env;
mod help;
mod resolve;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use jarvis_engines::HOST;
use jarvis_registry::{Environment, Registry, Snapshot};

use crate::commands::{self, Check, Context, Options, Outcome, examples};
use crate::usage_errors::matches_or_exit;
use crate::{Completions, OverrideArgs};

/// Show, explain and change Jarvis Code's feature flags and settings
#[derive(Debug, Parser)]
#[command(name = "jarvis-flags", bin_name = "jarvis-flags", version)]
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
    /// Check a file before it ships; exit with 1 if it has a problem
    Check(Check),
    /// Show the model, provider, headers or proxy that Jarvis would use
    #[command(subcommand, after_help = examples!("resolve model"))]
    Resolve(resolve::Command),
    /// Show and change the variables of this directory's workspace
    #[command(after_help = examples!("env set JARVIS_LOG_LEVEL=debug", "env list"))]
    Env(env::Arguments),
    /// Print a completion script for a shell
    Completions(Completions),
    /// Print the manual page
    #[command(after_help = examples!("man > jarvis-flags.1"))]
    Man,
}

/// Runs the program on the process's arguments and environment.
pub fn main() -> ExitCode {
    let environment = Environment::capture();
    let color = match environment.color() {
        Some(true) => ColorChoice::Always,
        Some(false) => ColorChoice::Never,
        None => ColorChoice::Auto,
    };
    // Building the full help text is slow. So we first parse without the help text. We parse again,
    // with the help text, only if clap has to print help or an error.
    let matches = match Program::command().try_get_matches() {
        Ok(matches) => matches,
        Err(version) if version.kind() == ErrorKind::DisplayVersion => version.exit(),
        Err(_) => matches_or_exit(&mut help::complete(Program::command().color(color))),
    };
    let program = Program::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let builder = Registry::builder(&HOST)
        .environment(environment)
        .fallback_version(env!("CARGO_PKG_VERSION"))
        .command_line(program.overrides);
    let options = program.options;
    match program.command.unwrap_or(Command::Generic(commands::Command::List)) {
        Command::Generic(command) => options.run(builder, |context| run_generic(command, context)),
        Command::Check(check) => check.run(&options, builder),
        Command::Resolve(command) => options.run(builder, |context| command.run(context)),
        Command::Env(arguments) => options.run(builder, |context| arguments.run(context)),
        Command::Completions(completions) => options
            .run(builder, |context| completions.print(context, Program::command(), own_words)),
        Command::Man => options.run(builder, |context| {
            Ok(help::write_man_page(Program::command(), &mut context.console)?)
        }),
    }
}

/// The words that complete an argument of Jarvis's own commands, by the argument's id.
fn own_words(snapshot: &Snapshot, id: &str) -> Vec<String> {
    match id {
        "service" => resolve::SERVICES.map(str::to_owned).to_vec(),
        "model" => snapshot.choices("default_model"),
        _ => Vec::new(),
    }
}

/// Runs a generic command. `doctor`, `report` and `status` also report on the environment variables
/// that are saved for the current directory.
fn run_generic(command: commands::Command, context: &mut Context) -> Outcome {
    match command {
        commands::Command::Doctor => commands::doctor::run(context, env::check(&context.registry)),
        commands::Command::Report => commands::report::run(context, env::check(&context.registry)),
        commands::Command::Status => {
            commands::status::run(context, env::file_in_use(&context.registry))
        }
        command => command.run(context),
    }
}
