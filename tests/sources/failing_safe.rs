//! What cannot be read loosens nothing, and shows no secret.

use std::process::ExitCode;

use clap::Parser;
use jarvis_engines::telemetry;
use jarvis_registry::{
    Accepts, Engine, Host, Prerequisite, Problem, Registry, Secret, Source, Toggle, flag, setting,
};

use crate::support::{Run, Sandbox, child, write};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".jarvis-code");
static LOGIN: Prerequisite = Prerequisite::new("a login");

flag! {
    /// Needs both a login and a restart.
    static SYNC = { id: "sync", title: "Sync", env: "SYNC", default: true, engines: [MAIN], restart: true, prerequisite: LOGIN };
}

setting! {
    /// What commands may touch.
    static SANDBOX: String = {
        env: "SANDBOX",
        accepts: Accepts::one_of(&["read-only", "writable"]),
        config: "sandbox",
        default: "writable",
        engines: [MAIN],
        fatal: true,
    };
    /// A secret.
    static PIN: Option<Secret> = { env: "PIN", engines: [MAIN] };
    /// Text that falls back to it.
    static AS_TEXT: Option<String> = { env: "AS_TEXT", engines: [MAIN], fallback: PIN };
    /// A number that falls back to that.
    static AS_NUMBER: u64 = { env: "AS_NUMBER", default: 0, engines: [MAIN], fallback: AS_TEXT };
}

#[derive(Parser)]
struct Program {
    #[command(flatten)]
    commands: jarvis_flags::Commands,
}

#[test]
fn an_opt_out_that_is_not_valid_counts_as_opting_out() {
    assert!(Sandbox::with_config("telemetry = 'flase'").registry().get(&telemetry::DISABLED));
    let sandbox = Sandbox::with_config("telemetry = true");
    let misspelt = sandbox.builder().variable("JARVIS_DISABLE_TELEMETRY", "ture").build().unwrap();
    assert!(misspelt.get(&telemetry::DISABLED));
    assert!(misspelt.diagnostics()[0].message().contains("counts as opting out"));
}

#[test]
fn a_strict_load_fails_on_an_invalid_value_and_a_plain_one_does_not() {
    child::act(|| {
        assert_eq!(Registry::load_strict(&HOST).unwrap_err().problem(), Problem::InvalidValue);
        assert!(Registry::load(&HOST).unwrap().enabled(&SYNC));
    });
    child::command(&Sandbox::with_config("experimental.sync = 'flase'")).reply().exits(0);
    Sandbox::new().builder().strict().load().unwrap();
}

#[test]
fn a_fatal_setting_keeps_its_last_good_value_and_reload_reports_the_typo() {
    let sandbox = Sandbox::with_config("sandbox = 'read-only'");
    let registry = Registry::builder(&HOST).variable("ACME_HOME", &sandbox.home).load().unwrap();
    write(&sandbox.config, "sandbox = 'read-onyl'");
    for _ in 0..2 {
        assert_eq!(registry.reload().unwrap_err().problem(), Problem::InvalidValue);
        registry.toggle(&SYNC, Toggle::Enable).unwrap();
        assert_eq!(registry.get(&SANDBOX), "read-only");
    }
    write(&sandbox.config, "sandbox = 'writable'");
    registry.reload().unwrap();
    assert_eq!(registry.get(&SANDBOX), "writable");
}

#[test]
fn a_missing_prerequisite_turns_a_restart_flag_off_at_once() {
    let registry = Registry::builder(&HOST).build().unwrap();
    let (_subscription, changes) = crate::reloading::toggles_and_subscribers::listen(&registry);
    registry.set_prerequisite(&LOGIN, false);
    assert_eq!(changes.try_recv().unwrap(), "sync true→false prerequisite");
    registry.set_prerequisite(&LOGIN, true);
    let state = registry.explain(&SYNC).unwrap();
    assert_eq!((registry.enabled(&SYNC), state.pending()), (false, Some(true)));
}

#[test]
fn a_setting_that_falls_back_to_a_secret_gives_it_to_code_and_never_prints_it() {
    let registry = Registry::builder(&HOST).variable("PIN", "987654").build().unwrap();
    assert_eq!(
        (registry.get(&AS_TEXT).unwrap().as_str(), registry.get(&AS_NUMBER)),
        ("987654", 987_654)
    );
    let snapshot = registry.snapshot();
    assert_eq!(snapshot.explain_setting(AS_NUMBER.info()).unwrap().source(), Source::Derived);
    let values: Vec<_> =
        snapshot.explain_all_settings().iter().map(|state| state.value()).collect();
    assert!(!format!("{snapshot:?} {}", serde_json::json!(values)).contains("987654"));
}

#[test]
fn a_mounted_toggle_with_no_file_to_save_to_is_an_error() {
    child::act(|| {
        let builder = Registry::builder(&HOST).variable("ACME_HOME", "home").config_text("");
        let commands = Program::parse_from(["acme", "disable", "sync"]).commands;
        assert_eq!(commands.run_with(builder), ExitCode::from(2));
    });
    child::command(&Sandbox::new()).reply().exits(0).warns("no file to save to").hides("turned");
}

#[test]
fn a_fatal_setting_keeps_its_last_good_value_when_its_table_is_no_table() {
    use crate::support::host::{self, MAX_FORKS, SUBAGENT_FORK};
    let sandbox = host::with_config("[forks]\nmax = 4");
    let registry = sandbox.builder().flag(&SUBAGENT_FORK, true).build().unwrap();
    for text in ["[[forks]]\nmax = 4", "forks = 4"] {
        write(&sandbox.config, text);
        assert_eq!(registry.reload().unwrap_err().message(), "`forks` is not valid");
        assert_eq!(registry.get(&MAX_FORKS), 4);
    }
}

/// How many of this process's descriptors are open on `path`.
#[cfg(target_os = "linux")]
fn open_count(path: &std::path::Path) -> usize {
    let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    descriptors.filter(|entry| entry.path().read_link().is_ok_and(|target| target == path)).count()
}

#[cfg(target_os = "linux")]
#[test]
fn a_toggle_that_waits_for_the_lock_holds_up_no_reload() {
    use crate::support::host::{self, SUBAGENT_FORK, TIMEOUT};
    let sandbox = host::with_config("");
    let registry = sandbox.registry();
    let lock = std::fs::File::open(&sandbox.home).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        let toggle = scope.spawn(|| registry.toggle(&SUBAGENT_FORK, Toggle::Enable));
        // The toggle opens the folder to lock it, and keeps it open while it waits.
        crate::support::eventually("the toggle waits", || open_count(&sandbox.home) == 2);
        write(&sandbox.root.join("policy/policy.toml"), "tools.timeout = 5");
        registry.reload().unwrap();
        assert_eq!(registry.get(&TIMEOUT), 5);
        assert!(!toggle.is_finished(), "the reload waited until the toggle gave up");
        drop(lock);
        toggle.join().unwrap().unwrap();
    });
    assert!(registry.enabled(&SUBAGENT_FORK) && registry.get(&TIMEOUT) == 5);
}
