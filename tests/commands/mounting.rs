//! The generic commands inside a program with options and logs of its own.

mod fitting;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use jarvis_engines::HOST;

use crate::support::{Run, Sandbox, child};

/// A host's global options. Each field has a name that one of our arguments could have too, so clap
/// would report any clash.
#[derive(Parser)]
struct Options {
    #[arg(long = "verbosity", global = true, default_value_t = 1)]
    level: u8,
    #[arg(long = "project", global = true, default_value_t = 1)]
    id: u32,
    #[arg(long = "runtime", global = true, default_value = "docker")]
    engine: String,
    #[arg(long, global = true)]
    json: bool,
    #[arg(long, global = true)]
    all: bool,
    #[arg(long, global = true)]
    local: bool,
    #[command(subcommand)]
    command: Commands,
}

#[derive(Subcommand)]
enum Commands {
    Flags(jarvis_flags::Commands),
}

#[test]
fn a_hosts_global_options_do_not_clash_and_its_logs_can_start_afterwards() {
    child::act(|| {
        let run = |line: &str| {
            let Commands::Flags(commands) = Options::parse_from(line.split(' ')).command;
            assert_eq!(commands.run(&HOST), ExitCode::SUCCESS);
        };
        ["host flags log write hi", "host --json flags explain tower", "host flags enable tower"]
            .into_iter()
            .for_each(run);
        let _logs = crate::logs::hosts::start();
        run("host flags reset tower");
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0).prints("\"layers\"");
    let messages = sandbox.messages();
    let first_words: Vec<_> =
        messages.iter().map(|message| message.split(' ').next().unwrap()).collect();
    assert_eq!(first_words, ["hi", "flag", "started", "flag"]);
}

#[test]
fn a_hosts_global_all_is_shared_and_resets_only_the_flags_that_are_named() {
    child::act(|| {
        Options::command().debug_assert();
        let run = |line: &str| {
            let Commands::Flags(commands) = Options::parse_from(line.split(' ')).command;
            assert_eq!(commands.run(&HOST), ExitCode::SUCCESS, "{line}");
            std::fs::read_to_string(".jarvis-code/config.toml").unwrap()
        };
        run("host flags enable tower subagent-fork");
        let config = run("host --all flags reset tower");
        assert!(config.contains("subagent-fork") && !config.contains("tower"), "{config}");
        assert!(!run("host flags reset --all").contains("subagent-fork"));
    });
    child::command(&Sandbox::new()).reply().exits(0);
}
