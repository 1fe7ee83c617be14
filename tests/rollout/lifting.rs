//! Only rules that we understand, and that are for the same token, lift a kill.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rollout::decisions::{cache_file, on, on_if, refreshed, rules, verdict};
use crate::rollout::fetching::serving;
use crate::support::{Sandbox, host, remove_folder, write};

pub const KILL: &str = "search_worker.kill";
pub const KILLED: &str = "off kill-switch";

pub fn publish(sandbox: &Sandbox, features: &[Value]) {
    write(&sandbox.home.join("rules.json"), rules(features));
    sandbox.run("rollout refresh").exits(0);
}

pub fn feature_with(name: &str, more: Value) -> Value {
    let mut feature = on(name);
    feature.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    feature
}

/// Returns features that we cannot understand, each with a part of what `doctor` says about it.
fn invalid_features(name: &str) -> Vec<(Value, &'static str)> {
    let nobody = json!([{ "name": "flexibleRollout", "parameters": { "rollout": "0" } }]);
    let never = json!([{ "contextName": "os", "operator": "IN", "values": ["none"] }]);
    let strategy = |strategy: Value| feature_with(name, json!({ "strategies": [strategy] }));
    let constraint =
        |constraint| strategy(json!({ "name": "default", "constraints": [constraint] }));
    let share =
        |parameters| strategy(json!({ "name": "flexibleRollout", "parameters": parameters }));
    let needs = |parent| feature_with(name, json!({ "dependencies": [{ "feature": parent }] }));
    let only = |os| json!({ "contextName": "os", "operator": "IN", "values": [os] });
    vec![
        (feature_with(name, json!({ "strategy": nobody })), "`strategy` is ignored"),
        (
            feature_with(name, json!({ "stratgies": nobody, "strategies": [] })),
            "`stratgies` is ignored",
        ),
        (feature_with(name, json!({ "constraints": never })), "is ignored in a feature"),
        (strategy(json!({ "name": "default", "constraint": never })), "`constraint` is ignored"),
        (strategy(json!({ "name": "default", "segments": [7] })), "no segment 7"),
        (strategy(json!({ "name": "default", "disabled": true })), "`disabled` is ignored"),
        (
            strategy(json!({ "name": "default", "parameters": { "rollout": "5" } })),
            "ignores the parameter",
        ),
        (
            strategy(json!({ "name": "default", "constraints": [only("linux"), only("macos")] })),
            "matches both",
        ),
        (strategy(json!({ "name": "flexibleRolout" })), "`flexibleRolout` is unknown"),
        (share(json!({ "rollout": "100%" })), "not a whole number"),
        (share(json!({ "rollout": "100", "stickiness": "USERID" })), "`USERID`"),
        (share(json!({ "rollout": "100", "stickiness": "DEFAULT" })), "`DEFAULT` is unknown"),
        (on_if(name, "version", "SEMVER_LT", "soon"), "does not suit `SEMVER_LT`"),
        (on_if(name, "version", "SEMVER_LT", "1.4"), "does not suit `SEMVER_LT`"),
        (on_if(name, "os", "REGEX", "(linux"), "does not suit `REGEX`"),
        (on_if(name, "OS", "IN", "linux"), "`OS`"),
        (on_if(name, "os", "IN", "darwin"), "no installation's `os`"),
        (on_if(name, "os", "NOT_IN", "darwin"), "no installation's `os`"),
        (
            constraint(json!({ "contextName": "os", "operator": "IN", "valeus": ["linux"] })),
            "`valeus`",
        ),
        (
            constraint(json!({ "contextName": "os", "operator": "NOT_IN", "value": "linux" })),
            "not `value`",
        ),
        (feature_with(name, json!({ "enabled": "no" })), "wrong type"),
        (needs("broken"), "depends on `broken`"),
        (needs("gone"), "not among the features"),
    ]
}

fn broken_parent() -> Value {
    on_if("broken", "os", "NO_SUCH_OPERATOR", "x")
}

