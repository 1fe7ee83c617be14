//! The command line, profiles and sessions.

use jarvis_registry::{Overrides, Problem, Registry, Source, Toggle};
use serde_json::json;

use crate::policy::locks::with_policy;
use crate::reloading::toggles_and_subscribers::listen;
use crate::support::host::{
    self, KEY, MAX_FORKS, SEARCH_WORKER, SERVER, SUBAGENT_FORK, TIMEOUT, TOOL_SELECT, TOWER,
    UPLOADS,
};
use crate::support::{eventually, write};

#[test]
fn the_last_option_wins_for_one_run_and_nothing_is_saved() {
    let sandbox = host::sandbox();
    for (options, verdict) in [
        ("--enable tower", "on command-line"),
        ("--enable tower --disable TOWER", "off command-line"),
        ("--disable tower --set experimental.tower=yes", "on command-line"),
        ("--set ACME_TOWER=1 --set tower=0 --enable search_worker", "off command-line"),
        ("--set ACME_ALL=1", "off env"),
        ("--set ACME_LEGACY=1 --enable tower", "off engine"),
    ] {
        let reply =
            sandbox.run_with(&[("ACME_TOWER", "0")], &format!("{options} explain tower --json"));
        assert_eq!(reply.verdict(), verdict, "{options}");
    }
    sandbox
        .run("--enable tower explain tower")
        .prints("leave `tower` off the command line")
        .hides("unset");
    sandbox
        .run("--set ACME_LEGACY=1 explain tower")
        .prints("leave `ACME_LEGACY` off")
        .hides("unset");
    sandbox
        .run("--enable tool-select list")
        .exits(0)
        .warns("has no effect: it needs the legacy engine");
    // For an opt-out, `reports=false` means the same as `ACME_NO_REPORTS=1`.
    for (option, value) in
        [("reports=false", false), ("ACME_NO_REPORTS=1", false), ("reports=true", true)]
    {
        let row = sandbox.run(&format!("--set {option} settings reports --json")).cleanly().json();
        assert_eq!(json!([row["value"], row["source"]]), json!([value, "command-line"]));
    }
    assert!(!sandbox.home.exists());
}

#[test]
fn an_unknown_name_an_invalid_value_or_a_secret_exits_2() {
    for (option, cause) in [
        ("--enable towre", "did you mean `tower`?"),
        ("--set tools.timout=hunter2", "did you mean `tools.timeout`?"),
        ("--set tools.timeout=hunter2", "a whole number from 1"),
        ("--set tools.timeout=", "a whole number from 1"),
        ("--set server.key=hunter2", "set the variable ACME_KEY"),
        ("--set hunter2", "KEY=VALUE"),
        ("--set ACME_HOME=hunter2", "set the variable ACME_HOME"),
    ] {
        host::sandbox().run(&format!("{option} list")).exits(2).warns(cause).hides("hunter2");
    }
}

const PROFILES: &str = "tools.timeout = 1\n[profiles.deep]\ntools.timeout = 2\nexperimental.tower = true\n\
                        [profiles.'v1.2']\ntools.timeout = 3\n";

#[test]
fn the_last_profile_added_wins_and_advice_names_it() {
    let sandbox = host::with_config(PROFILES);
    let run = |profiles, arguments| sandbox.run_with(&[("PROFILES", profiles)], arguments);
    for (profiles, value) in [("", 1), ("deep", 2), ("deep v1.2", 3), ("v1.2 deep", 2)] {
        assert_eq!(run(profiles, "settings tools.timeout --json").cleanly().json()["value"], value);
    }
    run("deep v1.2", "disable tower")
        .cleanly()
        .prints("the profile `deep` keeps it on")
        .prints("config.toml:4");
    assert!(sandbox.config_text().starts_with(PROFILES));
    run("depe", "list").exits(0).warns("did you mean `deep`?");
}

