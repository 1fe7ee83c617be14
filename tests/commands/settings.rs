//! `get`, `set` and `unset`.

use std::{fs, thread};

use jarvis_registry::{Problem, Source, Value};
use serde_json::json;

use crate::support::full_host::FullHost;
use crate::support::host::{self, KEY, NO_REPORTS, TIMEOUT};
use crate::support::{Run, Sandbox, write};

const SECRET: &str = "plain words of mine";

#[test]
fn set_changes_no_other_byte() {
    let cases = [
        ("", "[tools]\ntimeout = 90\n"),
        ("a = 1", "a = 1\n\n[tools]\ntimeout = 90\n"),
        ("[tools]\n  timeout   = 5 # why\n", "[tools]\n  timeout   = 90 # why\n"),
        ("[Tools]\nTIMEOUT = 'x'\n", "[Tools]\nTIMEOUT = 90\n"),
        ("[tools]\ntimeout = '90'\n", "[tools]\ntimeout = '90'\n"),
        (
            "\u{feff}[tools]\r\na = 1\r\n\r\n[b]\r\n",
            "\u{feff}[tools]\r\na = 1\r\ntimeout = 90\r\n\r\n[b]\r\n",
        ),
        ("tools.a = 1\n[b]\n", "tools.a = 1\ntools.timeout = 90\n[b]\n"),
        ("tools = { a = 1 }\n", "tools = { a = 1, timeout = 90 }\n"),
        ("tools = {}\n", "tools = {timeout = 90}\n"),
        ("[tools.git]\na = 1\n", "[tools.git]\na = 1\n\n[tools]\ntimeout = 90\n"),
    ];
    for (before, after) in cases {
        let sandbox = host::with_config(before);
        let registry = sandbox.registry();
        let saved = registry.set("tools.timeout", "90").unwrap();
        assert_eq!(sandbox.config_text(), after);
        assert_eq!((saved.changed, saved.source), (before != after, Source::Config));
        assert_eq!(registry.get(&TIMEOUT), 90);
    }
}

#[test]
fn a_deep_key_joins_its_parent_in_the_form_that_the_file_has() {
    let key = "services.brave.base_url";
    for before in [
        "services = { a = 1 }\n",
        "services = { brave.a = 1 }\n",
        "services.a = 1\n",
        "services.brave = {}\n",
        "[services]\nbrave.a = 1\n",
        "[services]\na = 1\n[services.brave.b]\n",
    ] {
        let mut wanted = before.parse::<toml::Table>().unwrap();
        let services = wanted["services"].as_table_mut().unwrap();
        let brave = services.entry("brave").or_insert(toml::Table::new().into());
        brave.as_table_mut().unwrap().insert("base_url".into(), "https://a.example".into());
        let sandbox = Sandbox::with_config(before);
        sandbox.registry().set(key, "https://a.example").unwrap();
        assert!(sandbox.config_text().parse::<toml::Table>().unwrap() == wanted, "{before}");
    }
}

#[test]
fn a_top_level_key_goes_above_the_first_table() {
    let sandbox = host::with_config("#:schema a.json\n# About tools.\n[tools]\n");
    sandbox.run("set reports off").cleanly();
    let wanted = "#:schema a.json\nreports = false\n\n# About tools.\n[tools]\n";
    assert_eq!(sandbox.config_text(), wanted);
}

#[test]
fn unset_removes_the_key_and_says_what_applies_now() {
    for (before, after) in [
        ("[tools]\ntimeout = 5 # why\na = 1\n", "[tools]\n# why\na = 1\n"),
        ("tools.timeout = 5\na = 1\n", "a = 1\n"),
        ("tools = { a = 1, timeout = 5 }\n", "tools = { a = 1 }\n"),
    ] {
        let sandbox = host::with_config(before);
        let reply = sandbox.run("unset ACME_TIMEOUT").cleanly();
        reply.prints("tools.timeout: removed from config.toml; it is 60 (source: default)");
        assert_eq!(sandbox.config_text(), after);
    }
    let sandbox = host::sandbox();
    sandbox.run("unset server.url").cleanly().prints("not in config.toml; it has no value");
    assert!(!sandbox.config.exists());
}

