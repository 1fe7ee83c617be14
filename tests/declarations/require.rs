//! What a program tells its user about a flag that is off, or that may have caused a panic.

use jarvis_registry::{Builder, Engine, Host, Overrides, Problem, Registry, Toggle, flag};

use crate::support::full_host::{self, BLUR, GPU, INDEX, LITE, REPLACE, WRAP};
use crate::support::host::{self, SEARCH_WORKER, SUBAGENT_FORK, TOWER};

#[test]
fn the_error_names_the_real_cause_and_every_step() {
    let acme = || Registry::builder(&full_host::HOST);
    let cases: [(Builder, _, _); 7] = [
        (
            acme(),
            &WRAP,
            "Soft wrap is off (fix: run `acme enable wrap`, or start with ACME_WRAP=1)",
        ),
        (
            acme(),
            &GPU,
            "Graphics card is experimental and off (fix: run `acme enable gpu` and restart acme, or start with ACME_GPU=1)",
        ),
        (
            acme().variable("ACME_INDEX", "0"),
            &INDEX,
            ": ACME_INDEX keeps it off (fix: unset ACME_INDEX, and run `acme enable index`)",
        ),
        (
            acme(),
            &REPLACE,
            ": it needs the flag `search`, which is off (fix: run `acme enable index search replace`)",
        ),
        (acme(), &BLUR, "(fix: run `acme enable gpu blur`, and restart acme)"),
        (
            acme().engine(&LITE),
            &GPU,
            ": it needs the main engine, and lite is running (fix: choose the main engine, and run",
        ),
        (
            acme().policy_text("company", "experimental.index = false"),
            &INDEX,
            "keeps it off (fix: ask your administrator to change",
        ),
    ];
    for (builder, flag, expected) in cases {
        let error = builder.build().unwrap().require(flag).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(error.problem(), Problem::Off);
    }

    let registry = acme().build().unwrap();
    registry.toggle_all(&[(&GPU, Toggle::Enable), (&WRAP, Toggle::Enable)]).unwrap();
    assert_eq!(registry.require(&WRAP), Ok(()));
    let error = registry.require(&GPU).unwrap_err().to_string();
    assert!(error.ends_with("but that waits for a restart (fix: restart acme)"), "{error}");
    assert_eq!(registry.require(&TOWER).unwrap_err().problem(), Problem::Declaration);
}

#[test]
fn a_host_without_commands_points_to_its_file_and_the_flags_page() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("quill", &[&MAIN]);
    flag! {
        /// Has a page.
        static INK = { id: "ink", default: false, engines: [MAIN], stage: beta, since: "0.3", link: "https://quill.example/7" };
    }
    assert_eq!(
        Registry::builder(&HOST).build().unwrap().require(&INK).unwrap_err().to_string(),
        "ink is in beta and off (added in 0.3) (fix: put `ink = true` under [experimental] in config.toml; see https://quill.example/7)"
    );
}

#[test]
fn the_experiments_involved_are_the_changed_flags_that_were_read() {
    let config = "[experimental]\nsearch_worker = false\ntower = true";
    let registry = Registry::builder(&host::HOST).config_text(config).build().unwrap();
    registry.enabled(&SUBAGENT_FORK);
    assert_eq!(registry.experiments_involved(), None);

    let session = registry.for_session(&Overrides::new().enable("subagent-fork")).unwrap();
    let line = line!() + 1;
    assert!(!session.enabled(&SEARCH_WORKER));
    assert!(!registry.enabled(&SEARCH_WORKER));
    let text = registry.experiments_involved().unwrap();
    let [worker, fork] = Vec::from_iter(text.lines())[..] else { panic!("{text}") };
    let place = format!("{}:{line}", file!());
    assert_eq!(
        worker,
        format!(
            "search_worker is off (source: config), read at {place}; to rule it out, start with ACME_SEARCH_WORKER=1"
        )
    );
    assert!(fork.ends_with("start a session that does not set `subagent-fork`"), "{fork}");

    // A list of all flags says less about a flag than the code that it guards.
    registry.explain_all();
    let line = line!() + 1;
    registry.enabled(&TOWER);
    let tower = format!("tower is on (source: config), read at {}:{line};", file!());
    assert!(registry.experiments_involved().unwrap().contains(&tower));
}
