//! Help and completions for a host that has only a setting.

use std::collections::BTreeSet;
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
    crate::commands::help::commands_in(help).join(" ")
}

#[test]
fn the_help_shows_only_what_the_host_has_and_the_rest_still_parses() {
    let sandbox = Sandbox::new();
    let top = help(builder(&sandbox), "tiny --help");
    assert_eq!(commands_in(&top), "config completions list help");
    assert!(top.contains("--set") && !top.contains("--enable"), "{top}");
    assert_eq!(
        commands_in(&help(builder(&sandbox), "tiny help config")),
        "explain settings get set unset watch status doctor report help check docs schema"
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
        let helps = [help(sandbox.builder(), words), whole.to_string()];
        let [fitted, whole] = helps
            .each_ref()
            .map(|help| BTreeSet::from_iter(crate::commands::help::commands_in(help)));
        assert_eq!(fitted, whole);
    }
}

#[test]
fn completions_follow_a_hosts_aliases_and_options_and_leave_out_what_the_help_hides() {
    child::act(|| {
        let words = ["tiny", "completions", "bash", "--offer="];
        if let TinyCommand::Completions(completions) = Tiny::parse_from(words).command {
            assert_eq!(completions.run(&HOST, Tiny::command()), ExitCode::SUCCESS);
        }
    });
    let sandbox = Sandbox::new();
    let offered = |line: &str| child::command(&sandbox).reply_to(line.as_bytes()).exits(0);
    offered("tiny config ").prints("doctor ").hides("is-enabled").hides("project");
    offered("tiny config is-").hides("is-enabled");
    offered("tiny config get --").prints("--mode ").hides("--engine").hides("--old");
    offered("tiny --mode 'a b' cfg get ").prints("width \n").hides("--mode");
    offered("tiny config --mode ").prints("a\\ b \nit\\'s \n");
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