#[test]
fn what_is_refused_exits_2_and_saves_nothing() {
    let cases = [
        ("a = 1", "set tools.timeout 0", "a whole number from 1"),
        ("a = 1", "set tools.timeout -5", "a whole number from 1"),
        ("a = 1", "set server.url -", "the input is empty"),
        ("a = 1", "set tower maybe", "true or false"),
        ("a = 1", "set tools.timeot 5", "did you mean `tools.timeout`?"),
        ("a = 1", "set ACME_UPLOADS x", "export the variable ACME_UPLOADS"),
        ("tools = 1", "set tools.timeout 5", "`tools` is not a table"),
        ("[[tools]]", "set tools.timeout 5", "`tools` is not a table"),
        ("[tools.timeout]\na = 1", "set tools.timeout 5", "would lose its keys"),
        ("[tools.timeout]\na = 1", "unset tools.timeout", "would lose its keys"),
        ("[tools", "set tools.timeout 5", "not valid TOML"),
    ];
    for (config, command, cause) in cases {
        let sandbox = host::with_config(config);
        sandbox.run(command).exits(2).warns(cause);
        assert_eq!(sandbox.config_text(), config);
    }
}

#[test]
fn set_can_replace_a_value_that_stops_the_host_from_starting() {
    let acme = FullHost::with_config("jobs = 0\n");
    acme.run("get jobs").exits(2);
    acme.run("set jobs 4").cleanly();
    assert_eq!(acme.run("get jobs").stdout, "4\n");
}

#[test]
fn set_says_what_hides_the_new_value() {
    let sandbox = host::sandbox();
    let variables = [("ACME_TIMEOUT", "5")];
    (sandbox.run_with(&variables, "set tools.timeout 90").cleanly())
        .prints("still 5, because ACME_TIMEOUT sets it")
        .prints("To use the saved value, unset ACME_TIMEOUT.");
    let mut reply = sandbox.run_with(&variables, "set tools.timeout 90 --json").json();
    assert_eq!(reply["overridden"].take()["fix"], "unset ACME_TIMEOUT");
    assert_eq!(
        reply,
        json!({ "key": "tools.timeout", "saved": 90, "changed": false, "value": 5, "source": "env", "overridden": null,
                "removedSecrets": [], "madePrivate": false })
    );
    sandbox.run("set forks.max 3").cleanly().prints("subagent-fork");
}

#[test]
fn a_flag_is_set_by_its_id_its_key_or_its_variable() {
    let sandbox = host::sandbox();
    sandbox.run("set tower on").cleanly().prints("tower: turned on").prints("restart");
    assert_eq!(sandbox.config_text(), "[experimental]\ntower = true\n");
    let reply = sandbox.run("set experimental.tower 0 --json").json();
    assert_eq!((&reply["key"], &reply["value"]), (&json!("experimental.tower"), &json!(false)));
    sandbox.run("unset ACME_TOWER").cleanly();
    assert_eq!(sandbox.config_text(), "[experimental]\n");
}

#[test]
fn get_prints_the_bare_value_or_exits_1() {
    let sandbox = host::with_config("tools.timeout = 90");
    for (name, value) in [("tools.timeout", "90\n"), ("ACME_TIMEOUT", "90\n"), ("tower", "false\n")]
    {
        assert_eq!(sandbox.run(&format!("get {name}")).cleanly().stdout, value);
    }
    let reply = sandbox.run("get server.url").exits(1);
    assert_eq!(reply.stdout + &reply.stderr, "");
    assert_eq!(sandbox.run("get server.url --json").exits(1).stdout, "null\n");
    sandbox.run("get nothing").exits(2);
    FullHost::new().run("get ACME_DELAY").exits(0).prints("30s\n").warns("it is now `ACME_WAIT`");
}

#[test]
fn a_project_takes_only_the_keys_that_it_may_set() {
    let sandbox = host::sandbox();
    let project = sandbox.root.join("project");
    fs::create_dir_all(project.join(".git")).unwrap();
    let run = |arguments| sandbox.command(arguments).current_dir(&project).reply();
    let file = || fs::read_to_string(project.join(".acme/config.toml")).unwrap();

    run("project set tools.timeout 90").cleanly();
    run("project set tools.timeout never").exits(2);
    run("project set server.url https://a.example").exits(2).warns("a project may not set");
    run("project set server.key -").exits(2).warns("a project may not set");
    assert_eq!(file(), "[tools]\ntimeout = 90\n");
    assert!(!sandbox.config.exists());
    run("set tools.timeout 7").cleanly().prints("still 90, because");

    run("project untrust").exits(0);
    run("project set tools.timeout 91").exits(0).prints("project trust");
    run("project unset tools.timeout").exits(0).prints("it is 7 (source: config)");
    assert_eq!(file(), "[tools]\n");
}

