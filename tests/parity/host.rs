//! A host that has the same keys as a flag, as settings, in an untyped table and in a typed one.
//! This test program is also its command.

use std::collections::BTreeMap;

use jarvis_registry::{Engine, Host, Registry, ValueKind, flag, setting, table};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub static MAIN: Engine = Engine::new("main");
pub static HOST: Host = Host::new("acme", &[&MAIN])
    .home("ACME_HOME", ".acme")
    .variable_prefix("ACME_")
    .policy("acme-under-test")
    .system_defaults()
    .drop_ins("config.d")
    .project(".acme")
    .profiles("profiles")
    .command("acme");

flag! {
    /// Goes faster.
    static FLAG = { id: "fast_mode", title: "Fast mode", env: "ACME_EXPERIMENTAL__FAST_MODE", default: false, engines: [MAIN] };
    /// Goes faster, and is not for a project to set.
    static OWN_FLAG = { id: "own_choice", title: "Own choice", env: "ACME_EXPERIMENTAL__OWN_CHOICE", default: false, engines: [MAIN], project: false };
}

setting! {
    /// Goes faster.
    static FAST_MODE: bool = { env: "ACME_SETTING__FAST_MODE", config: "setting.fast_mode", default: false, engines: [MAIN], project: true };
    /// Goes faster, and is not for a project to set.
    static OWN_CHOICE: bool = { env: "ACME_SETTING__OWN_CHOICE", config: "setting.own_choice", default: false, engines: [MAIN] };
    /// How many jobs run at once.
    static MAX_JOBS: u64 = { env: "ACME_SETTING__MAX_JOBS", config: "setting.max_jobs", default: 4, engines: [MAIN], project: true };
    /// The model to use.
    static MODEL_NAME: Option<String> = { env: "ACME_SETTING__MODEL_NAME", config: "setting.model_name", engines: [MAIN], project: true };
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Typed {
    pub fast_mode: Option<bool>,
    pub own_choice: Option<bool>,
    pub max_jobs: Option<u64>,
    pub model_name: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Server {
    pub command: Option<String>,
    pub url: Option<String>,
    pub timeout: Option<u64>,
}

table! {
    /// Keys that are read leniently.
    static UNTYPED = {
        config: "untyped",
        engines: [MAIN],
        env_prefix: "ACME_UNTYPED__",
        project: ["fast_mode", "max_jobs", "model_name", "pools.*.size"],
        keys: [
            ("fast_mode", ValueKind::Boolean),
            ("own_choice", ValueKind::Boolean),
            ("max_jobs", ValueKind::Integer),
            ("model_name", ValueKind::Text),
            ("pools.*.size", ValueKind::Integer),
        ],
    };
    /// Keys that are read into a struct.
    pub static TYPED: Typed = {
        config: "typed",
        engines: [MAIN],
        env_prefix: "ACME_TYPED__",
        project: ["fast_mode", "max_jobs", "model_name"],
    };
    /// The servers to start, by name.
    static SERVERS: BTreeMap<String, Server> = {
        config: "servers",
        engines: [MAIN],
        env_prefix: "ACME_SERVERS__",
        project: ["*.timeout"],
        defined_by: ["*.command", "*.url"],
    };
}

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    crate::support::host::run_commands(&HOST);
}

/// The name by which commands, overrides and rules know a config key. For a flag that is its id.
pub fn name_of(key: &str) -> &str {
    key.strip_prefix("experimental.").unwrap_or(key)
}

pub fn variable_of(key: &str) -> String {
    format!("ACME_{}", key.replace('.', "__").to_uppercase())
}

/// What `explain --json` prints for a config key. A flag's `enabled` is copied to `value`.
pub fn explanation(registry: &Registry, key: &str) -> Value {
    let snapshot = registry.snapshot();
    let mut json = match key {
        "experimental.fast_mode" => json!(snapshot.explain(&FLAG)),
        "experimental.own_choice" => json!(snapshot.explain(&OWN_FLAG)),
        "setting.fast_mode" => json!(snapshot.explain_setting(FAST_MODE.info())),
        "setting.own_choice" => json!(snapshot.explain_setting(OWN_CHOICE.info())),
        "setting.max_jobs" => json!(snapshot.explain_setting(MAX_JOBS.info())),
        "setting.model_name" => json!(snapshot.explain_setting(MODEL_NAME.info())),
        _ => json!(snapshot.explain_key(key).unwrap()),
    };
    if let Some(enabled) = json.get("enabled").cloned() {
        json["value"] = enabled;
    }
    json
}

/// What `get --json` prints for a config key.
pub fn get(registry: &Registry, key: &str) -> Value {
    json!(registry.snapshot().get_by_name(name_of(key)).unwrap())
}

/// What the host's own code reads for a config key, through the key's handle.
pub fn read(registry: &Registry, key: &str) -> Value {
    match Vec::from_iter(key.split('.'))[..] {
        ["experimental", "fast_mode"] => json!(registry.enabled(&FLAG)),
        ["experimental", "own_choice"] => json!(registry.enabled(&OWN_FLAG)),
        ["setting", "fast_mode"] => json!(registry.get(&FAST_MODE)),
        ["setting", "own_choice"] => json!(registry.get(&OWN_CHOICE)),
        ["setting", "max_jobs"] => json!(registry.get(&MAX_JOBS)),
        ["setting", "model_name"] => json!(registry.get(&MODEL_NAME)),
        ["typed", field] => json!(*registry.table(&TYPED))[field].clone(),
        ["servers", entry, field] => json!(*registry.table(&SERVERS))[entry][field].clone(),
        ["untyped", ref path @ ..] => read_untyped(registry, path),
        _ => panic!("the host has no key {key}"),
    }
}

fn read_untyped(registry: &Registry, path: &[&str]) -> Value {
    let snapshot = registry.snapshot();
    let value = path.iter().try_fold(snapshot.merged(&UNTYPED), |table, name| table.get(name));
    let Some(value) = value else { return Value::Null };
    match path {
        ["fast_mode" | "own_choice"] => json!(value.boolean()),
        ["model_name"] => json!(value.text()),
        _ => json!(value.integer()),
    }
}
