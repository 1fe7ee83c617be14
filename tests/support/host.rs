//! Acme, the host that the generic parts are tested with, so that Jarvis's own flags can change.
//! This test program is also its command.

use std::process::{self, ExitCode};
use std::{env, ffi::OsString};

use clap::Parser;
use jarvis_registry::{
    Accepts, Engine, Environment, Host, Prerequisite, Registry, Secret, flag, removed_flag, setting,
};

use super::{Sandbox, layers, write};

pub const MASTER: &str = "ACME_ALL";
pub const LEGACY: &str = "ACME_LEGACY";
/// What the test runner prints before the program's own output.
pub(super) const RUNNERS_HEADING: &str = "\nrunning 1 test\n";
pub(super) const RUNNERS_ARGUMENTS: [&str; 6] =
    ["--exact", "support::host::program", "--ignored", "--nocapture", "--quiet", "--"];

pub static NEW: Engine = Engine::new("v2");
pub static OLD: Engine = Engine::new("legacy").selected_by(LEGACY);
pub static MANAGED_LOGIN: Prerequisite = Prerequisite::new("managed OAuth login");
pub static HOST: Host = Host::new("acme", &[&NEW, &OLD])
    .home("ACME_HOME", ".acme")
    .master_switch(MASTER)
    .log_prefix("ACME_LOG")
    .variable_prefix("ACME_")
    .policy("acme-under-test")
    .system_defaults()
    .drop_ins("config.d")
    .project(".acme")
    .profiles("profiles")
    .rollout("ACME_ROLLOUT")
    .command("acme");

flag! {
    /// Has a model write each session's title.
    pub static AUTO_SESSION_TITLE = {
        id: "auto_session_title",
        title: "Automatic session titles",
        env: "ACME_AUTO_SESSION_TITLE",
        default: false,
        engines: [NEW, OLD],
        prerequisite: MANAGED_LOGIN,
    };
    /// Indexes and replays sessions from a minidb read model.
    pub static READ_MODEL = {
        id: "persistence_minidb_readmodel",
        title: "Minidb read model",
        env: "ACME_PERSISTENCE_MINIDB_READMODEL",
        default: true,
        engines: [NEW, OLD],
        project: false,
    };
    /// Moves the global search index off the server's main thread.
    pub static SEARCH_WORKER = { id: "search_worker", title: "Search worker", env: "ACME_SEARCH_WORKER", default: true, engines: [NEW, OLD], remote: true };
    /// Gives subagents models of their own, apart from the main agent's.
    pub static SECONDARY_MODEL = { id: "secondary-model", title: "Secondary model", env: "ACME_SECONDARY_MODEL", default: false, engines: [NEW, OLD], former_ids: ["second-model"] };
    /// Lets a subagent start with a copy of its caller's conversation.
    pub static SUBAGENT_FORK = { id: "subagent-fork", title: "Subagent fork", env: "ACME_SUBAGENT_FORK", default: false, engines: [NEW, OLD], remote: true };
    /// Sends an MCP tool's schema only when the model asks for it.
    pub static TOOL_SELECT = { id: "tool-select", title: "Tools on demand", env: "ACME_TOOL_SELECT", default: false, engines: [OLD] };
    /// Lets several agents work together on one goal, through /tower.
    pub static TOWER = { id: "tower", title: "Tower mode", env: "ACME_TOWER", default: false, engines: [NEW], remote: true, restart: true };
}

removed_flag!(id: "side-notes", env: "ACME_SIDE_NOTES", engines: [NEW, OLD], now: true, note: "it is always on");

setting! {
    /// Milliseconds that a tool may take.
    pub static TIMEOUT: u64 = {
        env: "ACME_TIMEOUT",
        accepts: Accepts::POSITIVE,
        config: "tools.timeout",
        project: true,
        default: 60,
        engines: [NEW, OLD],
    };
    /// How many forks may run.
    pub static MAX_FORKS: u64 = {
        env: "ACME_MAX_FORKS",
        config: "forks.max",
        project: true,
        default: 1,
        engines: [NEW],
        fatal: true,
        needs_flag: SUBAGENT_FORK,
    };
    /// The server.
    pub static SERVER: Option<String> = { env: "ACME_SERVER", config: "server.url", engines: [NEW, OLD] };
    /// The server for uploads.
    pub static UPLOADS: Option<String> = { env: "ACME_UPLOADS", engines: [NEW, OLD], fallback: SERVER };
    /// The server's key.
    pub static KEY: Option<Secret> = { env: "ACME_KEY", config: "server.key", engines: [NEW, OLD] };
    /// Sends no reports.
    pub static NO_REPORTS: bool = { env: "ACME_NO_REPORTS", accepts: Accepts::OPT_OUT, config: "reports", default: false, engines: [NEW, OLD] };
}

/// A user's home folder, whose commands are Acme's. Its policy is in the folder `policy`.
pub fn sandbox() -> Sandbox {
    Sandbox::of(&HOST, ".acme")
}

pub fn with_config(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = sandbox();
    write(&sandbox.config, text);
    sandbox
}

#[derive(Parser)]
struct Acme {
    #[command(flatten)]
    overrides: jarvis_flags::OverrideArgs,
    #[command(flatten)]
    commands: jarvis_flags::Commands,
}

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    run_commands(&HOST);
}

/// Runs the arguments after `--` as a command of `host`, if there are any.
pub fn run_commands(host: &'static Host) {
    let arguments: Vec<OsString> = env::args_os().skip_while(|word| word != "--").collect();
    if arguments.is_empty() {
        return;
    }
    let (acme, environment) = (Acme::parse_from(arguments), Environment::capture());
    let policy = environment.path("HOME").unwrap_or_default().join("policy");
    let builder = layers::add_from(&environment, Registry::builder(host));
    let builder = builder.environment(environment).policy_folder(policy);
    let code = acme.commands.run_with(builder.command_line(acme.overrides));
    process::exit((0..=2).find(|&number| ExitCode::from(number) == code).unwrap().into());
}
