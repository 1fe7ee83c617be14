//! The keys of a table without a Rust type, in a host that is not Jarvis: their types, their several
//! names, and the rules that bind them.

use std::time::Duration;

use jarvis_registry::{
    Accepts, Engine, Host, Overrides, Problem, Registry, TableKey, ValueKind, setting, table,
};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("post", &[&MAIN]);

table! {
    /// The mail servers.
    static RELAYS = {
        config: "relays",
        engines: [MAIN],
        keys: [
            ("*.note", ValueKind::Text),
            TableKey::accepting("*.kind", Accepts::one_of(&["smtp", "jmap"]), "Its protocol."),
            TableKey::accepting("*.url", Accepts::URL, "Its address."),
            TableKey::same_as("*.extra.jmap_url", "*.url").when("kind", &["jmap"]),
            TableKey::new("*.password", ValueKind::Text, "Its password."),
            TableKey::same_as("*.word", "*.password"),
            TableKey::new("*.vault", ValueKind::Text, "Where its password is.").instead_of("*.password"),
            TableKey::same_as("*.extra.size", "*.size"),
            TableKey::accepting("*.size", Accepts::range(1, 99), "Its largest mail.").unlimited_if_unset(),
            TableKey::of::<Duration>("*.wait", "How long it may take."),
        ],
    };
}

setting! {
    /// The relay for most mail.
    static USUAL: Option<String> = { config: "usual", accepts: Accepts::entry_of("relays"), engines: [MAIN] };
    /// The relay for large mail.
    static BULK: Option<String> = { config: "bulk", accepts: Accepts::entry_of("relays"), limited_by: "usual", engines: [MAIN] };
}

fn load(policy: &str, config: &str) -> Registry {
    Registry::builder(&HOST).policy_text("fleet", policy).config_text(config).build().unwrap()
}

fn get(registry: &Registry, key: &str) -> String {
    registry.snapshot().get_by_name(key).unwrap().map_or("-".to_owned(), |value| value.exposed())
}

#[test]
fn a_key_has_its_own_description_and_valid_values() {
    let registry = load("", "");
    let explain = |key| registry.snapshot().explain_name(key).unwrap();
    assert_eq!(explain("relays.a.kind").accepts().unwrap(), "one of smtp, jmap");
    assert_eq!(explain("relays.a.extra.size").description(), "Its largest mail.");
    assert_eq!(explain("relays.a.note").description(), "The mail servers.");
    assert!(explain("relays.a.word").is_secret());
    for (key, value) in [("kind", "smpt"), ("url", "a.test"), ("extra.size", "100"), ("wait", "5")]
    {
        let error = registry.set(&format!("relays.a.{key}"), value).unwrap_err();
        assert_eq!(error.problem(), Problem::InvalidValue, "{key}");
    }
    assert_eq!(registry.set("relays.a.kind", "JMAP").unwrap().value.unwrap().exposed(), "jmap");
}

#[test]
fn every_name_of_a_key_gives_the_value_of_the_strongest_source() {
    for (policy, config, expected) in [
        ("", "relays.a = { size = 1, extra.size = 2 }", "2"),
        ("", "relays.a = { size = 1, extra.size = 'big' }", "1"),
        ("relays.a.size = 3", "relays.A.Extra.Size = 2", "3"),
        ("relays.a.extra.size = ''", "relays.a.size = 2", "-"),
        ("policy.allow.'relays.*.size'.max = 5", "relays.a.extra.size = 9", "5"),
        ("policy.allow.'relays.*.extra.size'.max = 5", "relays.a.size = 9", "5"),
        ("policy.allow.'relays.*.size'.max = 5", "relays.a.note = 'no size'", "5"),
        ("policy.allow.'relays.*.extra' = []", "relays.a = { size = 1, extra.size = 2 }", "1"),
        ("policy.allow.'relays.*.extra.*' = []", "relays.a = { size = 1, extra.size = 2 }", "1"),
    ] {
        let registry = load(policy, config);
        let snapshot = registry.snapshot();
        let entry = snapshot.merged(&RELAYS).get("a").unwrap();
        let merged = entry.get("size").and_then(|size| size.integer());
        let values = [
            get(&registry, "relays.a.size"),
            get(&registry, "relays.a.extra.size"),
            merged.map_or("-".to_owned(), |size| size.to_string()),
        ];
        assert_eq!(values, [expected; 3], "{policy} against {config}");
        assert!(entry.get("extra").and_then(|extra| extra.get("size")).is_none(), "{config}");
    }
    let registry = load("", "relays.a = { size = 1, extra.size = 2 }");
    let session = registry.for_session(&Overrides::new().unset("relays.a.extra.size")).unwrap();
    assert_eq!(get(&session, "relays.a.size"), "1");
}

#[test]
fn a_name_with_a_condition_counts_for_its_kind_and_as_a_lock() {
    const URL: &str = "extra.jmap_url = 'https://j.test'";
    for (policy, config, expected) in [
        (String::new(), format!("kind = 'JMAP'\n{URL}"), "https://j.test"),
        (String::new(), format!("kind = 'smtp'\n{URL}"), "-"),
        (URL.to_owned(), "kind = 'smtp'\nurl = 'https://own.test'".to_owned(), "https://j.test"),
        (format!("kind = 'smtp'\n{URL}"), String::new(), "-"),
    ] {
        let registry = load(&format!("[relays.a]\n{policy}"), &format!("[relays.a]\n{config}"));
        assert_eq!(get(&registry, "relays.a.url"), expected, "{policy} against {config}");
    }
    assert_eq!(get(&load("", &format!("relays.jmap.{URL}")), "relays.jmap.url"), "https://j.test");
}

