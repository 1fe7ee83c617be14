//! Fetching the roll-out rules from a server.

use std::net::TcpListener;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use jarvis_registry::{RefreshOptions, Refreshed};

use crate::rollout::decisions::{cache_file, on, on_if, rules, verdict};
use crate::support::host::{self, SUBAGENT_FORK};
use crate::support::server::{Server, header};
use crate::support::{Sandbox, eventually};

const TOKEN: &str = "default:development.hunter2";

pub fn often() -> RefreshOptions {
    RefreshOptions::new().interval(Duration::from_millis(50))
}

pub fn serving(features: &[serde_json::Value]) -> (Server, Sandbox) {
    let server = Server::start();
    server.answer("200 OK\r\nETag: \"one\"", &rules(features));
    let config =
        format!("[rollout]\nurl = '{}'\ntoken = '{TOKEN}'\ncontext.team = 'crimson'", server.url);
    (server, host::with_config(config))
}

#[test]
fn only_refresh_fetches_and_it_sends_the_token_but_no_id_or_context() {
    let (server, sandbox) = serving(&[on("tower")]);
    for command in
        ["list", "explain tower", "doctor", "settings", "rollout status", "enable search_worker"]
    {
        sandbox.run(command).hides(TOKEN);
    }
    assert_eq!(server.requests().len(), 0);
    let status = sandbox.run("rollout refresh --json").cleanly().hides(TOKEN).json();
    assert_eq!(status["outcome"], "fetched");
    let [request] = &server.requests()[..] else { panic!() };
    assert!(request.starts_with("GET /rules HTTP"));
    assert_eq!(header(request, "authorization"), Some(TOKEN));
    assert!(!request.contains(status["id"].as_str().unwrap()) && !request.contains("crimson"));
}

#[test]
fn a_stored_token_goes_to_no_other_url_and_no_token_follows_a_redirect() {
    let ((server, sandbox), (other, _)) = (serving(&[]), serving(&[on("tower")]));
    sandbox.run_with(&[("ACME_ROLLOUT_URL", &other.url)], "rollout refresh").exits(0);
    sandbox.run(&format!("--set rollout.url={} rollout refresh", other.url)).exits(0);
    server.answer(&format!("302 Found\r\nLocation: {}", other.url), "");
    sandbox.run("rollout refresh").exits(0);
    assert_eq!(verdict(&sandbox, "tower"), "on rollout");
    assert_eq!(
        Vec::from_iter(other.requests().iter().map(|head| header(head, "authorization").is_some())),
        [false; 3]
    );
}

#[test]
fn plain_http_is_only_for_loopback() {
    let sandbox = host::sandbox();
    for url in [
        "http://rules.example/a",
        "http://localhost.example/a",
        "http://127.0.0.1@rules.example/a",
        "ftp://localhost/a",
        "https://",
    ] {
        sandbox.run(&format!("set rollout.url {url}")).exits(2).warns("an https URL");
    }
    for url in ["https://rules.example/a", "http://localhost:1/a", "http://[::1]/a", "~/rules.json"]
    {
        sandbox.run(&format!("set rollout.url {url}")).exits(0);
    }
}

#[test]
fn after_a_304_the_kept_rules_are_evaluated_again() {
    let (server, sandbox) =
        serving(&[on_if("subagent-fork", "currentTime", "DATE_AFTER", "2999-01-01T00:00:00Z")]);
    let registry = sandbox.registry();
    assert_eq!(registry.refresh_rollout().unwrap(), Refreshed::Fetched);
    // Move the rule's date into the past, as if that date had come.
    let cache = cache_file(&sandbox);
    fs::write(&cache, fs::read_to_string(&cache).unwrap().replace("2999-", "1999-")).unwrap();
    registry.reload().unwrap();
    assert!(!registry.enabled(&SUBAGENT_FORK));
    server.answer("304 Not Modified", "");
    assert_eq!(registry.refresh_rollout().unwrap(), Refreshed::NotModified);
    assert_eq!(header(&server.requests()[1], "if-none-match"), Some("\"one\""));
    assert!(registry.enabled(&SUBAGENT_FORK));
}

