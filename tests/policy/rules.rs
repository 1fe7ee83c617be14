//! A policy's table `[policy]`, on flags and settings.

use jarvis_registry::{Builder, Overrides, Problem, Registry, Severity, Source};
use serde_json::json;

use crate::policy::locks::with_policy;
use crate::support::host::{
    self, LEGACY, MASTER, MAX_FORKS, NO_REPORTS, SEARCH_WORKER, SERVER, SUBAGENT_FORK, TIMEOUT,
    TOWER, UPLOADS,
};
use crate::support::{Sandbox, write};

const CONTACT: &str = "[policy]\ncontact = 'help@example.com'\n";

fn allowing(rules: &str) -> Builder {
    Registry::builder(&host::HOST).policy_text("fleet", format!("[policy.allow]\n{rules}"))
}

fn jarvis_allowing(rules: &str) -> Builder {
    Registry::builder(&jarvis_engines::HOST)
        .policy_text("fleet", format!("[policy.allow]\n{rules}"))
}

/// Returns a setting's value and source, such as "5 config".
fn value_and_source(registry: &Registry, name: &str) -> String {
    let snapshot = registry.snapshot();
    let state = snapshot.explain_name(name).unwrap();
    format!("{} {}", state.value().map_or("-".to_owned(), ToString::to_string), state.source())
}

#[test]
fn a_range_brings_a_value_to_the_nearer_bound_and_leaves_one_inside() {
    for (config, expected) in [
        ("tools.timeout = 1", "10 policy"),
        ("tools.timeout = 10", "10 config"),
        ("tools.timeout = 25", "25 config"),
        ("tools.timeout = 30", "30 config"),
        ("tools.timeout = 31", "30 policy"),
        ("", "30 policy"),
    ] {
        for rule in [
            "'tools.timeout' = { min = 10, max = 30 }",
            "tools.timeout = { min = 10, max = 30 }",
            "Tools.Timeout.min = 10\nTools.Timeout.max = '30'",
            "ACME_TIMEOUT = { min = 10, max = 30 }",
            "'tools.*' = { min = 10, max = 30 }",
        ] {
            let registry = allowing(rule).config_text(config).build().unwrap();
            assert_eq!(
                value_and_source(&registry, "tools.timeout"),
                expected,
                "{rule} with {config}"
            );
        }
    }
}

#[test]
fn no_limit_is_above_every_range_however_it_is_written() {
    for (key, config) in [
        ("subagent.timeout_ms", "subagent.timeout_ms = 0"),
        ("loop_control.max_steps_per_turn", "loop_control.max_steps_per_turn = 0"),
        ("loop_control.max_steps_per_turn", ""),
        ("background.max_running_tasks", ""),
    ] {
        let with = |range| jarvis_allowing(&format!("{key} = {range}")).config_text(config);
        let bounded = with("{ min = 2, max = 50 }").build().unwrap();
        assert_eq!(value_and_source(&bounded, key), "50 policy", "{config}");
        assert!(!value_and_source(&with("{ min = 2 }").build().unwrap(), key).contains("policy"));
    }
    let from_zero = jarvis_allowing("loop_control.max_steps_per_turn = { min = 0, max = 50 }");
    let registry = from_zero.config_text("loop_control.max_steps_per_turn = 7").build().unwrap();
    assert_eq!(value_and_source(&registry, "loop_control.max_steps_per_turn"), "7 config");
}

#[test]
fn a_list_lets_the_strongest_listed_value_win_and_else_the_first() {
    for (variable, config, expected) in [
        ("b", "server.url = 'a'", "b env"),
        ("x", "server.url = 'b'", "b config"),
        ("x", "server.url = 'y'", "a policy"),
        ("", "", "- default"),
    ] {
        let builder = allowing("server.url = ['a', 'b']").variable("ACME_SERVER", variable);
        assert_eq!(
            value_and_source(&builder.config_text(config).build().unwrap(), "server.url"),
            expected
        );
    }
    assert_eq!(allowing("tools.timeout = [5, 6]").build().unwrap().get(&TIMEOUT), 5);
    let with_default = allowing("tools.timeout = [5, 60]").config_text("tools.timeout = 7");
    assert_eq!(value_and_source(&with_default.build().unwrap(), "tools.timeout"), "60 default");
}

