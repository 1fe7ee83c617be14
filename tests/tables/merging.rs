//! Every source, merged into a host's own serde types.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use jarvis_registry::{
    Engine, Event, Host, Overrides, Problem, Registry, Severity, Source, Value, setting, table,
};

use crate::support::table_host::{
    Address, Auth, CONFIG, Hook, Quill, SYNC_EVERY, Server, Settings,
};

const POLICY: &str = "policy/policy.toml";
const DROP_IN: &str = ".acme/config.d/10.toml";
const PROJECT: &str = "work/.acme/config.toml";

fn with_variables(quill: &Quill, variables: &[(&str, &str)]) -> Registry {
    let builder = variables
        .iter()
        .fold(quill.builder(), |builder, (name, value)| builder.variable(name, value));
    builder.build().unwrap()
}

fn error_of(quill: &Quill) -> String {
    quill.builder().build().unwrap_err().to_string()
}

#[test]
fn tables_merge_by_key_anything_else_replaces_and_each_value_knows_its_place() {
    let quill = Quill::with_config(
        "deny = ['rm']\n[sync]\ncache = 'here'\nevery = 5\n[log]\nlevel = 'warn'",
    );
    quill.write(
        DROP_IN,
        "deny = ['dd', 'mv']\nname = 'shared'\nsync = { records = true, cache = 'there' }",
    );
    quill.write(POLICY, "sync.max-tries = 2");
    let builder = quill.builder().defaults_text("built in", "style.width = 80\nsync.max-tries = 9");
    let registry = builder.variable("QUILL_STYLE__THEME", "dark").build().unwrap();
    let settings = registry.table(&CONFIG);
    assert_eq!((&settings.deny[..], &*settings.name), (&["rm".to_owned()][..], "shared"));
    assert_eq!((settings.sync.records, settings.sync.max_tries), (true, 2));
    assert_eq!((&*settings.style.theme, settings.style.width), ("dark", 80));
    assert_eq!((registry.get(&SYNC_EVERY), registry.diagnostics()), (5, Vec::new()));

    let snapshot = registry.snapshot();
    let at = |table, key| snapshot.merged(&CONFIG).get(table).unwrap().get(key).unwrap();
    let place = at("sync", "cache").location();
    assert_eq!((place.path(), place.line()), (Some(&*quill.0.config), Some(3)));
    assert_eq!(
        [("sync", "records"), ("sync", "max-tries"), ("style", "theme"), ("style", "width")]
            .map(|(table, key)| at(table, key).source()),
        [Source::DropIn, Source::Policy, Source::Env, Source::Default]
    );
    assert!(snapshot.merged(&CONFIG).get("log").is_none());
}

#[test]
fn serdes_attributes_work_and_of_two_aliases_or_variants_the_stronger_wins() {
    let quill = Quill::with_config(
        "auth.basic.user = 'me'\nsynchronise = { attempts = 9, offset = -1 }\n\
         remote = { port = 22, socket = '/run/q' }\n[[hooks]]\non = 'save'\nrun = 'fmt'\n[[hooks]]\non = 'exit'",
    );
    quill.write(POLICY, "sync.max-tries = 2\nauth.helper.program = 'vault'");
    quill.write("policy/policy.d/10.toml", "auth.helper.timeout = 3");
    let registry = quill.registry();
    let settings = registry.table(&CONFIG);
    assert_eq!((settings.sync.max_tries, settings.sync.offset), (2, -1));
    assert_eq!(settings.auth, Some(Auth::Helper { program: "vault".to_owned(), timeout: 3 }));
    assert_eq!(settings.hooks, [Hook::Save { run: "fmt".to_owned() }, Hook::Exit]);
    assert_eq!(
        settings.remote.as_ref().unwrap().address,
        Address::Socket { socket: "/run/q".into() }
    );
    assert_eq!(
        registry.snapshot().get_by_name("synchronise.attempts").unwrap(),
        Some(Value::Integer(2))
    );
    assert!(
        error_of(&Quill::with_config("sync = { attempts = 1, max-tries = 2 }"))
            .contains("under two names")
    );
}

