//! `doctor` on keys that are misspelt or in the wrong table.

use jarvis_registry::{Engine, Host, Registry, setting};

use crate::doctor::findings::{doctor, finds_one_problem};
use crate::support::Sandbox;

#[test]
fn a_misspelt_key_gets_the_right_key_as_a_suggestion() {
    for (config, fix) in [
        ("[mcp]\ntimeout_ms = 1", "`startup_timeout_ms` or `tool_timeout_ms`?"),
        ("[mcp]\ntool_timeout = 1", "did you mean `tool_timeout_ms`?"),
        ("[mcp]\ntool_timeout_ms = 1\ntool_timeout_sec = 1", "did you mean `tool_timeout_ms`?"),
        ("[mcp]\ntoolTimeoutMs = 1", "did you mean `tool_timeout_ms`?"),
        ("[subagent]\ntimeout = 1", "did you mean `timeout_ms`?"),
        ("[loop_control]\nmax_steps = 1", "did you mean `max_steps_per_turn`?"),
        ("[services.brave]\nkey = 'hunter2'", "did you mean `api_key`?"),
        ("[models.a.overrides]\nmax_context = 1", "did you mean `max_context_size`?"),
        ("[provider.kimi]\napi_key = 'hunter2'", "did you mean `providers`?"),
        ("active_search_provder = 'brave'", "did you mean `active_search_provider`?"),
        ("log_level = 'debug'", "move it under [log], and call it `level`"),
        ("'mcp.tool_timeout_ms' = 1", "move it under [mcp], and call it `tool_timeout_ms`"),
        ("JARVIS_DISABLE_CRON = 1", "export it"),
        ("[loop_control]\nmax_retries_per_step = 3", "rename it to `max_attempts_per_step`"),
        ("[providers.kimi]\nJARVIS_API_KEY = 'hunter2'", "call it `api_key`"),
        ("[log]\nlog_level = 'debug'", "did you mean `level`?"),
        ("[logging]\nlevel = 'debug'", "did you mean `log`?"),
        ("[env]\nJARVIS_LOG_LEVEL = 'debug'", "export it"),
        ("disable_telemetry = true", "`telemetry = false`"),
        ("model = 'hunter2'", "`default_model`"),
        ("api_key = 'hunter2'", "under [providers]"),
        ("[providers.openai.env]\nbase_url = 'https://hunter2'", "call it `base_url`"),
        ("[providers.openai.env]\nOPENAI_API_BASE = 'https://hunter2'", "call it `base_url`"),
        ("[providers.google-genai.env]\nGEMINI_BASE_URL = 'https://hunter2'", "call it `base_url`"),
        ("[providers.openai.custom_headers]\napi_key = 'hunter2'", "own table, as `api_key`"),
        ("[models.a.overrides]\nbase_url = 'hunter2'", "the model's own table"),
    ] {
        finds_one_problem(config, &[], fix);
    }
}

#[test]
fn a_line_added_at_the_end_is_found_under_whichever_table_is_last() {
    for table in [
        "[models.a]",
        "[providers.kimi]",
        "[providers.kimi.env]",
        "[experimental]",
        "[mcp]",
        "[[permission.rules]]",
    ] {
        for (line, fix) in [
            ("telemetry = false", "move it above the first table"),
            ("default_model = 'hunter2'", "move it above the first table"),
            ("swarm.timeout_ms = 1", "move it under [swarm], and call it `timeout_ms`"),
        ] {
            finds_one_problem(&format!("{table}\n{line}"), &[], fix);
        }
    }
    finds_one_problem("telemetry = true\n[models.a]\ntelemetry = false", &[], "in place of line 1");
}

#[test]
fn no_command_advises_removing_a_setting_that_fell_among_the_flags() {
    let text = "[experimental]\ntelemetry = false\nmcp.tool_timeout_ms = 5";
    let reply = Sandbox::with_config(text).run("status").hides("remove").hides("delete");
    reply.warns("move it above the first table").warns("move it under [mcp]");
    let sandbox = crate::policy::locks::with_policy("[experimental]\ntools.timeout = 5");
    sandbox.run("doctor").exits(1).prints("move it under [tools]").hides("remove");
}