#[test]
fn an_empty_list_leaves_a_key_to_the_policy_and_its_default() {
    let users = |builder: Builder| {
        let builder = builder.variable("ACME_SERVER", "mine").variable("ACME_TIMEOUT", "9");
        builder.variable(MASTER, "1").config_text("reports = false").build().unwrap()
    };
    let registry =
        users(allowing(&format!("ACME_UPLOADS = []\ntools = []\n{MASTER} = []\nreports = []")));
    assert_eq!((registry.get(&SERVER), registry.get(&UPLOADS)), (Some("mine".into()), None));
    assert_eq!((registry.get(&TIMEOUT), registry.enabled(&TOWER)), (60, false));
    assert!(!registry.get(&NO_REPORTS));

    let own = "tools.timeout = 3\n[policy.allow]\ntools.timeout = []";
    assert_eq!(users(Registry::builder(&host::HOST).policy_text("fleet", own)).get(&TIMEOUT), 3);
}

#[test]
fn a_list_on_the_flags_table_names_the_flags_that_users_may_set() {
    let builder = allowing("experimental = ['tower']").variable(MASTER, "1");
    let registry = builder.variable("ACME_SEARCH_WORKER", "0").build().unwrap();
    let flags = [&TOWER, &SUBAGENT_FORK, &SEARCH_WORKER].map(|flag| registry.enabled(flag));
    assert_eq!(flags, [true, false, true]);
}

#[test]
fn a_rule_holds_against_a_session_an_unmet_condition_and_the_choice_of_engine() {
    let registry = allowing("tools.timeout = { max = 30 }\nforks.max = [2, 3]").build().unwrap();
    let session = registry.for_session(&Overrides::new().set("tools.timeout", "99")).unwrap();
    assert_eq!(session.get(&TIMEOUT), 30);
    assert!(session.diagnostics()[0].message().contains("allows no more than 30"));
    assert_eq!(registry.get(&MAX_FORKS), 2);

    for rule in ["[]", "[false]"] {
        let registry = allowing(&format!("{LEGACY} = {rule}")).engine(&host::OLD).build().unwrap();
        assert_eq!(registry.snapshot().engine(), &host::NEW);
    }
}

#[test]
fn no_source_turns_on_a_flag_of_another_stage_but_each_can_turn_one_off() {
    let sandbox =
        with_policy("[policy]\nstages = ['stable', 'Beta']\n[experimental]\ntower = true");
    let builder = sandbox.builder().variable(MASTER, "1").variable("ACME_SUBAGENT_FORK", "1");
    let builder = builder
        .defaults_text("package", "experimental.secondary-model = true")
        .policy_text("cloud", "experimental.subagent-fork = true")
        .variable("ACME_SEARCH_WORKER", "0");
    let registry = builder.build().unwrap();
    let snapshot = registry.snapshot();
    let on = Vec::from_iter(snapshot.explain_all().iter().filter(|state| state.enabled()));
    let on = Vec::from_iter(on.iter().map(|state| state.flag().id()));
    assert_eq!(on, ["persistence_minidb_readmodel", "tower"]);
    assert_eq!(snapshot.explain(&SEARCH_WORKER).unwrap().source(), Source::Env);

    let allowed = with_policy("policy.stages = ['experimental']");
    assert!(allowed.builder().variable(MASTER, "1").build().unwrap().enabled(&TOWER));
}

#[test]
fn a_kill_arrives_and_a_roll_out_does_not_under_stages_and_under_an_empty_list() {
    for policy in ["policy.stages = []", "policy.allow.experimental = []"] {
        let sandbox = with_policy(policy);
        let rules = sandbox.root.join("rules.json");
        let feature =
            |name| json!({ "name": name, "enabled": true, "strategies": [{ "name": "default" }] });
        let features = [feature("search_worker.kill"), feature("subagent-fork")];
        write(&rules, json!({ "version": 2, "features": features }).to_string());
        let variables = [("ACME_ROLLOUT_URL", rules.to_str().unwrap()), (MASTER, "1")];
        let run = |arguments| sandbox.run_with(&variables, arguments);
        run("rollout refresh").exits(0);
        assert_eq!(run("explain search_worker --json").verdict(), "off kill-switch");
        assert_eq!(run("explain subagent-fork --json").verdict(), "off policy");
    }
}

