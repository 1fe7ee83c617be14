//! A policy's rules on the keys of tables, and overrides that unset such keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvis_registry::{Builder, Engine, Host, Overrides, Problem, Registry, Source, table};
use serde::Deserialize;

use crate::support::table_host::{CONFIG, HOST, Quill, Settings};

fn allowing(rules: &str) -> Builder {
    Registry::builder(&HOST).policy_text("fleet", format!("[policy.allow]\n{rules}"))
}

fn settings(builder: Builder) -> Arc<Settings> {
    builder.build().unwrap().table(&CONFIG)
}

#[test]
fn a_range_binds_a_key_under_every_alias_and_from_every_source() {
    let rule = || allowing("sync.max-tries = { min = 2, max = 5 }");
    for (builder, expected) in [
        (rule().config_text("sync.max-tries = 3"), 3),
        (rule().config_text("sync.max-tries = 1"), 2),
        (rule().config_text("synchronise.attempts = '9'"), 5),
        (rule().config_text("sync.max-tries = true"), 5),
        (rule().config_text("sync.attempts = 3").variable("QUILL_SYNC__MAX_TRIES", "200"), 5),
        (rule().command_line(Overrides::new().set("sync", "{ attempts = 0 }")), 2),
        (rule().defaults("built-in", [("sync.max-tries", "8")]), 5),
    ] {
        assert_eq!(settings(builder).sync.max_tries, expected);
    }
    let registry = rule().build().unwrap();
    let session = registry.for_session(&Overrides::new().set("sync.attempts", "9")).unwrap();
    assert_eq!(session.table(&CONFIG).sync.max_tries, 5);
    assert!(session.diagnostics().iter().any(|own| own.message().contains("allows only 2 to 5")));
}

#[test]
fn a_list_on_a_value_lets_the_strongest_listed_one_win() {
    for (variable, config, expected, source) in [
        ("light", "style.theme = 'dark'", "light", Source::Env),
        ("neon", "style.theme = 'light'", "light", Source::Config),
        ("neon", "style.theme = 'pink'", "dark", Source::Policy),
    ] {
        let builder = allowing("style.theme = ['dark', 'light']").config_text(config);
        let registry = builder.variable("QUILL_STYLE__THEME", variable).build().unwrap();
        assert_eq!(registry.table(&CONFIG).style.theme, expected);
        let state = registry.snapshot().explain_key("style.theme").unwrap().unwrap();
        assert_eq!((state.source(), state.is_locked()), (source, false));
        assert!(state.allows("light") && !state.allows("neon"));
    }
    let unset = allowing("style.theme = ['dark']").build().unwrap();
    assert_eq!(unset.snapshot().get_by_name("style.theme").unwrap(), None);
}

#[test]
fn a_list_on_a_table_names_its_entries_and_an_empty_one_keeps_only_the_policys() {
    let config = "mcp.docs = { command = 'd', timeout = 1, env.A = 'a' }\nmcp.Docs.command = 'x'\nmcp.own.url = 'u'";
    let names =
        |rules| Vec::from_iter(settings(allowing(rules).config_text(config)).mcp.keys().cloned());
    assert_eq!(names("mcp = ['docs', 'absent']"), ["docs"]);
    assert_eq!(names("mcp = []"), [""; 0]);
    assert_eq!(names("'mcp.*.command' = []"), ["own"]);
    assert_eq!(names("mcp.'*'.uri = []"), ["Docs", "docs"]);

    let policy = "mcp.corp.url = 'c'\n[policy.allow]\n'mcp.*.url' = []\n'mcp.*.env' = []";
    let mcp =
        &settings(Registry::builder(&HOST).policy_text("fleet", policy).config_text(config)).mcp;
    assert_eq!((mcp["corp"].url.as_deref(), mcp.contains_key("own")), (Some("c"), false));
    assert_eq!((mcp["docs"].timeout, mcp["docs"].env.len()), (1, 0));
}

