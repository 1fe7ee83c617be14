//! The administrator's policy.

use std::time::{Duration, Instant};
use std::{fs, thread};

use jarvis_registry::{Problem, Registry, Source};
use serde_json::json;

use crate::support::host::{
    self, LEGACY, MASTER, MAX_FORKS, NO_REPORTS, SERVER, SUBAGENT_FORK, TIMEOUT,
};
use crate::support::{Sandbox, eventually, start_record, write};

pub fn with_policy(text: &str) -> Sandbox {
    let sandbox = host::sandbox();
    write(&sandbox.root.join("policy/policy.toml"), text);
    sandbox
}

#[test]
fn every_command_says_that_the_policy_decides_and_whom_to_ask() {
    let sandbox = with_policy("[experimental]\nsubagent-fork = false\n[tools]\ntimeout = 5");
    let advice = format!(
        "ask your administrator to change {}:2",
        sandbox.root.join("policy").join("policy.toml").display()
    );
    sandbox.run("explain subagent-fork").prints("(source: policy)").prints(&advice).hides("unset");
    sandbox.run("enable subagent-fork").exits(0).prints("still off").prints(&advice);
    sandbox
        .run("doctor")
        .prints("`subagent-fork` is hidden by the administrator's policy")
        .prints(&advice);
    sandbox
        .run("--enable subagent-fork list")
        .exits(0)
        .warns("from the command line has no effect")
        .warns(&advice);
    sandbox
        .run_with(&[("ACME_TIMEOUT", "9")], "settings tools.timeout")
        .prints("is 5 (source: policy)")
        .prints("administrator");
    let log = start_record(&sandbox.registry()).join("\n");
    assert!(log.contains("set by the policy  flag=subagent-fork enabled=false at="), "{log}");
    assert!(log.contains("set by the policy  setting=ACME_TIMEOUT at="), "{log}");
    assert_eq!(sandbox.run("explain subagent-fork --json").json()["configValue"], true);

    let mut panel = jarvis_flags::panel::ExperimentsPanel::new(&sandbox.registry());
    crate::panel::widget::keys("fork ").for_each(|key| _ = panel.handle_key(key));
    let screen = crate::support::snapshot::drawn(&mut panel, 100, 24);
    assert!(screen.contains("locked by the policy") && screen.contains("no changes"), "{screen}");
}

#[test]
fn files_apply_in_name_order_and_others_in_the_folder_do_not() {
    let sandbox = with_policy("tools.timeout = 1\nreports = false");
    for (name, text) in [
        ("20-b.toml", "env.ACME_TIMEOUT = '3'"),
        ("10-a.toml", "tools.timeout = 2\nserver.url = 'a'"),
        ("30-c.toml.bak", "tools.timeout = 4"),
        (".#40-d.toml", "[broken"),
    ] {
        write(&sandbox.root.join("policy/policy.d").join(name), text);
    }
    let registry = sandbox.registry();
    assert_eq!(
        (registry.get(&TIMEOUT), registry.get(&SERVER), registry.get(&NO_REPORTS)),
        (3, Some("a".into()), true)
    );
    let policies = registry.snapshot().layers().filter(|layer| layer.source().is_lock()).count();
    assert_eq!((policies, registry.diagnostics()), (3, vec![]));
}

#[test]
fn the_env_table_locks_the_engine_the_master_switch_and_a_setting_at_its_default() {
    let sandbox = with_policy(
        "[env]\nACME_LEGACY = false\nACME_ALL = 0\nACME_SERVER = ''\nACME_NO_REPORTS = 'no'\nACME_LOG_LEVEL = 'warn'",
    );
    let variables =
        [(LEGACY, "1"), (MASTER, "1"), ("ACME_SERVER", "mine"), ("ACME_NO_REPORTS", "1")];
    let run = |arguments: &str| sandbox.run_with(&variables, arguments);
    assert_eq!(run("explain tower --json").verdict(), "off default");
    let reply = run("--engine legacy explain tool-select").warns("rules out the legacy engine");
    reply.prints("(source: engine)").prints("ask your administrator").hides("ACME_LEGACY=1");
    for (name, value) in
        [("ACME_SERVER", json!(null)), ("reports", json!(true)), ("ACME_LOG_LEVEL", json!("warn"))]
    {
        let row = run(&format!("settings {name} --json")).json();
        assert_eq!(json!([row["value"], row["source"]]), json!([value, "policy"]));
    }

    let sandbox = with_policy("env = { ACME_LEGACY = true, ACME_ALL = true }");
    assert_eq!(sandbox.run("--engine v2 explain tool-select --json").verdict(), "on master-env");
    sandbox.run("explain tower").prints("ask your administrator").hides("unset");
}

