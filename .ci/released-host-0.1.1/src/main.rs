//! Easel, a made-up host. With no arguments it checks itself, as a library user and as a program.

mod commands;
mod declarations;
mod library;
mod logs;
mod rollout;
mod sandbox;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use jarvis_flags::{Commands, Completions, OverrideArgs};
use jarvis_registry::{Builder, Diagnostic, Environment, Registry};

use crate::declarations::HOST;

#[derive(Debug, Parser)]
#[command(name = "easel")]
struct Easel {
    #[arg(long)]
    profile: Vec<String>,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Flags(Commands),
    Completions(Completions),
}

fn main() -> Result<ExitCode, Diagnostic> {
    if std::env::args_os().len() == 1 {
        Easel::command().debug_assert();
        library::check()?;
        rollout::check()?;
        logs::check()?;
        commands::check();
        println!("the host of release 0.1.1 works");
        return Ok(ExitCode::SUCCESS);
    }
    let (easel, environment) = (Easel::parse(), Environment::capture());
    let policy = environment.path("EASEL_HOME").unwrap().with_file_name("policy");
    let builder = Registry::builder(&HOST)
        .environment(environment)
        .policy_folder(policy)
        .version("1.2.3")
        .command_line(easel.overrides);
    let builder = easel.profile.iter().fold(builder, Builder::profile);
    Ok(match easel.command {
        Command::Flags(commands) => commands.run_with(builder),
        Command::Completions(completions) => completions.run_with(builder, Easel::command()),
    })
}
