//! What a host gives the builder: the path of the user's file, and named defaults and policies.

use std::fs;

use jarvis_registry::{Problem, Registry};
use serde_json::json;

use crate::support::host::{self, SUBAGENT_FORK, TIMEOUT};
use crate::support::layers::{Kind, Layered};
use crate::support::{eventually, write};

#[test]
fn a_config_path_is_read_saved_and_watched_in_place_of_the_homes_file() {
    let layer = Layered::new(Kind::ConfigPath);
    write(&layer.sandbox.config, "= =");
    write(&layer.sandbox.home.join("config.d/a.toml"), "tools.timeout = 5");
    let registry = layer.builder().strict().load().unwrap();
    let _watcher = registry.watch().unwrap();
    assert_eq!((registry.config_path(), registry.get(&TIMEOUT)), (Some(&*layer.path), 5));

    layer.run("enable subagent-fork").cleanly().prints("own.toml");
    eventually("the save is seen", || registry.enabled(&SUBAGENT_FORK));
    assert_eq!(fs::read_to_string(&layer.path).unwrap(), "[experimental]\nsubagent-fork = true\n");
    assert_eq!(layer.sandbox.config_text(), "= =");
    for command in
        ["status", "explain tools.timeout", "--set tools.timeout=7 explain tools.timeout"]
    {
        layer.run(command).cleanly().prints("own.toml").hides("config.toml");
    }
}

#[test]
fn a_config_path_needs_no_home() {
    let layer = Layered::new(Kind::ConfigPath);
    let builder = || Registry::builder(&host::HOST).config_path(&layer.path);
    builder().build().unwrap().set("tools.timeout", "5").unwrap();
    assert_eq!(builder().build().unwrap().get(&TIMEOUT), 5);
}

#[cfg(unix)]
#[test]
fn with_a_config_path_a_home_that_leads_nowhere_still_stops_the_start() {
    let layer = Layered::new(Kind::ConfigPath);
    assert!(!layer.registry().get(&host::NO_REPORTS));
    std::os::unix::fs::symlink("moved", &layer.sandbox.home).unwrap();
    layer.run("get reports").exits(2).warns("a link to nothing");
}

#[test]
fn a_named_policy_locks_values_and_is_named_in_the_replies() {
    for kind in [Kind::NamedPolicy, Kind::PolicyText] {
        let layer = Layered::with(kind, "experimental.tower = false\nenv.ACME_TIMEOUT = 5");
        layer
            .run("enable tower")
            .cleanly()
            .prints("still off, because the policy `cloud` keeps it off");
        layer.run("--set tools.timeout=7 get tools.timeout").prints("5");
        layer.run("doctor").exits(0).prints("`tower` is hidden by the policy `cloud`");
        let remark = if kind.is_text() { "given by the program" } else { "" };
        assert_eq!(
            layer.run("status --json").json()["files"][0],
            json!({ "kind": "policy", "path": layer.place(), "remark": remark })
        );

        layer.write("tools.timeout = 0");
        assert_eq!(layer.builder().build().unwrap_err().problem(), Problem::BrokenPolicy);
        layer.run("list").exits(2);
    }
}

#[test]
fn a_running_process_follows_a_named_policy_and_keeps_its_locks_while_it_is_empty_or_broken() {
    let layer = Layered::new(Kind::NamedPolicy);
    let registry = layer.registry();
    let watcher = registry.watch().unwrap();
    layer.write("tools.timeout = 5");
    eventually("the new file is seen", || registry.get(&TIMEOUT) == 5);
    drop(watcher);
    for text in ["", "= =", "tools.timeout = 0", ""] {
        write(&layer.path, text);
        assert_eq!(registry.reload().is_ok(), text.is_empty());
        assert_eq!(registry.get(&TIMEOUT), 5);
    }
    fs::remove_file(&layer.path).unwrap();
    registry.reload().unwrap();
    assert_eq!(registry.get(&TIMEOUT), 60);
}

#[test]
fn a_broken_policy_holds_back_no_change_to_another() {
    for is_machines_broken in [false, true] {
        let layer = Layered::new(Kind::NamedPolicy);
        let (mut broken, mut changed) =
            (layer.path.clone(), layer.sandbox.root.join("policy/policy.toml"));
        if is_machines_broken {
            (broken, changed) = (changed, broken);
        }
        write(&broken, "tools.timeout = 5");
        let registry = layer.registry();
        write(&broken, "= =");
        write(&changed, "experimental.subagent-fork = true");
        assert_eq!(registry.reload().unwrap_err().problem(), Problem::BrokenPolicy);
        assert_eq!((registry.get(&TIMEOUT), registry.enabled(&SUBAGENT_FORK)), (5, true));
    }
}