#[test]
fn json_that_only_looks_like_rules_is_refused() {
    let sandbox = refreshed("", &[on(KILL)]);
    for text in [
        json!({ "features": ["sso", "audit"] }),
        json!({ "type": "FeatureCollection", "features": [{ "type": "Feature", "name": "Rome" }] }),
        json!([[], []]),
        json!({ "features": [], "featureStrategies": [], "featureEnvironments": [] }),
    ] {
        write(&sandbox.home.join("rules.json"), text.to_string());
        sandbox.run("rollout refresh").exits(2).warns("the last good ones stay");
        assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    }
    publish(&sandbox, &[]);
    assert_eq!(verdict(&sandbox, "search_worker"), "on default");
}

#[test]
fn a_kill_that_is_not_understood_keeps_its_last_result() {
    let sandbox = refreshed("", &[on_if(KILL, "userId", "NOT_IN", "spared")]);
    for (kill, cause) in invalid_features(KILL) {
        publish(&sandbox, &[kill.clone(), broken_parent()]);
        assert_eq!(verdict(&sandbox, "search_worker"), KILLED, "{kill}");
        sandbox.run("doctor").prints("the kill stays in force").prints(cause);
        let check = sandbox.builder().check_rules(sandbox.home.join("rules.json"), [("a", "b")]);
        assert!(check.unwrap().has_problems(), "{kill}");
        let spared = [("ACME_ROLLOUT_ID", "spared")];
        assert_eq!(
            sandbox.run_with(&spared, "explain search_worker --json").verdict(),
            "on default"
        );
    }
    publish(&sandbox, &[json!({ "nmae": KILL, "enabled": true }), on("tower")]);
    assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    let lifted = json!({ "name": KILL, "enabled": false });
    for features in [
        vec![on("search_wroker.kill")],
        vec![on_if("search_worker-kill", "OS", "IN", "linux")],
        vec![on(KILL), lifted.clone()],
    ] {
        publish(&sandbox, &features);
        assert_eq!(verdict(&sandbox, "search_worker"), KILLED, "{features:?}");
        sandbox.run("doctor").prints("the kill stays in force");
    }
    publish(&sandbox, &[lifted]);
    assert_eq!(verdict(&sandbox, "search_worker"), "on default");
}

#[test]
fn a_clear_no_lifts_a_kill() {
    let mut disabled = on_if(KILL, "version", "SEMVER_LT", "1.4");
    disabled["enabled"] = json!(false);
    let nobody = json!([{ "name": "userWithId", "parameters": { "userIds": "" } }]);
    for kill in [
        on_if(KILL, "ring", "IN", "early"),
        on_if(KILL, "appName", "IN", "another"),
        feature_with(KILL, json!({ "strategies": nobody })),
        disabled,
    ] {
        let sandbox = refreshed("", &[on(KILL)]);
        publish(&sandbox, std::slice::from_ref(&kill));
        assert_eq!(verdict(&sandbox, "search_worker"), "on default", "{kill}");
        sandbox.run("doctor").hides("not understood");
    }
}

#[test]
fn a_sound_strategy_kills_beside_one_with_a_mistake() {
    let strategies = json!([{ "name": "unknown" }, { "name": "default" }]);
    let sandbox = refreshed("", &[feature_with(KILL, json!({ "strategies": strategies }))]);
    assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    for _ in 0..2 {
        publish(&sandbox, &[on_if(KILL, "OS", "IN", "linux")]);
        assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    }
}

#[test]
fn any_other_feature_that_is_not_understood_decides_nothing() {
    let sandbox = refreshed("", &[]);
    for ((off, _), (on, _)) in
        invalid_features("tower").into_iter().zip(invalid_features("search_worker"))
    {
        publish(&sandbox, &[off, on.clone(), broken_parent()]);
        let verdicts = ["tower", "search_worker"].map(|id| verdict(&sandbox, id));
        assert_eq!(verdicts, ["off default", "on default"], "{on}");
    }
}

