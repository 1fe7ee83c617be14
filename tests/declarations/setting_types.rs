//! Durations, sizes, paths, lists and a host's own types.

use std::path::Path;
use std::time::Duration;

use jarvis_registry::{Builder, ByteSize, Engine, Host, Overrides, Registry, SettingEnum, setting};
use serde_json::json;

use crate::support::full_host::{
    ACCESS, Access, DISABLED, FullHost, HOST, LIMIT, OUT, PORT, Port, WAIT,
};
use crate::support::{Run, Sandbox, child};

fn builder() -> Builder {
    Registry::builder(&HOST).variable("HOME", "/u").variable("USERPROFILE", "/u").config_text("")
}

/// Each row has a setting's variable, its key, a value as a user types it, and that value as TOML.
const VALUES: [(&str, &str, &str, &str); 6] = [
    ("ACME_WAIT", "tools.wait", "1m 30s", r#""1m 30s""#),
    ("ACME_LIMIT", "tools.limit", "64KiB", r#""64KiB""#),
    ("ACME_OUT", "tools.out", "~/a b", r#""~/a b""#),
    ("ACME_DISABLED", "tools.disabled", "a, b", r#"["a", "b"]"#),
    ("ACME_ACCESS", "tools.access", "Writable", r#""writable""#),
    ("ACME_PORT", "port", "8080", r#""8080""#),
];

#[track_caller]
fn assert_values(registry: &Registry) {
    assert_eq!(registry.diagnostics(), []);
    assert_eq!(registry.get(&WAIT), Duration::from_secs(90));
    assert_eq!(registry.get(&LIMIT), ByteSize(65_536));
    assert_eq!(registry.get(&OUT), Path::new("/u/a b"));
    assert_eq!(registry.get(&DISABLED), ["a", "b"]);
    assert_eq!(registry.get(&ACCESS), Access::Writable);
    assert_eq!(registry.get(&PORT), Some(Port(8080)));
}

#[test]
fn each_type_has_its_default() {
    let registry = builder().build().unwrap();
    assert_eq!(registry.get(&WAIT), Duration::from_secs(30));
    assert_eq!(registry.get(&LIMIT), ByteSize(1024));
    assert_eq!(registry.get(&OUT), Path::new("/u/out"));
    assert_eq!(registry.get(&DISABLED), ["rm"]);
    assert_eq!((registry.get(&ACCESS), registry.get(&PORT)), (Access::ReadOnly, None));
}

#[test]
fn each_type_is_read_from_the_file_a_variable_and_an_override() {
    let file = VALUES.map(|(_, key, _, toml)| format!("{key} = {toml}\n")).concat();
    assert_values(&builder().config_text(file).build().unwrap());
    let variables =
        VALUES.iter().fold(builder(), |all, (name, _, text, _)| all.variable(name, text));
    assert_values(&variables.build().unwrap());
    let overrides =
        VALUES.iter().fold(Overrides::new(), |all, &(_, key, text, _)| all.set(key, text));
    assert_values(&builder().command_line(overrides).build().unwrap());
}

#[test]
fn a_test_gives_each_type_as_it_would_write_a_default() {
    let builder = (builder().setting(&WAIT, Duration::from_secs(90)))
        .setting(&LIMIT, ByteSize::kib(64))
        .setting(&OUT, "~/a b")
        .setting(&DISABLED, &["a", "b"])
        .setting(&ACCESS, Access::Writable)
        .setting(&PORT, Port(8080));
    assert_values(&builder.build().unwrap());
}

#[test]
fn set_writes_each_type_as_toml_and_get_prints_it() {
    let acme = FullHost::new();
    let out = acme.0.root.join("a b");
    let printed = ["1m 30s", "65536", out.to_str().unwrap(), "a,b", "writable", "8080"];
    for ((_, key, text, toml), printed) in VALUES.into_iter().zip(printed) {
        let set = || acme.command("set").args([key, text]).reply().cleanly();
        set().prints("set to");
        let line = format!("{} = {toml}\n", key.trim_start_matches("tools."));
        assert!(acme.0.config_text().contains(&line), "{}", acme.0.config_text());
        set().prints("already");
        assert_eq!(acme.run(&format!("get {key}")).stdout, format!("{printed}\n"));
    }
    assert_values(&builder().config_text(acme.0.config_text()).build().unwrap());
    assert_eq!(acme.run("get tools.disabled --json").json(), json!(["a", "b"]));

    acme.run("set tools.limit 100").cleanly();
    acme.run("set heat 2").cleanly();
    let text = acme.0.config_text();
    assert!(text.contains("limit = 100\n") && text.contains("heat = 2.0\n"), "{text}");
}

#[test]
fn a_size_and_a_hosts_type_may_be_bare_numbers_in_the_file() {
    let registry = builder().config_text("port = 8080\ntools.limit = 65_536").build().unwrap();
    assert_eq!((registry.get(&PORT), registry.get(&LIMIT)), (Some(Port(8080)), ByteSize(65_536)));
}

#[test]
fn an_invalid_value_is_ignored_or_refused_with_the_valid_ones() {
    let cases = [
        ("tools.wait", "30", "such as 500ms"),
        ("tools.wait", "'-1s'", "such as 500ms"),
        ("tools.wait", "'99999999999999999999999y'", "such as 500ms"),
        ("tools.wait", "'18446744073709551615s 1000ms'", "such as 500ms"),
        ("tools.limit", "-1", "such as 64KiB"),
        ("tools.limit", "'-1KiB'", "such as 64KiB"),
        ("tools.limit", "'3 parsecs'", "such as 64KiB"),
        ("tools.limit", "'99999999999 PiB'", "such as 64KiB"),
        ("tools.limit", "'nan'", "such as 64KiB"),
        ("tools.disabled", r#"["a", 1]"#, r#"["a", "b"]"#),
        ("tools.disabled", "'[a,b]'", r#"["a", "b"]"#),
        ("tools.access", "'root'", "one of read-only, writable"),
        ("port", "80", "a port from 1024"),
    ];
    for (key, toml, valid) in cases {
        let registry = builder().config_text(format!("{key} = {toml}")).build().unwrap();
        let [warning] = &registry.diagnostics()[..] else { panic!("{toml} was taken") };
        let refusal = registry.set(key, toml.trim_matches('\'')).unwrap_err();
        for found in [warning, &refusal] {
            assert!(found.fix().unwrap().contains(valid), "{found:?}");
        }
        let default = builder().build().unwrap().snapshot().get_by_name(key).unwrap();
        assert_eq!(registry.snapshot().get_by_name(key).unwrap(), default);
    }
}

#[test]
fn any_list_arrives_unchanged_from_every_source() {
    let lists: [&[&str]; 6] =
        [&[], &[""], &["a,b", "c"], &[" a", "\"b\"\n"], &["[::1]", "[::2]"], &["[", "[]"]];
    for list in lists {
        let by_variable = builder().setting(&DISABLED, list).build().unwrap();
        assert_eq!(by_variable.get(&DISABLED), list);
        let registry = builder().build().unwrap();
        let session = registry.for_session(&Overrides::new().setting(&DISABLED, list)).unwrap();
        assert_eq!(session.get(&DISABLED), list);
        registry.set("tools.disabled", &json!(list).to_string()).unwrap();
        assert_eq!(registry.get(&DISABLED), list);
    }
    let acme = FullHost::with_config(r#"tools.disabled = ["a,b", "c"]"#);
    assert_eq!(acme.run("get tools.disabled").stdout, "[\"a,b\", \"c\"]\n");
}

#[test]
#[cfg(unix)]
fn a_path_in_a_variable_need_not_be_utf_8() {
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"/caf\xe9");
    assert_eq!(builder().variable("ACME_OUT", path).build().unwrap().get(&OUT), Path::new(path));
}

#[test]
fn the_schema_and_the_docs_describe_each_type() {
    let acme = FullHost::new();
    let schema = acme.run("schema").json();
    let tools = &schema["properties"]["tools"]["properties"];
    for (key, kind, default) in [
        ("wait", json!("string"), json!("30s")),
        ("limit", json!(["string", "integer"]), json!(1024)),
        ("out", json!("string"), json!("~/out")),
        ("disabled", json!("array"), json!(["rm"])),
        ("access", json!("string"), json!("read-only")),
    ] {
        assert_eq!((&tools[key]["type"], &tools[key]["default"]), (&kind, &default));
    }
    assert_eq!(tools["disabled"]["items"], json!({ "type": "string" }));
    assert_eq!(tools["access"]["enum"], json!(["read-only", "writable"]));
    acme.run("docs").prints("| `read-only` | one of read-only, writable |").prints("from 1024");
    acme.run("settings tools.access").prints("Valid values: one of read-only, writable.");
}

#[test]
fn a_default_that_an_enum_has_no_word_for_is_rejected() {
    #[derive(Debug, Clone, PartialEq)]
    enum Mode {
        Listed,
        Forgotten,
    }
    impl SettingEnum for Mode {
        const VALUES: &[(&str, Self)] = &[("listed", Self::Listed)];
    }
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]);
    setting! {
        /// A mode.
        static MODE: Mode = { env: "MODE", default: Mode::Forgotten, engines: [MAIN] };
    }
    let error = Registry::builder(&HOST).build().unwrap_err();
    assert!(error.message().contains("a `default` that it does not accept"), "{error}");
}

#[test]
fn a_duration_that_is_too_long_does_not_end_a_host_that_aborts_on_a_panic() {
    child::act(|| {
        std::panic::set_hook(Box::new(|_| std::process::abort()));
        let text = "tools.wait = '18446744073709551615s 1000ms'";
        assert_eq!(builder().config_text(text).build().unwrap().diagnostics().len(), 1);
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
}