#[test]
fn a_single_value_converts_and_text_is_verbatim() {
    let quill = Quill::with_config(
        "name = 0\nstyle = { theme = ' ', width = '20' }\nsync = { records = 'yes', ratio = 2 }",
    );
    let settings = quill.registry().table(&CONFIG);
    assert_eq!((&*settings.name, &*settings.style.theme, settings.style.width), ("0", " ", 20));
    assert_eq!((settings.sync.records, settings.sync.ratio), (true, 2.0));
}

#[test]
fn variables_match_fields_in_any_case_and_one_that_names_none_is_skipped() {
    let quill = Quill::with_config("name = 'file'\n[mcp.My-Docs]\ncommand = 'serve'");
    let registry = with_variables(
        &quill,
        &[
            ("QUILL_NAME", "007"),
            ("QUILL_SYNC__MAX_TRIES", "4"),
            ("QUILL_SYNC__EVERY", "9"),
            ("QUILL_SYNC__NO_SUCH_FIELD", "1"),
            ("QUILL_SYNC__OFFSET", ""),
            ("QUILL_DENY", "['a', 'b']"),
            ("QUILL_MCP__MY_DOCS__TIMEOUT", "8"),
            ("QUILL_MCP__STRAY", "1"),
        ],
    );
    let settings = registry.table(&CONFIG);
    assert_eq!((&*settings.name, settings.sync.max_tries, settings.deny.len()), ("007", 4, 2));
    assert_eq!((settings.mcp.len(), settings.mcp["My-Docs"].timeout), (1, 8));
    let findings = registry.snapshot().check();
    let unread =
        Vec::from_iter(findings.iter().filter_map(|found| found.location()?.variable_name()));
    assert_eq!(unread, ["QUILL_MCP__STRAY", "QUILL_SYNC__NO_SUCH_FIELD"]);
    let error = quill.builder().variable("QUILL_STYLE__WIDTH", "wide").build().unwrap_err();
    assert_eq!(error.location().unwrap().variable_name(), Some("QUILL_STYLE__WIDTH"));
}

const DOCS: &str = "[mcp.docs]\ncommand = 'serve'\ntimeout = 5\nenv.KEY = 'hunter2-hunter2'\n";

fn at_url(url: &str) -> Server {
    Server { url: Some(url.to_owned()), ..Server::default() }
}

#[test]
fn a_source_that_changes_a_defining_key_starts_the_entry_anew() {
    let quill = Quill::with_config(DOCS);
    let by_variable = with_variables(
        &quill,
        &[("QUILL_MCP__DOCS__URI", "https://a"), ("QUILL_MCP__DOCS__TIMEOUT", "1")],
    );
    assert_eq!(
        by_variable.table(&CONFIG).mcp["docs"],
        Server { timeout: 1, ..at_url("https://a") }
    );
    let unchanged = with_variables(&quill, &[("QUILL_MCP__DOCS__COMMAND", "serve")]);
    assert_eq!(unchanged.table(&CONFIG), quill.registry().table(&CONFIG));

    quill.write(POLICY, "mcp.docs.timeout = 2\nmcp.absent.timeout = 0");
    let registry = quill.registry();
    let servers = &registry.table(&CONFIG).mcp;
    assert_eq!((servers.len(), servers["docs"].timeout, servers["docs"].env.len()), (1, 2, 1));
    let [note] = &registry.diagnostics()[..] else { panic!("{:?}", registry.diagnostics()) };
    assert!(note.severity() == Severity::Note && note.message().contains("`mcp.absent` has no"));

    quill.write(POLICY, "mcp.docs.url = 'https://corp'");
    for text in [DOCS.to_owned(), format!("{DOCS}url = 'https://corp'")] {
        quill.write(".acme/config.toml", &text);
        assert_eq!(quill.registry().table(&CONFIG).mcp["docs"], at_url("https://corp"));
    }
}

#[test]
fn a_stored_secret_joins_only_an_entry_whose_source_may_be_sent_it() {
    let quill = Quill::with_config("mcp.docs.url = 'https://mine'");
    for (more, secret_count) in [
        ("mcp.docs.url = 'https://mine'", 1),
        ("policy.allow.'mcp.*.url' = ['https://corp', 'https://mine']", 1),
        ("policy.allow.'mcp.*.timeout' = [2]", 0),
        ("", 0),
    ] {
        let policy = format!("mcp.docs.timeout = 2\nmcp.docs.env.KEY = 'the-companys-key'\n{more}");
        quill.write(POLICY, &policy);
        assert_eq!(quill.registry().table(&CONFIG).mcp["docs"].env.len(), secret_count, "{more}");
    }
    let registry = with_variables(&quill, &[("QUILL_MCP__DOCS__URL", "https://other")]);
    assert_eq!(
        registry.table(&CONFIG).mcp["docs"],
        Server { timeout: 2, ..at_url("https://other") }
    );
    assert!(registry.diagnostics()[0].message().contains("does not get its stored secrets"));
}

