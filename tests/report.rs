//! The document for a bug report.

use serde_json::json;

use crate::support::{host, write};

#[test]
fn it_says_what_differs_and_why_with_the_findings_and_the_last_lines() {
    let sandbox = host::with_config(
        "[experimental]\ntower = true\ntowr = 1\n[server]\nkey = 'plainwords'\nurl = 'e/plainwords'",
    );
    let lines: String = (0..60).map(|number| format!("line {number}\n")).collect();
    write(&sandbox.log, lines + "``` \u{1b}[2J refused plainwords\n");
    let place = format!("{}:2", sandbox.config.display());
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
fn it_works_with_a_broken_file_and_still_masks_that_files_keys() {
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
