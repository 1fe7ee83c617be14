//! Flags that turn on the flags that they require.

use jarvis_registry::{Builder, Engine, Host, Overrides, Problem, Registry, Source, Toggle, flag};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]).command("acme");

flag! {
    /// Indexes files.
    static INDEX = { id: "index", env: "INDEX", default: false, engines: [MAIN] };
    /// Searches the index.
    static SEARCH = { id: "search", default: false, engines: [MAIN], implies: [INDEX] };
    /// Serves searches.
    static SERVE = { id: "serve", default: false, engines: [MAIN], implies: [SEARCH], restart: true };
}

fn with_config(entries: &str) -> Builder {
    Registry::builder(&HOST).config_text(format!("[experimental]\n{entries}"))
}

#[test]
fn a_flag_turns_on_what_it_implies_and_the_explanation_says_who_did() {
    let registry = with_config("serve = true").build().unwrap();
    assert_eq!(registry.enabled_ids(), ["index", "search", "serve"]);
    assert_eq!(registry.diagnostics(), []);
    let index = registry.explain(&INDEX).unwrap();
    assert_eq!(index.source(), Source::Implied);
    assert_eq!(index.winner().unwrap().remark(), "by the flag `search`");
}

#[test]
fn a_flag_that_would_be_implied_is_no_obstacle() {
    let registry = with_config("").build().unwrap();
    let search = registry.explain(&SEARCH).unwrap();
    assert_eq!((search.source(), search.overridden()), (Source::Default, None));
    assert_eq!(registry.require(&SEARCH).unwrap_err().fix(), Some("run `acme enable search`"));
    assert_eq!(registry.toggle(&SEARCH, Toggle::Enable).unwrap().followers, [&INDEX]);
    assert!(registry.enabled(&INDEX));
}

#[test]
fn any_choice_or_rule_beats_it_and_the_user_is_warned_at_the_start() {
    for builder in [
        with_config("search = true\nindex = false"),
        with_config("search = true").variable("INDEX", "0"),
        with_config("search = true")
            .policy_text("company", "policy.allow.'experimental.index' = []"),
    ] {
        let registry = builder.build().unwrap();
        assert_eq!(registry.enabled_ids(), [""; 0]);
        let [warning] = &registry.diagnostics()[..] else { panic!("{:?}", registry.diagnostics()) };
        let message =
            "`search` is turned on, but stays off: it needs the flag `index`, which is off";
        assert_eq!((warning.problem(), warning.message()), (Problem::Off, message));
    }
    let locked = with_config("search = true").policy_text("company", "experimental.search = false");
    assert_eq!(locked.build().unwrap().enabled_ids(), [""; 0]);
}

#[test]
fn a_session_implies_for_itself() {
    let registry = with_config("").build().unwrap();
    let session = registry.for_session(&Overrides::new().enable("serve")).unwrap();
    assert_eq!(session.enabled_ids(), ["index", "search", "serve"]);
    assert_eq!(registry.enabled_ids(), [""; 0]);

    let registry = with_config("serve = true").build().unwrap();
    let session = registry.for_session(&Overrides::new().disable("serve")).unwrap();
    registry.reload().unwrap();
    assert_eq!(session.enabled_ids(), [""; 0]);
}

#[test]
fn a_flag_that_stays_on_until_a_restart_keeps_what_it_implies() {
    let registry = with_config("serve = true").build().unwrap();
    registry.toggle(&SERVE, Toggle::Disable).unwrap();
    registry.reload().unwrap();
    for flag in registry.explain_all() {
        assert_eq!((flag.enabled(), flag.pending()), (true, Some(false)), "{flag:?}");
    }
}
