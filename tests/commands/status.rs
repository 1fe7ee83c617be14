//! `status`, finding a setting, and removing a key that is no flag's.

use serde_json::json;

use crate::support::host::{self, MASTER};
use crate::support::{Run, write};

#[test]
fn status_shows_only_what_differs_and_the_files_in_use() {
    let sandbox = host::sandbox();
    sandbox
        .run("status")
        .cleanly()
        .prints("has its default value")
        .prints("config.toml (not there yet)");

    write(
        &sandbox.config,
        "reports = false\n[experimental]\ntower = true\nsubagent-fork = false\n[tools]\ntimeout = 60\n[server]\nkey = 'hunter2hunter2'\n",
    );
    write(&sandbox.root.join("policy/policy.toml"), "[experimental]\nsearch_worker = false\n");
    write(&sandbox.root.join("project/.acme/config.toml"), "");
    let run = |arguments| {
        let mut command = sandbox.command(arguments);
        command
            .current_dir(sandbox.root.join("project"))
            .env("ACME_LOG_LEVEL", "debug")
            .env(MASTER, "0");
        command.reply().exits(0).hides("hunter2")
    };
    let text = run("status").prints("not trusted, so ignored").stdout;
    let rows = text.lines().skip(1).take_while(|line| !line.is_empty());
    let rows: Vec<_> =
        rows.map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        rows,
        [
            "search_worker off policy",
            "tower on config",
            "server.key [REDACTED] config",
            "ACME_LOG_LEVEL debug env",
            "reports false config"
        ]
    );
    let json = run("status --json").json();
    let column = |table: &str, key: &str| {
        json[table].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Vec<_>>()
    };
    assert_eq!(column("flags", "id"), ["search_worker", "tower"]);
    assert_eq!(column("settings", "source"), ["config", "env", "config"]);
    assert_eq!(column("files", "kind"), ["policy", "project", "config", "log"]);
}

#[test]
fn settings_searches_for_a_word_and_explain_suggests_what_it_would_find() {
    let sandbox = host::sandbox();
    sandbox.run("settings FORKS").cleanly().prints("forks.max = 1").hides("tools.timeout");
    sandbox.run("settings milliseconds").cleanly().prints("tools.timeout");
    assert_eq!(sandbox.run("settings FORKS --json").cleanly().json()[0]["key"], "forks.max");
    assert_eq!(sandbox.run("settings zebra --json").exits(1).stdout, "[]\n");
    sandbox.run("explain FORKS").exits(2).warns("such as `forks.max`");
    for (command, code) in [("settings", 1), ("explain", 2)] {
        let reply = sandbox.run(&format!("{command} tools.timeuot")).exits(code);
        assert_eq!(reply.warns("did you mean `tools.timeout`?").stdout, "");
    }
}

#[test]
fn status_names_each_file_once() {
    let sandbox = crate::support::Sandbox::with_config("telemetry = false\nlog.level = 'warn'");
    for (name, text) in [("a.toml", "experimental.tower = true"), ("b.toml", "")] {
        crate::support::write(&sandbox.home.join("config.d").join(name), text);
    }
    let text = sandbox.run("status").cleanly().prints("line 2").prints(" a.toml:1").stdout;
    assert_eq!([text.matches("config.toml").count(), text.matches("config.d").count()], [1, 2]);
}

#[test]
fn explain_takes_any_name_of_a_flag_or_a_setting() {
    let sandbox = host::with_config("[tools]\ntimeout = 5\n");
    for name in ["tools.timeout", "ACME_TIMEOUT"] {
        sandbox.run(&format!("explain {name}")).cleanly().prints("is 5 (source: config)");
        assert_eq!(
            sandbox.run(&format!("explain {name} --json")).json(),
            sandbox.run(&format!("settings {name} --json")).json()
        );
    }
    for name in ["ACME_TOWER", "experimental.tower"] {
        assert_eq!(
            sandbox.run(&format!("explain {name} --json")).json(),
            sandbox.run("explain tower --json").json()
        );
    }
    sandbox
        .run_with(&[("ACME_SUBAGENT_FORK", "1"), ("ACME_MAX_FORKS", "x")], "explain forks.max")
        .prints("ACME_MAX_FORKS: not valid")
        .warns("not valid");
}

#[test]
fn reset_removes_an_unknown_id_that_stands_in_the_file_as_the_warning_says() {
    let kept = "[experimental] # mine\n\"a; b\" = true\n";
    let sandbox = host::with_config(format!("{kept}towr = true\nOld_One = 1\ntower = true\n"));
    let before = sandbox.config_text();
    sandbox
        .run("list")
        .warns("did you mean `tower`? To remove it, run `acme reset towr`")
        .hides("reset a; b");
    for refused in ["reset towr absent", "disable towr"] {
        sandbox.run(refused).exits(2).warns("no flag is called");
        assert_eq!(sandbox.config_text(), before);
    }
    let reply = sandbox.run("reset towr old-one tower towr --json").exits(0).json();
    assert_eq!(reply[1], json!({ "id": "towr", "changed": true, "unknown": true }));
    assert_eq!((sandbox.config_text().as_str(), reply.as_array().unwrap().len()), (kept, 3));
}

#[test]
fn in_a_projects_file_the_warning_names_the_projects_command() {
    let sandbox = host::sandbox();
    let file = sandbox.root.join("project/.acme/config.toml");
    write(&file, "[experimental]\ntowr = true\n");
    let run =
        |arguments| sandbox.command(arguments).current_dir(sandbox.root.join("project")).reply();
    run("project show").warns("run `acme project reset towr`");
    run("reset towr").exits(2);
    run("project reset towr").exits(0).prints("removed from");
    assert_eq!(std::fs::read_to_string(file).unwrap(), "[experimental]\n");
}

#[test]
fn settings_lists_by_key_in_groups_with_the_variables_last() {
    let sandbox = crate::support::Sandbox::with_config("[providers.work]\ntype = 'kimi'");
    let text = sandbox.run("settings").cleanly().hides("JARVIS_DISABLE_TELEMETRY").stdout;
    assert!(!text.contains("services.active_search_provider"), "{text}");
    let places = [
        "General\n",
        "  default_model ",
        "  telemetry = true ",
        "[mcp]\n",
        "  mcp.tool_timeout_ms = 60000 ",
        "  providers.work.base_url ",
        "  providers.work.type = kimi (config) ",
        "Variables with no key",
        "  JARVIS_CODE_HOME = ",
    ]
    .map(|line| text.find(line).expect(line));
    assert!(places.is_sorted(), "{text}");
}
