//! A flag whose entry is a table of options, and a setting's former keys.

use jarvis_registry::{Problem, Toggle};

use crate::support::table_host::{
    AUTO_SAVE, LINT, LINT_LINES, LINT_OPTIONS, Quill, SYNC_EVERY, WRAP,
};

#[test]
fn a_toggle_edits_enabled_in_place_and_reset_removes_only_that() {
    let quill =
        Quill::with_config("[features.lint]\nenabled = false # Slow.\nlines = 5\nrules = ['a']\n");
    let registry = quill.registry();
    assert_eq!((registry.enabled(&LINT), registry.get(&LINT_LINES)), (false, 5));
    assert_eq!(
        (registry.table(&LINT_OPTIONS).rules.len(), registry.diagnostics()),
        (1, Vec::new())
    );
    registry.toggle(&LINT, Toggle::Enable).unwrap();
    assert_eq!(
        quill.0.config_text(),
        "[features.lint]\nenabled = true # Slow.\nlines = 5\nrules = ['a']\n"
    );
    registry.toggle(&LINT, Toggle::Reset).unwrap();
    assert_eq!(quill.0.config_text(), "[features.lint]\n# Slow.\nlines = 5\nrules = ['a']\n");
    registry.toggle(&LINT, Toggle::Disable).unwrap();
    assert!(!registry.enabled(&LINT) && registry.diagnostics().is_empty());
}

#[test]
fn saving_an_option_turns_a_switch_into_a_table() {
    for (key, value, saved) in [("lines", "5", "lines = 5"), ("rules", "['a']", "rules = [\"a\"]")]
    {
        let quill = Quill::with_config("[features]\nLint = false # Slow.\n");
        quill.set(&format!("features.lint.{key}"), value).cleanly();
        assert_eq!(
            quill.0.config_text(),
            format!("[features]\nLint = {{ enabled = false, {saved} }} # Slow.\n")
        );
        quill.run("is-enabled lint").exits(1);
    }
}

#[test]
fn saving_an_option_keeps_the_value_of_each_spelling_of_the_flag() {
    let quill = Quill::with_config("[features]\nLint = true\nlint = false\n");
    quill.run("is-enabled lint").exits(1);
    quill.set("features.lint.lines", "5").exits(0);
    assert_eq!(
        quill.0.config_text(),
        "[features]\nLint = { enabled = true }\nlint = { enabled = false, lines = 5 }\n"
    );
    quill.run("is-enabled lint").exits(1);
}

#[test]
fn a_toggle_reaches_a_table_of_options_under_another_spelling_of_the_flags_table() {
    let quill = Quill::with_config("features.lint = true\nFeatures.lint.lines = 5\n");
    quill.run("disable lint").exits(0);
    assert_eq!(
        quill.0.config_text(),
        "features.lint = false\nFeatures.lint.lines = 5\nFeatures.lint.enabled = false\n"
    );
}

#[test]
fn any_flag_may_be_a_table_a_policy_locks_it_and_an_unknown_option_gets_a_warning() {
    let quill = Quill::with_config(
        "features.wrap = { enabled = true, enbaled = false }\nfeatures.lint.lines = 5",
    );
    quill.write("policy/policy.toml", "[features.lint]\nenabled = false");
    let registry = quill.registry();
    assert_eq!(
        (registry.enabled(&WRAP), registry.enabled(&LINT), registry.get(&LINT_LINES)),
        (true, false, 5)
    );
    let [warning] = &registry.diagnostics()[..] else { panic!("{:?}", registry.diagnostics()) };
    assert!(warning.message().contains("`features.wrap.enbaled`"));
}

#[test]
fn a_former_key_works_with_a_warning_and_a_save_replaces_it() {
    let quill = Quill::with_config("sync_seconds = 5\n[features]\nautosave = true\n");
    let registry = quill.registry();
    assert_eq!((registry.get(&SYNC_EVERY), registry.get(&AUTO_SAVE)), (5, true));
    let problems = Vec::from_iter(registry.diagnostics().iter().map(|found| found.problem()));
    assert_eq!(problems, [Problem::Deprecated; 2]);
    quill.run("get sync_seconds").prints("5").warns("it is now `sync.every`");

    quill.write(".acme/config.d/10.toml", "sync.every = 6\nsync_seconds = 7");
    registry.unset("sync.every").unwrap();
    registry.set("auto_save", "false").unwrap();
    assert_eq!(quill.0.config_text(), "auto_save = false\n\n[features]\n");
    assert_eq!(registry.get(&SYNC_EVERY), 6);
}
