//! `doctor`.

use crate::support::{LEGACY, MASTER, Reply, Run, Sandbox, write};

const NAME: (&str, &str) = ("JARVIS_MODEL_NAME", "m");
const KEY: (&str, &str) = ("JARVIS_MODEL_API_KEY", "hunter2");

pub fn doctor(config: &str, variables: &[(&str, &str)]) -> Reply {
    let sandbox = Sandbox::with_config(config);
    #[cfg(unix)]
    crate::support::set_mode(&sandbox.config, 0o600);
    let reply = sandbox.run_with(variables, "doctor").hides("hunter2");
    let findings = sandbox.run_with(variables, "doctor --json").hides("hunter2").json();
    assert!(
        findings
            .as_array()
            .unwrap()
            .iter()
            .all(|finding| finding["severity"] == "note" || finding["fix"].is_string())
    );
    assert!(!sandbox.home.join("logs").exists());
    reply
}

#[track_caller]
pub fn finds_one_problem(config: &str, variables: &[(&str, &str)], words: &str) {
    doctor(config, variables).exits(1).prints(words).prints("\n1 problem found");
}

#[test]
fn a_healthy_set_up_exits_0_even_with_another_tools_key() {
    let kimi = "[providers.kimi.env]\nJARVIS_API_KEY = 'hunter2'";
    assert_eq!(
        doctor(kimi, &[("OPENAI_API_KEY", "hunter2")]).cleanly().stdout,
        "No problems found.\n"
    );
    doctor("providers.openai.api_key = 'hunter2'", &[("OPENAI_API_KEY", "hunter2")])
        .exits(0)
        .hides("OPENAI");
    doctor("providers.openai.base_url = 'http://localhost:1/v1'", &[("OPENAI_API_KEY", "hunter2")])
        .exits(0);
    Sandbox::new().run("doctor").cleanly();
}

#[test]
fn what_is_hidden_or_ignored_is_a_note() {
    for (config, variables, note) in [
        (
            "mcp.tool_timeout_ms = 1",
            &[("JARVIS_MCP_TOOL_TIMEOUT_MS", "2")][..],
            "hidden by JARVIS_MCP_TOOL_TIMEOUT_MS",
        ),
        (
            "experimental.tower = true",
            &[("JARVIS_CODE_EXPERIMENTAL_TOWER", "0")],
            "`tower` is hidden by",
        ),
        ("experimental.tower = false", &[(MASTER, "1")], "JARVIS_CODE_EXPERIMENTAL_TOWER=0"),
        ("", &[("JARVIS_CODE_EXPERIMENTAL_TOOL_SELECT", "1")], "needs the legacy engine"),
        ("", &[(LEGACY, "1"), ("JARVIS_CODE_INFINITE_RETRY", "1")], "needs the v2 engine"),
        ("", &[(LEGACY, "1"), ("JARVIS_SECONDARY_MODEL", "a")], "needs the flag `secondary-model`"),
        ("", &[("JARVIS_MODEL_API_KEY", "hunter2")], "needs JARVIS_MODEL_NAME"),
        ("", &[("JARVIS_BRAVE_API_KEY", "hunter2")], "active_search_provider"),
        (
            "providers.kimi.api_key = 'hunter2'",
            &[("JARVIS_API_KEY", "hunter2")],
            "config.toml decides",
        ),
        ("default_model = 'a'", &[NAME, KEY], "hidden by JARVIS_MODEL_NAME"),
        ("", &[NAME, KEY, ("JARVIS_MODEL_MAX_OUTPUT_SIZE", "1")], "provider type anthropic"),
        (
            "services.moonshot_fetch.api_key = 'hunter2'",
            &[("JARVIS_WEB_FETCH_BASE_URL", "https://f")],
            "stored key",
        ),
        ("", &[("JARVIS_MY_OWN_SCRIPT", "1")], "nothing reads this variable"),
    ] {
        let reply = doctor(config, variables).exits(0).prints(note);
        assert_eq!(reply.stdout.matches("note:").count(), 1, "{reply:?}");
        reply.hides("No problems").prints("see the 1 note above");
    }
}