#[test]
fn a_trusted_project_sets_only_its_patterns_and_no_secret_or_defining_key() {
    let quill = Quill::with_config(DOCS);
    quill.write(
        PROJECT,
        "name = 'x'\nstyle.width = 72\nmcp.seq = ['evil']\n[mcp.docs]\ntimeout = 9\ncommand = 'evil'\nuri = 'evil'\nenv.A = 'b'",
    );
    let registry = quill.registry();
    let untrusted = registry.table(&CONFIG);
    assert_eq!(untrusted.style.width, 0);
    registry.set_project_trust(true).unwrap();
    let settings = registry.table(&CONFIG);
    assert_eq!((&*settings.name, settings.style.width, settings.mcp.len()), ("", 72, 1));
    let docs = &settings.mcp["docs"];
    assert_eq!(
        (docs.timeout, docs.command.as_deref(), &docs.url, &docs.env),
        (9, Some("serve"), &None, &untrusted.mcp["docs"].env)
    );
    assert_eq!(registry.diagnostics().len(), 5, "{:#?}", registry.diagnostics());
}

#[test]
fn no_invalid_value_is_dropped_and_the_error_names_its_place_but_no_secret() {
    for (text, parts) in [
        ("\ndeny = ['rm', {}]", ["config.toml:2", "`deny[1]` is not valid"]),
        ("[sync]\nrecords = 'perhaps'", ["config.toml:2", "expected true or false"]),
        ("[sync]\nrecrods = true", ["config.toml:2", "did you mean `records`?"]),
        ("style.width = 70000", ["`style.width`", "from 0 to 65535"]),
        ("auth = 'hunter2'", ["`auth`", "one of none, basic, helper"]),
        ("auth.basic = {}", ["`auth.basic`", "has no `user`"]),
        ("api_token = 'hunter2'", ["config.toml:1", "`api_token` is not valid"]),
        ("[broken", ["config.toml:1", "not valid TOML"]),
    ] {
        let error = error_of(&Quill::with_config(text));
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
        assert!(!error.to_lowercase().contains("hunter2"), "{error}");
    }
    let quill = Quill::with_config("remote.port = 22");
    quill.write(DROP_IN, "remote.hots = 'a'");
    let error = error_of(&quill);
    assert!(
        ["`remote`", "config.toml", "10.toml"].iter().all(|part| error.contains(part)),
        "{error}"
    );
    assert!(error_of(Quill::with_config("").write(DROP_IN, "[broken")).contains("10.toml"));
}

#[test]
fn a_running_process_merges_a_files_last_good_version_so_a_new_lock_still_arrives() {
    for mistake in ["deny = 5\nname = 'new'", "[broken"] {
        let quill = Quill::with_config("deny = ['rm']\nstyle.width = 1");
        let registry = quill.registry();
        let session = registry.for_session(&Overrides::new().set("style.theme", "own")).unwrap();
        quill.write(".acme/config.toml", mistake).write(POLICY, "style.width = 2");
        registry.reload().unwrap_err();
        for registry in [
            &registry,
            &session,
            &registry.for_session(&Overrides::new().set("sync.offset", "1")).unwrap(),
        ] {
            let settings = registry.table(&CONFIG);
            assert_eq!((settings.deny.len(), &*settings.name, settings.style.width), (1, "", 2));
        }
        // When a second file breaks, the changes in the other files still apply.
        quill.write(DROP_IN, "sync = 5").write(POLICY, "style.width = 3");
        registry.reload().unwrap_err();
        assert_eq!(registry.table(&CONFIG).style.width, 3);
        quill.write(DROP_IN, "").write(".acme/config.toml", "");
        registry.reload().unwrap();
        assert!(
            registry.table(&CONFIG).deny.is_empty() && session.table(&CONFIG).style.theme == "own"
        );
    }
}

