//! A kill reaches a host that is short-lived, crashing, stopped or badly installed.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io, process};

use jarvis_registry::{Environment, Problem, RefreshOptions, Registry};
use serde_json::json;

use crate::rollout::decisions::{cache_file, on, on_if, rules, verdict};
use crate::rollout::fetching::{often, serving};
use crate::support::host::{self, HOST, SEARCH_WORKER, SUBAGENT_FORK};
use crate::support::server::Server;
use crate::support::{Run, Sandbox, child, eventually, remove_folder, write};

/// A wait that is so long that no test depends on the machine's speed.
const LONG_WAIT: Duration = Duration::from_secs(30);
const CRASHED: i32 = 99;

fn start_host() -> Registry {
    Registry::builder(&HOST).environment(Environment::capture()).version("1.0.0").load().unwrap()
}

fn slowly_serving_a_kill() -> (Server, Sandbox) {
    let (server, sandbox) = serving(&[on("search_worker.kill")]);
    server.delay_answers(Duration::from_millis(300));
    (server, sandbox)
}

#[test]
fn a_short_run_waits_for_its_fetch_and_the_next_one_has_the_kill() {
    child::act(|| {
        let registry = start_host();
        println!("was on: {}", registry.enabled(&SEARCH_WORKER));
        drop(registry.refresh_rollout_with(RefreshOptions::new().wait_at_stop(LONG_WAIT)));
    });
    let (server, sandbox) = slowly_serving_a_kill();
    for is_on in [true, false, false, false] {
        child::command(&sandbox).reply().exits(0).prints(&format!("was on: {is_on}"));
    }
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn after_two_crashes_a_host_fetches_before_it_goes_on() {
    child::act(|| {
        let registry = start_host();
        let _refresher =
            registry.refresh_rollout_with(RefreshOptions::new().wait_at_start(LONG_WAIT));
        if registry.enabled(&SEARCH_WORKER) {
            process::exit(CRASHED);
        }
    });
    let (server, sandbox) = serving(&[]);
    server.stall();
    for _ in 0..2 {
        child::command(&sandbox).reply().exits(CRASHED);
    }
    assert_eq!(sandbox.run("rollout status --json").json()["unfinishedAttempts"], 2);
    sandbox.run("rollout status").prints("2 attempts in a row");
    sandbox.run("doctor").prints("the last 2 attempts to fetch the roll-out rules did not finish");

    server.answer("200 OK", &rules(&[on("search_worker.kill")]));
    server.delay_answers(Duration::from_millis(300));
    child::command(&sandbox).reply().exits(0);
    sandbox.run("doctor").hides("did not finish");
}

#[test]
fn a_server_that_never_answers_is_asked_four_times() {
    child::act(|| {
        let wait = Duration::from_millis(20);
        let options = RefreshOptions::new().wait_at_start(wait).wait_at_stop(wait);
        let _refresher = start_host().refresh_rollout_with(options);
        // The host runs until its input ends, so that it never exits before it has asked.
        io::read_to_string(io::stdin()).unwrap();
    });
    let (server, sandbox) = serving(&[]);
    server.stall();
    for requests in [1, 2, 3, 4, 4, 4, 4] {
        let mut command = child::command(&sandbox);
        let mut host = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        eventually("it has asked", || server.requests().len() >= requests);
        drop(host.stdin.take());
        assert!(host.wait().unwrap().success());
    }
    assert_eq!(sandbox.run("rollout status --json").json()["unfinishedAttempts"], 4);
    assert_eq!(server.requests().len(), 4);
}

#[cfg(unix)]
#[test]
fn a_process_that_is_stopped_in_mid_fetch_holds_up_no_other_for_long() {
    use rustix::process::{Pid, Signal, kill_process};

    let (server, sandbox) = serving(&[]);
    server.stall();
    let mut stopped = sandbox.command("rollout refresh").spawn().unwrap();
    eventually("it has asked", || server.requests().len() == 1);
    kill_process(Pid::from_child(&stopped), Signal::STOP).unwrap();
    // Move the attempt's start into the past, as if most of the wait were over.
    let mut cache = fs::read_dir(sandbox.home.join("rollout-cache")).unwrap().flatten();
    let attempts = cache.find(|entry| entry.path().extension() == Some("attempts".as_ref()));
    let attempts = attempts.unwrap().path();
    let mut record: serde_json::Value =
        serde_json::from_slice(&fs::read(&attempts).unwrap()).unwrap();
    record["startedAt"] = json!(record["startedAt"].as_u64().unwrap() - 8_000);
    fs::write(&attempts, record.to_string()).unwrap();

    server.answer("200 OK", &rules(&[on("search_worker.kill")]));
    let registry = sandbox.registry();
    let _refresher = registry.refresh_rollout_in_background().unwrap();
    let has_arrived = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        eventually("the kill arrives", || !registry.enabled(&SEARCH_WORKER));
    }));
    stopped.kill().unwrap();
    stopped.wait().unwrap();
    assert!(has_arrived.is_ok());
    assert_eq!(verdict(&sandbox, "search_worker"), "off kill-switch");
}

