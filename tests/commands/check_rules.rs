//! `check rules`: mistakes that Unleash accepts without a warning, and the simulation.

use jarvis_registry::{CheckReport, Diagnostic, Engine, Host, Registry, Severity, flag};
use serde_json::{Value, json};

use crate::rollout::decisions::{on, on_if, rules};
use crate::support::{host, write};

fn report_with(text: &str, context: &[(&str, &str)]) -> CheckReport {
    let sandbox = host::sandbox();
    let path = sandbox.root.join("rules.json");
    write(&path, text);
    sandbox.builder().version("1.0.0").check_rules(path, context.iter().copied()).unwrap()
}

/// Returns the rest of the line in `text` that the finding points to, from its column on.
fn text_at<'a>(text: &'a str, finding: &Diagnostic) -> &'a str {
    let place = finding.location().unwrap();
    let line = text.lines().nth(place.line().unwrap() as usize - 1).unwrap();
    &line[line.char_indices().nth(place.column().unwrap() as usize - 1).unwrap().0..]
}

/// Asserts that `text` has exactly one problem. It must point to the value that starts with `at`,
/// and contain `words`.
#[track_caller]
fn assert_one_problem(text: &str, at: &str, words: &str) {
    let mut findings = report_with(text, &[]).findings;
    findings.retain(|finding| finding.severity() > Severity::Note);
    let [finding] = &findings[..] else { panic!("{findings:#?} in {text}") };
    assert!(finding.to_string().contains(words), "{finding} in {text}");
    assert!(text_at(text, finding).starts_with(at), "{finding} in {text}");
    assert!(finding.fix().is_some(), "{finding}");
}

fn with_strategy(strategy: Value) -> String {
    rules(&[json!({ "name": "tower", "enabled": true, "strategies": [strategy] })])
}

fn with_constraints(constraints: Value) -> String {
    with_strategy(json!({ "name": "default", "constraints": constraints }))
}

fn percentage_rollout(name: &str, percent: &str) -> Value {
    let parameters = json!({ "rollout": percent, "stickiness": "userId", "groupId": name });
    json!({ "name": name, "enabled": true, "strategies": [{ "name": "flexibleRollout", "parameters": parameters }] })
}

#[test]
fn a_name_that_is_close_to_a_flag_or_a_kill_is_a_problem() {
    for (name, words) in [
        ("search_wroker.kill", "did you mean `search_worker.kill`?"),
        ("search_wroker-kill", "did you mean `search_worker.kill`?"),
        ("search_worker_killswitch", "did you mean `search_worker.kill`?"),
        ("kill.tower", "did you mean `tower.kill`?"),
        ("tower.kil", "did you mean `tower.kill`?"),
        ("fork.kill", "did you mean `subagent-fork.kill`?"),
        ("towre", "did you mean `tower`?"),
        ("tower ", "did you mean `tower`?"),
        ("subagentFork", "did you mean `subagent-fork`?"),
        ("ACME_TOWER", "did you mean `tower`?"),
        ("secondary-model", "is not `remote`"),
        ("second-model.kill", "is not `remote`"),
    ] {
        assert_one_problem(&rules(&[on(name)]), &format!("\"{name}\""), words);
    }
}

#[test]
fn another_programs_feature_gets_only_a_note_even_if_it_is_invalid() {
    for name in ["checkout", "power", "checkout.kill", "control-tower-map", "side-notes"] {
        let report = report_with(&rules(&[on_if(name, "platform", "LIKE", "x")]), &[]);
        let severities = Vec::from_iter(report.findings.iter().map(Diagnostic::severity));
        assert_eq!(severities, [Severity::Note], "{report:#?}");
    }
}