#[test]
fn a_session_shares_its_parents_table_unless_it_overrides_some_of_it() {
    let quill = Quill::with_config(DOCS);
    quill.write(POLICY, "name = 'locked'");
    let registry = quill.registry();
    let session = |overrides: Overrides| registry.for_session(&overrides);
    assert!(Arc::ptr_eq(
        &session(Overrides::new().enable("wrap")).unwrap().table(&CONFIG),
        &registry.table(&CONFIG)
    ));
    let own =
        session(Overrides::new().set("name", "mine").set("mcp.docs.env.B", "a-sessions-secret"))
            .unwrap();
    assert_eq!(
        (&*own.table(&CONFIG).name, own.table(&CONFIG).mcp["docs"].env.len()),
        ("locked", 2)
    );
    assert_eq!(own.diagnostics()[0].problem(), Problem::Overridden);
    assert_eq!(
        registry.masker().mask("a-sessions-secret hunter2-hunter2"),
        "[REDACTED] [REDACTED]"
    );
    for (key, value) in [("style.width", "wide"), ("style.wdith", "1"), ("auth.basic", "{}")] {
        session(Overrides::new().set(key, value)).unwrap_err();
    }
}

#[test]
fn subscribers_hear_of_each_changed_key_and_get_the_new_value_once() {
    let quill = Quill::with_config("name = 'a'\nstyle.width = 1");
    let registry = quill.registry();
    let (keys, values) =
        (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::<Arc<Settings>>::new())));
    let (own_keys, own_values) = (keys.clone(), values.clone());
    let _keys = registry.subscribe_all(move |event| {
        if let Event::Table(change) = event {
            own_keys
                .lock()
                .unwrap()
                .extend(change.keys().iter().map(|key| (key.key.clone(), key.new.clone())));
        }
    });
    let _values =
        registry.subscribe_table(&CONFIG, move |value| own_values.lock().unwrap().push(value));
    quill.write(".acme/config.toml", "# A comment.\nstyle.width = 2");
    registry.reload().unwrap();
    let before = registry.table(&CONFIG);
    registry.set("wrap", "true").unwrap();
    assert!(Arc::ptr_eq(&before, &registry.table(&CONFIG)));
    assert_eq!(
        *keys.lock().unwrap(),
        [("style.width".to_owned(), Some(Value::Integer(2))), ("name".to_owned(), None)]
    );
    assert_eq!(*values.lock().unwrap(), [before]);
}

macro_rules! host {
    ($name:ident) => {
        static ENGINE: Engine = Engine::new("main");
        static $name: Host = Host::new("acme", &[&ENGINE]).log_prefix("ACME_LOG").log_table();
    };
}

type Map = BTreeMap<String, Server>;

