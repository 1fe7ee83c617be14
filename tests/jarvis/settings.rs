//! Each setting, against the rules that Jarvis Code documents for it.

use std::num::NonZeroU64;

use jarvis_engines::{HOST, LEGACY, agent_loop, mcp, model, server, subagent, tools, tui};
use jarvis_registry::{Engine, Host, Problem, Registry, Source, setting};
use serde_json::{Value, json};

use crate::support::snapshot::assert_current;
use crate::support::{Reply, Run, Sandbox, child};

/// Explains one setting. The secondary model is switched on, so that every setting is read by at
/// least one engine.
fn explain(config: &str, variables: &[(&str, &str)], name: &str, engine: &str) -> Reply {
    let variables = [variables, &[("JARVIS_CODE_EXPERIMENTAL_SECONDARY_MODEL", "1")]].concat();
    Sandbox::with_config(config)
        .run_with(&variables, &format!("settings {name} --json --engine {engine}"))
}

fn value_and_source(reply: Reply) -> Value {
    let json = reply.exits(0).json();
    json!([json["value"], json["source"]])
}

fn explain_variable(name: &str, text: &str) -> Reply {
    explain("", &[(name, text)], name, "v2")
}

/// Names and defaults are checked through the generated reference. This test finds a declaration
/// that cannot be used.
#[test]
fn each_key_is_read_in_its_engines_yields_to_its_variable_and_passes_doctor() {
    let start = || Registry::builder(&HOST).defaults_text("models", "models.1.model = 'm'");
    let all = start().build().unwrap();
    for info in all.catalog().settings() {
        let Some(key) = info.config_key() else { continue };
        let is_valid = |text: &&str| all.set(key, text).is_ok();
        let text =
            ["1", "info", "measured", "https://e.test"].into_iter().find(is_valid).expect(key);
        for &engine in HOST.engines() {
            let builder = || {
                let builder = start().engine(engine).config_text(format!("{key} = '{text}'"));
                let needed = info
                    .needs_flag()
                    .map(|flag| flag.variable().unwrap())
                    .into_iter()
                    .chain(info.needs_setting().map(|other| other.name()));
                needed.fold(builder, |builder, name| builder.variable(name, "1"))
            };
            let snapshots = [builder(), builder().variable(info.name(), text)]
                .map(|builder| builder.build().unwrap().snapshot());
            let expected = match info.engines().contains(&engine) {
                true => [Source::Config, Source::Env],
                false => [Source::Engine; 2],
            };
            let sources = snapshots
                .each_ref()
                .map(|snapshot| snapshot.explain_setting(info).unwrap().source());
            assert_eq!(sources, expected, "{key} in {engine}");
            assert!(
                snapshots[0]
                    .check()
                    .iter()
                    .all(|finding| finding.problem() != Problem::UnknownName),
                "{key}"
            );
        }
    }
}

#[test]
fn a_subagent_timeout_of_0_is_none_in_the_file_and_invalid_in_the_variable() {
    for setting in [&subagent::TIMEOUT_MS, &subagent::SWARM_TIMEOUT_MS] {
        let (key, variable) = (setting.info().config_key().unwrap(), setting.info().name());
        let sandbox = Sandbox::new();
        let read = |text| sandbox.builder().variable(variable, text).build().unwrap().get(setting);
        assert_eq!(read("0"), NonZeroU64::new(7_200_000));
        sandbox.run(&format!("set {variable} 0")).exits(2).warns("only the config key");
        sandbox.run(&format!("set {key} 0")).cleanly();
        assert_eq!((read(""), read("5")), (None, NonZeroU64::new(5)));
        assert_eq!(sandbox.run(&format!("get {key}")).cleanly().stdout, "0\n");
        sandbox.run(&format!("settings {key}")).cleanly().prints("no timeout");
    }
    let schema = Sandbox::new().run("schema").json();
    assert_eq!(schema["properties"]["subagent"]["properties"]["timeout_ms"]["minimum"], 0);
}

#[test]
fn exec_refuses_no_timeout_since_a_variable_cannot_say_it() {
    Sandbox::new()
        .run("--set subagent.timeout_ms=0 env exec no-such-program")
        .exits(2)
        .warns("JARVIS_SUBAGENT_TIMEOUT_MS does not take 0");
}