#[test]
fn the_last_file_wins_by_key_and_the_machine_binds_a_named_policy() {
    let sandbox = with_policy(&format!(
        "{CONTACT}stages = []\n[policy.allow]\ntools.timeout = {{ max = 5 }}\nserver.url = ['a', 'b']"
    ));
    let later =
        "policy.stages = ['experimental']\npolicy.allow.ACME_TIMEOUT = { min = 20, max = 40 }";
    write(&sandbox.root.join("policy/policy.d/10-later.toml"), later);
    let with_named = |text| {
        let builder = sandbox.builder().variable(MASTER, "1").variable("ACME_SERVER", "a");
        builder.policy_text("cloud", text).build().unwrap()
    };
    let registry = with_named("");
    assert_eq!((registry.get(&TIMEOUT), registry.enabled(&TOWER)), (40, true));
    assert_eq!(with_named("tools.timeout = 99").get(&TIMEOUT), 40);
    assert_eq!(with_named("policy.allow.tools.timeout = { max = 30 }").get(&TIMEOUT), 30);
    assert_eq!(with_named("policy.allow.tools.timeout = { max = 3 }").get(&TIMEOUT), 20);
    assert_eq!(with_named("server.url = 'x'").get(&SERVER).unwrap(), "a");
    sandbox.run("set tools.timeout 99").prints("(help@example.com)").prints("10-later.toml:2");
}

fn sandbox_with_rules() -> (Sandbox, String) {
    let sandbox = with_policy(&format!(
        "{CONTACT}stages = ['stable']\n[policy.allow]\ntools.timeout = {{ min = 10, max = 30 }}\nserver.url = ['a', 'b']\n"
    ));
    let policy = sandbox.root.join("policy").join("policy.toml").display().to_string();
    (sandbox, policy)
}

#[test]
fn every_reply_says_what_was_asked_what_the_rule_made_of_it_and_whom_to_ask() {
    let (sandbox, policy) = sandbox_with_rules();
    let ask = |line| format!("ask your administrator (help@example.com) to change {policy}:{line}");
    sandbox.run("set tools.timeout 99").exits(0).prints("allows only 10 to 30").prints(&ask(5));
    sandbox.run("set tools.timeout 20").exits(0).hides("policy");
    sandbox.run("set server.url x").exits(0).prints("allows only a or b").prints(&ask(6));
    sandbox.run("enable tower").prints("lets only stable flags be turned on").prints(&ask(3));
    sandbox.run("--set tools.timeout=5 get tools.timeout").prints("10").warns(&ask(5));
    sandbox.run("--set server.url=y get server.url").prints("a").warns(&ask(6));
    sandbox.run("doctor").prints("`server.url` has no effect").prints(&ask(6));

    sandbox.run("set server.url b");
    let explain = |arguments| sandbox.run_with(&[("ACME_SERVER", "x")], arguments);
    explain("explain server.url")
        .prints("is b (source: config)")
        .prints(&format!("{policy}:6: allows only a or b (contact: help@example.com)"))
        .prints("ACME_SERVER: not allowed by the policy");
    let json = explain("explain server.url --json").json();
    let row = json["layers"].as_array().unwrap().iter().find(|row| row["source"] == "env").unwrap();
    assert_eq!((&row["value"], &row["wins"]), (&json!("x"), &json!(false)));

    let mut panel = jarvis_flags::panel::ExperimentsPanel::new(&sandbox.registry());
    crate::panel::widget::keys("fork ").for_each(|key| _ = panel.handle_key(key));
    let screen = crate::support::snapshot::drawn(&mut panel, 200, 24);
    assert!(
        screen.contains("only stable flags") && screen.contains("help@example.com"),
        "{screen}"
    );
    assert!(screen.contains("no changes"), "{screen}");
}