#[test]
fn saves_from_many_registries_are_all_kept() {
    let sandbox = host::sandbox();
    let values =
        [("tools.timeout", "9"), ("server.url", "a"), ("reports", "false"), ("tower", "true")];
    thread::scope(|scope| {
        for (key, value) in values {
            let registry = sandbox.registry();
            scope.spawn(move || registry.set(key, value).unwrap());
        }
    });
    let snapshot = sandbox.registry().snapshot();
    for (key, value) in values {
        assert_eq!(snapshot.get_by_name(key).unwrap().unwrap().to_string(), value);
    }
}

#[test]
fn a_secret_comes_from_stdin_and_is_never_printed_or_logged() {
    let sandbox = host::sandbox();
    let reply = sandbox.command("set server.key").arg(SECRET).reply();
    reply.exits(2).warns("acme set server.key -").hides(SECRET);
    assert!(!sandbox.config.exists());

    for command in ["set server.key -", "set server.key - --json", "set ACME_KEY -"] {
        let reply = sandbox.command(command).reply_to(format!("{SECRET}\r\n").as_bytes());
        reply.cleanly().prints("[REDACTED]").hides(SECRET);
    }
    assert_eq!(sandbox.config_text(), format!("[server]\nkey = \"{SECRET}\"\n"));
    assert_eq!(sandbox.registry().get(&KEY).unwrap().expose(), SECRET);
    #[cfg(unix)]
    assert_eq!(crate::support::mode(&sandbox.config), 0o600);
    for command in ["get server.key", "get ACME_KEY --json"] {
        sandbox.run(command).exits(2).hides(SECRET);
    }
    sandbox.run_with(&[("ACME_KEY", SECRET)], "unset server.key").cleanly().hides(SECRET);
    sandbox.run("get server.key").exits(2);

    let log = sandbox.messages().join("\n");
    assert!(log.contains("setting=server.key action=set") && !log.contains("mine"), "{log}");
    let saved = sandbox.registry().set("server.key", SECRET).unwrap();
    assert!(!format!("{saved:?}").contains(SECRET));
}

#[test]
fn a_password_inside_a_url_is_saved_and_not_shown() {
    let sandbox = host::sandbox();
    sandbox.run("set server.url https://me:hunter2@a.example").cleanly().hides("hunter2");
    assert!(sandbox.config_text().contains("hunter2"));
    for name in ["server.url", "ACME_UPLOADS"] {
        sandbox.run(&format!("get {name}")).exits(2).hides("hunter2");
    }
    assert!(!sandbox.messages().concat().contains("hunter2"));
}

#[test]
#[cfg(unix)]
fn a_secret_is_typed_at_a_prompt_that_hides_it() {
    let sandbox = host::sandbox();
    let mut terminal =
        crate::support::terminal::Terminal::open(&sandbox.command("set server.key -"));
    terminal.shows("Value for server.key (not shown):");
    crate::support::eventually("input is hidden", || !terminal.echoes());
    terminal.press(&format!("{SECRET}\r"));
    terminal.shows("set to [REDACTED]");
    assert!(terminal.ends_restored().success());
    assert!(!terminal.screen().contains("mine"));
    assert_eq!(sandbox.registry().get(&KEY).unwrap().expose(), SECRET);
}

#[test]
#[cfg(unix)]
fn ctrl_c_at_the_prompt_saves_nothing_and_restores_the_terminal() {
    let sandbox = host::sandbox();
    let mut terminal =
        crate::support::terminal::Terminal::open(&sandbox.command("set server.key -"));
    crate::support::eventually("input is hidden", || !terminal.echoes());
    terminal.press("half\u{3}");
    assert!(!terminal.ends_restored().success());
    assert!(terminal.echoes() && !sandbox.config.exists());
}