/// A file stands where the home should be, which stops root's writes too.
fn without_a_writable_home(server: &Server) -> (Sandbox, Registry) {
    let sandbox = host::sandbox();
    write(&sandbox.home, "");
    let builder = sandbox.builder().config_text(format!("rollout.url = '{}'", server.url));
    let registry = builder.build().unwrap();
    (sandbox, registry)
}

#[test]
fn a_process_that_cannot_save_keeps_its_rules_and_its_id_and_says_so_once() {
    let (server, _) = serving(&[on("search_worker.kill"), on("subagent-fork")]);
    let (_sandbox, registry) = without_a_writable_home(&server);
    let id = || registry.snapshot().rollout().unwrap().id.clone().unwrap();
    let first_id = id();
    let _refresher = registry.refresh_rollout_with(often()).unwrap();
    eventually("the kill arrives", || !registry.enabled(&SEARCH_WORKER));
    eventually("it goes on fetching", || server.requests().len() >= 3);
    registry.reload().unwrap();
    assert!(!registry.enabled(&SEARCH_WORKER) && registry.enabled(&SUBAGENT_FORK));
    assert_eq!(id(), first_id);
    let warnings = registry.diagnostics();
    assert_eq!(warnings.iter().filter(|found| found.problem() == Problem::Io).count(), 1);
}

#[test]
fn without_a_saved_id_a_share_decides_nothing_unless_it_is_all_or_none() {
    let share = |name: &str, percent: &str| {
        let strategy = json!({ "name": "flexibleRollout", "parameters": { "rollout": percent } });
        json!({ "name": name, "enabled": true, "strategies": [strategy] })
    };
    let (server, _) = serving(&[
        share("tower", "50"),
        share("subagent-fork", "100"),
        share("search_worker", "0"),
    ]);
    let decisions = |registry: &Registry| {
        registry.refresh_rollout().unwrap();
        let snapshot = registry.snapshot();
        Vec::from_iter(snapshot.rollout().unwrap().decisions.iter().map(|found| found.rollout))
    };
    let (sandbox, registry) = without_a_writable_home(&server);
    assert_eq!(decisions(&registry), [Some(false), Some(true), None]);
    let notes = registry.snapshot().rollout().unwrap().findings(&HOST);
    assert_eq!(notes[0].fix(), Some("set `rollout.id`"));

    let with_url = |sandbox: &Sandbox| {
        sandbox.builder().config_text(format!("rollout.url = '{}'", server.url))
    };
    let with_id = with_url(&sandbox).variable("ACME_ROLLOUT_ID", "mine").build().unwrap();
    assert!(decisions(&with_id)[2].is_some());
    let writable = host::sandbox();
    assert!(decisions(&with_url(&writable).build().unwrap())[2].is_some());
}

#[test]
fn nobody_waits_for_an_answer_that_cannot_be_saved() {
    let (server, _) = serving(&[]);
    server.stall();
    let (_sandbox, registry) = without_a_writable_home(&server);
    drop(registry.refresh_rollout_with(RefreshOptions::new().wait_at_stop(LONG_WAIT)));
    // If the drop had waited, the fetch would have failed by now.
    assert_eq!(registry.snapshot().rollout().unwrap().last_failure, None);
}

#[test]
fn the_command_fails_if_it_cannot_save_what_it_fetched() {
    let (_server, sandbox) = serving(&[]);
    write(&sandbox.home.join("rollout-cache"), "");
    sandbox.run("rollout refresh").exits(2).warns("cannot save the roll-out rules");
}