#[test]
fn a_mistake_in_a_feature_is_found_at_its_place() {
    let tower = |key: &str, value: Value| {
        let mut feature = on("tower");
        feature[key] = value;
        feature
    };
    let needs = |parent: &str| tower("dependencies", json!([{ "feature": parent }]));
    let child = json!({ "name": "a", "enabled": true, "dependencies": [{ "feature": "b" }] });
    for (features, at, words) in [
        (vec![tower("enabled", json!("true"))], "\"true\"", "true or false"),
        (vec![tower("strategy", json!([{ "name": "default" }]))], "[{", "`strategies`?"),
        (vec![tower("constraints", json!([7]))], "[7]", "move it into a strategy"),
        (vec![tower("rollout", json!(10))], "10", "`parameters`"),
        (vec![tower("createdAt", json!("yesterday"))], "{\"", "wrong type"),
        (vec![needs("bta"), on("beta")], "\"bta\"", "did you mean `beta`?"),
        (vec![needs("a"), child, on("b")], "\"a\"", "a parent of its own"),
        (vec![needs("a"), on_if("a", "os", "IN", "darwin")], "\"darwin\"]", "`a`: no installation"),
        (vec![on("tower"), on("Tower")], "{\"", "an earlier feature is called `tower`"),
        (vec![on("tower"), json!({ "enabled": true })], "{\"enabled\":true}", "the key `name`"),
    ] {
        assert_one_problem(&rules(&features), at, words);
    }
    let repeated = "{\"features\": [\n{\"name\": \"tower\", \"é\": 1, \"enabled\": false, \"enabled\": true}]}";
    assert_one_problem(repeated, "true}", "is repeated");
}

#[test]
fn a_mistake_in_a_strategy_is_found_at_its_place() {
    let flexible = |parameters| json!({ "name": "flexibleRollout", "parameters": parameters });
    let sticky = |name: &str| flexible(json!({ "rollout": "5", "stickiness": name }));
    for (strategy, at, words) in [
        (json!({ "name": "flexibleRolout" }), "\"flexibleRolout", "`flexibleRollout`?"),
        (json!({ "name": "flexibleRollout" }), "\"flexibleRollout", "the parameter `rollout`"),
        (flexible(json!({ "rollout": "100%" })), "\"100%", "from 0 to 100"),
        (flexible(json!({ "rollout": "150" })), "\"150", "from 0 to 100"),
        (flexible(json!({ "rollout": "0.5" })), "\"0.5", "from 0 to 100"),
        (flexible(json!({ "rollout": 50 })), "50", "in quotes"),
        (flexible(json!({ "percentage": "50" })), "\"50", "did you mean `rollout`?"),
        (flexible(json!({ "rollout": "5", "stickyness": "x" })), "\"x", "`stickiness`?"),
        (sticky("random"), "\"random", "come and go"),
        (sticky("USERID"), "\"USERID", "did you mean `userId`?"),
        (sticky("os"), "\"os", "the same side"),
        (
            json!({ "name": "default", "parameters": { "rollout": "5" } }),
            "\"5",
            "`flexibleRollout`",
        ),
        (json!({ "name": "default", "disabled": true }), "true", "still applies"),
        (json!({ "name": "default", "constraint": [7] }), "[7]", "`constraints`?"),
        (json!({ "name": "default", "segments": [7] }), "7]", "no segment 7"),
        (json!({ "name": "userWithId", "parameters": { "userIds": "" } }), "\"\"", "never matches"),
        (
            json!({ "name": "remoteAddress", "parameters": { "IPs": "::1" } }),
            "\"remote",
            "nothing gives",
        ),
    ] {
        assert_one_problem(&with_strategy(strategy), at, words);
    }
}

#[test]
fn a_mistake_in_a_constraint_is_found_at_its_place() {
    let one = |name, operator, value| json!({ "contextName": name, "operator": operator, "value": value });
    let list = |name, operator, values: &[&str]| json!({ "contextName": name, "operator": operator, "values": values });
    for (constraint, at, words) in [
        (list("os", "in", &["linux"]), "\"in\"", "did you mean `IN`?"),
        (one("os", "EQUALS", "linux"), "\"EQUALS", "the operators are"),
        (one("os", "IN", "linux"), "\"linux", "reads `values`, not `value`"),
        (one("os", "NOT_IN", "linux"), "\"linux", "reads `values`, not `value`"),
        (list("os", "IN", &[]), "{\"contextName", "has no `values`"),
        (list("version", "SEMVER_GT", &["1.0.0"]), "[\"1.0.0", "reads `value`, not `values`"),
        (one("version", "SEMVER_GT", "0.1"), "\"0.1", "three numbers"),
        (one("version", "SEMVER_GT", "v1.2.3"), "\"v1", "three numbers"),
        (one("version", "NUM_GT", "1.2"), "\"NUM_GT", "`SEMVER_GTE`"),
        (list("version", "IN", &["1.x"]), "\"1.x", "whole texts"),
        (one("userId", "NUM_GT", "many"), "\"many", "a number"),
        (one("userId", "REGEX", "a("), "\"a(", "a regular expression"),
        (list("userId", "IN_CIDR", &["10.0.0/8"]), "\"10", "an address"),
        (one("currentTime", "DATE_AFTER", "2030-01-31"), "\"2030", "its time and zone"),
        (one("currentTime", "DATE_AFTER", "2030-13-31T00:00:00Z"), "\"2030", "its time and zone"),
        (list("platform", "IN", &["linux"]), "\"platform", "nothing gives"),
        (list("os", "IN", &["macos", "Linux"]), "\"Linux", "did you mean `linux`?"),
        (list("os", "NOT_IN", &["darwin"]), "\"darwin", "did you mean `macos`?"),
        (list("os", "STR_STARTS_WITH", &["Win"]), "\"Win", "did you mean `windows`?"),
        (list("os", "IN", &["linux,macos"]), "\"linux,", "with a list"),
        (list("arch", "IN", &["arm64"]), "\"arm64", "did you mean `aarch64`?"),
        (list("appName", "IN", &["Acme"]), "[\"Acme", "this program's is `acme`"),
    ] {
        assert_one_problem(&with_constraints(json!([constraint])), at, words);
    }
    for pair in [
        [list("os", "IN", &["linux"]), list("os", "IN", &["macos"])],
        [list("userId", "IN", &["a"]), list("userId", "IN", &["b"])],
        [one("version", "SEMVER_GT", "2.0.0"), one("version", "SEMVER_LT", "1.0.0")],
    ] {
        assert_one_problem(&with_constraints(json!(pair)), &pair[1].to_string(), "matches both");
    }
}