#[test]
fn a_profiles_file_is_watched_and_its_credentials_stay_with_its_own_endpoint() {
    let sandbox = host::with_config("server.key = 'users'\nprofiles.own.server.url = 'a'");
    let path = sandbox.root.join("team/profile.toml");
    let registry = sandbox.builder().profile("own").profile_file("team", &path).build().unwrap();
    let _watcher = registry.watch().unwrap();
    let sent_key = || {
        let snapshot = registry.snapshot();
        let [key, url] =
            [KEY.info(), UPLOADS.info()].map(|info| snapshot.explain_setting(info).unwrap());
        let server = snapshot.explain_setting(SERVER.info()).unwrap();
        assert_eq!(url.may_receive_stored_credentials(), server.may_receive_stored_credentials());
        if !key.may_be_sent_to(server) {
            return None;
        }
        Some(snapshot.get(&KEY).unwrap().expose().to_owned())
    };
    assert_eq!(sent_key().as_deref(), Some("users"));
    for (text, url, key) in [
        ("server.url = 'b'", "b", None),
        ("server = { url = 'c', key = 'teams' }", "c", Some("teams")),
    ] {
        write(&path, text);
        eventually("the profile applies", || registry.get(&SERVER).as_deref() == Some(url));
        assert_eq!(sent_key().as_deref(), key);
    }
    write(&path, "[broken");
    assert!(registry.reload().is_err() && sent_key().as_deref() == Some("teams"));
    assert!(sandbox.builder().profile_file("team", &path).build().is_err());
}

#[test]
fn a_session_has_its_own_values_and_follows_its_parent() {
    let sandbox = host::with_config("forks.max = 4");
    let parent = sandbox.registry();
    let overrides =
        Overrides::new().flag(&SUBAGENT_FORK, true).enable("tower").setting(&SERVER, "mine");
    let session = parent.for_session(&overrides).unwrap();
    let inner =
        session.for_session(&Overrides::new().disable("tower").set("server.key", "k")).unwrap();
    let values = |registry: &Registry| {
        (registry.enabled(&TOWER), registry.get(&MAX_FORKS), registry.get(&UPLOADS))
    };
    assert_eq!(values(&parent), (false, 1, None));
    assert_eq!(values(&session), (true, 4, Some("mine".into())));
    assert_eq!(values(&inner), (false, 4, Some("mine".into())));

    let (_subscription, changes) = listen(&inner);
    parent
        .toggle_all(&[(&SEARCH_WORKER, Toggle::Disable), (&SUBAGENT_FORK, Toggle::Disable)])
        .unwrap();
    assert_eq!(Vec::from_iter(changes.try_iter()), ["search_worker true→false config"]);
    let saved = session.toggle(&SUBAGENT_FORK, Toggle::Reset).unwrap();
    assert_eq!(saved.overridden.unwrap().message(), "the session keeps it on");

    let _watcher = parent.watch().unwrap();
    drop(parent);
    write(&sandbox.config, "forks.max = 5");
    eventually("the reload arrives", || {
        inner.get(&MAX_FORKS) == 5 && inner.enabled(&SEARCH_WORKER)
    });
}

#[test]
fn a_session_cannot_get_past_the_policy_or_the_engine() {
    let sandbox = with_policy("tools.timeout = 5");
    let parent = sandbox.registry();
    let overrides =
        Overrides::new().setting(&TIMEOUT, 9).flag(&TOOL_SELECT, true).flag(&SUBAGENT_FORK, true);
    let session = parent.for_session(&overrides).unwrap();
    assert_eq!((session.get(&TIMEOUT), session.enabled(&TOOL_SELECT)), (5, false));
    assert_eq!((session.diagnostics().len(), parent.diagnostics().len()), (2, 0));
    write(&sandbox.root.join("policy/policy.toml"), "experimental.subagent-fork = false");
    parent.reload().unwrap();
    assert_eq!(
        (session.get(&TIMEOUT), session.explain(&SUBAGENT_FORK).unwrap().source()),
        (9, Source::Policy)
    );
    for name in [host::LEGACY, host::MASTER, "ACME_HOME"] {
        assert_eq!(
            parent.for_session(&Overrides::new().set(name, "1")).unwrap_err().problem(),
            Problem::InvalidValue
        );
    }
}

#[test]
fn only_an_opt_outs_key_opts_in_again() {
    let sandbox = host::with_config("reports = false");
    sandbox.run("--set ACME_NO_REPORTS=0 get reports").prints("false");
    sandbox.run("--set reports=true get reports").prints("true");
}

#[test]
fn a_strict_load_fails_on_a_profile_that_is_not_there() {
    let sandbox = host::with_config("[profiles.deep]");
    assert!(sandbox.builder().profile("deep").strict().load().is_ok());
    assert!(sandbox.builder().profile("depe").load().is_ok());
    let error = sandbox.builder().profile("depe").strict().load().unwrap_err();
    assert_eq!(error.fix(), Some("did you mean `deep`?"));
}
