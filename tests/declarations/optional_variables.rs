//! Flags and settings that have no variable, and variables that have no declaration.

use std::sync::mpsc;

use clap::{CommandFactory, Parser};
use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{
    Accepts, Builder, Engine, Host, Overrides, Problem, Registry, Secret, Source, Toggle, flag,
    setting,
};
use serde_json::json;

use crate::support::snapshot::drawn;
use crate::support::{Reply, Run, Sandbox, host, messages, write};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("quill", &[&MAIN])
    .home("QUILL_HOME", ".quill")
    .command("quill")
    .master_switch("QUILL_ALL")
    .variable_prefix("QUILL_")
    .own_variables(&["QUILL_TRACE", "QUILL_hook_pid"])
    .policy("quill-under-test")
    .rollout("QUILL_ROLLOUT");

flag! {
    /// Checks the grammar.
    static GRAMMAR = { id: "grammar", title: "Grammar", default: false, engines: [MAIN], remote: true };
    /// Checks the spelling.
    static SPELLING = { id: "spelling", title: "Spelling", default: false, engines: [MAIN] };
    /// Checks the style.
    static STYLE = { id: "style", title: "Style", env: "QUILL_STYLE", default: false, engines: [MAIN] };
}

setting! {
    /// Columns on a page.
    static WIDTH: u64 = { config: "page.width", accepts: Accepts::POSITIVE, default: 80, engines: [MAIN] };
    /// Lines on a page.
    static HEIGHT: u64 = { config: "page.height", default: 24, engines: [MAIN], fallback: WIDTH };
    /// The server.
    static SERVER: Option<String> = { config: "server.url", engines: [MAIN] };
    /// The server's key.
    static KEY: Option<Secret> = { config: "server.key", engines: [MAIN], needs_setting: SERVER };
    /// Sends no reports.
    static NO_REPORTS: bool = { config: "reports", accepts: Accepts::OPT_OUT, default: false, engines: [MAIN] };
    /// Spaces in a tab.
    static TAB: u64 = { env: "QUILL_TAB", default: 4, engines: [MAIN] };
}

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    #[derive(Parser)]
    enum Quill {
        Flags(jarvis_flags::Commands),
        Completions(jarvis_flags::Completions),
    }
    if std::env::args().next_back().as_deref() == Some("completions")
        && let Quill::Completions(completions) =
            Quill::parse_from(["quill", "completions", "bash", "--offer="])
    {
        completions.run_with(builder(), Quill::command());
        return;
    }
    host::run_commands(&HOST);
}

fn run_with(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &str) -> Reply {
    let mut command = sandbox.program(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        "declarations::optional_variables::program",
        "--ignored",
        "--nocapture",
        "--quiet",
    ]);
    command.arg("--").args(arguments.split_whitespace()).envs(variables.iter().copied()).reply()
}

fn run(sandbox: &Sandbox, arguments: &str) -> Reply {
    run_with(sandbox, &[], arguments)
}

fn with_config(text: &str) -> Sandbox {
    let sandbox = host::sandbox();
    write(&sandbox.root.join(".quill/config.toml"), text);
    sandbox
}

fn builder() -> Builder {
    Registry::builder(&HOST).config_text("")
}

#[test]
fn declarations_without_a_variable_have_separate_values_and_no_env_row() {
    let text = "page = { width = 100, height = 50 }\nexperimental.spelling = true";
    let registry = builder().config_text(text).variable("", "1").build().unwrap();
    assert_eq!((registry.get(&WIDTH), registry.get(&HEIGHT)), (100, 50));
    assert_eq!(registry.enabled_ids(), ["spelling"]);
    assert_eq!((GRAMMAR.variable(), WIDTH.info().variable()), (None, None));
    assert_eq!(registry.child_variables(), [("QUILL_STYLE", "0")]);

    let snapshot = registry.snapshot();
    let flag = snapshot.explain(&GRAMMAR).unwrap().rows();
    let setting = snapshot.explain_setting(WIDTH.info()).unwrap().rows();
    assert!(flag.iter().all(|layer| layer.source() != Source::Env));
    assert!(setting.iter().all(|layer| layer.source() != Source::Env));
    let names = Vec::from_iter(registry.catalog().settings().map(|info| info.name()));
    assert!(names.is_sorted() && names.contains(&"page.width") && names.contains(&"QUILL_TAB"));
}

