//! `watch`, as a plugin in another language reads it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, rename, write};

/// A running `watch` of Jarvis's real binary.
struct Watch {
    child: Child,
    lines: Receiver<String>,
    warnings: Receiver<String>,
}

impl Watch {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("watch {arguments}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = lines_of(child.stdout.take().unwrap());
        let warnings = lines_of(child.stderr.take().unwrap());
        Self { child, lines, warnings }
    }

    #[track_caller]
    fn line(&self) -> String {
        next_line(&self.lines)
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    let mut reader = BufReader::new(stream).lines().map_while(Result::ok);
    thread::spawn(move || reader.try_for_each(|line| sender.send(line)));
    lines
}

/// Waits for the next line. The time limit only ends a test that would otherwise hang.
#[track_caller]
fn next_line(lines: &Receiver<String>) -> String {
    lines.recv_timeout(Duration::from_secs(30)).unwrap()
}

/// Replaces the config file with a rename, so that no reader sees a half-written file.
fn replace_config(sandbox: &Sandbox, text: &str) {
    write(&sandbox.root.join("draft"), text);
    rename(&sandbox.root.join("draft"), &sandbox.config);
}

#[test]
fn watch_prints_the_present_values_and_then_each_change_from_any_file() {
    let sandbox = Sandbox::new();
    let watch = Watch::start(&sandbox, "subagent-fork telemetry default_model subagent-fork");
    assert_eq!(watch.line(), "subagent-fork = false (source: default)");
    assert_eq!(watch.line(), "telemetry = true (source: default)");
    assert_eq!(watch.line(), "default_model has no value (source: default)");

    sandbox.run("set mcp.tool_timeout_ms 5000").exits(0);
    sandbox.run("enable subagent-fork").exits(0);
    assert_eq!(watch.line(), "subagent-fork = true (source: config)");
    write(&sandbox.home.join("config.d/a.toml"), "telemetry = false");
    assert_eq!(watch.line(), "telemetry = false (source: drop-in)");
    replace_config(&sandbox, "default_model = \"a\\nb\"\nexperimental.subagent-fork = true");
    assert_eq!(watch.line(), r"default_model = a\nb (source: config)");
}

#[test]
fn a_kill_that_another_process_fetches_gets_a_line() {
    let sandbox = Sandbox::new();
    let watch = Watch::start(&sandbox, "search_worker");
    assert_eq!(watch.line(), "search_worker = true (source: default)");
    let rules = sandbox.root.join("rules.json");
    write(&rules, r#"{"features": [{"name": "search_worker.kill", "enabled": true}]}"#);
    sandbox.command("set rollout.url").arg(rules).reply().exits(0);
    sandbox.run("rollout refresh").exits(0);
    assert_eq!(watch.line(), "search_worker = false (source: kill-switch)");
}

#[test]
fn without_names_watch_follows_every_flag_and_setting() {
    let sandbox = Sandbox::new();
    let count = {
        let snapshot = sandbox.registry().snapshot();
        snapshot.explain_all().len() + snapshot.explain_all_settings().len()
    };
    let watch = Watch::start(&sandbox, "--json");
    let first = Vec::from_iter((0..count).map(|_| watch.json()));
    for name in ["subagent-fork", "mcp.tool_timeout_ms", "JARVIS_CODE_HOME"] {
        assert!(first.iter().any(|line| line["name"] == name), "{name}");
    }
    sandbox.run("set mcp.tool_timeout_ms 5000").exits(0);
    assert_eq!(
        watch.json(),
        json!({ "name": "mcp.tool_timeout_ms", "value": 5000, "source": "config", "secret": false })
    );
}

#[test]
fn a_restart_flag_keeps_its_value_and_says_what_is_pending() {
    let sandbox = Sandbox::new();
    let manifest = "[flags.slow]\ntitle = 'T'\ndescription = 'D.'\ndefault = false\nrestart = true";
    write(&sandbox.home.join("flags.d/a.toml"), manifest);
    let watch = Watch::start(&sandbox, "slow");
    assert_eq!(watch.line(), "slow = false (source: default)");
    sandbox.run("enable slow").exits(0);
    assert_eq!(watch.line(), "slow = false (source: default; true after a restart)");
}

#[test]
fn a_new_secret_is_announced_and_never_shown() {
    let config = |key: &str| format!("rollout.token = '{key}'\n[providers.p]\napi_key = '{key}'");
    for format in ["", "--json"] {
        let sandbox = Sandbox::with_config(config("hunter2-first"));
        let watch = Watch::start(&sandbox, &format!("rollout.token providers.p {format}"));
        let mut lines = vec![watch.line(), watch.line()];
        replace_config(&sandbox, &config("hunter2-second"));
        lines.extend([watch.line(), watch.line()]);
        for line in lines {
            assert!(line.contains("[REDACTED]") && !line.contains("hunter2"), "{line}");
        }
    }
}

#[test]
fn a_file_that_breaks_gets_a_warning_and_keeps_its_values() {
    let sandbox = Sandbox::with_config("experimental.subagent-fork = true");
    let watch = Watch::start(&sandbox, "subagent-fork");
    assert_eq!(watch.line(), "subagent-fork = true (source: config)");
    replace_config(&sandbox, "[broken");
    assert!(next_line(&watch.warnings).contains("not valid TOML"));
    sandbox.run("watch subagent-fork").exits(2).warns("not valid TOML");
    replace_config(&sandbox, "experimental.subagent-fork = false");
    assert_eq!(watch.line(), "subagent-fork = false (source: config)");
}

#[test]
fn an_unknown_name_is_an_error_before_any_line() {
    let reply = Sandbox::new().run("watch tower towr").exits(2).warns("did you mean `tower`?");
    assert_eq!(reply.stdout, "");
}

/// Node gives a child a socket, and most other programs give it a pipe.
#[cfg(unix)]
#[test]
fn watch_ends_when_its_reader_goes_even_if_nothing_changes() {
    use std::os::fd::OwnedFd;
    let (pipe, socket) =
        (std::io::pipe().unwrap(), std::os::unix::net::UnixStream::pair().unwrap());
    let ends: [(OwnedFd, OwnedFd); 2] =
        [(pipe.0.into(), pipe.1.into()), (socket.0.into(), socket.1.into())];
    for (ours, theirs) in ends {
        let sandbox = Sandbox::new();
        let mut child = sandbox.command("watch tower").stdout(theirs).spawn().unwrap();
        BufReader::new(std::fs::File::from(ours)).read_line(&mut String::new()).unwrap();
        crate::support::eventually("it ends", || child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success());
        assert!(!sandbox.home.exists());
    }
}