#[test]
fn when_a_rule_replaces_a_url_the_rest_of_that_entry_is_dropped() {
    let builder = allowing("'mcp.*.url' = ['https://corp']");
    let mcp = &settings(builder.config_text("mcp.a = { url = 'https://own', env.KEY = 'k' }")).mcp;
    assert_eq!((mcp["a"].url.as_deref(), mcp["a"].env.len()), (Some("https://corp"), 0));
}

#[test]
fn rules_that_overlap_all_hold() {
    let rules = "'mcp.*.timeout' = { max = 100 }\n'mcp.a.timeout' = { max = 50 }\nmcp = ['a', 'b']";
    let config =
        ["a", "b", "c"].map(|name| format!("mcp.{name} = {{ url = 'u', timeout = 999 }}\n"));
    let mcp = &settings(allowing(rules).config_text(config.concat())).mcp;
    assert_eq!(Vec::from_iter(mcp.values().map(|server| server.timeout)), [50, 100]);
}

#[test]
fn the_machines_rules_bind_a_named_policys_keys() {
    let quill = Quill::with_config("");
    quill.write(
        "policy/policy.toml",
        "style.width = 500\npolicy.allow = { mcp = ['a'], 'style.width' = [1] }",
    );
    let settings =
        settings(quill.builder().policy_text("cloud", "mcp.a.url = 'a'\nmcp.b.url = 'b'"));
    assert_eq!((settings.mcp.len(), settings.style.width), (1, 500));
}

#[test]
fn a_rule_on_a_key_whose_default_cannot_be_seen_gets_a_warning() {
    let warnings = |builder: Builder| builder.build().unwrap().diagnostics();
    let found = warnings(allowing("style.width = { min = 40 }"));
    assert!(found[0].message().contains("does not bind the program's own default"), "{found:?}");
    assert_eq!(found[0].location().unwrap().line(), Some(2));
    let with_default =
        allowing("style.width = { min = 40 }").defaults("own", [("style.width", "80")]);
    assert_eq!(warnings(with_default), []);
    assert_eq!(warnings(allowing("mcp = ['a']\nname = []")), []);
}

#[test]
fn a_rule_with_a_value_that_the_type_refuses_stops_the_start() {
    for rule in [
        "style.width = { max = 70000 }",
        "style.width = ['wide']",
        "name = { max = 3 }",
        "mcp = [1]",
    ] {
        let error = allowing(rule).build().unwrap_err();
        assert_eq!(error.problem(), Problem::BrokenPolicy, "{rule}: {error}");
    }
    let found = allowing("style.widht = []").build().unwrap().diagnostics();
    assert_eq!(found[0].fix(), Some("did you mean `width`?"));
}

#[test]
fn the_commands_say_what_a_rule_refuses() {
    let quill = Quill::with_config("mcp.own = { command = 'x' }\nstyle.width = 200\n");
    let rules = "[policy.allow]\nmcp = ['docs']\n'mcp.*.env' = []\nstyle.width = { max = 100 }";
    quill.write("policy/policy.toml", &format!("policy.contact = 'help@example.com'\n{rules}"));
    quill
        .run("explain style.width")
        .prints("is 100 (source: policy)")
        .prints("policy.toml:5: allows no more than 100")
        .prints("config.toml is ignored")
        .prints("(help@example.com)");
    quill.run("explain mcp.own.command").prints("allows only `docs` in `mcp`");
    quill.run("get mcp.own.command").exits(1);
    quill.run("doctor").prints("config.toml:1: `mcp.own` has no effect");
    quill
        .set("mcp.other.url", "u")
        .exits(0)
        .prints("allows only `docs`")
        .prints("help@example.com");
    quill
        .set("mcp.docs", "{ url = 'u', env = {} }")
        .exits(0)
        .prints("`mcp.docs.env` has no effect");
    quill.set("style.width", "wide").exits(2);

    let tables = &quill.run("status --json").json()["tables"];
    let row = |key: &str| tables.as_array().unwrap().iter().find(|row| row["key"] == key).unwrap();
    assert_eq!(
        (&row("mcp.own")["source"], row("mcp.own")["value"].is_null()),
        (&"policy".into(), true)
    );
    assert_eq!(row("style.width")["hides"][0]["value"], 200);
}