#[test]
fn valid_rules_have_no_finding_and_a_name_that_is_passed_counts_as_given() {
    let constraints = json!([
        { "contextName": "os", "operator": "STR_STARTS_WITH", "values": ["WIN"], "caseInsensitive": true },
        { "contextName": "os", "operator": "NOT_IN", "values": ["macos"], "value": "", "inverted": false },
        { "contextName": "arch", "operator": "REGEX", "value": "^(x86|aarch)" },
        { "contextName": "version", "operator": "SEMVER_GT", "value": "1.0.0", "values": [] },
        { "contextName": "version", "operator": "SEMVER_LT", "value": "1.1.0" },
        { "contextName": "currentTime", "operator": "DATE_AFTER", "value": "2020-01-01T00:00:00.000Z" },
        { "contextName": "ring", "operator": "NUM_LTE", "value": "2" },
    ]);
    let strategy = json!({ "name": "default", "parameters": {}, "segments": [1], "variants": [] });
    let tower = json!({
        "name": "tower", "enabled": true, "type": "release", "description": null, "stale": false,
        "strategies": [strategy], "dependencies": [{ "feature": "beta", "enabled": true }],
    });
    let features =
        [tower, on("beta"), on("subagent_fork.kill"), percentage_rollout("search_worker", "100")];
    let file =
        json!({ "features": features, "segments": [{ "id": 1, "constraints": constraints }] });
    let text = format!("\u{feff}{file:#}");
    assert_eq!(report_with(&text, &[("ring", "1")]).findings, []);
    assert_one_problem(&text, "\"ring\"", "segment 1: nothing gives");
}

#[test]
fn a_rule_that_takes_a_default_on_flag_from_everybody_is_a_problem() {
    for (feature, words, is_problem) in [
        (percentage_rollout("search_worker", "50"), "leaves out", false),
        (percentage_rollout("search_worker", "0"), "everybody", true),
        (json!({ "name": "search_worker", "enabled": false }), "everybody", true),
    ] {
        let report = report_with(&rules(&[feature]), &[]);
        assert!(report.findings[0].message().contains(words));
        assert_eq!(report.has_problems(), is_problem);
    }
}

#[test]
fn a_check_knows_the_flags_of_the_manifests_that_it_is_given() {
    let sandbox = crate::support::Sandbox::new();
    let manifest = "[flags.notes]\ndefault = false\ntitle = 'Notes'\ndescription = 'Takes notes.'\nremote = true";
    write(&sandbox.root.join("plugins/notes.toml"), manifest);
    write(&sandbox.root.join("r.json"), rules(&[percentage_rollout("notes", "100")]));
    write(&sandbox.root.join("policy.toml"), "experimental.notes = false");
    sandbox.run("check rules r.json").prints("no flag of");
    let json = sandbox.run("check rules r.json --manifests plugins --json").cleanly().json();
    let flags = json["simulation"]["flags"].as_array().unwrap();
    assert!(flags.iter().any(|flag| flag["flag"] == "notes" && flag["percentOn"] == 100.0));
    sandbox.run("check policy policy.toml").exits(1);
    sandbox.run("check policy policy.toml --manifests plugins/notes.toml").cleanly();
    sandbox.run("check rules r.json --manifests missing").exits(2);
    write(&sandbox.root.join("plugins/broken.toml"), "id = ");
    sandbox.run("check rules r.json --manifests plugins").exits(1).prints("broken.toml");
}