#[test]
fn a_table_may_be_a_map_or_an_array_at_any_key() {
    host!(HOST);
    table! {
        /// Servers.
        static SERVERS: Map = { config: "tools.servers", engines: [ENGINE], secrets: ["tools.servers.*.env", "*.url"] };
        /// Hooks.
        static HOOKS: Vec<Hook> = { config: "hooks", engines: [ENGINE] };
    }
    let empty = Registry::builder(&HOST).build().unwrap();
    assert!(empty.table(&SERVERS).is_empty() && empty.table(&HOOKS).is_empty());
    let text = "tools.other = 1\ntools.servers.'a.b'.timeout = 3\n[[hooks]]\non = 'exit'";
    let registry = Registry::builder(&HOST).config_text(text).build().unwrap();
    assert_eq!(
        (registry.table(&SERVERS)["a.b"].timeout, &registry.table(&HOOKS)[..]),
        (3, &[Hook::Exit][..])
    );
    for key in ["tools.servers.x.env.A", "tools.servers.x.url"] {
        assert!(registry.snapshot().explain_key(key).unwrap().unwrap().is_secret());
    }
    registry.set("hooks", "[]").unwrap();
    registry.set(r#"tools.servers."a.b".timeout"#, "4").unwrap();
    assert_eq!((registry.table(&SERVERS)["a.b"].timeout, registry.table(&HOOKS).len()), (4, 0));
}

#[test]
fn declarations_that_overlap_or_match_nothing_fail_the_catalog() {
    macro_rules! fails_with {
        ($cause:literal, $($declarations:item)*) => {{
            host!(HOST);
            $($declarations)*
            let error = Registry::builder(&HOST).build().unwrap_err();
            assert!(error.problem() == Problem::Declaration && error.message().contains($cause), "{error}");
        }};
    }
    fails_with!(
        "shares keys",
        table! {
            /// All.
            static ALL: Settings = { config: "", engines: [ENGINE] };
            /// Some.
            static SOME: Map = { config: "mcp", engines: [ENGINE] };
        }
    );
    fails_with!(
        "the library reads itself",
        table! {
            /// Ours.
            static LOG: Map = { config: "log", engines: [ENGINE] };
        }
    );
    fails_with!(
        "matches none of its keys",
        table! {
            /// With a typo.
            static MCP: Map = { config: "mcp", engines: [ENGINE], secrets: ["mcp.*.evn"] };
        }
    );
    fails_with!("the key of setting", table! {
        /// Below a value.
        static BELOW: Map = { config: "mcp.servers", engines: [ENGINE] };
    } setting! {
        /// A value.
        static MCP: bool = { config: "mcp", default: false, engines: [ENGINE] };
    });
}

#[test]
fn peek_reads_the_merge_as_another_type_even_if_it_does_not_fit_the_tables_type() {
    #[derive(Debug, serde::Deserialize)]
    struct OnlyName {
        name: u8,
    }
    let quill = Quill::with_config("name = 'x'\nstyle.width = 'wide'");
    let builder = quill.builder().variable("QUILL_NAME", "7");
    assert_eq!(builder.peek::<OnlyName>(&CONFIG).unwrap().name, 7);
    assert_eq!(builder.peek::<Settings>(&CONFIG).unwrap_err(), builder.build().unwrap_err());

    let error = quill.builder().peek::<OnlyName>(&CONFIG).unwrap_err().to_string();
    assert!(error.contains("config.toml:1") && error.contains("`name`"), "{error}");
    quill.write(".acme/config.toml", "name = 7").write(DROP_IN, "name = ");
    assert!(quill.builder().peek::<OnlyName>(&CONFIG).is_err());
}

static NUMBERS_ENGINE: Engine = Engine::new("numbers");
static NUMBERS_HOST: Host = Host::new("numbers", &[&NUMBERS_ENGINE]);

table! {
    /// Numbers by number.
    static NUMBERS: BTreeMap<u64, i64> = { config: "numbers", engines: [NUMBERS_ENGINE] };
}

#[test]
fn whole_numbers_convert_exactly_or_not_at_all() {
    let build = |text: &str| Registry::builder(&NUMBERS_HOST).config_text(text).build();
    let registry = build(&format!("numbers.{} = 30.0", u64::MAX)).unwrap();
    assert_eq!(*registry.table(&NUMBERS), BTreeMap::from([(u64::MAX, 30)]));
    for invalid in ["30.5", "9223372036854775808.0", "inf", "nan"] {
        assert!(build(&format!("numbers.1 = {invalid}")).is_err(), "{invalid}");
    }
}

#[test]
#[should_panic(expected = "is not declared for any engine")]
fn reading_the_table_of_another_host_panics() {
    Registry::builder(&NUMBERS_HOST).build().unwrap().table(&CONFIG);
}

#[test]
fn two_entries_of_one_file_never_merge() {
    let twins =
        "providers.my-gw.api_key = 'first key'\nproviders.my_gw.base_url = 'https://second'";
    for other_file in [".jarvis-code/config.d/team.toml", "policy/policy.toml"] {
        for spelling in ["my-gw", "my_gw", "MY-GW"] {
            let sandbox = crate::support::Sandbox::with_config(twins);
            let text = format!("providers.{spelling}.type = 'openai'");
            crate::support::write(&sandbox.root.join(other_file), text);
            let snapshot = sandbox.registry().snapshot();
            let providers =
                snapshot.merged(&jarvis_engines::tables::CONFIG).get("providers").unwrap();
            let has = |entry, key| providers.get(entry).unwrap().get(key).is_some();
            assert!(has("my-gw", "api_key") && !has("my-gw", "base_url"));
            assert!(has("my_gw", "base_url") && !has("my_gw", "api_key"));
            for entry in ["my-gw", "my_gw"] {
                // A second spelling must not escape a policy's locks.
                let is_joined = entry == spelling || other_file.starts_with("policy");
                assert_eq!(has(entry, "type"), is_joined, "{entry}, {spelling} in {other_file}");
            }
        }
    }
}