#[test]
fn an_invalid_value_falls_to_the_next_layer_with_a_warning() {
    let name = "JARVIS_MCP_TOOL_TIMEOUT_MS";
    for text in ["0", "2147483648", "-1", "+5", "1e3", "0x10", "1.0", "5s", "1_000"] {
        let reply = explain("mcp.tool_timeout_ms = 7", &[(name, text)], name, "v2");
        assert_eq!(
            value_and_source(reply.warns(name).warns("1 to 2147483647")),
            json!([7, "config"]),
            "{text}"
        );
    }
    for stored in ["0", "-1", "1.5", "true", "'hunter2'", "[1]"] {
        let reply = explain(&format!("[mcp]\ntool_timeout_ms = {stored}"), &[], name, "v2");
        assert_eq!(
            value_and_source(reply.warns("config.toml:2").hides("hunter2")),
            json!([60000, "default"])
        );
    }
    assert_eq!(
        value_and_source(
            explain("[MCP]\ntool-timeout-ms = '7'", &[], "mcp.tool_timeout_ms", "v2").cleanly()
        ),
        json!([7, "config"])
    );
    for (name, text) in [
        ("JARVIS_CODE_BACKGROUND_MAX_RUNNING_TASKS", "0"),
        ("JARVIS_IMAGE_MAX_EDGE_PX", "0"),
        ("JARVIS_IMAGE_READ_BYTE_BUDGET", "0"),
        ("JARVIS_SUBAGENT_TIMEOUT_MS", "0"),
        ("JARVIS_CODE_SWARM_TIMEOUT_MS", "0"),
        ("JARVIS_MCP_STARTUP_TIMEOUT_MS", "2147483648"),
        ("JARVIS_LOOP_MAX_STEPS_PER_TURN", "-1"),
        ("JARVIS_TOKEN_COUNTING_STRATEGY", "guessed"),
        ("JARVIS_MODEL_TEMPERATURE", "NaN"),
        ("JARVIS_MODEL_TOP_P", "0,95"),
        ("JARVIS_SHELL_PATH", "bash.exe"),
    ] {
        assert_eq!(value_and_source(explain_variable(name, text).warns(name))[1], "default");
    }
    assert_eq!(
        value_and_source(explain_variable("JARVIS_TOKEN_COUNTING_STRATEGY", "MEASURED"))[0],
        "measured"
    );
}

#[test]
fn engine_code_gets_typed_values_and_none_for_no_limit_or_off() {
    let config = "loop_control.max_steps_per_turn = 9\nmcp.tool_timeout_ms = 120_000";
    let with = |name: &str, text: &str| {
        Registry::builder(&HOST).config_text(config).variable(name, text).build().unwrap()
    };
    assert_eq!(with("A", "").get(&mcp::TOOL_TIMEOUT_MS), 120_000);
    assert_eq!(with("A", "").get(&agent_loop::MAX_STEPS_PER_TURN), NonZeroU64::new(9));
    assert_eq!(
        with("JARVIS_LOOP_MAX_STEPS_PER_TURN", "0").get(&agent_loop::MAX_STEPS_PER_TURN),
        None
    );
    for text in ["0", "-1"] {
        let registry = with("JARVIS_MODEL_MAX_COMPLETION_TOKENS", text);
        assert_eq!(
            (registry.get(&model::MAX_COMPLETION_TOKENS), registry.diagnostics()),
            (None, vec![])
        );
    }
    assert_eq!(with("A", "").get(&model::THINKING_KEEP).as_deref(), Some("all"));
    for text in ["false", "0", "No", "OFF", "none", "null"] {
        assert_eq!(with("JARVIS_MODEL_THINKING_KEEP", text).get(&model::THINKING_KEEP), None);
    }
    assert_eq!(
        value_and_source(explain("thinking.keep = false", &[], "thinking.keep", "v2")),
        json!([false, "config"])
    );
}

