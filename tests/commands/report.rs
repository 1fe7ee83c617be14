//! The document for a bug report.

use std::path::Path;

use serde_json::json;

use crate::support::{host, write};

#[test]
fn the_report_has_the_changed_values_the_findings_and_the_last_log_lines() {
    let sandbox = host::with_config(
        "[experimental]\ntower = true\ntowr = 1\n[server]\nkey = 'plainwords'\nurl = 'e/plainwords'",
    );
    let lines: String = (0..60).map(|number| format!("line {number}\n")).collect();
    write(&sandbox.log, lines + "``` \u{1b}[2J refused plainwords\n");
    let place = format!("{}:2", Path::new("~").join(".acme").join("config.toml").display());
    sandbox
        .run("report")
        .exits(0)
        .warns("before you post it")
        .prints(env!("CARGO_PKG_VERSION"))
        .prints(std::env::consts::OS)
        .prints(&format!("tower is on (source: config) {place}"))
        .prints("did you mean `tower`?")
        .prints("````text\nline 11\n")
        .prints("refused [REDACTED]\n````")
        .hides("plainwords")
        .hides("\u{1b}")
        .hides("search_worker");
    let report = sandbox.run("report --json").exits(0).hides("plainwords").json();
    assert_eq!(
        report["flags"],
        json!([{ "name": "tower", "value": "on", "source": "config", "detail": place }])
    );
    assert_eq!(report["log"].as_array().unwrap().len(), 50);
}

#[test]
fn the_report_works_with_a_broken_file_and_still_masks_that_files_keys() {
    let sandbox = host::with_config(
        "[providers.a\napi_key = \"plainwords\" # mine\nb = { token = 'otherwords' }",
    );
    write(&sandbox.log, "refused plainwords otherwords\n");
    sandbox.run("report").exits(0).prints("config.toml:1").prints("refused [REDACTED] [REDACTED]");
}

#[test]
fn doctor_notes_logs_of_over_a_gibibyte() {
    let sandbox = host::sandbox();
    let log = sandbox.home.join("sessions/1/logs/acme.log");
    write(&log, "");
    let file = std::fs::File::options().write(true).open(log).unwrap();
    file.set_len(1 << 30).unwrap();
    sandbox.run("doctor").exits(0).hides("log prune");
    file.set_len(3 << 29).unwrap();
    sandbox.run("doctor").exits(0).prints("the logs take 1.5 GiB").prints("`acme log prune");
}

#[test]
fn the_report_has_the_latest_warnings_and_errors_of_the_sessions() {
    let sandbox = host::with_config("server.key = 'plainwords'");
    let log = |session: &str| sandbox.home.join(session).join("logs/acme.log");
    let old: String =
        (10..50).map(|second| format!("2020-01-01T10:00:{second}.000Z WARN  slow\n")).collect();
    write(&log("a"), old + "2020-01-01T10:02:00.000Z INFO  chatter\n");
    write(&log("b"), "2020-01-01T10:00:48.500Z ERROR refused plainwords\n");
    sandbox.run("report").prints("b  2020-01-01T10:00:48.500Z ERROR refused [REDACTED]");
    let report = sandbox.run("report --json").hides("chatter").hides("plainwords").json();
    let lines = report["sessionLog"].as_array().unwrap();
    assert_eq!(
        json!([lines.len(), lines[28]["session"], lines[29]["session"]]),
        json!([30, "b", "a"])
    );
}

#[test]
fn the_report_has_neither_the_users_home_nor_their_name() {
    let sandbox = host::with_config("[experimental]\ntowr = 1\n[server]\nkey = 'kim.plainwords'");
    sandbox.run_with(&[("USER", "sam")], "enable tower").exits(0);
    sandbox.run("log write /mnt/c/Users/kim/a,kim@box,kim.plainwords,kimi").exits(0);
    let folder = sandbox.root.file_name().unwrap().to_str().unwrap();
    for command in ["report", "report --json"] {
        (sandbox.run_with(&[("USER", "kim")], command).exits(0))
            .prints("/mnt/c/Users/<user>/a,<user>@box,[REDACTED],kimi")
            .prints(" pid=")
            .hides("user=")
            .hides(folder);
    }
}
