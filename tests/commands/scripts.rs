//! What a script or an agent relies on: diagnostics as JSON, and no mistake taken for a value.

use serde_json::Value;

use crate::support::{BINARY, Run, Sandbox};

#[test]
fn with_json_each_line_on_stderr_is_a_diagnostic() {
    let sandbox = Sandbox::with_config("[experimental]\ntowr = true\n");
    for (arguments, code, problem, text) in [
        ("list --json", 0, "unknown-name", "towr"),
        ("--json get nothing", 2, "unknown-name", "nothing"),
        ("--json explain timeout", 2, "unknown-name", "mcp.tool_timeout_ms"),
        ("--json --engine none list", 2, "unknown-name", "no engine"),
        ("--json --set log.level=loud list", 2, "invalid-value", "log.level"),
        ("--json lst", 2, "unknown-name", "'list'"),
        ("get --json", 2, "missing", "<KEY>"),
        ("env --json", 2, "missing", "command"),
        ("log show --json --level loud", 2, "invalid-value", "loud"),
        ("--json resolve proxy https://example.com", 0, "", ""),
    ] {
        let stderr = sandbox.run(arguments).exits(code).warns(text).stderr;
        for line in stderr.lines() {
            let diagnostic: Value = serde_json::from_str(line).expect(line);
            assert_eq!(diagnostic["problem"], problem, "{arguments}");
            assert!(diagnostic["message"].is_string() && diagnostic["fix"].is_string(), "{line}");
        }
    }
    sandbox.run("--json list --help").cleanly().prints("Usage:");
}

#[test]
fn a_value_that_starts_with_two_dashes_needs_two_dashes_before_it() {
    let sandbox = Sandbox::new();
    sandbox.run("set identity.name --jsno").exits(2).warns("no option `--jsno`");
    sandbox.run("log write --levl").exits(2).warns("no option `--levl`");
    sandbox.run("log write --token=hunter2").exits(2).hides("hunter2");
    assert!(!sandbox.home.exists());
    sandbox.run("log write -- --levl").cleanly();
    sandbox.run("log write -1").cleanly();
    assert_eq!(sandbox.messages(), ["--levl", "-1"]);
    for arguments in ["set identity.name -- --a", "set -- identity.name --b"] {
        sandbox.run(arguments).cleanly().prints("set to --");
    }
}

#[test]
fn exec_runs_nothing_unless_every_override_takes_effect_in_the_command() {
    let sandbox = Sandbox::new();
    let exec = |options: &str| {
        let mut command = sandbox.command(&format!("{options} env exec --"));
        command.args([BINARY, "get", "tool-select"]).reply()
    };
    exec("--enable tool-select").exits(2).warns("needs the legacy engine").hides("false");
    exec("--disable tool-select").cleanly().prints("false");
    exec("--engine legacy --enable tool-select").cleanly().prints("true");
    sandbox.run("env set JARVIS_CODE_LEGACY_FLAG=1").exits(0);
    exec("--enable tool-select").cleanly().prints("true");
    exec("--enable tower").exits(2).warns("needs the v2 engine");
}

#[test]
fn list_and_status_say_when_jarvis_would_not_start() {
    for command in ["list", "status"] {
        let reply = Sandbox::new().run_with(&[("JARVIS_MODEL_NAME", "m")], command);
        reply.exits(0).warns("JARVIS_MODEL_API_KEY").warns("would not start");
    }
}

#[test]
fn a_save_that_is_overridden_leads_with_what_applies() {
    let variables = [("JARVIS_CODE_EXPERIMENTAL_TOWER", "0"), ("JARVIS_LOG_LEVEL", "warn")];
    for (arguments, start) in [
        ("enable tower", "tower: still off, because JARVIS_CODE_EXPERIMENTAL_TOWER"),
        ("set log.level debug", "log.level: still warn, because JARVIS_LOG_LEVEL"),
    ] {
        let reply = Sandbox::new().run_with(&variables, arguments).prints("It is saved as ");
        assert!(reply.stdout.starts_with(start), "{reply:?}");
    }
}

#[test]
fn reset_all_removes_every_flag_and_nothing_else() {
    let text = "telemetry = false\n[experimental]\ntower = true\nsearch_worker = \"maybe\"\n";
    let sandbox = Sandbox::with_config(text);
    assert_eq!(sandbox.run("reset --all --json").exits(0).json().as_array().unwrap().len(), 2);
    assert_eq!(sandbox.config_text(), "telemetry = false\n[experimental]\n");
    sandbox.run("reset --all tower").exits(2);
}

#[test]
fn log_show_says_when_only_a_session_has_such_lines() {
    let sandbox = Sandbox::new();
    sandbox.run("log show --level error").cleanly();
    sandbox.run("log write --level error --session-dir .jarvis-code/sessions/one broke").cleanly();
    for arguments in ["log show --level error", "log show --level warn -n 5"] {
        sandbox.run(arguments).exits(0).warns("one` has").warns("log search --level");
    }
    sandbox.run("log write --level error global").cleanly();
    sandbox.run("log show --level error").cleanly();
}

#[test]
fn resolve_headers_fails_for_a_model_that_jarvis_would_refuse() {
    let sandbox = Sandbox::new();
    sandbox.run("resolve headers").exits(0);
    let reply = sandbox.run_with(&[("JARVIS_MODEL_NAME", "m")], "resolve headers");
    reply.exits(2).warns("JARVIS_MODEL_API_KEY");
}

#[test]
fn explain_leaves_out_the_sources_that_say_nothing_unless_it_prints_json() {
    let sandbox = Sandbox::with_config("experimental.tower = true");
    let reply = sandbox.run("explain tower").prints("It is on because config.toml");
    reply.prints("Variable: JARVIS_CODE_EXPERIMENTAL_TOWER").hides("not set").hides("running v2");
    sandbox.run("explain tower --json").prints("not set").prints("running v2");
}

#[test]
fn the_log_and_the_report_show_an_ordinary_value_and_the_projects_file_but_no_secret() {
    const MODEL: &str = "vertex:claude-3@20240229";
    let sandbox = Sandbox::with_config(format!(
        "[models.'{MODEL}']\nmodel = 'm'\n[providers.a]\ntype = 'kimi'\napi_key = 'plainword'\n\
         env.OTHER = 'plainword'\ncustom_headers.X-Team = 'plainword'\n"
    ));
    let project = sandbox.root.join("work");
    std::fs::create_dir(&project).unwrap();
    let run = |arguments: &str| sandbox.command(arguments).current_dir(&project).reply().exits(0);
    run(&format!("project set --local default_model {MODEL}"));
    run("get default_model").prints(MODEL);
    run("report").prints(&format!("default_model is {MODEL}")).hides("plainword");
    run("unset providers.a");
    run("log show").prints(&format!("new={MODEL}")).prints("config.local.toml").hides("plainword");
}