#[test]
fn the_empty_name_finds_nothing() {
    let registry = builder().build().unwrap();
    registry.snapshot().explain_name("").unwrap_err();
    registry.snapshot().get_by_name("").unwrap_err();
    let error = registry.catalog().find_flag("").unwrap_err();
    assert_eq!(error.fix(), Some("the flags are grammar, spelling, style"));
}

#[test]
fn a_subscriber_hears_only_of_its_own_setting() {
    let (registry, (sender, heard)) = (builder().build().unwrap(), mpsc::channel());
    let _subscription = registry.subscribe_setting(&HEIGHT, move |new| sender.send(new).unwrap());
    for (key, value) in [("page.height", "30"), ("page.width", "90"), ("page.height", "31")] {
        registry.set(key, value).unwrap();
    }
    assert_eq!(Vec::from_iter(heard.try_iter()), [30, 31]);
}

#[test]
fn the_builder_gives_values_that_beat_the_master_switch_and_a_toggle() {
    let builder = builder().variable("QUILL_ALL", "1").flag(&GRAMMAR, true).flag(&GRAMMAR, false);
    let builder = builder.setting(&WIDTH, 1).setting(&WIDTH, 90).setting(&NO_REPORTS, true);
    let registry = builder.setting(&SERVER, "a.test").setting(&KEY, "hunter2").build().unwrap();
    registry.toggle(&GRAMMAR, Toggle::Enable).unwrap();
    assert_eq!(registry.enabled_ids(), ["spelling", "style"]);
    assert_eq!((registry.get(&WIDTH), registry.get(&NO_REPORTS)), (90, true));
    assert_eq!(registry.get(&KEY).unwrap().expose(), "hunter2");
}