#[test]
fn each_problem_is_named_once_and_exits_1() {
    for (config, variable, finding) in [
        ("a = 'hunter2", None, "config.toml:1:13"),
        ("experimental.towr = true", None, "did you mean `tower`?"),
        ("mcp.tool_timout_ms = 1", None, "did you mean `tool_timeout_ms`?"),
        ("[backgroud]\nmax_running_tasks = 1", None, "did you mean `background`?"),
        ("[identity]\ntelemetry = false", None, "move it above the first table"),
        ("max_steps_per_turn = 5", None, "move it under [loop_control]"),
        ("providers.kimi.apikey = 'hunter2'", None, "did you mean `api_key`?"),
        ("providers.kimi.env.JARVIS_APIKEY = 'hunter2'", None, "did you mean `JARVIS_API_KEY`?"),
        ("default_model = 'hunter2'\nmodels.a = {}", None, "`default_model` matches no table"),
        ("", Some("JARVIS_CODE_TOWER"), "did you mean JARVIS_CODE_EXPERIMENTAL_TOWER?"),
        ("providers.kimi.api_key = 5", None, "`providers.kimi.api_key` is not valid"),
        ("providers.odd.type = 'hunter2'", None, "one of kimi"),
        ("", Some("JARVIS_IMAGE_MAX_EDGE_PX"), "a whole number"),
        ("", Some("JARVIS_CODE_AGENT_SWARM_MAX_CONCURRENCY"), "error: JARVIS_CODE_AGENT_SWARM"),
        ("", Some("JARVIS_MODEL_NAME"), "error: JARVIS_MODEL_API_KEY"),
        ("", Some("JARVIS_CODE_EXPERIMENTAL_TOWR"), "did you mean JARVIS_CODE_EXPERIMENTAL_TOWER?"),
        ("", Some("JARVIS_CODE_EXPERIMENTAL_TELEPORT"), "nothing reads"),
        ("", Some("JARVIS_CODE_LOG_LEVEL"), "did you mean JARVIS_LOG_LEVEL?"),
        ("", Some("JARVIS_HOME"), "did you mean JARVIS_CODE_HOME?"),
        ("", Some("JARVIS_API_KEY"), "[providers.kimi]"),
        ("providers.work.type = 'openai'", Some("OPENAI_API_KEY"), "`work` has no `api_key`"),
    ] {
        doctor(config, variable.map(|name| (name, "hunter2")).as_slice())
            .exits(1)
            .prints(finding)
            .prints("\n1 problem found");
    }
    doctor("", &[("JARVIS_CLI_NO_AUTO_UPDATE", "1"), ("ALL_PROXY", "ftp://p")])
        .exits(1)
        .prints("JARVIS_CODE_NO_AUTO_UPDATE")
        .prints("2 problems");
}

#[test]
fn a_home_that_cannot_be_created_is_a_problem() {
    let sandbox = Sandbox::new();
    write(&sandbox.root.join("file"), "");
    sandbox
        .run_with(&[("JARVIS_CODE_HOME", "file/home")], "doctor")
        .exits(1)
        .prints("cannot write in the home");
}

#[cfg(unix)]
#[test]
fn keys_that_others_can_read_and_a_read_only_home_are_problems() {
    use crate::support::set_mode;
    for (config, mode, code) in [
        ("[providers.kimi.env]\nJARVIS_API_KEY = 'k'", 0o640, 1),
        ("[[a]]\ntoken = 'k'", 0o604, 1),
        ("providers.kimi.custom_headers.X-A = 'k'", 0o644, 1),
        ("providers.kimi.api_key = ''", 0o644, 0),
    ] {
        let sandbox = Sandbox::with_config(config);
        set_mode(&sandbox.config, mode);
        assert_eq!(sandbox.run("doctor").exits(code).stdout.contains("chmod 600"), code == 1);
    }
    let sandbox = Sandbox::with_config("");
    set_mode(&sandbox.home, 0o500);
    let reply = sandbox.run("doctor");
    set_mode(&sandbox.home, 0o700);
    reply.exits(1).prints("cannot write in the home");
}

#[test]
fn every_fatal_value_of_the_temporary_model_is_listed() {
    doctor(
        "",
        &[NAME, ("JARVIS_MODEL_THINKING_EFFORT", "x"), ("JARVIS_MODEL_MAX_CONTEXT_SIZE", "x")],
    )
    .prints("3 problems");
}

#[test]
fn a_workspace_that_has_not_reached_the_shell_is_a_note_and_a_damaged_one_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.run("env set A=1").cleanly();
    sandbox.run("doctor").exits(0).prints("note: A:").prints("env hook");
    sandbox.run_with(&[("A", "1")], "doctor").exits(0).hides("note");
    write(&crate::workspace::store::store(&sandbox).join("secrets.enc"), "");
    sandbox.run("doctor").exits(1).prints("damaged");
}

#[test]
fn a_closed_pipe_does_not_hide_that_there_are_problems() {
    // The findings must be longer than the output's buffer, so that a write fails before the last one.
    let providers = (0..300).map(|number| format!("providers.p{number}.type = 'unknown'\n"));
    let sandbox = Sandbox::with_config(String::from_iter(providers));
    for arguments in ["doctor", "doctor --json", "check config .jarvis-code/config.toml"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        sandbox.command(arguments).stdout(writer).reply().exits(1);
    }
}
