//! Help and completions for a host that has only a setting.

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use jarvis_flags::{Commands, Completions, OverrideArgs, hide_unused_commands};
use jarvis_registry::{Builder, Engine, Host, Registry, setting};

use crate::support::{Run, Sandbox, child, write};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("tiny", &[&MAIN]).home("TINY_HOME", ".tiny");

setting! {
    /// Columns on a page.
    static WIDTH: u64 = { config: "width", default: 80, engines: [MAIN] };
}

#[derive(Parser)]
#[command(name = "tiny", version = "1")]
struct Tiny {
    /// Don't read C:\ or $(anything)
    #[arg(long, global = true, value_parser = ["a b", "it's"], conflicts_with = "old")]
    mode: Option<String>,
    #[arg(long, global = true, hide = true)]
    old: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(subcommand)]
    command: TinyCommand,
}

#[derive(Subcommand)]
enum TinyCommand {
    #[command(visible_alias = "cfg")]
    Config(Commands),
    Completions(Completions),
    /// The host's own
    List,
}

fn builder(sandbox: &Sandbox) -> Builder {
    Registry::builder(&HOST).variable("TINY_HOME", sandbox.root.join(".tiny"))
}

fn help(builder: Builder, words: &str) -> String {
    let error = hide_unused_commands(Tiny::command(), builder)
        .try_get_matches_from(words.split(' '))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DisplayHelp);
    error.to_string()
}

fn commands_in(help: &str) -> String {
    let lines = help.split_once("Commands:\n").unwrap().1.lines();
    Vec::from_iter(lines.map_while(|line| line.split_whitespace().next())).join(" ")
}

#[test]
fn the_help_shows_only_what_the_host_has_and_the_rest_still_parses() {
    let sandbox = Sandbox::new();
    let top = help(builder(&sandbox), "tiny --help");
    assert_eq!(commands_in(&top), "config completions list help");
    assert!(top.contains("--set") && !top.contains("--enable"), "{top}");
    assert_eq!(
        commands_in(&help(builder(&sandbox), "tiny help config")),
        "status explain settings get watch set unset doctor report docs schema check help"
    );
    assert_eq!(commands_in(&help(builder(&sandbox), "tiny config check --help")), "config help");
    assert!(!help(builder(&sandbox), "tiny config get --help").contains("--engine"));
    let words = "tiny config project enable x --engine main".split(' ');
    assert!(
        hide_unused_commands(Tiny::command(), builder(&sandbox))
            .try_get_matches_from(words)
            .is_ok()
    );
    assert!(!sandbox.root.join(".tiny").exists());

    write(&sandbox.root.join(".tiny/logs/tiny.log"), "");
    assert!(commands_in(&help(builder(&sandbox), "tiny config --help")).contains(" log "));
}

#[test]
fn a_host_that_uses_every_part_keeps_its_whole_help() {
    let sandbox = Sandbox::new();
    for words in [
        "tiny --help",
        "tiny config --help",
        "tiny config project --help",
        "tiny config check --help",
    ] {
        let whole = Tiny::command().try_get_matches_from(words.split(' ')).unwrap_err();
        assert_eq!(help(sandbox.builder(), words), whole.to_string());
    }
}

/// Prints the script for the shell that the variable `SHELL` names.
fn print_completions() {
    let shell = std::env::var("SHELL").unwrap();
    if let TinyCommand::Completions(completions) =
        Tiny::parse_from(["tiny", "completions", &shell]).command
    {
        assert_eq!(completions.run(&HOST, Tiny::command()), ExitCode::SUCCESS);
    }
}

#[test]
fn no_shells_script_has_what_the_help_hides() {
    child::act(print_completions);
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let mut script = child::command(&sandbox).env("SHELL", shell).reply().exits(0);
        for hidden in ["is-enabled", "untrust", "refresh", "prune", "--engine", "-l engine"] {
            script = script.hides(hidden);
        }
        script.prints("width").prints("doctor");
    }
}

#[cfg(unix)]
#[test]
fn fish_follows_a_hosts_aliases_and_options_and_takes_its_words_as_text() {
    child::act(print_completions);
    let sandbox = Sandbox::new();
    let output = child::command(&sandbox).env("SHELL", "fish").reply().exits(0).stdout;
    write(&sandbox.root.join("tiny.fish"), &output[output.find('#').unwrap()..]);
    for fish in crate::support::shell::installed(&["fish"]) {
        let offered = |line: &str| {
            let mut command = fish.script(&sandbox, "source tiny.fish; complete -C $argv[1]");
            command.arg(line).reply().cleanly().stdout
        };
        assert_eq!(offered("tiny --mode list cfg get "), "width\n");
        assert!(
            offered("tiny config get --mo").starts_with("--mode\tDon't read C:\\ or $(anything)")
        );
        assert_eq!(offered("tiny config --mode ").lines().count(), 2);
    }
}

#[test]
fn parse_reads_the_real_arguments_and_prints_the_fitted_help() {
    /// A command line that accepts the options which the test runner is started with.
    #[derive(Parser)]
    struct Runner {
        #[arg(long)]
        exact: String,
        #[arg(long)]
        nocapture: bool,
        #[command(subcommand)]
        command: TinyCommand,
    }
    child::act(|| {
        let runner: Runner = jarvis_flags::parse(&HOST);
        assert!(matches!(runner.command, TinyCommand::Config(_)));
    });
    let sandbox = Sandbox::new();
    let run = |words: [&str; 2]| child::command(&sandbox).args(words).reply();
    run(["help", "config"]).cleanly().prints("doctor").hides("is-enabled");
    run(["config", "list"]).cleanly();
    run(["config", "nothing"]).exits(2).warns("unrecognized subcommand");
}
