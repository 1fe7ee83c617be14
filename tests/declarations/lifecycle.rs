//! Flags that are renamed, removed or overdue.

use jarvis_registry::{
    Builder, Engine, FileKind, Host, Overrides, Problem, Registry, RuntimeFlag, Severity, Toggle,
    assert_no_overdue_flags, flag, removed_flag,
};

use crate::support::{Run, host, write};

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

removed_flag!(
    id: "tabs",
    env: "ACME_TABS",
    former_ids: ["pages"],
    former_env: ["ACME_PAGES"],
    engines: [MAIN],
    now: true,
    note: "tabs are always on",
);
removed_flag!(id: "ribbon", engines: [MAIN], note: "nobody liked it");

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

#[test]
fn a_removed_flag_is_one_warning_with_its_note_in_any_source_and_under_any_name() {
    let builder = || Registry::builder(&HOST);
    let mut registries = Vec::new();
    for overrides in [
        Overrides::new().enable("tabs"),
        Overrides::new().disable("Pages"),
        Overrides::new().set("experimental.tabs", "true"),
        Overrides::new().set("ACME_PAGES", "anything"),
    ] {
        registries.push(builder().build().unwrap().for_session(&overrides).unwrap());
        registries.push(builder().command_line(overrides).strict().load().unwrap());
    }
    registries.push(builder().variable("ACME_PAGES", "1").load().unwrap());
    registries.push(with_config("pages = false").strict().load().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("policy.toml");
    for policy in [
        "experimental.pages = false",
        "env.ACME_TABS = '0'",
        "policy.allow.'experimental.tabs' = [false]",
        "policy.allow.experimental = ['panes', 'tabs']",
    ] {
        registries.push(builder().policy_text("company", policy).load().unwrap());
        write(&path, policy);
        let report = builder().check_file(FileKind::Policy, &path).unwrap();
        assert_eq!(report.findings[0].problem(), Problem::Removed, "{policy}");
    }
    for registry in registries {
        let findings = registry.snapshot().check();
        let found = Vec::from_iter(findings.iter().map(|one| (one.severity(), one.message())));
        assert_eq!(found, [(Severity::Warning, "the flag `tabs` was removed: tabs are always on")]);
    }
}

#[test]
fn a_script_that_names_a_removed_flag_gets_its_present_value_and_saves_nothing() {
    let acme = host::sandbox();
    let run = |command| acme.run(command).exits(0).warns("it is always on");
    run("is-enabled side-notes");
    assert_eq!(run("get ACME_SIDE_NOTES --json").json(), true);
    for command in ["--disable side-notes list", "disable side-notes", "set side-notes false"] {
        run(command);
    }
    assert!(!acme.config.exists());
    run("enable side-notes tower");
    assert_eq!(acme.config_text(), "[experimental]\ntower = true\n");

    let registry = Registry::builder(&HOST).build().unwrap();
    let values = ["pages", "ribbon", "panes"].map(|id| registry.catalog().value_of_removed(id));
    assert_eq!(values, [Some(true), Some(false), None]);
}

#[test]
fn a_plugin_may_require_a_removed_flag_only_if_its_feature_is_standard() {
    let is_admitted = |required| {
        let plugin = RuntimeFlag::new("pins", "Pins", "Pins.", true).env("PINS");
        let registry = Registry::builder(&HOST).declare(plugin.requires([required])).build();
        registry.unwrap().enabled_ids() == ["pins"]
    };
    assert!(is_admitted("tabs") && !is_admitted("ribbon"));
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
    static OLD = { id: "old", default: true, engines: [LATE], stage: beta, since: "0.3", link: "https://acme.example/7", expires: "2020-02-29" };
}

static OVERDUE: Host = Host::new("acme", &[&LATE]);

#[test]
#[ignore = "it is the program that other tests run"]
fn program() {
    host::run_commands(&OVERDUE);
}

#[test]
fn commands_show_a_flags_stage_age_and_link_and_that_it_is_overdue() {
    let sandbox = host::sandbox();
    let run = |command: &str| {
        let mut program = sandbox.program(std::env::current_exe().unwrap());
        program.args(["--exact", "declarations::lifecycle::program", "--ignored", "--nocapture"]);
        program.args(["--quiet", "--"]).args(command.split(' ')).reply().cleanly()
    };
    run("list").prints("beta,overdue");
    for command in ["list", "explain old", "docs"] {
        run(command).prints("Since 0.3. See https://acme.example/7");
    }
    let json = run("explain old --json").json();
    assert!(json["title"] == "old" && json["since"] == "0.3" && json["overdue"] == true);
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
    assert_no_overdue_flags(&HOST);
    assert_no_overdue_flags(&jarvis_engines::HOST);
    let registry = Registry::builder(&OVERDUE).build().unwrap();
    assert!(registry.enabled(&OLD) && registry.snapshot().check().is_empty());
    let panic = std::panic::catch_unwind(|| assert_no_overdue_flags(&OVERDUE)).unwrap_err();
    let expected = format!("{}:{OVERDUE_LINE}: `old` expired on 2020-02-29", file!());
    assert!(panic.downcast_ref::<String>().unwrap().contains(&expected));
}
