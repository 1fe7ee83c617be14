//! Quill, a host that keeps its own config struct. This test program is also its command.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use jarvis_registry::{Builder, Engine, Host, Registry, flag, setting, table};
use serde::{Deserialize, Deserializer};

use crate::support::{Reply, Run, Sandbox, host, write};

pub static MAIN: Engine = Engine::new("main");
pub static HOST: Host = Host::new("acme", &[&MAIN])
    .home("ACME_HOME", ".acme")
    .flags_table("features")
    .variable_prefix("QUILL_")
    .log_prefix("QUILL_LOG")
    .log_table()
    .policy("acme-under-test")
    .system_defaults()
    .drop_ins("config.d")
    .project(".acme")
    .profiles("profiles")
    .command("quill");

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub name: String,
    pub deny: Vec<String>,
    #[serde(alias = "synchronise")]
    pub sync: Sync,
    pub style: Style,
    pub mcp: BTreeMap<String, Server>,
    pub auth: Option<Auth>,
    pub hooks: Vec<Hook>,
    pub remote: Option<Remote>,
    pub api_token: Option<Token>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Sync {
    pub records: bool,
    #[serde(alias = "attempts")]
    pub max_tries: u8,
    pub offset: i32,
    pub ratio: f64,
    pub cache: Option<PathBuf>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Style {
    pub theme: String,
    pub width: u16,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Server {
    pub command: Option<String>,
    #[serde(alias = "uri")]
    pub url: Option<String>,
    pub timeout: u64,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    None,
    Basic { user: String },
    Helper { program: String, timeout: u64 },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "on", rename_all = "lowercase")]
pub enum Hook {
    Save { run: String },
    Exit,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Remote {
    pub port: u16,
    #[serde(flatten)]
    pub address: Address,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Address {
    Host { host: String },
    Socket { socket: PathBuf },
}

/// A type whose error message quotes the invalid value, as the messages of many types do.
#[derive(Debug, PartialEq)]
pub struct Token(String);

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.starts_with("q-") {
            return Ok(Self(text));
        }
        Err(serde::de::Error::custom(format!("{} is no token", text.to_uppercase())))
    }
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct LintOptions {
    pub rules: Vec<String>,
}

table! {
    /// The rest of the file.
    pub static CONFIG: Settings = {
        config: "",
        engines: [MAIN],
        env_prefix: "QUILL_",
        project: ["style", "mcp.*"],
        secrets: ["mcp.*.env.*"],
        defined_by: ["mcp.*.command", "mcp.*.url"],
        schema: || r##"{"properties": {"style": {"$ref": "#/$defs/Style"}}, "$defs": {"Style": {}}}"##.to_owned(),
    };
    /// The linter's options.
    pub static LINT_OPTIONS: LintOptions = { config: "features.lint", engines: [MAIN] };
}

flag! {
    /// Lints on each save.
    pub static LINT = { id: "lint", title: "Linter", env: "QUILL_LINT", default: true, engines: [MAIN] };
    /// Wraps long lines.
    pub static WRAP = { id: "wrap", title: "Soft wrap", default: false, engines: [MAIN] };
}

setting! {
    /// How many lines the linter reads.
    pub static LINT_LINES: u64 = { config: "features.lint.lines", default: 100, engines: [MAIN] };
    /// Seconds between two syncs.
    pub static SYNC_EVERY: u64 = {
        env: "QUILL_SYNC__EVERY",
        config: "sync.every",
        former_config: ["sync_seconds"],
        default: 60,
        engines: [MAIN],
    };
    /// Saves without being asked.
    pub static AUTO_SAVE: bool = { config: "auto_save", former_config: ["features.autosave"], default: false, engines: [MAIN] };
}

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    host::run_commands(&HOST);
}

pub struct Quill(pub Sandbox);

impl Quill {
    pub fn with_config(text: &str) -> Self {
        Self(host::with_config(text))
    }

    /// Writes a file. `name` is relative to the user's home folder.
    pub fn write(&self, name: &str, text: &str) -> &Self {
        write(&self.0.root.join(name), text);
        self
    }

    pub fn builder(&self) -> Builder {
        let builder = Registry::builder(&HOST).variable("ACME_HOME", &self.0.home);
        builder.policy_folder(self.0.root.join("policy")).directory(self.0.root.join("work"))
    }

    pub fn registry(&self) -> Registry {
        self.builder().build().unwrap()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = self.0.program(env::current_exe().unwrap());
        command.args([
            "--exact",
            "support::table_host::program",
            "--ignored",
            "--nocapture",
            "--quiet",
            "--",
        ]);
        command.args(words);
        let work = self.0.root.join("work");
        if work.is_dir() {
            command.current_dir(work);
        }
        command
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Reply {
        self.command(&Vec::from_iter(arguments.split_whitespace())).reply()
    }

    pub fn set(&self, key: &str, value: &str) -> Reply {
        self.command(&["set", key, value]).reply()
    }
}
