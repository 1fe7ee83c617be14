//! Acme's command line, with the generic commands under `acme flags`.
//!
//! Run it from its folder with `cargo run --example acme -- flags list`.

use std::io;
use std::process::ExitCode;

use acme_host::{HOST, INCREMENTAL, SERVERS, WORKERS};
// Without this line the linker drops the plugin, and its flags with it.
use acme_plugin as _;
use clap::{CommandFactory, Parser, Subcommand};
use jarvis_flags::{Commands, Completions, OverrideArgs};
use jarvis_registry::{Builder, Diagnostic, Environment, Overrides, Registry};

/// A made-up static site generator.
#[derive(Parser)]
#[command(name = "acme")]
struct Acme {
    /// Use this table under `[profiles]` in the config file
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say how the site would be built
    Plan,
    /// Plan once for each line of input, which holds that session's KEY=VALUE overrides
    Serve,
    /// Show, explain and change feature flags
    Flags(Commands),
    /// Print a completion script for a shell
    Completions(Completions),
}

fn main() -> ExitCode {
    let acme: Acme = jarvis_flags::parse(&HOST);
    let builder = Registry::builder(&HOST).environment(Environment::capture());
    let builder = acme.profile.iter().fold(builder, Builder::profile).command_line(acme.overrides);
    let outcome = match acme.command {
        Command::Flags(commands) => return commands.run_with(builder),
        Command::Completions(completions) => return completions.run_with(builder, Acme::command()),
        Command::Plan => start(builder, |registry| {
            plan(registry);
            Ok(())
        }),
        Command::Serve => start(builder, serve),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn start(
    builder: Builder,
    work: fn(&Registry) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let registry = builder.load()?;
    let _logs = registry.start_logs()?;
    for problem in registry.diagnostics() {
        eprintln!("{}: {problem}", problem.severity());
    }
    work(&registry)
}

fn plan(registry: &Registry) {
    let pages = if registry.enabled(&INCREMENTAL) { "changed" } else { "all" };
    println!("{pages} pages, {} at a time", registry.get(&WORKERS));
    for (name, server) in registry.table(&SERVERS).iter() {
        let login = if server.token.is_some() { "with a token" } else { "without a token" };
        println!("publish to {name} at {}, {login}, retries: {}", server.url, server.retries);
    }
}

fn serve(registry: &Registry) -> Result<(), Diagnostic> {
    let _watcher = registry.watch()?;
    for request in io::stdin().lines().map_while(Result::ok) {
        let overrides = request.split_whitespace().fold(Overrides::new(), Overrides::assign);
        match registry.for_session(&overrides) {
            Ok(session) => plan(&session),
            Err(error) => println!("refused: {error}"),
        }
    }
    Ok(())
}
