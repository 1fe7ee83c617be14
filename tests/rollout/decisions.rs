//! What roll-outs and kill switches mean, with the rules in a file.

use std::fs;
use std::path::{Path, PathBuf};

use jarvis_registry::{Engine, Host, Overrides, Registry, Source, VersionSource, flag};
use serde_json::{Value, json};

use crate::support::host::{self, MASTER, SEARCH_WORKER, SUBAGENT_FORK, TOWER};
use crate::support::{Sandbox, write};

const URL: &str = "[rollout]\nurl = 'rules.json'\n";

pub fn on(name: &str) -> Value {
    json!({ "name": name, "enabled": true })
}

pub fn on_if(name: &str, property: &str, operator: &str, value: &str) -> Value {
    let constraint =
        json!({ "contextName": property, "operator": operator, "value": value, "values": [value] });
    json!({ "name": name, "enabled": true, "strategies": [{ "name": "default", "constraints": [constraint] }] })
}

pub fn rules(features: &[Value]) -> String {
    json!({ "version": 2, "features": features }).to_string()
}

pub fn refreshed(more_config: &str, features: &[Value]) -> Sandbox {
    let sandbox = host::with_config(format!("{URL}{more_config}"));
    write(&sandbox.home.join("rules.json"), rules(features));
    sandbox.run("rollout refresh").exits(0);
    sandbox
}

pub fn verdict(sandbox: &Sandbox, id: &str) -> String {
    sandbox.run(&format!("explain {id} --json")).verdict()
}

/// Returns the file with the cached rules. Only one token may have fetched rules.
pub fn cache_file(sandbox: &Sandbox) -> PathBuf {
    let entries = fs::read_dir(sandbox.home.join("rollout-cache")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none()).max().unwrap()
}

#[test]
fn with_no_url_there_is_no_row_and_no_file() {
    let sandbox = host::sandbox();
    sandbox.run("explain tower").cleanly().hides("rollout").hides("kill");
    sandbox.run("rollout status").cleanly().prints("not in use");
    assert!(!sandbox.home.exists());
    sandbox.run("rollout refresh").exits(2).warns("`rollout.url` is not set");
}

#[test]
fn doctor_notes_a_roll_out_that_holds_back_a_flag_which_is_on_by_default() {
    let off = |name| json!({ "name": name, "enabled": false });
    let sandbox = refreshed("", &[off("search_worker"), off("subagent-fork")]);
    let note = "`search_worker` is on by default, but a roll-out still holds it back";
    sandbox.run("doctor").exits(0).prints(note).hides("subagent-fork");
}

#[test]
fn require_names_a_kill_as_the_cause() {
    let registry = refreshed("[experimental]\ntower = true", &[on("tower.kill")]).registry();
    let error = registry.require(&TOWER).unwrap_err();
    assert!(error.message().ends_with("off: the publisher's kill switch keeps it off"), "{error}");
}

#[test]
fn a_roll_out_beats_only_the_default_and_applies_only_to_remote_flags() {
    let off = json!({ "name": "search_worker", "enabled": false });
    let sandbox = refreshed("", &[on("subagent-fork"), off, on("secondary-model"), on("unknown")]);
    assert_eq!(
        ["subagent-fork", "search_worker", "secondary-model", "tower"]
            .map(|id| verdict(&sandbox, id)),
        ["on rollout", "off rollout", "off default", "off default"]
    );
    sandbox
        .run("explain subagent-fork")
        .cleanly()
        .prints("rules.json, fetched")
        .prints(" ago")
        .prints("`acme disable subagent-fork`");
    sandbox.run("disable subagent-fork").cleanly();
    assert_eq!(verdict(&sandbox, "subagent-fork"), "off config");
    sandbox.run("reset subagent-fork").prints("it is on (source: rollout)");
}

#[test]
fn a_kill_beats_the_files_and_the_master_switch_but_not_what_names_the_flag() {
    let sandbox = refreshed(
        "[experimental]\nsubagent-fork = true",
        &[on("subagent-fork"), on("subagent_fork.kill")],
    );
    let explain = "explain subagent-fork --json";
    assert_eq!(sandbox.run_with(&[(MASTER, "1")], explain).verdict(), "off kill-switch");
    assert_eq!(sandbox.run_with(&[("ACME_SUBAGENT_FORK", "1")], explain).verdict(), "on env");
    assert_eq!(
        sandbox.run(&format!("--enable subagent-fork {explain}")).verdict(),
        "on command-line"
    );
    sandbox
        .run("explain subagent-fork")
        .prints("kill switch keeps it off")
        .prints("set ACME_SUBAGENT_FORK=1");
    sandbox.run("enable subagent-fork").prints("still off");
    sandbox.run("doctor").exits(0).prints("hidden by the publisher's kill switch");
    write(&sandbox.root.join("policy/policy.toml"), "experimental.subagent-fork = true");
    assert_eq!(verdict(&sandbox, "subagent-fork"), "on policy");
}

