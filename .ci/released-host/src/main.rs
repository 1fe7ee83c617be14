//! Quill, a made-up host. With no arguments it checks itself, as a library user and as a program.

mod commands;
mod library;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use jarvis_registry::{
    Accepts, Diagnostic, Engine, Host, Prerequisite, Problem, Registry, Secret, Snapshot, flag,
    removed_flag, setting,
};

static MAIN: Engine = Engine::new("main");
static CLASSIC: Engine = Engine::new("classic").selected_by("QUILL_CLASSIC");
static LOGIN: Prerequisite = Prerequisite::new("a login");
static HOST: Host = Host::new("quill", &[&MAIN, &CLASSIC])
    .home("QUILL_HOME", ".quill")
    .master_switch("QUILL_EXPERIMENTAL")
    .log_prefix("QUILL_LOG")
    .variable_prefix("QUILL_")
    .check(check);

fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let theme = snapshot.config().get("theme").filter(|theme| theme.text().is_none());
    let warning = Diagnostic::warning(Problem::InvalidValue, "`theme` is not text");
    Vec::from_iter(theme.map(|theme| warning.at(theme.location()).with_fix("put it in quotes")))
}

flag! {
    /// Runs the user's hooks.
    static HOOKS = {
        id: "hooks",
        title: "Hooks",
        env: "QUILL_HOOKS",
        default: false,
        engines: [MAIN, CLASSIC],
        former_ids: ["triggers"],
        former_env: ["QUILL_TRIGGERS"],
        expires: "9999-12-31",
    };

    /// Keeps drafts on the server.
    static SYNC = {
        id: "sync",
        title: "Sync",
        env: "QUILL_SYNC",
        default: true,
        engines: [MAIN],
        restart: true,
        prerequisite: LOGIN,
    };
}

removed_flag!(id: "tabs", env: "QUILL_TABS", engines: [MAIN], note: "tabs are always on");

setting! {
    /// How many hooks run at once.
    static WORKERS: u64 = {
        env: "QUILL_WORKERS",
        accepts: Accepts::range(1, 64),
        config: "hooks.workers",
        default: 4,
        engines: [MAIN],
        fatal: true,
        former_env: ["QUILL_JOBS"],
        needs_flag: HOOKS,
    };

    /// Who writes.
    static AUTHOR: Option<String> = { env: "QUILL_AUTHOR", config: "author", engines: [MAIN] };

    /// Who signs.
    static SIGNER: String = {
        env: "QUILL_SIGNER",
        default: "nobody",
        engines: [MAIN],
        fallback: AUTHOR,
        needs_setting: AUTHOR,
    };

    /// The server's key.
    static KEY: Option<Secret> = { env: "QUILL_KEY", config: "server.key", engines: [MAIN] };

    /// The most pages.
    static PAGES: Option<NonZeroU64> = { env: "QUILL_PAGES", engines: [MAIN] };

    /// The scale.
    static ZOOM: f64 = { env: "QUILL_ZOOM", config: "zoom", default: 1.0, engines: [MAIN] };

    /// Sends no reports.
    static NO_REPORTS: bool = {
        env: "QUILL_NO_REPORTS",
        accepts: Accepts::OPT_OUT,
        config: "reports",
        default: false,
        engines: [MAIN],
    };
}

/// Its global options have the names that a later release might want.
#[derive(Debug, Parser)]
struct Quill {
    #[arg(long, global = true)]
    enable: Vec<String>,
    #[arg(long, global = true)]
    disable: Vec<String>,
    #[arg(short = 'c', global = true)]
    config: Vec<String>,
    #[arg(long, global = true)]
    profile: Option<String>,
    #[arg(long, global = true)]
    project: Option<PathBuf>,
    #[arg(long, global = true)]
    policy: Option<u8>,
    #[arg(long, global = true)]
    verbose: bool,
    #[arg(long, global = true)]
    since: Option<u32>,
    #[arg(long, global = true)]
    dry_run: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Flags(jarvis_flags::Commands),
    Write,
}

fn main() -> Result<ExitCode, Diagnostic> {
    if std::env::args_os().len() == 1 {
        Quill::command().debug_assert();
        library::check()?;
        commands::check();
        println!("the released host works");
        return Ok(ExitCode::SUCCESS);
    }
    let quill = Quill::parse();
    if quill.verbose {
        let Quill { enable, disable, config, profile, project, policy, since, dry_run, .. } =
            &quill;
        eprintln!(
            "{enable:?} {disable:?} {config:?} {profile:?} {project:?} {policy:?} {since:?} {dry_run}"
        );
    }
    match quill.command {
        Command::Flags(commands) => Ok(commands.run(&HOST)),
        Command::Write => {
            let registry = Registry::load(&HOST)?;
            let logs = registry.start_logs()?;
            let session = logs.open_session(registry.home()?.join("session"));
            session.span().in_scope(|| tracing::info!(api_key = "hunter2", "in a session"));
            session.close()?;
            println!("{} {}", registry.enabled(&HOOKS), registry.get(&WORKERS));
            Ok(ExitCode::SUCCESS)
        }
    }
}
