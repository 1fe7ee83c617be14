//! No file of rules ends a host, or costs it more than a budget.

use std::fs;

use serde_json::{Value, json};

use crate::rollout::decisions::{cache_file, on, on_if, refreshed, rules, verdict};
use crate::rollout::lifting::{KILL, KILLED, feature_with, publish};
use crate::support::write;

/// Rules for `tower` on which Unleash's engine would panic, or overflow its stack.
fn fatal_rules() -> Vec<Vec<Value>> {
    let with_parent = |more: Value| {
        let tower = feature_with("tower", json!({ "dependencies": [{ "feature": "parent" }] }));
        vec![tower, feature_with("parent", more)]
    };
    let variants = |weights: &[i64]| {
        Value::from_iter(weights.iter().map(|weight| json!({ "name": "a", "weight": weight })))
    };
    let tower_with =
        |strategy: Value| vec![feature_with("tower", json!({ "strategies": [strategy] }))];
    let in_list = |value| json!({ "contextName": "a", "operator": "NOT_IN", "values": [value] });
    let group = "a\" and random[1] > 0 and user_id matches_regex \"";
    let (most, open, close) = (i32::MAX.into(), "(".repeat(50_000), ")".repeat(50_000));
    vec![
        with_parent(json!({ "variants": variants(&[0]) })),
        with_parent(json!({ "variants": variants(&[0]), "enabled": false })),
        with_parent(json!({ "variants": variants(&[1, -1]) })),
        with_parent(json!({ "variants": variants(&[most, most, 2]) })),
        with_parent(
            json!({ "strategies": [{ "name": "default", "variants": variants(&[0, 0]) }] }),
        ),
        vec![on_if("tower", "a", "NUM_EQ", "1 or random[1] > 0")],
        vec![on_if("tower", "a", "NUM_EQ", &format!("1 or {open}true{close}"))],
        vec![on_if("tower", "a\"] > 1 or random[1] > 0 or context[\"b", "IN", "c")],
        tower_with(
            json!({ "name": "flexibleRollout", "parameters": { "rollout": "100", "groupId": group } }),
        ),
        tower_with(json!({ "name": "default", "constraints": [in_list("a\\"), in_list("b")] })),
    ]
}

#[test]
fn rules_that_the_engine_cannot_take_decide_nothing_and_the_others_apply() {
    let sandbox = refreshed("", &[]);
    for (number, mut features) in fatal_rules().into_iter().enumerate() {
        features.push(on(KILL));
        publish(&sandbox, &features);
        let verdicts = ["tower", "search_worker"].map(|id| verdict(&sandbox, id));
        assert_eq!(verdicts, ["off default", KILLED], "case {number}");
        sandbox.run("doctor").prints("`tower` is not understood");
        let check = sandbox.builder().check_rules(sandbox.home.join("rules.json"), [("a", "b")]);
        assert!(check.unwrap().has_problems(), "case {number}");
    }
}

#[test]
fn such_rules_in_the_cache_stop_neither_a_command_nor_the_next_refresh() {
    let sandbox = refreshed("", &[]);
    let mut features = fatal_rules().remove(0);
    features.push(on(KILL));
    let cache = cache_file(&sandbox);
    write(&cache, format!("{}\n{}", json!({ "format": 2, "fetchedAt": 1 }), rules(&features)));
    fs::remove_file(cache.with_extension("results")).unwrap();
    assert_eq!(verdict(&sandbox, "search_worker"), KILLED);
    publish(&sandbox, &[on("tower")]);
    assert_eq!(verdict(&sandbox, "tower"), "on rollout");
}

#[test]
fn patterns_past_the_budget_decide_nothing_and_kills_get_the_budget_first() {
    let matching = |pattern: &str, count: usize| {
        let constraint = json!({ "contextName": "userId", "operator": "REGEX", "value": pattern, "inverted": true });
        let strategy = json!({ "name": "default", "constraints": vec![constraint; count] });
        feature_with("tower", json!({ "strategies": [strategy] }))
    };
    let (sandbox, kill) = (refreshed("", &[]), on_if(KILL, "appName", "REGEX", "^ac"));
    for tower in [
        matching(r"^[\w.+-]{1,64}@c7\.com$", 100),
        matching(&r"\w".repeat(100_000), 1),
        matching(&r"(?i)[\S]".repeat(100), 1),
    ] {
        publish(&sandbox, &[tower, kill.clone()]);
        let verdicts = ["tower", "search_worker"].map(|id| verdict(&sandbox, id));
        assert_eq!(verdicts, ["off default", KILLED]);
        sandbox.run("doctor").prints("the patterns need more than their 10 MiB");
    }
    publish(&sandbox, &[matching(r"^[a-z0-9_.+-]{1,64}@c7\.com$", 100)]);
    assert_eq!(verdict(&sandbox, "tower"), "on rollout");
}

#[test]
fn a_segment_is_paid_for_at_each_use() {
    let sandbox = refreshed("", &[]);
    let long_list =
        json!({ "contextName": "a", "operator": "NOT_IN", "values": ["b".repeat(100_000)] });
    let pattern = json!({ "contextName": "a", "operator": "REGEX", "value": "b".repeat(100), "inverted": true });
    for (constraint, cause) in [(long_list, "more than 16 MiB"), (pattern, "their 10 MiB")] {
        let strategy = json!({ "name": "default", "segments": vec![1; 400] });
        let tower = feature_with("tower", json!({ "strategies": [strategy] }));
        let segment = json!({ "id": 1, "constraints": [constraint] });
        let file = json!({ "features": [tower], "segments": [segment] });
        write(&sandbox.home.join("rules.json"), file.to_string());
        sandbox.run("rollout refresh").exits(0).warns(cause);
        assert_eq!(verdict(&sandbox, "tower"), "off default");
    }
}