#[test]
fn a_bad_swarm_concurrency_is_fatal_to_a_host_but_not_to_the_flag_commands() {
    let name = "JARVIS_CODE_AGENT_SWARM_MAX_CONCURRENCY";
    child::act(|| {
        assert_eq!(
            Registry::load(&HOST).unwrap_err().location().unwrap().variable_name(),
            Some(name)
        )
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).env(name, "0").reply().exits(0);
    sandbox.run_with(&[(name, "many")], "settings").exits(2).warns(&format!("error: {name}"));
    sandbox.run_with(&[(name, "many")], "list").exits(0).warns(&format!("warning: {name}"));
}

#[test]
fn a_former_name_works_with_a_warning_until_the_current_one_is_set() {
    let (new, old) = ("JARVIS_LOOP_MAX_ATTEMPTS_PER_STEP", "JARVIS_LOOP_MAX_RETRIES_PER_STEP");
    let config = "loop_control.max_attempts_per_step = 1";
    assert_eq!(
        value_and_source(explain(config, &[(old, "3")], new, "v2").warns(old).warns(new)),
        json!([3, "env"])
    );
    assert_eq!(
        value_and_source(explain(config, &[(old, "3"), (new, "4")], old, "v2").warns("wins")),
        json!([4, "env"])
    );
    let reply =
        explain("", &[("JARVIS_CLI_NO_AUTO_UPDATE", "yes")], "JARVIS_CODE_NO_AUTO_UPDATE", "v2");
    assert_eq!(value_and_source(reply.warns("deprecated")), json!([true, "env"]));
}

#[test]
fn the_key_or_the_variable_turns_telemetry_off_and_a_false_variable_has_no_effect() {
    let name = "JARVIS_DISABLE_TELEMETRY";
    for text in ["1", "TRUE", "yes", "Y", "on"] {
        assert_eq!(
            value_and_source(explain("telemetry = true", &[(name, text)], name, "v2").cleanly()),
            json!([true, "env"])
        );
    }
    for (config, expected) in [
        ("telemetry = false", json!([true, "config"])),
        ("telemetry = true", json!([false, "config"])),
        ("", json!([false, "default"])),
    ] {
        assert_eq!(
            value_and_source(explain(config, &[(name, "0")], name, "v2").cleanly()),
            expected
        );
    }
}

#[test]
fn the_full_screen_accepts_only_the_value_1_and_says_so() {
    let name = "JARVIS_CODE_TUI_FULL_SCREEN";
    assert_eq!(value_and_source(explain_variable(name, "1").cleanly())[0], true);
    assert_eq!(value_and_source(explain_variable(name, "0").cleanly())[0], false);
    assert_eq!(value_and_source(explain_variable(name, "true").warns("exactly 1"))[0], false);
}

#[test]
fn every_opt_out_variable_is_taken_unless_it_is_clearly_false() {
    let registry = Registry::builder(&HOST).build().unwrap();
    let names = registry.catalog().settings().map(|info| info.name());
    let opt_outs =
        Vec::from_iter(names.filter(|name| name.contains("_DISABLE_") || name.contains("_NO_")));
    assert!(
        opt_outs.contains(&"JARVIS_DISABLE_CRON")
            && opt_outs.contains(&"JARVIS_CODE_NO_AUTO_UPDATE")
    );
    for name in opt_outs {
        for (text, is_taken) in
            [("1", true), ("true", true), ("y", true), ("0", false), ("n", false)]
        {
            assert_eq!(
                value_and_source(explain_variable(name, text).cleanly())[0],
                is_taken,
                "{name}={text}"
            );
        }
        let doubtful = explain_variable(name, "please");
        assert_eq!(value_and_source(doubtful.warns("counts as opting out"))[0], true, "{name}");
    }
}

#[test]
fn the_command_line_lifts_an_opt_out_that_has_no_key() {
    let variables = [("JARVIS_DISABLE_CRON", "1")];
    let reply =
        Sandbox::new().run_with(&variables, "--set JARVIS_DISABLE_CRON=0 get JARVIS_DISABLE_CRON");
    assert_eq!(reply.cleanly().stdout, "false\n");
}

#[test]
fn the_slug_is_normalised_and_falls_back_to_the_name() {
    let (slug, name) = ("JARVIS_CODE_IDENTITY_SLUG", "JARVIS_CODE_IDENTITY_NAME");
    for (text, expected) in
        [("--My  Agent_2!", "my-agent-2"), ("Zoë Bot", "zo-bot"), ("助手", "agent")]
    {
        assert_eq!(value_and_source(explain_variable(slug, text)), json!([expected, "env"]));
        assert_eq!(
            value_and_source(explain("", &[(name, text)], slug, "v2")),
            json!([expected, "derived"])
        );
    }
    assert_eq!(
        value_and_source(explain("identity.slug = 'Own'", &[(name, "x")], slug, "v2")),
        json!(["own", "config"])
    );
}

#[test]
fn the_oauth_host_falls_back_to_the_shared_one() {
    let (own, shared) = ("JARVIS_CODE_OAUTH_HOST", "JARVIS_OAUTH_HOST");
    assert_eq!(
        value_and_source(explain("", &[(shared, "http://b")], own, "v2")),
        json!(["http://b", "env"])
    );
    assert_eq!(
        value_and_source(explain("", &[(shared, "http://b"), (own, "http://a")], own, "v2")),
        json!(["http://a", "env"])
    );
}

#[test]
fn the_secondary_model_needs_its_flag_and_the_effort_needs_both() {
    let read = |flag: bool, alias: &str| {
        let builder = Registry::builder(&HOST).engine(&LEGACY).flag(&model::SECONDARY_MODEL, flag);
        let builder = builder
            .variable("JARVIS_SECONDARY_MODEL", alias)
            .config_text("secondary_model.default_effort = 'low'");
        let registry = builder.build().unwrap();
        json!([registry.get(&model::SECONDARY_ALIAS), registry.get(&model::SECONDARY_EFFORT)])
    };
    assert_eq!(read(true, "a"), json!(["a", "low"]));
    assert_eq!(read(false, "a"), json!([null, null]));
    assert_eq!(read(true, ""), json!([null, null]));
}

#[test]
fn no_output_shows_a_secret_and_code_gets_it_by_asking() {
    let config = "[services]\nmoonshot_search.api_key = 'hunter2'\nmoonshot_fetch.api_key = 'hunter2'\nbrave.api_key = 'hunter2'";
    let sandbox = Sandbox::with_config(config);
    let names = [
        "JARVIS_CODE_PASSWORD",
        "JARVIS_CODE_CUSTOM_HEADERS",
        "JARVIS_MODEL_API_KEY",
        "JARVIS_WEB_SEARCH_API_KEY",
        "JARVIS_WEB_FETCH_API_KEY",
        "JARVIS_BRAVE_API_KEY",
        "JARVIS_CODE_BASE_URL",
    ];
    let variables = names.map(|name| {
        (name, if name.ends_with("URL") { "https://kim:hunter2@host" } else { " hunter2" })
    });
    for command in names
        .iter()
        .flat_map(|name| [format!("settings {name}"), format!("settings {name} --json")])
        .chain(["settings".into(), "settings --json".into()])
    {
        sandbox.run_with(&variables, &command).exits(0).prints("[REDACTED]").hides("hunter2");
    }
    let registry = variables
        .iter()
        .fold(sandbox.builder(), |builder, (name, text)| builder.variable(name, text))
        .build()
        .unwrap();
    let password = registry.get(&server::PASSWORD).unwrap();
    assert!(!format!("{:?} {password} {password:?}", registry.snapshot()).contains("hunter2"));
    assert_eq!(password.expose(), " hunter2");
}

#[test]
fn the_list_has_the_hosts_own_variables_and_the_flags() {
    let sandbox = Sandbox::new();
    let listed =
        sandbox.run_with(&[("JARVIS_CODE_LEGACY_FLAG", "1")], "settings --json").cleanly().json();
    let row = |name| {
        listed
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["env"] == name)
            .map(|row| json!([row["key"], row["value"], row["source"]]))
    };
    assert_eq!(row("JARVIS_CODE_HOME"), Some(json!([null, sandbox.home, "default"])));
    assert_eq!(row("JARVIS_CODE_LEGACY_FLAG"), Some(json!([null, true, "env"])));
    assert_eq!(
        row("JARVIS_CODE_EXPERIMENTAL_TOWER"),
        Some(json!(["experimental.tower", false, "engine"]))
    );
    sandbox.run("settings JARVIS_CODE_EXPERIMENTAL_TOWER").prints("tower is off");
    sandbox.run("settings JARVIS_LOG_LEVL").exits(1).warns("did you mean `JARVIS_LOG_LEVEL`?");
    sandbox
        .run_with(&[("JARVIS_CODE_IDENTITY_NAME", "\u{1b}[2J\u{9b}")], "settings")
        .hides("\u{1b}")
        .hides("\u{9b}");
}