#[test]
fn the_extra_keys_that_unleash_sends_are_accepted() {
    let strategy =
        json!({ "id": "1", "name": "default", "title": "", "sortOrder": 0, "variants": [] });
    let extra = json!({
        "strategies": [strategy], "strategy": "default", "parameters": {}, "stale": false, "tags": [],
    });
    assert_eq!(verdict(&refreshed("", &[feature_with("tower", extra)]), "tower"), "on rollout");
}

fn verdicts_with(sandbox: &Sandbox, token: &str) -> [String; 2] {
    ["search_worker", "tower"].map(|id| {
        let token = [("ACME_ROLLOUT_TOKEN", token)];
        sandbox.run_with(&token, &format!("explain {id} --json")).verdict()
    })
}

fn cache_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.home.join("rollout-cache")).unwrap();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

#[test]
fn rules_and_etag_belong_to_their_token_and_a_new_token_gets_only_the_kills() {
    let (server, sandbox) = serving(&[on(KILL), on("tower")]);
    sandbox.run("rollout refresh").cleanly();
    assert_eq!(verdicts_with(&sandbox, "other-secret"), [KILLED, "off default"]);

    server.answer("200 OK", &rules(&[]));
    sandbox.run_with(&[("ACME_ROLLOUT_TOKEN", "other-secret")], "rollout refresh").cleanly();
    assert!(!server.requests()[1].contains("if-none-match"));
    assert_eq!(verdicts_with(&sandbox, "other-secret"), ["on default", "off default"]);
    assert_eq!(verdicts_with(&sandbox, ""), [KILLED, "on rollout"]);

    let files = cache_files(&sandbox);
    for text in files.iter().map(|path| fs::read_to_string(path).unwrap()) {
        assert!(!text.contains("other-secret") && !text.contains("hunter2"));
    }
}

#[test]
fn a_cache_in_format_1_applies_whole_until_the_next_good_fetch() {
    let (server, sandbox) = serving(&[]);
    sandbox.run("rollout refresh").cleanly();
    let name = cache_file(&sandbox).file_name().unwrap().to_str().unwrap()[..32].to_owned();
    let old_file = sandbox.home.join("rollout-cache").join(name);
    remove_folder(&sandbox.home.join("rollout-cache"));
    let header = json!({ "format": 1, "fetchedAt": 1_704_067_200_000_u64 });
    write(&old_file, format!("{header}\n{}", rules(&[on(KILL), on("tower")])));

    server.answer("500 Internal Server Error", "");
    sandbox.run("rollout refresh").exits(2);
    assert_eq!(verdicts_with(&sandbox, ""), [KILLED, "on rollout"]);
    server.answer("200 OK", &rules(&[on_if(KILL, "OS", "IN", "linux")]));
    sandbox.run("rollout refresh").exits(0);
    assert_eq!(verdicts_with(&sandbox, ""), [KILLED, "off default"]);
    assert!(!old_file.exists());
}

#[test]
fn the_files_of_old_tokens_do_not_pile_up() {
    let (_server, sandbox) = serving(&[]);
    for number in 0..12 {
        let builder = sandbox.builder().variable("ACME_ROLLOUT_TOKEN", format!("token-{number}"));
        builder.build().unwrap().refresh_rollout().unwrap();
    }
    let rules = cache_files(&sandbox).into_iter().filter(|path| path.extension().is_none());
    assert_eq!(rules.count(), 8);
}

#[test]
fn a_cache_in_format_2_is_read() {
    let config = "rollout = { url = 'https://rules.example/features.json', token = 'fixture' }";
    let sandbox = host::with_config(config);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/rollout-cache-2");
    for entry in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        let path = sandbox.home.join("rollout-cache").join(entry.file_name());
        write(&path, fs::read(entry.path()).unwrap());
    }
    assert_eq!(verdicts_with(&sandbox, ""), [KILLED, "on rollout"]);
    let status = sandbox.run("rollout status --json").json();
    assert_eq!(status["lastSuccess"], "2024-01-01T00:00:00Z");
    assert_eq!(status["lastFailure"]["cause"], "the server answered 500");
    assert_eq!(status["unfinishedAttempts"], 2);
}
