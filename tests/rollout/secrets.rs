//! The token and the id that a server of rules asks for show nowhere.

use jarvis_engines::HOST;
use jarvis_registry::Registry;
use tracing_subscriber::{fmt, prelude::*};

use crate::support::server::Server;
use crate::support::{Run, Sandbox, child, write};

fn serving(query: &str, token: &str) -> (Server, Sandbox) {
    let server = Server::start();
    server.answer("200 OK", r#"{"features": [{"name": "subagent-fork", "enabled": true}]}"#);
    let config = format!("[rollout]\nurl = '{}{query}'\ntoken = '{token}'", server.url);
    (server, Sandbox::with_config(config))
}

fn fetch_with_logs() {
    let registry = Registry::load(&HOST).unwrap();
    let _logs = registry.start_logs().unwrap();
    registry.refresh_rollout().unwrap();
}

#[test]
fn the_token_reaches_no_layer_of_the_hosts() {
    child::act(|| {
        let registry = Registry::load(&HOST).unwrap();
        // This also sends the records of the crate `log`, which ureq uses, to the subscribers.
        let _logs = registry.start_logs().unwrap();
        let _screen = tracing_subscriber::registry().with(fmt::layer()).set_default();
        registry.refresh_rollout().unwrap();
        log::trace!("after the fetch");
    });
    let (server, sandbox) = serving("", &"Q".repeat(40));
    let reply = child::command(&sandbox).env("JARVIS_LOG_LEVEL", "trace,ureq_proto=trace").reply();
    reply.exits(0).prints("after the fetch").hides("QQQQ").hides("5151 5151");
    assert!(server.requests()[0].contains("QQQQ"));
}

#[test]
fn the_dump_of_a_hosts_own_requests_is_logged_only_if_a_rule_names_it_and_is_never_reported() {
    child::act(|| {
        let registry = Registry::load(&HOST).unwrap();
        let _logs = registry.start_logs().unwrap();
        log::debug!(target: "ureq::run", "GET http://localhost/");
        log::trace!(target: "ureq_proto::util", "{}{}", "5151 ".repeat(8), "Q".repeat(16));
    });
    for (level, has_dump) in [
        ("trace", false),
        ("ureq=trace", false),
        ("trace,ureq_proto::client=trace", false),
        ("trace,ureq_proto=info", false),
        ("trace,ureq-proto=trace", true),
        ("ureq=debug,ureq_proto::util=trace", true),
    ] {
        let sandbox = Sandbox::new();
        child::command(&sandbox).env("JARVIS_LOG_LEVEL", level).reply().exits(0);
        let log = sandbox.messages().join("\n");
        assert!(log.contains("GET http://"), "{level}: {log}");
        // The dump has each byte as a letter and in hexadecimal.
        assert_eq!([log.contains("QQQQ"), log.contains("5151 5151")], [has_dump; 2], "{level}");
        sandbox.run("report").exits(0).hides("QQQQ").hides("5151 5151");
    }
}

#[test]
fn an_instance_id_in_the_url_is_sent_and_never_shown() {
    child::act(fetch_with_logs);
    let (server, sandbox) = serving("?instance_id=plainword&app_name=production", "t");
    child::command(&sandbox).env("JARVIS_LOG_LEVEL", "trace").reply().exits(0);
    assert!(server.requests()[0].contains("?instance_id=plainword&"));
    for command in [
        "rollout refresh",
        "rollout status",
        "rollout status --json",
        "explain subagent-fork",
        "explain rollout.url",
        "status",
        "report",
        "log show",
    ] {
        sandbox.run(command).exits(0).hides("plainword").prints("instance_id=[REDACTED]");
    }
    sandbox.run("get rollout.url").exits(2).hides("plainword");
    server.answer("500 Broken", "");
    sandbox.run("rollout refresh").exits(2).hides("plainword");
    sandbox.run("log show").hides("plainword");
}

#[test]
fn a_credential_in_the_context_is_tested_by_the_rules_and_never_shown() {
    let sandbox = Sandbox::new();
    let constraint = r#"{"contextName": "api_key", "operator": "IN", "values": ["plainwords"]}"#;
    let strategy = format!(r#"{{"name": "default", "constraints": [{constraint}]}}"#);
    let feature =
        format!(r#"{{"name": "subagent-fork", "enabled": true, "strategies": [{strategy}]}}"#);
    write(&sandbox.root.join("rules.json"), format!(r#"{{"features": [{feature}]}}"#));
    let url = sandbox.root.join("rules.json").display().to_string();
    write(&sandbox.config, format!("[rollout]\nurl = '{url}'\ncontext.api_key = 'plainwords'"));

    sandbox.run("rollout refresh").exits(0).hides("plainwords");
    sandbox.run("is-enabled subagent-fork").exits(0);
    for command in ["rollout status", "check rules rules.json api_key=plainwords"] {
        for format in ["", " --json"] {
            sandbox.run(&format!("{command}{format}")).hides("plainwords").prints("[REDACTED]");
        }
    }
    assert!(!format!("{:?}", sandbox.registry().snapshot().rollout()).contains("plainwords"));
}
