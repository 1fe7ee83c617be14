//! What `list`, `explain`, `is-enabled` and the toggles say.

use std::io;

use serde_json::json;

use crate::support::host::{self, LEGACY, MASTER};
use crate::support::{Run, SAMPLE};

#[test]
fn list_is_the_default_and_no_reading_command_creates_a_file() {
    let sandbox = host::sandbox();
    let table = sandbox.run("").cleanly().prints("Needs managed OAuth login").stdout;
    assert_eq!(table, sandbox.run("list").stdout);
    let rows: Vec<Vec<_>> =
        table.lines().map(|line| line.split_whitespace().take(4).collect()).collect();
    assert_eq!(rows.len(), 8);
    assert_eq!(rows[0], ["FLAG", "STATE", "SOURCE", "ENGINES"]);
    assert_eq!(rows[6], ["tool-select", "off", "engine", "legacy"]);
    for command in ["explain tower", "is-enabled search_worker", "log path", "log show"] {
        sandbox.run(command).cleanly();
    }
    assert!(!sandbox.home.exists());
}

#[test]
fn json_has_the_promised_keys_and_explain_adds_the_layers() {
    let sandbox = host::with_config("[experimental]\ntower = true\n");
    let mut expected = json!({
        "id": "tower",
        "title": "Tower mode",
        "description": "Lets several agents work together on one goal, through /tower. Takes effect after a restart.",
        "env": "ACME_TOWER",
        "engines": ["v2"],
        "defaultEnabled": false,
        "enabled": true,
        "source": "config",
        "configValue": true,
        "restartRequired": true,
        "stage": "experimental",
    });
    assert_eq!(sandbox.run("list --json").json()[6], expected);
    expected["layers"] = json!([
        { "source": "engine", "value": null, "location": null, "remark": "running v2", "wins": false },
        { "source": "env", "value": null, "location": expected["env"], "remark": "not set", "wins": false },
        { "source": "master-env", "value": null, "location": MASTER, "remark": "not set", "wins": false },
        { "source": "config", "value": true, "location": format!("{}:2", sandbox.config.display()), "remark": "", "wins": true },
        { "source": "default", "value": false, "location": null, "remark": "", "wins": false },
    ]);
    assert_eq!(sandbox.run("explain TOWER --json").json(), expected);
}

#[test]
fn explain_marks_the_deciding_source_and_says_how_to_remove_each_override() {
    let reply = host::sandbox().run_with(&[(MASTER, "1"), (LEGACY, "1")], "explain tower");
    reply
        .prints("tower is off (source: engine)")
        .prints("off (wins)")
        .prints(&format!("unset {LEGACY}, and unset {MASTER}"));
}

#[test]
fn is_enabled_answers_by_its_exit_code_alone() {
    let sandbox = host::with_config(SAMPLE);
    for (id, code) in [("tower", 0), ("search-worker", 1)] {
        let reply = sandbox.run(&format!("is-enabled {id}")).exits(code);
        assert_eq!(reply.stdout + &reply.stderr, "");
    }
}

#[test]
fn an_unknown_id_exits_2_with_a_suggestion_and_saves_none_of_the_others() {
    let sandbox = host::sandbox();
    for command in ["explain", "is-enabled", "enable search_worker", "disable", "reset"] {
        sandbox.run(&format!("{command} towre")).exits(2).warns("did you mean `tower`?");
    }
    sandbox.run("enable ACME_TOOL_SELECT").exits(2).warns("`tool-select`");
    sandbox.run("explain \u{1b}[2Jsk-abcdef123456").exits(2).hides("\u{1b}");
    assert!(!sandbox.home.exists());
}

#[test]
fn a_toggles_reply_names_what_overrides_it_and_how_to_undo_that() {
    let sandbox = host::sandbox();
    let fork = "ACME_SUBAGENT_FORK";
    sandbox
        .run_with(&[(fork, "0")], "enable subagent-fork")
        .exits(0)
        .prints("still off")
        .prints(&format!("unset {fork}"));
    sandbox
        .run_with(&[(MASTER, "1")], "disable subagent-fork")
        .prints("still on")
        .prints(&format!("{fork}=0"));
    sandbox.run("enable tool-select").prints("still off").prints(&format!("set {LEGACY}=1"));
    sandbox.run("enable tower").prints("restart").hides("still");
    sandbox.run("enable auto_session_title").prints("managed OAuth login");
    assert_eq!(
        sandbox.run("enable subagent-fork").stdout,
        "subagent-fork: turned on in config.toml\n"
    );
    let reply = &sandbox.run("disable tower --json").json()[0];
    assert_eq!(
        json!([reply["enabled"], reply["changed"], reply["overridden"]]),
        json!([false, true, null])
    );
}

#[test]
fn colour_follows_the_variables() {
    let sandbox = host::sandbox();
    sandbox.run("list").hides("\u{1b}");
    sandbox.run_with(&[("FORCE_COLOR", "1")], "list").prints("\u{1b}[");
    sandbox.run_with(&[("FORCE_COLOR", "1")], "list --json").hides("\u{1b}");
    sandbox.run_with(&[("FORCE_COLOR", "0")], "list").hides("\u{1b}");
    sandbox.run_with(&[("FORCE_COLOR", "1"), ("NO_COLOR", "1")], "list").hides("\u{1b}");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    crate::support::Sandbox::new().command("list").stdout(writer).reply().cleanly();
}