#[test]
fn a_remote_change_is_logged_reaches_sessions_and_waits_for_a_restart_where_it_must() {
    let sandbox = refreshed("", &[on("tower"), on("subagent-fork")]);
    let registry = sandbox.registry();
    let session = registry.for_session(&Overrides::new()).unwrap();
    write(&sandbox.home.join("rules.json"), rules(&[on("tower.kill"), on("subagent-fork.kill")]));
    sandbox.run("rollout refresh").cleanly();
    let logged = |text: &str| sandbox.messages().iter().filter(|line| line.contains(text)).count();
    assert_eq!(logged("remote decision changed  flag=tower rollout=true killed=false"), 1);
    assert_eq!(logged("remote decision changed  flag=tower killed=true"), 1);
    registry.reload().unwrap();
    assert!(registry.enabled(&TOWER) && !session.enabled(&SUBAGENT_FORK));
    assert_eq!(registry.explain(&TOWER).unwrap().pending(), Some(false));
}

#[test]
fn the_user_or_the_policy_can_turn_roll_outs_off_and_a_project_cannot() {
    let sandbox = refreshed("", &[on("tower"), on("search_worker.kill")]);
    let verdicts = || ["tower", "search_worker"].map(|id| verdict(&sandbox, id));
    sandbox.run("set reports false").exits(0);
    assert_eq!(verdicts(), ["on rollout", "off kill-switch"]);
    sandbox.run("set rollout.enabled false").exits(0);
    assert_eq!(verdicts(), ["off default", "on default"]);
    sandbox.run("rollout status").prints("turned off");
    sandbox.run("rollout refresh").exits(2).warns("the config file turns roll-outs off");
    write(&sandbox.root.join("policy/policy.toml"), "rollout.enabled = true");
    assert_eq!(verdicts(), ["on rollout", "off kill-switch"]);
    for key in ["url", "id", "enabled"] {
        sandbox
            .run(&format!("project set rollout.{key} 1"))
            .exits(2)
            .warns("a project may not set");
    }
}

#[test]
fn while_the_choice_is_not_valid_nothing_is_fetched_and_only_kills_apply() {
    let kill = on_if("search_worker.kill", "team", "IN", "red");
    let sandbox = refreshed("context.team = 'red'", &[on("subagent-fork"), kill]);
    write(&sandbox.config, format!("{URL}enabled = 'flase'\ncontext.team = 'red'"));
    let registry = sandbox.builder().version("9.0.0").build().unwrap();
    assert_eq!(registry.explain(&SEARCH_WORKER).unwrap().source(), Source::KillSwitch);
    assert!(!registry.enabled(&SUBAGENT_FORK));
    assert!(registry.refresh_rollout().is_err());
    write(&sandbox.config, URL);
    registry.reload().unwrap();
    assert!(registry.enabled(&SUBAGENT_FORK));
}

#[test]
fn each_version_gets_its_own_results_offline_and_a_tool_takes_the_hosts() {
    let sandbox = refreshed(
        "",
        &[
            on_if("search_worker.kill", "version", "SEMVER_GT", "1.2.0"),
            on_if("tower", "plan", "IN", "pro"),
        ],
    );
    fs::remove_file(sandbox.home.join("rules.json")).unwrap();
    let tool = || sandbox.builder().fallback_version("0.1.0").build().unwrap().snapshot();
    assert_eq!(tool().rollout().unwrap().version_source, Some(VersionSource::Own));

    let old = sandbox.builder().version("1.0.0").build().unwrap();
    let new = sandbox.builder().version("1.3.0").rollout_context("plan", "pro").build().unwrap();
    old.reload().unwrap();
    assert_eq!([&old, &new].map(|host| host.enabled(&SEARCH_WORKER)), [true, false]);
    assert_eq!(tool().enabled_ids(), new.enabled_ids());
    assert!(tool().enabled(&TOWER));
    sandbox.run("rollout status").prints("1.3.0 (recorded by acme");
}

#[test]
fn results_belong_to_their_url_id_and_context() {
    let sandbox = refreshed(
        "",
        &[on_if("tower", "userId", "IN", "mine"), on_if("subagent-fork", "ring", "NUM_LT", "2")],
    );
    let status = sandbox.run("rollout status --json").json();
    let id = status["id"].as_str().unwrap();
    assert_eq!(
        status["context"],
        json!({
            "appName": "acme", "arch": std::env::consts::ARCH, "os": std::env::consts::OS, "sessionId": id, "userId": id,
        })
    );
    assert_eq!(
        status["decisions"][1],
        json!({ "flag": "tower", "rollout": false, "killed": null })
    );

    write(&sandbox.config, format!("{URL}id = 'mine'\n[rollout.context]\nring = 1\nos = 'x'"));
    sandbox.run("list").warns("the roll-out context ignores `os`");
    assert_eq!(["tower", "subagent-fork"].map(|id| verdict(&sandbox, id)), ["on rollout"; 2]);
    let elsewhere = [("ACME_ROLLOUT_URL", "other.json")];
    assert_eq!(sandbox.run_with(&elsewhere, "explain tower --json").verdict(), "off default");
    write(&sandbox.config, URL);
    assert_eq!(sandbox.run("rollout status --json").json()["id"], id);
}

