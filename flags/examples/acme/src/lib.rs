//! The core of Acme, a made-up static site generator: its names, flags, settings and tables.

use std::collections::BTreeMap;

use jarvis_registry::{Accepts, Engine, Host, flag, removed_flag, setting, table};
use serde::Deserialize;

/// Acme has one engine. A plugin names it to join Acme's catalog.
pub static MAIN: Engine = Engine::new("main");

/// Acme's names, and the sources that it reads values from.
pub static HOST: Host = Host::new("acme", &[&MAIN])
    .home("ACME_HOME", ".acme")
    .master_switch("ACME_EXPERIMENTAL")
    .log_prefix("ACME_LOG")
    .variable_prefix("ACME_")
    .flags_table("features")
    .policy("acme")
    .project(".acme")
    .profiles("profiles")
    .command("acme flags");

flag! {
    /// Renders only the pages that changed.
    pub static INCREMENTAL = {
        id: "incremental",
        title: "Incremental builds",
        env: "ACME_INCREMENTAL",
        default: false,
        engines: [MAIN],
        former_ids: ["fast-build"],
        former_env: ["ACME_FAST_BUILD"],
    };
}

removed_flag!(id: "minify", env: "ACME_MINIFY", engines: [MAIN], now: true, note: "pages are always minified");

setting! {
    /// How many pages are rendered at once.
    pub static WORKERS: u64 = {
        env: "ACME_WORKERS",
        accepts: Accepts::range(1, 64),
        config: "build.workers",
        project: true,
        default: 4,
        engines: [MAIN],
    };
}

/// A server that the site is published to.
#[derive(Deserialize)]
pub struct Server {
    /// Where the pages are sent.
    pub url: String,
    /// The credential for the server. A key called `token` is treated as a secret.
    pub token: Option<String>,
    /// How often a failed upload is tried again.
    #[serde(default)]
    pub retries: u8,
}

table! {
    /// The servers that the site is published to, by name.
    pub static SERVERS: BTreeMap<String, Server> = {
        config: "servers",
        env_prefix: "ACME_SERVERS__",
        project: ["*.retries"],
        defined_by: ["*.url"],
        engines: [MAIN],
    };
}