#[test]
fn a_file_that_holds_no_rules_is_a_problem_and_gets_no_simulation() {
    assert_one_problem("{\"features\": [\n  {},]}", "]}", "not JSON");
    for text in ["", "<html>", "[]", "{\"flags\": []}"] {
        let report = report_with(text, &[]);
        assert!(report.has_problems() && report.simulation.is_none(), "{text}");
    }
}

#[test]
fn the_command_prints_each_flags_share_and_whether_it_is_killed() {
    let sandbox = host::sandbox();
    let kill = on_if("search_worker.kill", "os", "IN", "windows");
    let fork = on_if("subagent-fork", "version", "SEMVER_GTE", "1.4.0");
    write(&sandbox.root.join("r.json"), rules(&[percentage_rollout("tower", "25"), kill, fork]));
    let shares = |context: &str| {
        let json = sandbox.run(&format!("check rules r.json --json {context}")).cleanly().json();
        let flags = json["simulation"]["flags"].as_array().unwrap();
        ["search_worker", "subagent-fork", "tower"].map(|id| {
            let flag = flags.iter().find(|flag| flag["flag"] == id).unwrap();
            (flag["percentOn"].as_f64().unwrap(), flag["killed"] == true)
        })
    };
    let [worker, fork, tower] = shares("os=windows version=1.4.0");
    assert_eq!([worker, fork], [(0.0, true), (100.0, false)]);
    assert!((23.0..27.0).contains(&tower.0), "{tower:?}");
    assert_eq!(shares("os=linux version=v1.3"), [(100.0, false), (0.0, false), tower]);

    sandbox.run("check rules r.json").exits(1).prints("version=1.4.0").hides("made-up");
    let reply = sandbox
        .run("check rules r.json os=windows version=1.4.0")
        .cleanly()
        .prints("Of 10000 made-up");
    let row = reply.stdout.lines().find(|line| line.starts_with("search_worker")).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace()), ["search_worker", "0%", "yes"]);
    sandbox.run("check rules r.json os=darwin").exits(2).warns("did you mean `macos`?");
    sandbox.run("check rules r.json version=new").exits(2).warns("`version` is not valid");
    sandbox.run("check rules r.json windows").exits(2).warns("is not NAME=VALUE");
}

#[test]
fn a_share_follows_the_hosts_defaults_and_the_flags_that_a_flag_requires() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]).rollout("ACME_R");
    flag! {
        /// Is needed.
        static BASE = { id: "base", title: "Base", default: false, engines: [MAIN], remote: true };
        /// Needs the other.
        static ADD_ON = { id: "add-on", title: "Add-on", default: false, engines: [MAIN], requires: [BASE] };
    }
    let sandbox = host::sandbox();
    let path = sandbox.root.join("rules.json");
    write(
        &path,
        rules(&[percentage_rollout("base", "50"), on_if("base.kill", "plan", "IN", "free")]),
    );
    let builder = Registry::builder(&HOST).defaults_text("package", "experimental.add-on = true");
    let report =
        builder.rollout_context("plan", "pro").check_rules(path, [("os", "linux")]).unwrap();
    assert_eq!(report.findings, []);
    let flags = report.simulation.unwrap().flags;
    assert!((48.0..52.0).contains(&flags[0].percent_on), "{flags:?}");
    assert_eq!(flags[0].percent_on, flags[1].percent_on);
}

#[test]
fn a_flags_id_after_the_programs_own_prefix_is_a_problem() {
    for name in ["experimental.tower", "acme.tower", "acme/tower"] {
        assert_one_problem(&rules(&[on(name)]), &format!("\"{name}"), "`tower`");
    }
    assert_one_problem(&rules(&[on("acme.tower.kill")]), "\"acme", "`tower.kill`");
}

#[test]
fn a_misspelt_name_of_the_platform_is_refused_as_an_argument() {
    let sandbox = host::sandbox();
    write(&sandbox.root.join("rules.json"), rules(&[on("tower")]));
    sandbox.run("check rules rules.json OS=windows").exits(2).warns("did you mean `os`?");
    sandbox.run("check rules rules.json verison=1.0.0").exits(2).warns("did you mean `version`?");
}