#[test]
fn processes_that_start_together_get_one_id() {
    let sandbox = host::with_config(URL);
    let id = || sandbox.registry().snapshot().rollout().unwrap().id.clone().unwrap();
    let ids = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(id)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(ids, [(); 8].map(|()| id()));
}

#[test]
fn a_rule_that_is_not_understood_affects_only_its_feature() {
    let many = vec![json!({ "name": "default" }); 20_000];
    for broken in [
        json!({ "name": "search_worker", "enabled": "yes" }),
        json!({ "name": "search_worker", "enabled": true, "strategies": [{ "name": "default", "segments": [7] }] }),
        json!({ "name": "search_worker", "enabled": true, "strategies": many }),
        on_if("search_worker", "version", "SEMVER_GT", "not a version"),
    ] {
        let sandbox = refreshed("", &[json!(7), broken, on("tower")]);
        assert_eq!(
            ["search_worker", "tower"].map(|id| verdict(&sandbox, id)),
            ["on default", "on rollout"]
        );
        sandbox.run("rollout status").warns("`search_worker` is not understood");
    }
}

#[test]
fn a_damaged_cache_counts_as_none_until_the_next_refresh() {
    let sandbox = refreshed("", &[on("tower")]);
    let whole = fs::read(cache_file(&sandbox)).unwrap();
    for (bytes, id) in [(&whole[..20], ""), (b"", ""), (&whole[..whole.len() - 5], "other")] {
        write(&cache_file(&sandbox), bytes);
        let reply = sandbox.run_with(&[("ACME_ROLLOUT_ID", id)], "explain tower --json");
        assert_eq!(reply.exits(0).warns("counts as empty").verdict(), "off default");
    }
    sandbox.run("rollout refresh").cleanly();
    assert_eq!(verdict(&sandbox, "tower"), "on rollout");
}

#[test]
fn a_home_in_format_1_is_read_and_doctor_notes_its_age() {
    let sandbox = host::with_config("rollout.url = 'https://rules.example/features.json'");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/rollout-1");
    for name in ["rollout.json", "rollout-cache/3e5c8dfa37de54e487d8f86837fa18a5"] {
        write(&sandbox.home.join(name), fs::read(fixture.join(name)).unwrap());
    }
    assert_eq!(
        ["tower", "search_worker"].map(|id| verdict(&sandbox, id)),
        ["on rollout", "off kill-switch"]
    );
    let status = sandbox.run("rollout status --json").json();
    assert_eq!(
        [
            &status["id"],
            &status["version"],
            &status["lastSuccess"],
            &status["lastFailure"]["cause"]
        ],
        [
            "0b6f1c1e-5d0c-4a57-9d0e-3f6a1f2b7c11",
            "1.3.0",
            "2024-01-01T00:00:00Z",
            "the server answered 500"
        ]
    );
    sandbox.run("doctor").exits(0).prints("more than a week old");
}

#[test]
fn a_later_kill_reaches_a_child_unless_the_parents_value_beats_a_kill() {
    let sandbox = refreshed("[experimental]\nsubagent-fork = true", &[]);
    let parent = sandbox.builder().variable("ACME_TOWER", "1").build().unwrap();
    let variables = parent.child_variables();
    let verdicts = || {
        ["search_worker", "subagent-fork", "tower"]
            .map(|id| sandbox.run_with(&variables, &format!("explain {id} --json")).verdict())
    };
    assert_eq!(verdicts(), ["on default", "on config", "on env"]);
    let kills = ["search_worker.kill", "subagent-fork.kill", "tower.kill"].map(on);
    write(&sandbox.home.join("rules.json"), rules(&kills));
    sandbox.run("rollout refresh").exits(0);
    assert_eq!(verdicts(), ["off kill-switch", "off kill-switch", "on env"]);
}

#[test]
fn a_kill_may_end_in_a_dot_a_hyphen_or_an_underscore_and_kill_in_any_case() {
    for name in ["search_worker.KILL", "search_worker-kill", "search-worker_Kill"] {
        assert_eq!(verdict(&refreshed("", &[on(name)]), "search_worker"), "off kill-switch");
    }
}

#[test]
fn a_flag_whose_id_ends_in_kill_is_not_the_kill_of_another() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme").rollout("ACME_R");
    flag! {
        /// Runs jobs.
        static JOBS = { id: "jobs", title: "Jobs", default: true, engines: [MAIN], remote: true };
        /// Ends jobs.
        static JOBS_KILL = { id: "jobs-kill", title: "End jobs", default: false, engines: [MAIN], remote: true };
    }
    let sandbox = host::with_config(URL);
    let registry = Registry::builder(&HOST).variable("ACME_HOME", &sandbox.home).build().unwrap();
    for (name, expected) in [("jobs_kill", [true, true]), ("jobs.kill", [false, false])] {
        write(&sandbox.home.join("rules.json"), rules(&[on(name)]));
        registry.refresh_rollout().unwrap();
        assert_eq!([registry.enabled(&JOBS), registry.enabled(&JOBS_KILL)], expected);
    }
}
