//! The mounted commands, with the exit codes and JSON that the release gave.

use std::env;
use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{MANIFEST, RULES, Sandbox};

pub fn check() {
    settings(&Sandbox::new());
    flags(&Sandbox::new());
    project(&Sandbox::new());
    rollout(&Sandbox::new());
    logs(&Sandbox::new());
}

/// Runs this program with one line on its standard input, and returns what it printed.
#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str, code: i32) -> String {
    let output = Command::new(env::current_exe().unwrap())
        .args(arguments.split(' '))
        .env_clear()
        .env("EASEL_HOME", sandbox.path("home"))
        .env("EASEL_LOGS", sandbox.path("state"))
        .current_dir(sandbox.path("repository"))
        .stdin(File::open(sandbox.write("input", "firstword\n")).unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(code), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn reply(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&run(sandbox, &format!("{arguments} --json"), 0)).unwrap()
}

/// A later release may add keys.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(key), Some(value), "`{key}` in {found}");
    }
}

#[track_caller]
fn assert_keys(found: &Value, keys: &str) {
    for key in keys.split(' ') {
        assert!(found.get(key).is_some(), "`{key}` in {found}");
    }
}

fn settings(sandbox: &Sandbox) {
    sandbox.write("home/settings.toml", "[profiles.deep]\nedit.undo = 50\n");
    assert_has(
        &reply(sandbox, "flags set edit.undo 20"),
        json!({
            "key": "edit.undo", "saved": 20, "changed": true, "value": 20, "source": "config",
            "overridden": null,
        }),
    );
    assert_eq!(run(sandbox, "flags get edit.undo", 0), "20\n");
    assert_eq!(reply(sandbox, "--profile deep flags get EASEL_UNDO"), 50);
    let explained = reply(sandbox, "--set edit.undo=30 flags explain edit.undo");
    assert_has(&explained, json!({ "value": 30, "source": "command-line" }));
    assert_keys(&explained["layers"][0], "source value location remark wins");

    let status = reply(sandbox, "flags status");
    assert_has(&status, json!({ "engine": "main", "flags": [] }));
    assert!(status["settings"].as_array().unwrap().iter().any(|it| it["env"] == "EASEL_UNDO"));
    assert_keys(&status["files"][0], "kind path remark");
    assert_has(&reply(sandbox, "flags unset edit.undo"), json!({ "saved": null, "value": 10 }));

    for (arguments, code) in [
        ("flags get exports", 1),
        ("flags set edit.undo 0", 2),
        ("flags set gallery.key firstword", 2),
        ("flags set gallery.key -", 0),
        ("flags get gallery.key", 2),
        ("flags settings und", 2),
        ("--enable nothing flags list", 2),
    ] {
        run(sandbox, arguments, code);
    }
    assert!(sandbox.read("home/settings.toml").contains("firstword"));
    assert!(!run(sandbox, "flags report", 0).contains("firstword"));
    assert_keys(
        &reply(sandbox, "flags report"),
        "host hostVersion libraryVersion system engine flags settings findings log",
    );
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(sandbox, &format!("completions {shell}"), 0).contains("autosave"));
    }
}

fn flags(sandbox: &Sandbox) {
    sandbox.write("home/flags.d/stamps.toml", MANIFEST);
    run(sandbox, "flags is-enabled stamps", 1);
    run(sandbox, "--enable stamps flags is-enabled stamps", 0);
    run(sandbox, "--enable stamps --disable autosave flags is-enabled stamps", 1);
    assert_has(
        &reply(sandbox, "flags explain stamps"),
        json!({ "stage": "beta", "env": "EASEL_PLUGIN_STAMPS" }),
    );
    assert_has(&reply(sandbox, "flags enable blend")[0], json!({ "source": "dependency" }));
    assert_has(&reply(sandbox, "flags enable layers")[0], json!({ "followers": ["blend"] }));

    sandbox.write("policy/policy.toml", "features.layers = false");
    let locked = &reply(sandbox, "flags enable layers")[0];
    assert_has(locked, json!({ "enabled": false, "source": "policy" }));
    assert_keys(&locked["overridden"], "severity problem location message fix");
    sandbox.write("policy/policy.toml", "[broken");
    run(sandbox, "flags list", 2);
    run(sandbox, "flags doctor", 1);
}

fn project(sandbox: &Sandbox) {
    assert_has(&reply(sandbox, "flags project enable layers")[0], json!({ "source": "project" }));
    assert_has(&reply(sandbox, "flags project set edit.undo 7"), json!({ "value": 7 }));
    let shown = reply(sandbox, "flags project show");
    let (root, path) =
        (sandbox.path("repository"), sandbox.path("repository/.easel/settings.toml"));
    assert_has(&shown, json!({ "root": root, "path": path, "trusted": true }));
    assert_keys(&shown, "values");
    let untrusted = reply(sandbox, "flags project untrust");
    assert_has(&untrusted, json!({ "trusted": false, "changed": true }));
    run(sandbox, "flags is-enabled layers", 1);
    for command in ["trust", "disable layers", "reset layers", "unset edit.undo"] {
        run(sandbox, &format!("flags project {command}"), 0);
    }
    run(sandbox, "flags project set brush flat", 2);
}

fn rollout(sandbox: &Sandbox) {
    sandbox.write("home/rules.json", RULES);
    sandbox.write("home/settings.toml", "rollout.url = 'rules.json'");
    assert_has(&reply(sandbox, "flags rollout refresh"), json!({ "outcome": "fetched" }));
    let status = reply(sandbox, "flags rollout status");
    assert_has(
        &status,
        json!({
            "enabled": true, "paused": false, "lastFailure": null, "version": "1.2.3",
            "versionSource": "host",
        }),
    );
    assert_keys(&status, "url lastSuccess id context");
    assert_has(
        &status["decisions"][1],
        json!({ "flag": "layers", "rollout": true, "killed": null }),
    );
    assert_has(&reply(sandbox, "flags explain layers"), json!({ "source": "rollout" }));
    assert_has(&reply(sandbox, "flags explain autosave"), json!({ "source": "kill-switch" }));

    sandbox.write("home/rules.json", "<html>");
    run(sandbox, "flags rollout refresh", 2);
    assert_keys(&reply(sandbox, "flags rollout status")["lastFailure"], "at cause");
    run(sandbox, "flags is-enabled autosave", 1);
}

fn logs(sandbox: &Sandbox) {
    run(sandbox, "flags log write --level error --session-dir ../home/one", 0);
    let found = reply(sandbox, "flags log search FIRSTWORD --level warn --since 1h");
    assert_has(&found, json!({ "session": "one", "level": "error", "text": "firstword" }));
    assert_keys(&found, "time");
    run(sandbox, "flags log search nothing", 1);
    assert_keys(&reply(sandbox, "flags log sessions")[0], "session path bytes lastWrite");
    let pruned = reply(sandbox, "flags log prune --older-than 30d --max-size 1MiB --dry-run");
    assert_has(&pruned, json!({ "dryRun": true, "files": [], "bytes": 0 }));
    assert_keys(&pruned, "bytesLeft");
}
