//! A user's own file in a project.

use std::fs;

use jarvis_registry::Source;
use serde_json::json;

use super::{Checkout, FORK};
use crate::support::host::SUBAGENT_FORK;
use crate::support::{Run, Sandbox, eventually, write};

fn beside(checkout: &Checkout, name: &str) -> std::path::PathBuf {
    checkout.file.with_file_name(name)
}

#[test]
fn the_local_file_beats_the_projects_and_needs_the_same_trust() {
    let checkout = Checkout::new(Some(FORK));
    checkout.run("project disable --local subagent-fork").exits(0).prints("not trusted");
    assert_eq!(checkout.verdict(), "off default");
    checkout.run("project show").prints("config.local.toml would set:");
    let reply = checkout.run("project trust --json").cleanly().json();
    assert_eq!(reply["localValues"], json!({ "experimental.subagent-fork": false }));
    assert_eq!(checkout.verdict(), "off local");
    checkout.run("project enable subagent-fork").prints("still off, because the project's local");
    checkout.run("status").prints("config.local.toml (trusted)");
    checkout.run("project reset --local subagent-fork").cleanly().prints("(source: project)");
    assert_eq!(fs::read_to_string(&checkout.file).unwrap(), FORK);
}

#[test]
fn the_first_save_makes_a_trusted_project_that_git_does_not_see() {
    let checkout = Checkout::new(None);
    checkout.run("project unset --local tools.timeout").cleanly();
    assert!(!checkout.root.join(".acme").exists());
    for value in [5, 6] {
        checkout.run(&format!("project set --local tools.timeout {value}")).cleanly();
    }
    checkout.run("get tools.timeout").cleanly().prints("6");
    checkout.run("project show").cleanly().prints("config.local.toml is trusted.\nIt sets:");
    checkout.run("project list").prints("present");
    assert!(!checkout.file.exists());
    let ignore = beside(&checkout, ".gitignore");
    assert_eq!(fs::read_to_string(&ignore).unwrap(), "/.gitignore\n/config.local.toml\n");

    write(&ignore, "cache");
    checkout.run("project set --local tools.timeout 7").cleanly();
    assert_eq!(fs::read_to_string(&ignore).unwrap(), "cache\n/config.local.toml\n");
}

#[test]
fn the_local_file_has_a_projects_limits_and_stops_the_start_if_it_is_broken() {
    let sandbox = Sandbox::new();
    let local = sandbox.root.join("work/.jarvis-code/config.local.toml");
    write(&local, "telemetry = true\n[providers.a]\nbase_url = 'https://a.example'\n");
    let run =
        |arguments: &str| sandbox.command(arguments).current_dir(sandbox.root.join("work")).reply();
    sandbox.run("set telemetry false").exits(0);
    run("list").warns("config.local.toml: this project is not trusted");
    run("project trust").exits(0);
    run("get telemetry").prints("false");
    run("get providers.a.base_url").exits(1);
    for assignment in ["telemetry true", "providers.a.base_url https://b.example", "log.level warn"]
    {
        run(&format!("project set --local {assignment}")).exits(2).warns("a project may");
    }
    write(&local, "[broken");
    run("list").exits(2).warns("config.local.toml:1");
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_out_of_the_project_is_not_written() {
    for name in ["config.local.toml", ".gitignore"] {
        let checkout = Checkout::new(Some(""));
        let outside = checkout.sandbox.root.join("outside");
        std::os::unix::fs::symlink(&outside, beside(&checkout, name)).unwrap();
        checkout.run("project enable --local tower").exits(2).warns("leads out of the project");
        assert!(!outside.exists());
    }
}

#[test]
fn a_running_process_notices_a_new_local_file_and_keeps_its_last_good_version() {
    let checkout = Checkout::new(Some(FORK));
    checkout.run("project trust").exits(0);
    let registry = checkout.sandbox.builder().directory(&checkout.root).build().unwrap();
    let _watcher = registry.watch().unwrap();
    let local = beside(&checkout, "config.local.toml");
    write(&local, "experimental.subagent-fork = false");
    eventually("the local file counts", || !registry.enabled(&SUBAGENT_FORK));
    write(&local, "[broken");
    eventually("the mistake is seen", || registry.snapshot().ensure_readable().is_err());
    assert_eq!(registry.snapshot().explain(&SUBAGENT_FORK).unwrap().source(), Source::Local);
}