#[test]
fn of_a_key_and_its_stand_in_only_the_winner_has_a_value() {
    for (policy, config, expected) in [
        ("", "relays.a = { password = 'p', vault = 'v' }", ["p", "-"]),
        ("relays.a.vault = 'v'", "relays.a.password = 'p'", ["-", "v"]),
        ("policy.allow.'relays.*.vault' = ['v']", "relays.a.password = 'v'", ["-", "v"]),
    ] {
        let registry = load(policy, config);
        let snapshot = registry.snapshot();
        let entry = snapshot.merged(&RELAYS).get("a").unwrap();
        let names = ["password", "vault"];
        assert_eq!(names.map(|name| get(&registry, &format!("relays.a.{name}"))), expected);
        assert_eq!(
            names.map(|name| entry.get(name).and_then(|own| own.text()).unwrap_or("-")),
            expected
        );
    }
    let saved = load("", "relays.a.password = 'p'").set("relays.a.vault", "v").unwrap();
    assert!(saved.overridden.unwrap().message().contains("takes its place"));
}

#[test]
fn a_rule_never_replaces_a_url() {
    const LIST: &str = "['https://eu.test/', 'https://us.test']";
    for (allowed, url, expected) in [
        (LIST, "https://US.test/", "https://US.test/"),
        (LIST, "https://eu.test", "https://eu.test"),
        (LIST, "https://own.test", "-"),
        ("[]", "https://own.test", "-"),
    ] {
        let builder = Registry::builder(&HOST)
            .policy_text("fleet", format!("policy.allow.'relays.*.url' = {allowed}"))
            .config_text(format!("relays.a = {{ note = 'n', url = '{url}' }}"))
            .defaults_text("usual", "relays.a.url = 'https://us.test'");
        let registry = builder.build().unwrap();
        assert_eq!(get(&registry, "relays.a.url"), expected);
        let snapshot = registry.snapshot();
        let is_refused = snapshot.explain_name("relays.a.url").unwrap().ensure_as_asked().is_err();
        let is_ignored = snapshot.merged(&RELAYS).get("a").unwrap().ignored_entries().count() == 1;
        assert_eq!([is_refused, is_ignored], [expected == "-"; 2], "{url}");
    }
}

#[test]
fn what_replaces_a_refused_value_suits_every_list() {
    let policy = "[policy.allow]\n'relays.*.note' = ['a', 'b']\n'relays.r.note' = ['c', 'b']";
    for note in ["a", "c", "x"] {
        assert_eq!(get(&load(policy, &format!("relays.r.note = '{note}'")), "relays.r.note"), "b");
    }
    let policy = "policy.allow.'relays.*.wait'.max = '1m'";
    assert_eq!(get(&load(policy, "relays.r.wait = '2h'"), "relays.r.wait"), "1m");
}

#[test]
fn a_key_without_a_rule_of_its_own_borrows_the_one_that_it_is_limited_by() {
    let bulk = |rules| load(&format!("[policy.allow]\n{rules}"), "bulk = 'x'").get(&BULK).unwrap();
    assert_eq!(bulk("usual = ['a']"), "a");
    assert_eq!(bulk("usual = ['a']\nbulk = ['x']"), "x");
    let registry = Registry::builder(&HOST)
        .policy_text("weaker", "policy.allow.bulk = ['x']")
        .policy_text("stronger", "policy.allow.usual = ['a']")
        .config_text("bulk = 'x'");
    assert_eq!(registry.build().unwrap().get(&BULK).unwrap(), "a");
}

#[test]
fn a_name_must_be_an_entry_of_its_table() {
    let registry = load("", "bulk = 'gone'\nrelays.home.note = 'n'");
    assert_eq!(registry.set("usual", "hmoe").unwrap_err().fix(), Some("did you mean `home`?"));
    registry.set("usual", "HOME").unwrap();
    assert_eq!(registry.get(&USUAL).unwrap(), "HOME");
    let findings = registry.snapshot().check();
    let messages = Vec::from_iter(findings.iter().map(|finding| finding.message()));
    assert_eq!(messages, ["`bulk` matches no table under [relays]"]);
}

#[test]
fn a_declaration_that_refers_to_no_key_fails_the_build() {
    macro_rules! mistake_in {
        ($key:expr) => {{
            static OWN: Engine = Engine::new("own");
            static OWN_HOST: Host = Host::new("own", &[&OWN]);
            table! {
                /// It has a mistake.
                static BROKEN = { config: "t", engines: [OWN], keys: [("*.a", ValueKind::Text), $key] };
            }
            Registry::builder(&OWN_HOST).build().unwrap_err().message().to_owned()
        }};
    }
    let plain = "no key with a name";
    assert!(mistake_in!(TableKey::same_as("*.b", "*.c")).contains(plain));
    assert!(mistake_in!(TableKey::same_as("b", "*.a")).contains("not in one table"));
    assert!(mistake_in!(TableKey::same_as("*.b", "*.a").when("c", &[])).contains("`when`"));
    assert!(mistake_in!(TableKey::of::<u64>("*.b", "").limited_by("t.*.a")).contains("limited by"));
    assert!(
        mistake_in!(TableKey::accepting("*.b", Accepts::entry_of("u"), ""))
            .contains("no such table")
    );
}