#[test]
fn what_makes_a_model_or_a_service_unusable_is_a_problem() {
    for (config, fix) in [
        ("[models.a]\nprovider = 'hunter2'", "matches no table"),
        ("[models.a]\nmax_context_size = '128k'", "a whole number"),
        ("[providers.openai]\nbase_url = 'hunter2.test/v1'", "starts with https://"),
        ("active_search_provider = 'brave'", "set services.brave.api_key"),
    ] {
        finds_one_problem(config, &[], fix);
    }
}

#[test]
fn a_name_with_a_dot_needs_quotes() {
    for (config, fix) in [
        ("[models.m-2.7.overrides]\ndisplay_name = 'm'", r#"[models."m-2.7".overrides]"#),
        ("default_model = 'm-2.7'\n[models.m-2.7]\nmodel = 'm'", r#"[models."m-2.7"]"#),
        ("[models.m-2]\nmodel = 'm'\n[models.m-2.7.1]\nmodel = 'm'", r#"[models."m-2.7.1"]"#),
        (
            "default_model = 'a'\nmodels.a.provider = 'z.ai'\n[providers.z.ai]\ntype = 'openai'",
            r#"[providers."z.ai"]"#,
        ),
    ] {
        finds_one_problem(config, &[], fix);
    }
}

#[test]
fn keys_that_only_the_agent_reads_and_tables_of_others_are_no_problem() {
    let config = r#"
        default_model = "m-2.7"
        default_plan_mode = false
        default_permission_mode = "manual"
        default_provider = "kimi"
        active_search_provider = "brave"
        services.brave.api_key = "hunter2"
        extra_skill_dirs = ["a"]
        thinking = { enabled = true, effort = "high", mode = "auto" }
        loop_control = { reserved_context_size = 1, compaction_max_attempts = 5 }
        background = { kill_grace_period_ms = 1, bash_task_timeout_s = 0, print_max_turns = 1 }
        task = { max_running_tasks = 4, keep_alive_on_exit = false }
        mcp = { default_deferred = true, reconnect_max_delay_ms = 1 }
        secondary_model = { default_model = "m-2.7", force = true, models = { "m-2.7" = "" } }
        tools.disabled = ["WebSearch"]
        hooks = [{ event = "PreToolUse", command = "check ${FILE}", timeout = 5 }]
        my_plugin = { telemetry = true, log_level = "debug", mcp.tool_timeout_ms = 1 }
        [providers.kimi]
        api_key = "$hunter2"
        default_model = "m-2.7"
        env = { LOG_LEVEL = "debug", DEFAULT_MODEL = "x" }
        custom_headers = { User-Agent = "mine", If-Match = '"a"' }
        [models."m-2.7"]
        provider = "kimi"
        max_input_size = 1
        off_effort = "none"
        upgrade = { model = "next" }
        overrides = { support_efforts = ["low", "high"], default_effort = "low" }
        [models.visual_model]
        model = "m"
    "#;
    assert_eq!(doctor(config, &[]).stdout, "No problems found.\n");
}

#[test]
fn a_host_that_lists_no_other_keys_may_keep_similar_ones_beside_its_settings() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("a", &[&MAIN]);
    setting! {
        /// One.
        static A: Option<u64> = { env: "A", config: "render.max_cache_bytes", engines: [MAIN] };
        /// Two.
        static B: Option<u64> = { env: "B", config: "zoom", engines: [MAIN] };
    }
    let findings = |config| {
        Registry::builder(&HOST).config_text(config).build().unwrap().snapshot().check().len()
    };
    assert_eq!(findings("render.max_cache = 1"), 1);
    assert_eq!(findings("render = { max_cache = 1, max_cache_bytes = 1 }"), 0);
    assert_eq!(findings("render = { cache = true, zoom = 1 }"), 0);
}