#[test]
fn an_invalid_rule_stops_the_start_and_a_running_process_keeps_the_last_good_ones() {
    for (text, fix) in [
        ("policy.allow.tools.timeout = 5", "set it to a list"),
        ("policy.allow.tools.timeout = {}", "set it to a list"),
        ("policy.allow.tools.timeout = { minimum = 5 }", "set it to a list"),
        ("policy.allow.tools.timeout = { min = 5, maximum = 9 }", "remove `maximum`"),
        ("policy.allow.tools.timeout = { min = 9, max = 5 }", "no larger than"),
        ("policy.allow.tools.timeout = { max = 'soon' }", "a whole number"),
        ("policy.allow.tools.timeout = [5, 0]", "a whole number from 1"),
        ("policy.allow.server.url = { max = 5 }", "a range is for numbers"),
        ("policy.allow.server.url = ['']", "no blank value"),
        ("policy.allow.tools = { max = 5 }", "list its entries"),
        ("policy.allow = ['tools']", "[policy.allow]"),
        ("policy.stages = 'stable'", "an array"),
        ("policy.stages = ['stabel']", "did you mean `stable`?"),
        ("policy.contact = \"a\\u001b[2Jb\"", "one line"),
    ] {
        let sandbox = with_policy("policy.allow.tools.timeout = { max = 7 }");
        let running = sandbox.registry();
        write(&sandbox.root.join("policy/policy.toml"), text);
        let error = sandbox.builder().build().unwrap_err();
        assert_eq!(error.problem(), Problem::BrokenPolicy, "{text}");
        assert_eq!(error.location().unwrap().line(), Some(1), "{text}");
        assert!(error.fix().unwrap().contains(fix), "{text}: {error}");
        assert!(running.reload().is_err());
        assert_eq!(running.get(&TIMEOUT), 7, "{text}");
    }
}

#[test]
fn an_unknown_key_under_policy_stops_the_start() {
    for (text, fix) in [
        ("policy.stage = ['stable']", "did you mean `stages`?"),
        ("policy.alow.tools.timeout = []", "did you mean `allow`?"),
    ] {
        let error = with_policy(text).builder().build().unwrap_err();
        assert!(error.fix().unwrap().contains(fix), "{error}");
    }
}

#[test]
fn a_rule_that_names_nothing_gets_a_warning() {
    for (text, fix) in [
        ("policy.allow.tools.timeuot = []", "did you mean `tools.timeout`?"),
        ("policy.allow.ACME_HOME = []", "remove it"),
    ] {
        let found = with_policy(text).registry().diagnostics();
        let [warning] = &found[..] else { panic!("{text}: {found:?}") };
        assert_eq!(warning.severity(), Severity::Warning);
        assert!(warning.message().contains("is not enforced"), "{warning}");
        assert!(warning.fix().unwrap().contains(fix), "{warning}");
    }
}

#[test]
fn a_rule_on_a_secret_shows_none_of_its_values() {
    let sandbox = with_policy("policy.allow.server.key = ['hunter2hunter2', 'swordfish99']");
    for command in ["explain server.key", "explain server.key --json", "status", "doctor", "report"]
    {
        let reply = sandbox.run_with(&[("ACME_KEY", "opensesame1")], command);
        reply.hides("hunter2").hides("swordfish").hides("opensesame").prints("REDACTED");
    }
}

#[test]
fn status_lists_what_a_lock_or_a_rule_decides_and_what_it_hides() {
    let sandbox = with_policy("experimental.tower = false\npolicy.allow.tools.timeout = [60, 70]");
    sandbox.run("status").hides("has its default value").prints("tower");
    write(&sandbox.config, "tools.timeout = 5\nexperimental.tower = true");
    let text = sandbox.run("status").stdout;
    let rows = text.lines().skip(1).take_while(|line| !line.is_empty());
    let rows = rows.map(|line| Vec::from_iter(line.split_whitespace().take(3)).join(" "));
    assert_eq!(
        Vec::from_iter(rows),
        ["tower off policy", "hidden: on config", "tools.timeout 60 default", "hidden: 5 config"]
    );
    let json = sandbox.run("status --json").json();
    assert_eq!(json["flags"][0]["hides"][0]["source"], "config");
    assert_eq!(json["settings"][0]["hides"][0]["value"], 5);
}