#[test]
fn one_expression_builds_a_registry_for_a_test_and_refuses_values_that_would_not_apply() {
    let builder = || Registry::builder(&HOST);
    let registry = builder()
        .flag(&subagent::SUBAGENT_FORK, true)
        .setting(&mcp::TOOL_TIMEOUT_MS, 5)
        .setting(&tui::FULL_SCREEN, true)
        .setting(&jarvis_engines::telemetry::DISABLED, false)
        .setting(&server::PASSWORD, "hunter2")
        .build()
        .unwrap();
    assert!(registry.enabled(&subagent::SUBAGENT_FORK) && registry.get(&tui::FULL_SCREEN));
    assert_eq!((registry.get(&mcp::TOOL_TIMEOUT_MS), registry.config_path()), (5, None));
    assert_eq!(registry.get(&server::PASSWORD).unwrap().expose(), "hunter2");
    for wrong in
        [builder().flag(&tools::TOOL_SELECT, true), builder().setting(&mcp::TOOL_TIMEOUT_MS, 0)]
    {
        assert_eq!(wrong.build().unwrap_err().problem(), Problem::Overridden);
    }
}

#[test]
fn settings_that_share_a_key_or_depend_on_each_other_are_rejected() {
    static SHARED: Engine = Engine::new("main");
    static CYCLIC: Engine = Engine::new("main");
    static NESTED: Engine = Engine::new("main");
    static AMONG_FLAGS: Engine = Engine::new("main");
    static HOSTS: [Host; 4] = [
        Host::new("a", &[&SHARED]),
        Host::new("b", &[&CYCLIC]),
        Host::new("c", &[&NESTED]),
        Host::new("d", &[&AMONG_FLAGS]),
    ];
    setting! {
        /// Five.
        static E: Option<u64> = { env: "E", config: "a.b_c.d", engines: [NESTED] };
        /// Six.
        static F: Option<u64> = { env: "F", config: "A.b-c", engines: [NESTED] };
        /// Seven.
        static G: Option<u64> = { env: "G", config: "Experimental.tower", engines: [AMONG_FLAGS] };
        /// One.
        static A: Option<u64> = { env: "A", config: "a.b", engines: [SHARED] };
        /// Two.
        static B: Option<u64> = { env: "B", config: "a.b", engines: [SHARED] };
        /// Three.
        static C: Option<u64> = { env: "C", fallback: D, engines: [CYCLIC] };
        /// Four.
        static D: Option<u64> = { env: "D", needs_setting: C, engines: [CYCLIC] };
    }
    for (host, cause) in HOSTS.iter().zip([
        "the config key `a.b`",
        "cycle",
        "needs a table there",
        "the flags' table",
    ]) {
        assert!(Registry::builder(host).build().unwrap_err().message().contains(cause));
    }
}