#[test]
fn an_opt_outs_key_is_false_when_its_variable_is_true() {
    let sandbox = Sandbox::new();
    let get = |arguments: &str| sandbox.run(arguments).cleanly().stdout;
    assert_eq!(get("get telemetry"), "true\n");
    assert_eq!(get("--set telemetry=false get telemetry"), "false\n");
    assert_eq!(get("--set telemetry=false get JARVIS_DISABLE_TELEMETRY"), "true\n");

    sandbox.run("set telemetry false").cleanly().prints("telemetry: set to false");
    assert_eq!(sandbox.config_text(), "telemetry = false\n");
    assert_eq!(get("get telemetry") + &get("get JARVIS_DISABLE_TELEMETRY"), "false\ntrue\n");
    sandbox.run("settings telemetry").prints("telemetry is false").prints("= false (wins)");
    sandbox.run("settings").prints("telemetry = false");
    let object = |name: &str| {
        let object = sandbox.run(&format!("explain {name} --json")).json();
        json!([object["key"], object["env"], object["value"], object["default"]])
    };
    assert_eq!(object("telemetry"), json!(["telemetry", null, false, true]));
    let variable = "JARVIS_DISABLE_TELEMETRY";
    assert_eq!(object(variable), json!([null, variable, true, false]));
    let schema = &sandbox.run("schema").json()["properties"]["telemetry"];
    assert_eq!(schema["default"], true);
    assert!(schema["description"].as_str().unwrap().starts_with("When false: Stops"));

    sandbox.run("set JARVIS_DISABLE_TELEMETRY 0").cleanly().prints("telemetry: set to true");
    assert_eq!(sandbox.config_text(), "telemetry = true\n");
}

#[test]
fn the_library_saves_an_opt_out_as_its_key_and_reads_it_as_its_variable() {
    let sandbox = host::sandbox();
    let registry = sandbox.registry();
    assert_eq!(registry.set("reports", "false").unwrap().value, Some(Value::Bool(false)));
    assert!(registry.get(&NO_REPORTS));
    assert_eq!(registry.unset("reports").unwrap().value, Some(Value::Bool(true)));
    assert_eq!(registry.set("reports", "2").unwrap_err().problem(), Problem::InvalidValue);

    write(&sandbox.root.join("policy/policy.toml"), "reports = false");
    let saved = sandbox.registry().set("reports", "true").unwrap();
    assert_eq!((saved.value, saved.source), (Some(Value::Bool(false)), Source::Policy));
    assert!(saved.overridden.is_some());
}

#[test]
fn a_value_of_several_words_is_refused_and_none_of_them_is_shown() {
    let sandbox = Sandbox::new();
    for command in ["set", "project set"] {
        for value in
            ["Bearer Qword", "- Qword", "Bearer -Qword", "Bearer --Qword", "a --json Qword b"]
        {
            let reply = sandbox.run(&format!("{command} rollout.token {value}"));
            reply.exits(2).warns("one value").hides("Q");
        }
    }
    sandbox.run("set mcp.tool_timeout_ms 5 000").exits(2).warns("quotes");
    assert!(!sandbox.home.exists());
    assert_eq!(sandbox.run("set mcp.tool_timeout_ms 5 --json").cleanly().json()["saved"], 5);
    sandbox.run("set mcp.tool_timeout_ms 5 --help").cleanly().prints("<KEY> <VALUE>\n");
}

#[test]
fn a_number_with_a_declared_unit_takes_a_time_or_a_size_and_saves_the_number() {
    let sandbox = Sandbox::new();
    for (key, typed, number) in [
        ("mcp.tool_timeout_ms", "2m", "120000"),
        ("JARVIS_MCP_STARTUP_TIMEOUT_MS", "1.5s", "1500"),
        ("subagent.timeout_ms", "0s", "0"),
        ("log.global_max_bytes", "10MB", "10000000"),
        ("image.read_byte_budget", "1MiB", "1048576"),
    ] {
        sandbox.run(&format!("set {key} {typed}")).cleanly().prints(&format!("set to {number} "));
        assert!(sandbox.config_text().contains(&format!(" = {number}\n")));
    }
    sandbox.run("--set swarm.timeout_ms=1h get swarm.timeout_ms").prints("3600000");

    let before = sandbox.config_text();
    for typed in ["10MB", "1500us", "30d", "0s", "1.5", "-1s"] {
        sandbox.run(&format!("set mcp.tool_timeout_ms {typed}")).exits(2).warns("30s or 2m");
    }
    for typed in ["1h", "1.5", "99999999EiB"] {
        sandbox.run(&format!("set log.global_max_bytes {typed}")).exits(2).warns("10MB");
    }
    sandbox.run("set log.global_files 1kB").exits(2);
    assert_eq!(sandbox.config_text(), before);
}

#[test]
fn quotes_that_become_part_of_a_value_get_a_warning() {
    let sandbox = Sandbox::new();
    for command in [r#"set identity.name "Jo""#, "set models.a.display_name 'Jo'"] {
        sandbox.run(command).exits(0).warns("the quotes around this value are part of it");
    }
    let secret = sandbox.command("set services.brave.api_key -").reply_to(b"\"hunter2\"");
    secret.exits(0).warns("the quotes around").hides("hunter2");
    sandbox.run(r#"set identity.name "a"and"b""#).cleanly();
}