static STRICT: Engine = Engine::new("strict");
static STRICT_HOST: Host = Host::new("strict", &[&STRICT]).policy("strict-under-test");

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Tool {
    Command(String),
    Full { command: String, timeout: u64 },
}

#[derive(Debug, PartialEq, Deserialize)]
struct Tools {
    shell: String,
    #[serde(default)]
    tools: BTreeMap<String, Tool>,
}

table! {
    /// A table with a required key, and with a short form for its entries.
    static TOOLS: Tools = { config: "", engines: [STRICT] };
}

#[test]
fn a_short_form_of_an_entry_does_not_get_round_a_rule_on_its_key() {
    let count = |rule: &str| {
        let builder = Registry::builder(&STRICT_HOST).config_text("shell = 'sh'\ntools.a = 'rm'");
        let builder = builder.policy_text("fleet", format!("[policy.allow]\n{rule}"));
        builder.build().unwrap().table(&TOOLS).tools.len()
    };
    assert_eq!(
        (count("'tools.*.command' = ['ls']"), count("'tools.*.timeout' = { max = 5 }")),
        (0, 1)
    );
}

#[test]
fn a_new_rule_that_takes_a_needed_key_is_reported_and_leaves_a_running_process_its_value() {
    let quill = Quill::with_config("");
    let builder = Registry::builder(&STRICT_HOST).config_text("shell = 'sh'");
    let registry = builder.policy_folder(quill.0.root.join("policy")).build().unwrap();
    quill.write("policy/policy.toml", "policy.allow.shell = []");
    let error = registry.reload().unwrap_err();
    assert!(error.fix().unwrap().contains("lets nobody else set it"), "{error}");
    assert_eq!(registry.table(&TOOLS).shell, "sh");
}

#[test]
fn an_override_unsets_a_key_down_to_the_defaults_but_lifts_no_lock() {
    let registry = Registry::builder(&HOST)
        .config_text(
            "name = 'own'\nstyle = { theme = 'dark', width = 9 }\nmcp.a.url = 'a'\nmcp.b.url = 'b'",
        )
        .defaults("built-in", [("style.width", "80")])
        .policy_text("fleet", "name = 'locked'")
        .build()
        .unwrap();
    let overrides =
        Overrides::new().set("style.theme", "x").unset("style").unset("mcp.a").unset("name");
    let session =
        registry.for_session(&overrides.unset("mcp.b").set("mcp.b.command", "c")).unwrap();
    let settings = session.table(&CONFIG);
    assert_eq!((&*settings.name, &*settings.style.theme, settings.style.width), ("locked", "", 80));
    assert_eq!((settings.mcp.len(), &settings.mcp["b"].url), (1, &None));
    let state = session.snapshot().explain_key("style.width").unwrap().unwrap();
    assert_eq!(state.overridden().unwrap().message(), "the session unsets it");
    assert_eq!(registry.table(&CONFIG).mcp.len(), 2);
    assert!(registry.for_session(&Overrides::new().unset("sync.every")).is_err());
}

#[test]
fn defaults_from_pairs_are_text_whatever_they_hold() {
    let path = "C:\\it's \"here\"\nname = 1";
    let builder =
        Registry::builder(&HOST).defaults("own", [("sync.cache", path), ("sync.every", "5")]);
    let registry = builder.build().unwrap();
    assert_eq!(registry.table(&CONFIG).sync.cache.as_deref(), Some(path.as_ref()));
    assert_eq!(registry.get(&crate::support::table_host::SYNC_EVERY), 5);
}
