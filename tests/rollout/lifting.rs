//! Only rules that we understand, and that are for the same token, lift a kill.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rollout::decisions::{on, on_if, refreshed, rules, verdict};
use crate::rollout::fetching::serving;
use crate::support::{Sandbox, host, write};

const KILL: &str = "search_worker.kill";
const KILLED: &str = "off kill-switch";

fn publish(sandbox: &Sandbox, features: &[Value]) {
    write(&sandbox.home.join("rules.json"), rules(features));
    sandbox.run("rollout refresh").exits(0);
}

fn feature_with(name: &str, more: Value) -> Value {
    let mut feature = on(name);
    feature.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    feature
}

/// Returns features that we cannot understand, each with a part of what `doctor` says about it.
fn invalid_features(name: &str) -> Vec<(Value, &'static str)> {
    let nobody = json!([{ "name": "flexibleRollout", "parameters": { "rollout": "0" } }]);
    let never = json!([{ "contextName": "os", "operator": "IN", "values": ["none"] }]);
    let strategy = |strategy: Value| feature_with(name, json!({ "strategies": [strategy] }));
    vec![
        (feature_with(name, json!({ "strategy": nobody })), "`strategy` should be `strategies`"),
        (
            feature_with(name, json!({ "stratgies": nobody, "strategies": [] })),
            "should be `strategies`",
        ),
        (feature_with(name, json!({ "constraints": never })), "belongs inside a strategy"),
        (strategy(json!({ "name": "default", "constraint": never })), "should be `constraints`"),
        (strategy(json!({ "name": "default", "segments": [7] })), "a segment"),
        (strategy(json!({ "name": "flexibleRolout" })), "`flexibleRolout` is unknown"),
        (
            strategy(json!({ "name": "flexibleRollout", "parameters": { "rollout": "100%" } })),
            "not a whole number",
        ),
        (on_if(name, "version", "SEMVER_LT", "soon"), "does not suit its operator"),
        (feature_with(name, json!({ "enabled": "no" })), "wrong type"),
        (
            feature_with(name, json!({ "dependencies": [{ "feature": "broken" }] })),
            "depends on `broken`",
        ),
        (feature_with(name, json!({ "dependencies": [{ "feature": "gone" }] })), "no such feature"),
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
        let spared = [("ACME_ROLLOUT_ID", "spared")];
        assert_eq!(
            sandbox.run_with(&spared, "explain search_worker --json").verdict(),
            "on default"
        );
    }
    publish(&sandbox, &[json!({ "nmae": KILL, "enabled": true }), on("tower")]);
    assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    publish(&sandbox, &[json!({ "name": KILL, "enabled": false })]);
    assert_eq!(verdict(&sandbox, "search_worker"), "on default");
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

    // The first file is the one that version 0.1.1 reads.
    let files = cache_files(&sandbox);
    let shared = fs::read_to_string(&files[0]).unwrap();
    let (header, served) = shared.split_once('\n').unwrap();
    let header: Value = serde_json::from_str(header).unwrap();
    assert_eq!(
        (&header["format"], &header["results"][0][1][0]["killed"]),
        (&json!(1), &json!(true))
    );
    assert!(served.contains(KILL));
    for text in files.iter().map(|path| fs::read_to_string(path).unwrap()) {
        assert!(!text.contains("other-secret") && !text.contains("hunter2"));
    }
}

#[test]
fn a_kill_that_version_0_1_1_fetched_later_applies_until_the_next_fetch() {
    let (server, sandbox) = serving(&[]);
    sandbox.run("rollout refresh").cleanly();
    let running = sandbox.registry();
    let shared = cache_files(&sandbox).remove(0);
    let text = fs::read_to_string(&shared).unwrap();
    let mut header: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    header["fetchedAt"] = json!(header["fetchedAt"].as_u64().unwrap() + 1);
    write(&shared, format!("{header}\n{}", rules(&[on(KILL), on("tower")])));
    assert_eq!(verdicts_with(&sandbox, ""), [KILLED, "off default"]);
    running.reload().unwrap();
    assert!(!running.enabled(&host::SEARCH_WORKER));
    running.refresh_rollout().unwrap();
    assert!(running.enabled(&host::SEARCH_WORKER));

    // We copy another token's rules to the shared file. That copy must not count as a fetch by
    // version 0.1.1.
    server.answer("200 OK", &rules(&[on(KILL)]));
    fs::remove_file(&shared).unwrap();
    sandbox.run_with(&[("ACME_ROLLOUT_TOKEN", "other-secret")], "rollout refresh").cleanly();
    assert_eq!(verdicts_with(&sandbox, ""), ["on default", "off default"]);
}

#[test]
fn the_files_of_old_tokens_do_not_pile_up() {
    let (_server, sandbox) = serving(&[]);
    for number in 0..12 {
        let builder = sandbox.builder().variable("ACME_ROLLOUT_TOKEN", format!("token-{number}"));
        builder.build().unwrap().refresh_rollout().unwrap();
    }
    let rules = cache_files(&sandbox).into_iter().filter(|path| path.extension().is_none());
    assert_eq!(rules.count(), 1 + 8);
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