#[test]
fn the_builder_fails_if_a_value_has_no_effect() {
    let other_width = Overrides::new().set("page.width", "70");
    for (builder, name) in [
        (builder().setting(&WIDTH, 0), "`page.width`"),
        (builder().setting(&WIDTH, 90).command_line(other_width), "`page.width`"),
        (builder().setting(&KEY, "hunter2"), "`server.key`"),
        (
            builder().flag(&GRAMMAR, true).command_line(Overrides::new().disable("grammar")),
            "`grammar`",
        ),
    ] {
        let error = builder.build().unwrap_err();
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn a_session_sets_the_setting_that_it_names_and_an_opt_out_keeps_its_sense() {
    let registry = builder().build().unwrap();
    let overrides = Overrides::new().setting(&HEIGHT, 9).setting(&NO_REPORTS, true);
    let session = registry.for_session(&overrides).unwrap();
    assert_eq!(
        (session.get(&WIDTH), session.get(&HEIGHT), session.get(&NO_REPORTS)),
        (80, 9, true)
    );
}

#[test]
fn a_setting_that_depends_on_another_names_it_by_its_key() {
    let sandbox = with_config("page.width = 100\nserver.key = 'hunter2'");
    run(&sandbox, "explain page.height")
        .prints("page.height is 100 (source: derived)")
        .prints("from page.width")
        .prints("Falls back to `page.width`.");
    run(&sandbox, "explain server.key")
        .prints("needs server.url, which has no value")
        .prints("Read only with `server.url`.");
}

#[test]
fn a_key_that_is_another_settings_name_is_a_clash() {
    macro_rules! error_for {
        ($key:literal, $($other:tt)*) => {{
            static ENGINE: Engine = Engine::new("main");
            static HOST: Host =
                Host::new("acme", &[&ENGINE]).master_switch("all").log_prefix("LOG").log_table();
            setting! {
                /// Has no variable.
                static FIRST: u64 = { config: $key, default: 1, engines: [ENGINE] };
                /// Is in its way.
                static SECOND: u64 = { $($other)*, default: 1, engines: [ENGINE] };
            }
            Registry::builder(&HOST).build().err()
        }};
    }
    for (error, cause) in [
        (error_for!("a.b", config: "A.b"), "both use the config key"),
        (error_for!("editor", env: "editor"), "both use the name `editor`"),
        (error_for!("all", env: "OTHER"), "master switch"),
        (error_for!("log.level", env: "OTHER"), "log option"),
    ] {
        let error = error.unwrap();
        assert_eq!(error.problem(), Problem::Declaration);
        assert!(error.message().contains(cause) && !error.message().contains("``"), "{error}");
    }
    assert_eq!(error_for!("editor", env: "EDITOR"), None);
}

#[test]
fn advice_names_no_variable_that_does_not_exist() {
    let sandbox = with_config("rollout.url = 'rules.json'\nexperimental.spelling = false");
    run_with(&sandbox, &[("QUILL_ALL", "1")], "explain spelling")
        .warns("unset QUILL_ALL to keep it off")
        .prints("To unlock it, unset QUILL_ALL.")
        .hides("=0");

    let rules = json!({ "features": [{ "name": "grammar.kill", "enabled": true }] });
    write(&sandbox.root.join(".quill/rules.json"), rules.to_string());
    run(&sandbox, "rollout refresh").exits(0);
    run(&sandbox, "explain grammar").prints("until the publisher lifts the switch.").hides("=1");

    run(&sandbox, "--set server.key=hunter2 list")
        .exits(2)
        .warns("save it with `quill set server.key -` instead")
        .hides("hunter2");
}

#[test]
fn lists_and_reports_use_the_key_and_json_gives_an_empty_variable() {
    let sandbox = with_config("page.width = 100");
    run(&sandbox, "settings").cleanly().prints("page.width = 100").prints("QUILL_TAB = 4");
    run(&sandbox, "list").cleanly().prints("STAGE").hides("ENGINES");
    assert_eq!(run(&sandbox, "settings page.width --json").json()["env"], json!(null));
    assert_eq!(run(&sandbox, "list --json").json()[0]["env"], json!(null));
    run(&sandbox, "report --json").prints(r#""name": "page.width""#);
    run(&sandbox, "settings page").cleanly().prints("page.width = 100");
    run(&sandbox, "settings checks").cleanly().prints("experimental.spelling = off");
}

#[test]
fn the_reference_and_the_schema_describe_the_key_alone() {
    let sandbox = host::sandbox();
    run(&sandbox, "docs")
        .prints("| `grammar` |  | off |")
        .prints("|  | `page.width` | `80` |")
        .prints("|  | `reports` | `true` | true or false | main | When false: Sends no reports. |")
        .hides("``");
    let keys = &run(&sandbox, "schema").json()["properties"];
    assert_eq!(keys["page"]["properties"]["width"]["description"], "Columns on a page.");
    assert_eq!(keys["reports"]["description"], "When false: Sends no reports.");
}

#[test]
fn completions_offer_the_keys_and_no_empty_word() {
    let mut command = host::sandbox().program(std::env::current_exe().unwrap());
    let program = "declarations::optional_variables::program";
    command.current_dir(".").args(["--exact", program, "--ignored", "--nocapture", "completions"]);
    command.reply_to(b"quill flags settings ").prints("page.width \n").hides("\n \n");
}

#[test]
fn a_host_with_no_log_options_gets_a_log_only_from_log_write() {
    let sandbox = host::sandbox();
    let log = sandbox.root.join(".quill/logs/quill.log");
    for command in ["set page.width 90", "enable style", "unset page.width"] {
        run(&sandbox, command).cleanly();
    }
    assert!(!log.parent().unwrap().exists());

    run(&sandbox, "log write hello").cleanly();
    run(&sandbox, "set page.width 90").cleanly();
    run(&sandbox, "set reports false").cleanly();
    let log = messages(&log).join("\n");
    assert!(log.contains("setting changed  setting=page.height old=24 new=90"), "{log}");
    assert!(log.contains("setting=reports action=set old=(unset) new=false"), "{log}");
}

#[test]
fn the_panel_shows_a_variable_only_for_a_flag_that_has_one() {
    let registry = builder().build().unwrap();
    let details = |filter: &str| {
        let mut panel = ExperimentsPanel::new(&registry);
        for key in crate::panel::widget::keys(filter) {
            let _ = panel.handle_key(key);
        }
        drawn(&mut panel, 80, 24)
    };
    assert!(details("style\t").contains("Variable: QUILL_STYLE"));
    let grammar = details("grammar\t");
    assert!(grammar.contains("It is off") && !grammar.contains("Variable"), "{grammar}");
}

#[test]
fn doctor_leaves_the_hosts_own_variables_alone_and_suggests_them() {
    let sandbox = host::sandbox();
    let doctor = |variables: &[(&str, &str)]| run_with(&sandbox, variables, "doctor");
    doctor(&[("QUILL_TRACE", "1"), ("QUILL_hook_pid", "7")]).exits(0).hides("QUILL_");
    doctor(&[("QUILL_TRAEC", "1")]).prints("did you mean QUILL_TRACE?");
    doctor(&[("QUILL_UNRELATED", "1")]).prints("nothing reads this variable");
}

#[test]
#[should_panic = "a variable must match"]
fn a_pattern_is_not_the_name_of_a_variable() {
    let _ = Host::new("quill", HOST.engines()).own_variables(&["QUILL_TRACE", "QUILL_HOOK_*"]);
}
