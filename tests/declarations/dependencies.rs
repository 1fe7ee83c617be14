//! Flags that require others.

use std::sync::mpsc;

use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{Engine, Host, Overrides, Problem, Registry, Source, Toggle, flag};
use serde_json::json;

use crate::panel::widget::keys;
use crate::support::full_host::{BLUR, FullHost, GPU, INDEX, REPLACE, SEARCH, with_enabled};
use crate::support::snapshot::drawn;

#[test]
fn a_flag_is_off_while_one_that_it_needs_is_off() {
    let registry =
        with_enabled(&["search"]).variable(REPLACE.variable().unwrap(), "1").build().unwrap();
    assert_eq!(registry.enabled_ids(), [""; 0]);
    for flag in [&SEARCH, &REPLACE] {
        assert_eq!(registry.explain(flag).unwrap().source(), Source::Dependency);
    }
    registry.toggle(&INDEX, Toggle::Enable).unwrap();
    assert_eq!(registry.enabled_ids(), ["index", "replace", "search"]);
    assert_eq!(registry.explain(&SEARCH).unwrap().source(), Source::Config);

    let master = with_enabled(&[]).variable("ACME_X_ALL", "1").flag(&INDEX, false);
    assert_eq!(master.build().unwrap().enabled_ids(), ["blur", "gpu"]);
}

#[test]
fn a_session_that_turns_off_a_flag_loses_those_that_need_it() {
    let registry = with_enabled(&["index", "search", "replace"]).build().unwrap();
    let session = registry.for_session(&Overrides::new().disable("index")).unwrap();
    assert_eq!(session.enabled_ids(), [""; 0]);
    assert_eq!(registry.enabled_ids(), ["index", "replace", "search"]);
}

#[test]
fn enable_says_what_else_to_enable_and_turns_on_nothing_else() {
    let acme = FullHost::new();
    (acme.run("enable replace").cleanly())
        .prints("still off, because it needs the flag `search`, which is off")
        .prints("To turn it on, enable `index`, and enable `search`.");
    assert_eq!(acme.0.config_text(), "[experimental]\nreplace = true\n");
    assert_eq!(acme.run("explain replace --json").verdict(), "off dependency");

    acme.run("enable index").cleanly().hides("replace");
    let reply = acme.run_with(&[("ACME_INDEX", "0")], "enable search");
    reply.prints("To turn it on, unset ACME_INDEX.");
    acme.run("is-enabled replace").exits(0);
}

#[test]
fn disable_says_what_went_off_with_it_and_keeps_their_entries() {
    let config = "[experimental]\nindex = true\nsearch = true\nreplace = true\n";
    let acme = FullHost::with_config(config);
    let reply = acme.run("disable index").cleanly();
    reply.prints("Also off now, because of it: `search`, `replace`.");
    assert_eq!(acme.0.config_text(), config.replacen("true", "false", 1));
    acme.run("disable index").hides("search");
    let reply = acme.run("enable index --json").json();
    assert_eq!(reply[0]["followers"], json!(["search", "replace"]));
}

#[test]
fn subscribers_hear_of_the_flag_and_of_those_that_need_it() {
    let registry = with_enabled(&["index", "search"]).build().unwrap();
    let (sender, heard) = mpsc::channel();
    let _guard = registry.subscribe(move |change| {
        sender.send((change.flag.id(), change.new, change.source)).unwrap()
    });
    registry.toggle(&INDEX, Toggle::Disable).unwrap();
    registry.toggle(&INDEX, Toggle::Enable).unwrap();
    assert_eq!(
        Vec::from_iter(heard.try_iter()),
        [
            ("index", false, Source::Config),
            ("search", false, Source::Dependency),
            ("index", true, Source::Config),
            ("search", true, Source::Config),
        ]
    );
}

