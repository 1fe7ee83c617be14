//! Which layer decides a flag.

use jarvis_registry::Source;
use serde_json::json;

use crate::support::host::{self, AUTO_SESSION_TITLE, LEGACY, MANAGED_LOGIN, MASTER};
use crate::support::{Run, write};

const TOWER: &str = "ACME_TOWER";

/// Each row has a flag's id, its default, and its engine if only one engine has the flag.
const FLAGS: [(&str, bool, Option<&str>); 7] = [
    ("auto_session_title", false, None),
    ("persistence_minidb_readmodel", true, None),
    ("search_worker", true, None),
    ("secondary-model", false, None),
    ("subagent-fork", false, None),
    ("tool-select", false, Some("legacy")),
    ("tower", false, Some("v2")),
];

#[test]
fn every_combination_of_layers_resolves_in_the_stated_order() {
    const STATES: [Option<bool>; 3] = [None, Some(true), Some(false)];
    for case in 0..2 * 3 * 3 * 3 {
        let (engine, master) = (["v2", "legacy"][case % 2], STATES[case / 2 % 3]);
        // The states are shifted for each flag, so the test fails if a flag reads its neighbour's
        // value.
        let own = |index: usize| STATES[(case / 6 + index) % 3];
        let config = |index: usize| STATES[(case / 18 + index / 3) % 3];

        let sandbox = host::sandbox();
        let mut command = sandbox.command("list --json");
        command
            .env(LEGACY, (engine == "legacy").to_string())
            .envs(master.map(|on| (MASTER, on.to_string())));
        let mut text = String::from("[experimental]\n");
        for (index, (id, ..)) in FLAGS.iter().enumerate() {
            let variable = format!("ACME_{}", id.to_uppercase().replace('-', "_"));
            command.envs(own(index).map(|on| (variable, on.to_string())));
            text.extend(config(index).map(|on| format!("{id} = {on}\n")));
        }
        write(&sandbox.config, text);

        let listed = command.reply().exits(0).json();
        assert_eq!(listed.as_array().unwrap().len(), FLAGS.len());
        for (index, &(id, default, only)) in FLAGS.iter().enumerate() {
            let (enabled, source) = match (own(index), master, config(index)) {
                _ if only.is_some_and(|only| only != engine) => (false, "engine"),
                (Some(on), ..) => (on, "env"),
                (_, Some(true), _) => (true, "master-env"),
                (.., Some(on)) => (on, "config"),
                _ => (default, "default"),
            };
            let row = &listed[index];
            assert_eq!(
                json!([row["id"], row["enabled"], row["source"], row["configValue"]]),
                json!([id, enabled, source, config(index)]),
                "case {case}"
            );
        }
    }
}

#[test]
fn booleans_are_read_in_any_case_and_trimmed_and_blank_is_unset() {
    let sandbox = host::sandbox();
    let cases = [
        (&["1", "TRUE", " Yes ", "on\r"], "on env"),
        (&["0", "False", "NO", "\toff"], "off env"),
        (&["", " ", "\n", "\t"], "off default"),
    ];
    for (words, verdict) in cases {
        for word in words {
            assert_eq!(
                sandbox.run_with(&[(TOWER, word)], "explain tower --json").cleanly().verdict(),
                verdict
            );
        }
    }
}

#[test]
fn any_other_value_is_ignored_with_a_warning_that_does_not_repeat_it() {
    let sandbox = host::with_config("[experimental]\ntower = true\n");
    for variable in [TOWER, MASTER, LEGACY] {
        let reply = sandbox.run_with(&[(variable, "hunter2")], "explain tower --json");
        assert_eq!(
            reply.warns(variable).warns("1, true, yes or on").hides("hunter2").verdict(),
            "on config"
        );
    }
}

#[cfg(unix)]
#[test]
fn bytes_that_are_not_utf8_spoil_a_boolean_but_not_a_home() {
    use std::os::unix::ffi::OsStrExt;
    let bytes = std::ffi::OsStr::from_bytes(b"\xff1");
    let sandbox = host::sandbox();
    write(&sandbox.root.join(bytes).join("config.toml"), "experimental.tower = true");
    let reply = sandbox
        .command("explain tower --json")
        .env(TOWER, bytes)
        .env("ACME_HOME", bytes)
        .env(bytes, "")
        .reply();
    assert_eq!(reply.warns(TOWER).verdict(), "on config");
}

#[test]
fn the_master_switch_warns_when_it_overrides_an_explicit_false() {
    let sandbox = host::with_config("[experimental]\ntower = false\ntool-select = false\n");
    let reply = sandbox.run_with(&[(MASTER, "1")], "list").exits(0).warns(&format!("{TOWER}=0"));
    assert_eq!(reply.stderr.matches("warning").count(), 1);
    sandbox.run_with(&[(MASTER, "1"), (TOWER, "0")], "list").cleanly();
}

#[test]
fn the_engine_option_beats_the_variable() {
    let sandbox = host::sandbox();
    sandbox.run_with(&[(LEGACY, "1"), (MASTER, "1")], "--engine v2 is-enabled tower").exits(0);
    sandbox.run_with(&[(MASTER, "1")], "is-enabled tool-select --engine legacy").exits(0);
    sandbox.run("--engine v3").exits(2).warns("v2, legacy");
}

#[test]
fn an_unmet_prerequisite_beats_every_variable_until_it_is_met() {
    let builder = host::sandbox().builder().variable(AUTO_SESSION_TITLE.variable().unwrap(), "1");
    let registry = builder.prerequisite(&MANAGED_LOGIN, false).build().unwrap();
    let state = registry.explain(&AUTO_SESSION_TITLE).unwrap();
    assert_eq!((state.enabled(), state.source()), (false, Source::Prerequisite));
    assert_eq!(
        state.overridden().unwrap().message(),
        "it needs managed OAuth login, which is missing"
    );
    registry.set_prerequisite(&MANAGED_LOGIN, true);
    assert!(registry.enabled(&AUTO_SESSION_TITLE));
}

#[test]
fn the_home_is_the_variable_unless_that_is_blank() {
    let sandbox = host::with_config("experimental.tower = true");
    write(&sandbox.root.join("other/config.toml"), "experimental.tower = false");
    for (home, code) in [(" ", 0), ("other", 1), ("~/other", 1), ("~/.acme", 0)] {
        sandbox.run_with(&[("ACME_HOME", home)], "is-enabled tower").exits(code);
    }
}

#[test]
fn with_no_home_at_all_flags_resolve_and_saving_says_what_to_set() {
    let sandbox = host::sandbox();
    sandbox.command("list").env_clear().reply().exits(0).warns("ACME_HOME");
    sandbox.command("enable tower").env_clear().reply().exits(2).warns("ACME_HOME");
}