#[test]
fn a_running_process_keeps_its_kills_when_the_cache_is_deleted() {
    let (server, sandbox) = serving(&[on("search_worker.kill")]);
    sandbox.run("rollout refresh").cleanly();
    let registry = sandbox.registry();
    server.answer("500 Internal Server Error", "");
    remove_folder(&sandbox.home.join("rollout-cache"));
    fs::remove_file(sandbox.home.join("rollout.json")).unwrap();
    registry.reload().unwrap();
    registry.refresh_rollout().unwrap_err();
    registry.set("rollout.id", "another").unwrap();
    registry.set("rollout.token", "another").unwrap();
    assert!(!registry.enabled(&SEARCH_WORKER));
}

#[test]
fn a_running_process_fetches_and_applies_a_kill_while_any_file_is_broken() {
    for name in ["config.toml", "config.d/a.toml", "../policy/policy.toml", "../policy/config.toml"]
    {
        let (server, sandbox) = serving(&[on("subagent-fork")]);
        let registry = sandbox.registry();
        registry.refresh_rollout().unwrap();
        write(&sandbox.home.join(name), "[broken");
        registry.reload().unwrap_err();
        sandbox.run("rollout refresh").exits(2).warns("not valid TOML");

        let kill = on_if("search_worker.kill", "team", "IN", "crimson");
        server.answer("200 OK", &rules(&[on("subagent-fork"), kill]));
        let _refresher = registry.refresh_rollout_with(often()).unwrap();
        eventually("the kill arrives", || !registry.enabled(&SEARCH_WORKER));
        assert!(registry.enabled(&SUBAGENT_FORK), "{name}");
        assert!(server.requests().iter().all(|head| head.contains("hunter2")), "{name}");
    }
}

#[test]
fn a_subscriber_that_blocks_does_not_delay_a_kill() {
    let (server, sandbox) = serving(&[on("subagent-fork")]);
    let registry = sandbox.registry();
    let gate = Arc::new(Mutex::new(()));
    let (_closed, same_gate) = (gate.lock().unwrap(), gate.clone());
    let _subscription = registry.subscribe(move |_| drop(same_gate.lock()));
    let _refresher = registry.refresh_rollout_with(often()).unwrap();
    eventually("it is rolled out", || registry.enabled(&SUBAGENT_FORK));
    server.answer("200 OK", &rules(&[on("search_worker.kill")]));
    eventually("the kill arrives", || !registry.enabled(&SEARCH_WORKER));
}

#[test]
fn a_kill_by_date_fires_while_fetches_fail() {
    let kill = on_if("search_worker.kill", "currentTime", "DATE_AFTER", "2999-01-01T00:00:00Z");
    let (server, sandbox) = serving(&[kill]);
    sandbox.run("rollout refresh").cleanly();
    // Move the rule's date into the past, as if that date had come.
    let cache = cache_file(&sandbox);
    fs::write(&cache, fs::read_to_string(&cache).unwrap().replace("2999-", "1999-")).unwrap();
    let registry = sandbox.registry();
    assert!(registry.enabled(&SEARCH_WORKER));
    server.answer("500 Internal Server Error", "");
    registry.refresh_rollout().unwrap_err();
    assert!(!registry.enabled(&SEARCH_WORKER));
    assert_eq!(verdict(&sandbox, "search_worker"), "off kill-switch");
}

#[test]
fn a_kill_by_version_reads_the_usual_forms_and_warns_of_others() {
    let (_server, sandbox) = serving(&[
        on_if("search_worker.kill", "version", "SEMVER_LT", "2.0.0"),
        on_if("subagent-fork", "version", "IN", "v1.2.3"),
    ]);
    sandbox.run("rollout refresh").cleanly();
    let host = |version: &str| sandbox.builder().version(version).build().unwrap();
    for version in ["v1.2.3", "1.2", "1.2.3 (abc123)"] {
        assert!(!host(version).enabled(&SEARCH_WORKER), "{version}");
        assert_eq!(host(version).diagnostics(), []);
    }
    assert!(host("v1.2.3").enabled(&SUBAGENT_FORK) && host("v2").enabled(&SEARCH_WORKER));
    assert!(host("nightly").diagnostics()[0].message().contains("`nightly` cannot be compared"));
    assert_eq!(sandbox.run("rollout status --json").json()["version"], json!("nightly"));
}
