//! A mistake in a typed table is refused, is blamed on its own file, and holds back only itself.

use std::collections::BTreeMap;

use jarvis_registry::{Builder, Engine, Host, Overrides, Registry, table};
use serde::Deserialize;

use crate::support::{Sandbox, host, write};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN])
    .home("ACME_HOME", ".acme")
    .policy("acme-under-test")
    .drop_ins("config.d");

#[derive(Debug, Deserialize)]
struct Tool {
    command: String,
    timeout: Option<u64>,
    offset: Option<i32>,
    ratio: Option<f64>,
}

#[derive(Debug, Deserialize)]
struct Editor {
    #[serde(flatten)]
    layout: Layout,
}

#[derive(Debug, Deserialize)]
struct Layout {
    width: Option<u64>,
}

table! {
    /// The tools, by name.
    static TOOLS: BTreeMap<String, Tool> = { config: "tools", engines: [MAIN], env_prefix: "ACME_TOOLS__" };
    /// The editor's options.
    static EDITOR: Editor = { config: "editor", engines: [MAIN] };
}

const TWO_TOOLS: &str =
    "tools.a.command = 'a'\ntools.a.ratio = 0.5\ntools.b = { command = 'b', timeout = 60 }\n";

fn builder(sandbox: &Sandbox) -> Builder {
    let builder = Registry::builder(&HOST).variable("ACME_HOME", &sandbox.home);
    builder.policy_folder(sandbox.root.join("policy"))
}

/// Starts a host, gives it a rule that refuses a key which `tools.a` needs, and then adds `text` to
/// a file of the policy. Returns the timeout of `tools.b`.
fn timeout_after_a_refusing_rule_and(file: &str, text: &str) -> Option<u64> {
    const RULE: &str = "policy.allow.'tools.a.command' = []\n";
    let sandbox = host::with_config(TWO_TOOLS);
    let registry = builder(&sandbox).build().unwrap();
    write(&sandbox.root.join("policy/policy.toml"), RULE);
    let error = registry.reload().unwrap_err();
    assert!(error.to_string().contains("tools.a"), "{error}");

    let path = sandbox.root.join("policy").join(file);
    write(&path, std::fs::read_to_string(&path).unwrap_or_default() + text);
    // The entry is still bad, so whether this reload reports it again does not matter here.
    let _ = registry.reload();
    registry.table(&TOOLS)["b"].timeout
}

#[test]
fn a_rule_that_refuses_a_required_key_holds_back_no_later_lock_or_rule() {
    let (lock, rule) = ("tools.b.timeout = 5", "policy.allow.'tools.b.timeout' = { max = 5 }");
    let later = [
        ("policy.toml", lock),
        ("policy.toml", rule),
        ("policy.d/later.toml", lock),
        ("policy.d/later.toml", rule),
    ];
    let timeouts = later.map(|(file, text)| timeout_after_a_refusing_rule_and(file, text));
    assert_eq!(timeouts, [Some(5); 4], "after {later:?}");
}

#[test]
fn an_invalid_value_under_flatten_is_blamed_on_its_own_file() {
    let mut wrongly_blamed = Vec::new();
    for config in [None, Some("# Nothing yet.\n"), Some("editor.width = 80\n")] {
        let sandbox = host::sandbox();
        if let Some(text) = config {
            write(&sandbox.config, text);
        }
        let profile = sandbox.root.join("wide.toml");
        let start = || builder(&sandbox).profile_file("wide", &profile).build();
        write(&profile, "editor.width = 120\n");
        assert_eq!(start().unwrap().table(&EDITOR).layout.width, Some(120));

        write(&profile, "editor.width = 'wide'\n");
        let error = start().unwrap_err();
        if !error.location().is_some_and(|place| place.to_string().contains("wide.toml")) {
            wrongly_blamed.push(format!("with {config:?}: {error}"));
        }
    }
    assert!(wrongly_blamed.is_empty(), "{wrongly_blamed:#?}");
}

#[test]
fn a_boolean_is_refused_for_a_number() {
    let sandbox = host::with_config(TWO_TOOLS);
    let numbers = "tools.a = { timeout = 1, offset = -1 }";
    let registry = builder(&sandbox).defaults_text("own", numbers).build().unwrap();
    let tool = &registry.table(&TOOLS)["a"];
    assert_eq!(
        (&*tool.command, tool.timeout, tool.offset, tool.ratio),
        ("a", Some(1), Some(-1), Some(0.5))
    );

    let mut accepted = Vec::new();
    for field in ["timeout", "offset", "ratio"] {
        for value in ["true", "false"] {
            write(&sandbox.config, TWO_TOOLS);
            let key = format!("tools.a.{field}");
            let line = format!("{key} = {value}");
            let variable = format!("ACME_TOOLS__A__{}", field.to_uppercase());
            let errors = [
                (
                    "a file",
                    builder(&sandbox)
                        .config_text(format!("tools.a.command = 'a'\n{line}"))
                        .build()
                        .err(),
                ),
                ("a policy", builder(&sandbox).policy_text("own", &line).build().err()),
                ("a variable", builder(&sandbox).variable(variable, value).build().err()),
                ("a session", registry.for_session(&Overrides::new().set(&key, value)).err()),
                ("set", registry.set(&key, value).err()),
            ];
            for (source, error) in errors {
                match error {
                    Some(error) => assert!(error.to_string().contains(&key), "{source}: {error}"),
                    None => accepted.push(format!("{line} from {source}")),
                }
            }
        }
    }
    assert!(accepted.is_empty(), "accepted: {}", accepted.join(", "));
}
