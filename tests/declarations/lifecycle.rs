//! Flags that are renamed, removed or overdue.

use jarvis_registry::{
    Builder, Engine, Host, Problem, Registry, Toggle, assert_no_overdue_flags, flag, removed_flag,
};

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]).variable_prefix("ACME_");

flag! {
    /// Was renamed.
    static PANES = {
        id: "panes",
        title: "Panes",
        env: "ACME_PANES",
        default: false,
        engines: [MAIN],
        former_ids: ["split-view"],
        former_env: ["ACME_SPLIT_VIEW"],
        expires: "9999-12-31",
    };
}

removed_flag!(id: "tabs", env: "ACME_TABS", engines: [MAIN], note: "tabs are always on");

/// Returns whether `PANES` is on, and the messages of all findings.
fn state_and_findings(builder: Builder) -> (bool, String) {
    let snapshot = builder.build().unwrap().snapshot();
    (
        snapshot.enabled(&PANES),
        snapshot.check().iter().map(|finding| finding.message()).collect::<Vec<_>>().join("; "),
    )
}

fn with_config(entries: &str) -> Builder {
    Registry::builder(&HOST).config_text(format!("[experimental]\n{entries}"))
}

#[test]
fn former_names_work_with_a_warning_and_the_current_name_wins() {
    assert_eq!(
        state_and_findings(with_config("Split_View = true")),
        (true, "`Split_View` is deprecated; it is now `panes`".into())
    );
    assert_eq!(
        state_and_findings(with_config("split-view = true\nPANES = false")),
        (false, "`split-view` is deprecated, and `panes` wins over it".into())
    );
    let old = || with_config("").variable("ACME_SPLIT_VIEW", "1");
    assert_eq!(
        state_and_findings(old()),
        (true, "`ACME_SPLIT_VIEW` is deprecated; it is now `ACME_PANES`".into())
    );
    assert!(!state_and_findings(old().variable("ACME_PANES", "0")).0);
    assert_eq!(
        old().build().unwrap().explain(&PANES).unwrap().overridden().unwrap().fix(),
        Some("unset ACME_SPLIT_VIEW")
    );
}

#[test]
fn the_advice_to_unset_a_flags_variable_names_its_former_variable_too() {
    let registry = with_config("")
        .variable("ACME_SPLIT_VIEW", "1")
        .variable("ACME_PANES", "0")
        .build()
        .unwrap();
    assert_eq!(
        registry.explain(&PANES).unwrap().overridden().unwrap().fix(),
        Some("unset ACME_PANES and ACME_SPLIT_VIEW")
    );
}

#[test]
fn toggles_reach_an_entry_under_its_former_id() {
    let registry = with_config("split-view = true").build().unwrap();
    assert_eq!(registry.catalog().find_flag("split-view"), Ok(&PANES));
    assert!(!registry.toggle(&PANES, Toggle::Disable).unwrap().explanation.enabled());
    assert_eq!(registry.toggle(&PANES, Toggle::Reset).unwrap().explanation.config_value(), None);
    assert_eq!(registry.diagnostics(), []);
}

#[test]
fn whoever_sets_a_removed_flag_gets_its_note_and_it_is_not_listed() {
    let note = "the flag `tabs` was removed: tabs are always on";
    assert_eq!(state_and_findings(with_config("Tabs = true")).1, note);
    assert_eq!(state_and_findings(with_config("").variable("ACME_TABS", "0")).1, note);
    let registry = with_config("").build().unwrap();
    assert_eq!(registry.catalog().find_flag("tabs").unwrap_err().problem(), Problem::Removed);
    assert_eq!(registry.catalog().flags(), [&PANES]);
}

static CARELESS: Engine = Engine::new("careless");
static LATE: Engine = Engine::new("late");

flag! {
    /// Takes a removed flag's id.
    static TABS = { id: "TABS", title: "Tabs", env: "NEW_TABS", default: true, engines: [CARELESS] };
}

const OVERDUE_LINE: u32 = line!() + 1;
flag! {
    /// Should be gone by now.
    static OLD = { id: "old", title: "Old", env: "OLD", default: true, engines: [LATE], expires: "2020-02-29" };
}

#[test]
fn a_removed_flags_id_cannot_be_taken_again() {
    static BOTH: Host = Host::new("acme", &[&MAIN, &CARELESS]);
    assert!(
        Registry::builder(&BOTH)
            .build()
            .unwrap_err()
            .message()
            .starts_with("removed flag `tabs` (")
    );
}

#[test]
fn an_expiry_date_changes_nothing_but_the_check_names_the_declaration() {
    static OVERDUE: Host = Host::new("acme", &[&LATE]);
    assert_no_overdue_flags(&HOST);
    assert_no_overdue_flags(&jarvis_engines::HOST);
    let registry = Registry::builder(&OVERDUE).build().unwrap();
    assert!(registry.enabled(&OLD) && registry.snapshot().check().is_empty());
    let panic = std::panic::catch_unwind(|| assert_no_overdue_flags(&OVERDUE)).unwrap_err();
    let expected = format!("{}:{OVERDUE_LINE}: `old` expired on 2020-02-29", file!());
    assert!(panic.downcast_ref::<String>().unwrap().contains(&expected));
}
