//! A host with what the one in `host.rs` lacks: stages, dependencies, manifests and a setting of
//! each type. It is also called Acme, and this test program acts as its command.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use jarvis_registry::{
    Accepts, Builder, ByteSize, CustomType, Engine, Host, Registry, Secret, SettingEnum, flag,
    setting,
};

use crate::support::{Reply, Run, Sandbox, host, write};

pub static MAIN: Engine = Engine::new("main");
pub static LITE: Engine = Engine::new("lite").selected_by("ACME_LITE");
pub static HOST: Host = Host::new("acme", &[&MAIN, &LITE])
    .home("ACME_HOME", ".acme")
    .master_switch("ACME_X_ALL")
    .variable_prefix("ACME_")
    .policy("acme-under-test")
    .project(".acme")
    .manifests("flags.d", "ACME_X_")
    .rollout("ACME_ROLLOUT")
    .command("acme");

flag! {
    /// Dumps frames.
    pub static DUMP = { id: "dump", title: "Frame dumps", env: "ACME_DUMP", default: false, engines: [MAIN, LITE], stage: internal, remote: true };
    /// Indexes files.
    pub static INDEX = { id: "index", title: "File index", env: "ACME_INDEX", default: false, engines: [MAIN, LITE] };
    /// Searches the index.
    pub static SEARCH = { id: "search", title: "Quick search", env: "ACME_SEARCH", default: false, engines: [MAIN, LITE], stage: beta, requires: [INDEX] };
    /// Replaces what a search finds.
    pub static REPLACE = { id: "replace", title: "Replace all", env: "ACME_REPLACE", default: false, engines: [MAIN, LITE], requires: [SEARCH] };
    /// Wraps long lines.
    pub static WRAP = { id: "wrap", title: "Soft wrap", env: "ACME_WRAP", default: false, engines: [MAIN, LITE], stage: stable };
    /// Runs commands in the old jail.
    pub static JAIL = { id: "jail", title: "Old jail", env: "ACME_JAIL", default: false, engines: [MAIN, LITE], stage: deprecated };
    /// Draws on the graphics card.
    pub static GPU = { id: "gpu", title: "Graphics card", env: "ACME_GPU", default: false, engines: [MAIN], restart: true };
    /// Blurs what is behind a menu.
    pub static BLUR = { id: "blur", title: "Blurred menus", env: "ACME_BLUR", default: false, engines: [MAIN], requires: [GPU] };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    Writable,
}

impl SettingEnum for Access {
    const VALUES: &[(&str, Self)] = &[("read-only", Self::ReadOnly), ("writable", Self::Writable)];
}

#[derive(Debug, PartialEq)]
pub struct Port(pub u16);

impl CustomType for Port {
    fn valid_values() -> String {
        "a port from 1024".to_owned()
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&port| port >= 1024).map(Self)
    }

    fn to_text(&self) -> String {
        self.0.to_string()
    }
}

setting! {
    /// How long a tool may take.
    pub static WAIT: Duration = { env: "ACME_WAIT", former_env: ["ACME_DELAY"], config: "tools.wait", default: Duration::from_secs(30), engines: [MAIN, LITE], project: true };
    /// How much a tool may print.
    pub static LIMIT: ByteSize = { env: "ACME_LIMIT", config: "tools.limit", default: ByteSize::kib(1), engines: [MAIN, LITE] };
    /// Where results go.
    pub static OUT: PathBuf = { env: "ACME_OUT", config: "tools.out", default: "~/out", engines: [MAIN, LITE] };
    /// The tools that may not run.
    pub static DISABLED: Vec<String> = { env: "ACME_DISABLED", config: "tools.disabled", default: ["rm"], engines: [MAIN, LITE] };
    /// What tools may change.
    pub static ACCESS: Access = { env: "ACME_ACCESS", config: "tools.access", default: Access::ReadOnly, engines: [MAIN, LITE] };
    /// The port to listen on.
    pub static PORT: Option<Port> = { env: "ACME_PORT", config: "port", engines: [MAIN, LITE] };
    /// How far answers may stray.
    pub static HEAT: f64 = { env: "ACME_HEAT", config: "heat", default: 0.5, engines: [MAIN, LITE] };
    /// The key of the server.
    pub static KEY: Option<Secret> = { env: "ACME_KEY", config: "server.key", engines: [MAIN, LITE] };
    /// How many jobs run at once.
    pub static JOBS: u64 = { env: "ACME_JOBS", accepts: Accepts::POSITIVE, config: "jobs", default: 1, engines: [MAIN, LITE], fatal: true };
}

/// A user's home folder, whose commands are this host's.
pub struct FullHost(pub Sandbox);

impl FullHost {
    pub fn new() -> Self {
        Self(host::sandbox())
    }

    pub fn with_config(text: &str) -> Self {
        Self(host::with_config(text))
    }

    pub fn add_manifest(&self, name: &str, text: impl AsRef<[u8]>) {
        write(&self.0.home.join("flags.d").join(name), text);
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.0.program(env::current_exe().unwrap());
        command.args([
            "--exact",
            "support::full_host::program",
            "--ignored",
            "--nocapture",
            "--quiet",
            "--",
        ]);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Reply {
        self.command(arguments).reply()
    }

    pub fn run_with(&self, variables: &[(&str, &str)], arguments: &str) -> Reply {
        self.command(arguments).envs(variables.iter().copied()).reply()
    }

    pub fn builder(&self) -> Builder {
        Registry::builder(&HOST).variable("ACME_HOME", &self.0.home)
    }

    pub fn registry(&self) -> Registry {
        self.builder().build().unwrap()
    }
}

/// A registry with no file, whose config turns these flags on.
pub fn with_enabled(ids: &[&str]) -> Builder {
    let entries: String = ids.iter().map(|id| format!("{id} = true\n")).collect();
    Registry::builder(&HOST).config_text(format!("[experimental]\n{entries}"))
}

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    crate::support::host::run_commands(&HOST);
}