#[test]
fn after_any_failure_the_last_good_rules_stay() {
    let (server, sandbox) = serving(&[on("search_worker.kill")]);
    sandbox.run("rollout refresh").cleanly();
    let fails = |cause: &str| {
        sandbox
            .run("rollout refresh")
            .exits(2)
            .warns(cause)
            .warns("the last good ones stay")
            .hides(TOKEN);
        sandbox.run("rollout status").prints(cause);
        assert_eq!(verdict(&sandbox, "search_worker"), "off kill-switch");
    };
    let huge = rules(&[]) + &" ".repeat(8 << 20);
    for (head, body, cause) in [
        ("401 Unauthorized", TOKEN, "401"),
        ("429 Too Many Requests", "", "429"),
        ("500 Internal Server Error", "", "500"),
        ("200 OK", "<!doctype html><form>", "a web page"),
        ("200 OK", "{\"version\": 2, \"features\": [{\"na", "cut off"),
        ("200 OK", &format!("{{\"features\": \"{TOKEN}\"}}"), "no list of `features`"),
        ("200 OK", "{}", "no list of `features`"),
        ("200 OK", "", "empty"),
        ("200 OK", &huge, "8 MiB"),
    ] {
        server.answer(head, body);
        fails(cause);
    }
    server.send("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"features\": []}");
    fails("cut off");
}

#[test]
fn offline_is_an_error_that_hides_the_urls_password() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let sandbox =
        host::with_config(format!("rollout.url = 'http://me:hunter2@{closed}/?token=hunter2'"));
    sandbox.run("rollout refresh").exits(2).warns("check the network").hides("hunter2");
    for command in ["rollout status", "rollout status --json", "explain tower", "doctor"] {
        sandbox.run(command).hides("hunter2");
    }
    assert!(!sandbox.messages().concat().contains("hunter2"));
    sandbox.run("doctor").prints("the last fetch failed");
}

#[test]
fn jarvis_fetches_through_the_proxy_of_its_variables() {
    let (proxy, sandbox) =
        (Server::start(), Sandbox::with_config("rollout.url = 'https://rules.example/a'"));
    proxy.answer("403 Forbidden", "");
    sandbox.run_with(&[("HTTPS_PROXY", &proxy.url_of(""))], "rollout refresh").exits(2);
    assert!(proxy.requests()[0].starts_with("CONNECT rules.example:443"));
}

#[test]
fn the_hosts_of_one_home_share_a_fetch_and_see_each_result_live() {
    let (server, sandbox) = serving(&[on("subagent-fork")]);
    let hosts = ["1.0.0", "2.0.0", "3.0.0"]
        .map(|version| sandbox.builder().version(version).build().unwrap());
    let _refreshers = hosts.each_ref().map(|host| host.refresh_rollout_in_background().unwrap());
    eventually("all have it", || hosts.iter().all(|host| host.enabled(&SUBAGENT_FORK)));
    assert_eq!(server.requests().len(), 1);

    server.answer("200 OK", &rules(&[on("subagent-fork"), on("subagent-fork.kill")]));
    sandbox.run("rollout refresh").cleanly();
    eventually("all lose it", || hosts.iter().all(|host| !host.enabled(&SUBAGENT_FORK)));
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_host_that_only_watches_sees_the_first_fetch_of_another_process() {
    let (_server, sandbox) = serving(&[on("subagent-fork")]);
    let registry = sandbox.registry();
    let _watcher = registry.watch().unwrap();
    sandbox.run("rollout refresh").cleanly();
    eventually("it is rolled out", || registry.enabled(&SUBAGENT_FORK));
}

#[test]
fn the_background_refresh_goes_on_after_failures_and_stops_with_its_guard() {
    let (server, sandbox) = serving(&[]);
    server.answer("500 Internal Server Error", "");
    let (registry, start) = (sandbox.registry(), SystemTime::now());
    let refresher = registry.refresh_rollout_with(often()).unwrap();
    eventually("it tries again", || server.requests().len() >= 3);
    server.answer("200 OK", &rules(&[on("subagent-fork")]));
    eventually("it recovers", || registry.enabled(&SUBAGENT_FORK));
    assert!(registry.snapshot().rollout().unwrap().last_failure.as_ref().unwrap().at > start);

    drop(refresher);
    eventually("the requests stop", || {
        let before = server.requests().len();
        thread::sleep(Duration::from_millis(300));
        server.requests().len() == before
    });
}

#[test]
fn a_host_that_does_not_watch_fetches_nothing_after_the_user_turns_roll_outs_off() {
    let (server, sandbox) = serving(&[]);
    let registry = sandbox.registry();
    sandbox.run("set rollout.enabled false").exits(0);
    let _refresher = registry.refresh_rollout_in_background().unwrap();
    eventually("it has seen that", || !registry.snapshot().rollout().unwrap().enabled);
    assert_eq!(server.requests().len(), 0);
}