#[test]
fn a_locked_setting_survives_another_engine_a_flag_that_is_off_and_a_fatal_typo() {
    let sandbox = with_policy("forks.max = 7");
    for (engine, fork) in [("1", "1"), ("0", "0"), ("0", "1")] {
        let builder = sandbox
            .builder()
            .variable(LEGACY, engine)
            .variable(SUBAGENT_FORK.variable().unwrap(), fork);
        assert_eq!(builder.variable("ACME_MAX_FORKS", "many").load().unwrap().get(&MAX_FORKS), 7);
    }
}

#[test]
fn a_policy_that_cannot_be_used_fails_closed_and_doctor_explains() {
    let breaks: [&dyn Fn(&std::path::Path); 9] = [
        &|folder| write(&folder.join("policy.toml"), "key = 'hunter2"),
        &|folder| write(&folder.join("policy.toml"), "experimental.tower = 'hunter2'"),
        &|folder| write(&folder.join("policy.toml"), "experimental.tower = ''"),
        &|folder| write(&folder.join("policy.toml"), "experimental = false"),
        &|folder| write(&folder.join("policy.d/a.toml"), "tools.timeout = 0"),
        &|folder| write(&folder.join("policy.d/a.toml"), "env.ACME_ALL = 'hunter2'"),
        &|folder| write(&folder.join("policy.d"), ""),
        &|folder| fs::create_dir_all(folder.join("policy.toml")).unwrap(),
        &|folder| write(folder, ""),
    ];
    for break_it in breaks {
        let sandbox = host::sandbox();
        break_it(&sandbox.root.join("policy"));
        assert_eq!(sandbox.builder().build().unwrap_err().problem(), Problem::BrokenPolicy);
        for command in ["list", "explain tower", "is-enabled tower", "settings", "enable tower"] {
            assert_eq!(
                sandbox
                    .run(command)
                    .exits(2)
                    .warns("the policy cannot be used")
                    .hides("hunter2")
                    .stdout,
                ""
            );
        }
        sandbox.run("doctor").exits(1).prints("ask your administrator to fix it").hides("hunter2");
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_is_a_policy_that_cannot_be_read() {
    for link in ["policy", "policy/policy.toml", "policy/policy.d", "policy/policy.d/a.toml"] {
        let sandbox = host::sandbox();
        fs::create_dir_all(sandbox.root.join(link).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("unmounted", sandbox.root.join(link)).unwrap();
        assert_eq!(
            sandbox.builder().build().unwrap_err().problem(),
            Problem::BrokenPolicy,
            "{link}"
        );
    }
}

#[test]
fn a_key_that_locks_nothing_gets_a_warning() {
    for (text, warning) in [
        ("experimental.towr = true", "did you mean `tower` under [experimental]?"),
        ("tools.timout = 1", "did you mean `tools.timeout`?"),
        ("ACME_LOG_LEVEL = 'off'", "`ACME_LOG_LEVEL` under [env]?"),
        ("[providers.a]\nkey = 'hunter2'", "`providers` is"),
        ("env.ACME_HOME = '/elsewhere'", "not the home"),
        ("'tools.timeout' = 1", "`tools.timeout` is"),
    ] {
        let reply = with_policy(text)
            .run("list")
            .exits(0)
            .warns("not enforced")
            .warns(warning)
            .hides("hunter2");
        assert_eq!(reply.stderr.matches("warning:").count(), 1);
    }
}

#[test]
fn a_running_process_follows_the_policy_and_keeps_the_last_good_one() {
    let sandbox = host::sandbox();
    let registry = sandbox.builder().variable("ACME_TIMEOUT", "9").build().unwrap();
    let _watcher = registry.watch().unwrap();
    let (main, extra) =
        (sandbox.root.join("policy/policy.toml"), sandbox.root.join("policy/policy.d/a.toml"));
    for (path, timeout) in [(&main, 1), (&extra, 2), (&extra, 3)] {
        write(path, format!("tools.timeout = {timeout}"));
        eventually("the lock applies", || registry.get(&TIMEOUT) == timeout);
    }
    write(&extra, "tools.timeout = 'typo'");
    assert_eq!(registry.reload().unwrap_err().problem(), Problem::BrokenPolicy);
    assert_eq!(registry.get(&TIMEOUT), 3);
    if cfg!(windows) {
        // Wine keeps a watched folder after it is deleted, so `remove_dir_all` would never return.
        [main, extra].iter().for_each(|path| fs::remove_file(path).unwrap());
    } else {
        fs::remove_dir_all(sandbox.root.join("policy")).unwrap();
    }
    eventually("the lock goes", || {
        registry.get(&TIMEOUT) == 9 && registry.diagnostics().is_empty()
    });
}

#[test]
fn with_no_file_or_no_real_environment_an_explanation_has_no_policy_row() {
    for registry in [host::sandbox().registry(), Registry::builder(&host::HOST).build().unwrap()] {
        let state = registry.explain(&SUBAGENT_FORK).unwrap();
        let sources: Vec<_> = state.rows().iter().map(|layer| layer.source()).collect();
        assert_eq!(
            sources,
            [Source::Engine, Source::Env, Source::MasterEnv, Source::Config, Source::Default]
        );
    }
}

#[cfg(unix)]
#[test]
fn doctor_warns_of_a_policy_that_users_can_write() {
    use crate::support::set_mode;
    let sandbox = with_policy("tools.timeout = 1");
    let file = sandbox.root.join("policy/policy.toml");
    // Unless the tests run as root, the file belongs to an ordinary user.
    let is_roots = rustix::process::geteuid().is_root();
    for (mode, is_open) in [(0o644, !is_roots), (0o646, true)] {
        set_mode(&file, mode);
        let reply = sandbox.run("doctor").exits(is_open.into());
        assert_eq!(reply.stdout.contains("policy.toml: ordinary users can write"), is_open);
    }
}

#[test]
fn a_wrong_shape_or_two_spellings_that_differ_fail_closed() {
    for (text, cause) in [
        ("[[tools]]\ntimeout = 5", "`tools` is not a table"),
        ("[experimental]\nsearch_worker = false\nsearch-worker = true", "disagrees with"),
    ] {
        with_policy(text).run("list").exits(2).warns(cause);
    }
}

#[cfg(unix)]
#[test]
fn doctor_names_a_folder_in_which_anyone_could_add_a_policy() {
    let sandbox = host::sandbox();
    let folder = sandbox.root.join("policy/policy.d");
    fs::create_dir_all(&folder).unwrap();
    crate::support::set_mode(&folder, 0o777);
    sandbox.run("doctor").exits(1).prints(&format!("{}: ordinary users", folder.display()));
}

#[test]
fn a_start_waits_for_a_file_that_an_editor_has_just_renamed_to_its_backup() {
    for name in ["policy/policy.toml", "policy/policy.d/a.toml", ".acme/config.toml"] {
        // A starting host waits 300 ms for the file. If a busy machine makes the editor slower than
        // that, the test tries again.
        eventually("the editor is in time", || {
            let (sandbox, start) = (host::sandbox(), Instant::now());
            let path = sandbox.root.join(name);
            let backup = path.with_extension("toml~");
            write(&backup, "tools.timeout = 5");
            thread::scope(|scope| {
                let editor = scope.spawn(|| {
                    thread::sleep(Duration::from_millis(20));
                    fs::rename(&backup, &path).unwrap();
                    start.elapsed() < Duration::from_millis(250)
                });
                let timeout = sandbox.registry().get(&TIMEOUT);
                let is_in_time = editor.join().unwrap();
                assert!(!is_in_time || timeout == 5, "{name}");
                is_in_time
            })
        });
    }
}