#[test]
fn a_declaration_that_contradicts_itself_is_rejected() {
    static RANGE: Engine = Engine::new("main");
    static KEY: Engine = Engine::new("main");
    static HOSTS: [Host; 2] = [Host::new("a", &[&RANGE]), Host::new("b", &[&KEY])];
    setting! {
        /// One.
        static A: u64 = { env: "A", accepts: jarvis_registry::Accepts::range(1, 64), default: 400, engines: [RANGE] };
        /// Two.
        static B: Option<u64> = { env: "B", config: "a..b", engines: [KEY] };
    }
    for (host, cause) in HOSTS.iter().zip(["a `default`", "a `config`"]) {
        assert!(Registry::builder(host).build().unwrap_err().message().contains(cause));
    }
}

#[test]
fn the_committed_reference_is_current() {
    assert_current("docs/reference.md", &Sandbox::new().run("docs").cleanly().stdout);
}

#[test]
fn the_schema_describes_flags_and_settings_and_forbids_no_other_key() {
    let schema = Sandbox::new().run("schema").cleanly().json();
    let tables = &schema["properties"];
    for table in [&schema, &tables["mcp"], &tables["services"]["properties"]["brave"]] {
        assert_eq!(table["additionalProperties"], true);
    }
    assert_eq!(tables["experimental"]["properties"]["search_worker"]["default"], true);
    let timeout = &tables["mcp"]["properties"]["tool_timeout_ms"];
    assert_eq!(
        json!([timeout["type"], timeout["minimum"], timeout["maximum"]]),
        json!(["integer", 1, i32::MAX])
    );
    assert!(timeout["description"].as_str().unwrap().contains("JARVIS_MCP_TOOL_TIMEOUT_MS"));
    assert_eq!(tables["telemetry"]["default"], true);
}
