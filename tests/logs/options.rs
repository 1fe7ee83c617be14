//! Changing the level while the logs run.

use jarvis_engines::HOST;
use jarvis_registry::logs::Logs;
use jarvis_registry::{Problem, Registry};
use tracing::{debug, info};
use tracing_subscriber::layer::SubscriberExt;

use crate::logs::format::logged;
use crate::support::{Run, Sandbox, child, write};

/// Runs `events` with the log layer of `registry` as the only layer.
pub fn with_logs(registry: &Registry, events: impl FnOnce(&Registry, &Logs)) {
    // While only one subscriber exists, `tracing` asks the current thread whether a callsite is
    // enabled, and caches the answer. A test with no subscriber could then disable our events.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let (layer, logs) = registry.log_layer();
    let subscriber = tracing_subscriber::registry().with(layer);
    tracing::subscriber::with_default(subscriber, || events(registry, &logs));
}

fn log_at_each_level(logs: &Logs) {
    for level in ["info", "debug", "off", "warn,integration=debug", "info"] {
        std::thread::scope(|scope| drop(scope.spawn(|| logs.set_level(level).unwrap())));
        info!("i");
        debug!("d");
        log::debug!("l");
    }
}

#[test]
fn a_host_sets_the_level_of_tracing_and_of_the_log_crate() {
    child::act(|| {
        let logs = crate::logs::hosts::start();
        log_at_each_level(&logs);
        assert_eq!(log::max_level(), log::LevelFilter::Info);
        assert_eq!(tracing::level_filters::LevelFilter::current(), tracing::Level::INFO);
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
    assert_eq!(sandbox.messages()[1..].concat(), "iidlidli");
}

#[test]
fn a_host_with_its_own_subscriber_sets_the_level_from_any_thread() {
    child::act(|| {
        let (layer, logs) = Registry::load(&HOST).unwrap().log_layer();
        let _scope = tracing::subscriber::set_default(tracing_subscriber::registry().with(layer));
        log::set_max_level(log::LevelFilter::Info);
        log_at_each_level(&logs);
        // The `log` crate's level follows ours, but it never goes below the level that the host
        // set.
        for (level, expected) in [("trace", "TRACE"), ("off", "INFO")] {
            logs.set_level(level).unwrap();
            assert_eq!(log::max_level().as_str(), expected);
        }
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
    assert_eq!(sandbox.messages().concat(), "iididi");
}

#[test]
fn an_invalid_level_is_refused() {
    let messages = logged(&Sandbox::new(), "info", |logs| {
        let error = logs.set_level("loud").unwrap_err();
        assert_eq!(error.problem(), Problem::InvalidValue);
        assert!(error.fix().unwrap().contains("debug"));
        info!("still here");
    });
    assert_eq!(messages, ["still here"]);
}

#[test]
fn a_target_with_a_hyphen_matches_the_crate() {
    let messages = logged(&Sandbox::new(), "my-crate=debug", |_| {
        debug!(target: "my_crate::net", "crate");
        debug!(target: "my-crate", "as written");
        debug!(target: "other", "other");
    });
    assert_eq!(messages, ["crate", "as written"]);
}

#[test]
fn a_level_that_is_saved_reaches_a_running_host_unless_the_variable_wins() {
    for (variable, expected) in [("", true), ("info", false)] {
        let sandbox = Sandbox::new();
        let registry = sandbox.builder().variable("JARVIS_LOG_LEVEL", variable).build().unwrap();
        with_logs(&registry, |registry, _| {
            debug!("before");
            sandbox.run("set log.level debug").exits(0);
            registry.reload().unwrap();
            debug!("after");
        });
        let has = |word: &str| sandbox.messages().iter().any(|message| message == word);
        assert_eq!((has("before"), has("after")), (false, expected));
    }
}

#[test]
fn the_file_sets_the_rotation_only_for_a_host_that_opts_in() {
    let config = "[log]\nglobal_max_bytes = 10\nglobal_files = 2";
    for (sandbox, files) in
        [(Sandbox::with_config(config), 2), (crate::support::host::with_config(config), 1)]
    {
        sandbox.command("log write").reply_to(b"a\nb\nc\n").cleanly();
        assert_eq!(crate::support::log_files(&sandbox.log).len(), files);
    }
}

#[test]
fn each_change_names_the_program_the_user_and_the_process() {
    let sandbox = Sandbox::new();
    for command in ["enable tower", "set mcp.tool_timeout_ms 5", "env set A=1", "env unset A"] {
        sandbox.run_with(&[("USER", "kim")], command).exits(0);
    }
    let messages = sandbox.messages();
    for line in &messages {
        assert!(
            line.contains(" program=jarvis-flags") && line.contains(" user=kim pid="),
            "{line}"
        );
    }
    for done in ["flag=tower action=enable", "new=5", " set=A ", " removed=A "] {
        assert!(messages.iter().any(|line| line.contains(done)), "{done}: {messages:#?}");
    }
}

#[test]
fn a_host_cannot_set_a_level_that_the_policy_locks() {
    for lock in ["log.level = 'info'", "env.JARVIS_LOG_LEVEL = 'info'", "env.JARVIS_LOG_LEVEL = ''"]
    {
        let sandbox = Sandbox::new();
        let policy = sandbox.root.join("policy/policy.toml");
        write(&policy, lock);
        with_logs(&sandbox.registry(), |registry, logs| {
            let set_policy = |text: &str| {
                write(&policy, text);
                registry.reload().unwrap();
            };
            logs.set_level("debug").unwrap();
            debug!("step: locked");
            logs.set_level("off").unwrap();
            info!("step: still on");
            assert!(logs.set_level("loud").is_err());

            set_policy("# no lock");
            debug!("step: lifted");
            logs.set_level("debug").unwrap();
            debug!("step: free");
            // The configured level stays `info`, and only its source changes.
            set_policy(lock);
            debug!("step: locked again");
        });
        let mut steps = sandbox.messages();
        steps.retain(|message| message.starts_with("step"));
        assert_eq!(steps, ["step: still on", "step: free"], "{lock}");
    }
}