#[test]
fn a_star_inside_a_name_or_a_list_and_a_blank_value_are_not_valid() {
    for (rule, fix) in [
        ("'models.corp/*.base_url' = []", "only for a whole name"),
        ("providers = ['corp*']", "a list has no patterns"),
        ("default_model = ['']", "no blank value"),
    ] {
        let error = jarvis_allowing(rule).build().unwrap_err();
        assert!(error.fix().unwrap().contains(fix), "{error}");
    }
}

#[test]
fn a_misspelt_entry_in_a_list_gets_a_warning_and_the_rule_still_holds() {
    let fixes = |rule: &str| {
        let snapshot = jarvis_allowing(rule).build().unwrap().snapshot();
        Vec::from_iter(snapshot.diagnostics().iter().map(|own| own.fix().unwrap().to_owned()))
    };
    assert_eq!(fixes("experimental = ['towr']"), ["did you mean `tower`?"]);
    assert_eq!(fixes("mcp = ['tool_timeout']"), ["did you mean `tool_timeout_ms`?"]);
    assert_eq!(fixes("services = ['brav']"), ["did you mean `brave`?"]);
    for valid in ["experimental = ['Tower']", "services = ['brave']", "providers = ['any']"] {
        assert_eq!(fixes(valid), [""; 0], "{valid}");
    }
    let builder = allowing("experimental = ['towr']").config_text("experimental.tower = true");
    assert!(!builder.build().unwrap().enabled(&TOWER));
}

#[test]
fn a_key_that_belongs_in_the_policys_own_table_says_so() {
    for (policy, fix) in [
        ("stages = ['stable']", "move it under [policy]"),
        ("[polciy]\nstages = ['stable']", "did you mean [policy]?"),
        ("[allow]\nreports = []", "call that table [policy.allow]"),
    ] {
        let registry = Registry::builder(&host::HOST).policy_text("fleet", policy).build().unwrap();
        assert_eq!(registry.snapshot().diagnostics()[0].fix(), Some(fix), "{policy}");
    }
}

#[test]
fn stages_do_not_undo_a_rule_of_the_same_policy_that_turns_a_flag_on() {
    let is_on = |rule: &str| {
        let policy = format!("policy.stages = []\npolicy.allow.tower = {rule}");
        let builder = Registry::builder(&host::HOST).policy_text("fleet", policy);
        builder.config_text("experimental.tower = true").build().unwrap().enabled(&TOWER)
    };
    assert!(is_on("[true]"));
    assert!(!is_on("[true, false]"));
}

#[test]
fn a_range_gives_no_value_to_a_fraction_that_has_none() {
    let builder = jarvis_allowing("JARVIS_MODEL_TEMPERATURE = { min = 0, max = 0.5 }");
    let name = "JARVIS_MODEL_TEMPERATURE";
    assert_eq!(value_and_source(&builder.clone().build().unwrap(), name), "- default");
    assert_eq!(value_and_source(&builder.variable(name, "2").build().unwrap(), name), "0.5 policy");
}

#[test]
fn a_rule_that_names_a_secret_among_other_keys_shows_none_of_its_values() {
    let builder =
        jarvis_allowing("'providers.*.env.*' = ['http://first-value', 'http://second-value']");
    let snapshot =
        builder.config_text("providers.own.api_key = 'mine'").build().unwrap().snapshot();
    let state = snapshot.explain_key("providers.own.api_key").unwrap().unwrap();
    let shown = serde_json::to_string(&state).unwrap();
    assert!(shown.contains("allows only") && !shown.contains("second-value"), "{shown}");
}

#[test]
fn status_lists_a_lock_that_the_engine_overrules() {
    let sandbox = with_policy("experimental.tower = true");
    let reply = sandbox.run_with(&[(LEGACY, "1")], "status --json").json();
    assert_eq!(reply["flags"][0]["id"], "tower");
}

#[test]
fn a_toggle_that_the_policy_overrides_does_not_suggest_a_restart() {
    host::sandbox().run("enable tower").prints("after a restart");
    with_policy("policy.stages = []").run("enable tower").prints("still off").hides("restart");
}