#[test]
fn a_flag_stays_off_while_a_flag_that_it_needs_waits_for_a_restart() {
    let state = |registry: &Registry| {
        let state = registry.explain(&BLUR).unwrap();
        (registry.enabled(&BLUR), state.pending())
    };
    let off = with_enabled(&["blur"]).build().unwrap();
    assert_eq!(off.toggle(&GPU, Toggle::Enable).unwrap().followers, [&BLUR]);
    assert_eq!(state(&off), (false, Some(true)));
    off.toggle(&GPU, Toggle::Reset).unwrap();
    assert_eq!(state(&off), (false, None));

    let on = with_enabled(&["gpu", "blur"]).build().unwrap();
    on.toggle(&GPU, Toggle::Disable).unwrap();
    assert_eq!(state(&on), (true, Some(false)));

    let acme = FullHost::new();
    acme.run("enable gpu blur").cleanly().hides("still off");
    assert_eq!(acme.run("explain blur --json").verdict(), "on config");
    acme.run("disable gpu").prints("Also off now, because of it: `blur`.");
}

#[test]
fn the_panel_unlocks_a_flag_once_what_it_needs_only_waits_for_a_restart() {
    let registry = with_enabled(&[]).build().unwrap();
    let mut panel = ExperimentsPanel::new(&registry);
    let mut press = |text| {
        keys(text).for_each(|key| _ = panel.handle_key(key));
        drawn(&mut panel, 100, 30)
    };
    let screen = press("blur ");
    assert!(screen.contains("To unlock it, enable `gpu`."), "{screen}");
    registry.toggle(&GPU, Toggle::Enable).unwrap();
    let screen = press(" ");
    assert!(screen.contains("on once you save and restart"), "{screen}");
    press("\n");
    assert_eq!(registry.explain(&BLUR).unwrap().pending(), Some(true));
}

#[test]
fn a_restart_flag_goes_off_at_once_with_what_it_needs_and_comes_back_at_a_restart() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]);
    flag! {
        /// Needed.
        static BASE = { id: "base", title: "Base", env: "BASE", default: true, engines: [MAIN] };
        /// Needs it.
        static TOP = { id: "top", title: "Top", env: "TOP", default: true, engines: [MAIN], restart: true, requires: [BASE] };
    }
    let registry = Registry::builder(&HOST).build().unwrap();
    registry.toggle(&BASE, Toggle::Disable).unwrap();
    assert!(!registry.enabled(&TOP));
    registry.toggle(&BASE, Toggle::Enable).unwrap();
    assert!(!registry.enabled(&TOP));
    assert_eq!(registry.explain(&TOP).unwrap().pending(), Some(true));
}

#[test]
fn the_catalog_rejects_a_cycle_another_hosts_flag_and_an_impossible_default() {
    static CYCLE: Engine = Engine::new("main");
    static STRANGER: Engine = Engine::new("main");
    static DEFAULTS: Engine = Engine::new("main");
    static HOSTS: [Host; 3] = [
        Host::new("acme", &[&CYCLE]),
        Host::new("acme", &[&STRANGER]),
        Host::new("acme", &[&DEFAULTS]),
    ];
    flag! {
        /// Needs the egg.
        static HEN = { id: "hen", title: "Hen", env: "HEN", default: false, engines: [CYCLE], requires: [EGG] };
        /// Needs the hen.
        static EGG = { id: "egg", title: "Egg", env: "EGG", default: false, engines: [CYCLE], requires: [HEN] };
        /// Needs another host's flag.
        static FOX = { id: "fox", title: "Fox", env: "FOX", default: false, engines: [STRANGER], requires: [HEN] };
        /// On.
        static LAMP = { id: "lamp", title: "Lamp", env: "LAMP", default: true, engines: [DEFAULTS], requires: [OIL] };
        /// Off.
        static OIL = { id: "oil", title: "Oil", env: "OIL", default: false, engines: [DEFAULTS] };
    }
    let cases = [
        (["hen", "egg"], "cycle"),
        (["fox", "hen"], "no flag of acme"),
        (["lamp", "oil"], "off by default"),
    ];
    for (host, (ids, cause)) in HOSTS.iter().zip(cases) {
        let error = Registry::builder(host).build().unwrap_err();
        assert_eq!(error.problem(), Problem::Declaration);
        assert!(error.message().contains(cause), "{error}");
        for id in ids {
            assert!(error.message().contains(&format!("`{id}` ({}:", file!())), "{error}");
        }
    }
}
