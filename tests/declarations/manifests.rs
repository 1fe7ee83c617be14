//! Flags of plugins that are not compiled in.

use std::fs;

use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{Problem, Registry, RuntimeFlag, Severity, Source, Stage, Toggle};

use crate::support::full_host::{FullHost, INDEX, LITE, MAIN, with_enabled};
use crate::support::snapshot::drawn;
use crate::support::{Run, Sandbox, write};

const FORMAT_1: &str = include_str!("../fixtures/manifest-1.toml");

fn manifest(id: &str, more: &str) -> String {
    format!("[flags.{id}]\ntitle = 'T'\ndescription = 'D.'\ndefault = false\n{more}\n")
}

fn with_linter() -> FullHost {
    let acme = FullHost::new();
    acme.add_manifest("lint.toml", FORMAT_1);
    acme
}

/// Returns the ids of the flags that are not compiled in.
fn plugin_ids(registry: &Registry) -> Vec<&'static str> {
    let compiled = with_enabled(&[]).build().unwrap();
    let flags = registry.catalog().flags().iter();
    flags.filter(|flag| compiled.explain(flag).is_none()).map(|flag| flag.id()).collect()
}

#[test]
fn format_1_is_read_whole() {
    let registry = with_linter().registry();
    assert_eq!(registry.diagnostics(), []);
    let [lint, daemon] =
        ["lint-on-edit", "lint_daemon"].map(|id| registry.catalog().find_flag(id).unwrap());
    assert_eq!((lint.title(), lint.variable().unwrap()), ("Lint on edit", "ACME_X_LINT_ON_EDIT"));
    assert_eq!((lint.stage(), lint.engines()), (Stage::Experimental, &[&MAIN, &LITE][..]));
    assert!(!lint.default_enabled() && !lint.restart_required() && lint.is_for_projects());
    assert_eq!(daemon.description(), "Keeps the linter running between edits.");
    assert_eq!((daemon.stage(), daemon.engines()), (Stage::Beta, &[&MAIN][..]));
    assert_eq!(daemon.requires(), [lint, &INDEX]);
    assert!(daemon.restart_required() && !daemon.is_for_projects());
}

#[test]
fn a_manifests_flag_is_in_every_command_and_the_panel() {
    let acme = with_linter();
    for command in ["list", "list --json", "docs", "schema", "explain Lint_On_Edit"] {
        acme.run(command).cleanly().prints("lint-on-edit").prints("Runs the linter");
    }
    acme.run("settings").prints("experimental.lint-on-edit = off");
    acme.run("is-enabled lint-on-edit").exits(1);
    acme.run("enable lint-on-edit").cleanly();
    acme.run("is-enabled lint-on-edit").cleanly();
    acme.run("doctor").cleanly();
    acme.run("set lint-on-edit off").cleanly();
    assert_eq!(acme.run("get lint-on-edit").stdout, "false\n");
    acme.run("reset lint-on-edit").cleanly().prints("removed");
    acme.run_with(&[("ACME_X_LINT_ON_EDI", "1")], "doctor").exits(1).prints("LINT_ON_EDIT");
    assert!(drawn(&mut ExperimentsPanel::new(&acme.registry()), 100, 40).contains("Lint on edit"));
}

#[test]
fn every_source_sets_a_manifests_flag() {
    let acme = with_linter();
    let explain = "explain lint-on-edit --json";
    assert_eq!(acme.run_with(&[("ACME_X_LINT_ON_EDIT", "1")], explain).verdict(), "on env");
    assert_eq!(acme.run_with(&[("ACME_X_ALL", "1")], explain).verdict(), "on master-env");
    assert_eq!(acme.run(&format!("--enable lint-on-edit {explain}")).verdict(), "on command-line");
    assert_eq!(acme.run("explain lint_daemon --engine lite --json").verdict(), "off engine");

    let project = acme.0.root.join("project");
    fs::create_dir_all(project.join(".git")).unwrap();
    let registry = acme.builder().directory(project).build().unwrap();
    assert_eq!(registry.set_in_project("lint-on-edit", "on").unwrap().source, Source::Project);
    registry.set_in_project("lint_daemon", "on").unwrap_err();

    write(&acme.0.root.join("policy/policy.toml"), "experimental.lint-on-edit = true");
    assert_eq!(acme.run(explain).verdict(), "on policy");
}

#[test]
fn jarvis_reads_flags_d_under_its_own_prefix() {
    let sandbox = Sandbox::new();
    write(&sandbox.home.join("flags.d/a.toml"), manifest("from-a-test", ""));
    let variables = [("JARVIS_CODE_EXPERIMENTAL_FROM_A_TEST", "1")];
    sandbox.run_with(&variables, "is-enabled from-a-test").cleanly();
    for shell in ["bash", "zsh", "fish"] {
        let mut command = sandbox.command(&format!("completions {shell} --offer="));
        command.reply_to(b"jarvis-flags enable fr").cleanly().prints("from-a-test");
    }
}

#[test]
fn a_broken_or_clashing_manifest_does_not_affect_the_others() {
    let cases = [
        ("[flags".to_owned(), "not valid TOML"),
        (String::new(), "declares no flags"),
        (format!("version = 2\n{}", manifest("x", "")), "format is unknown"),
        ("[flags.x]\ntitle = 'T'\ndefault = true".to_owned(), "no `description`"),
        (manifest("x", "stage = 'alpha'"), "`stage` is not valid"),
        (manifest("x", "engines = ['steam']"), "engines are not valid"),
        (manifest("x", "engines = []"), "engines are not valid"),
        (manifest("'x; y'", ""), "id is not valid"),
        (manifest("x", "requires = ['nothing']"), "which is no flag"),
        (manifest("x", "requires = ['y']") + &manifest("y", "requires = ['x']"), "leads back"),
        (manifest("x", "requires = ['index']").replace("false", "true"), "on by default"),
        (manifest("a", "") + &manifest("INDEX", ""), "flag `index` (tests"),
        (manifest("lint_on_edit", ""), "lint.toml:4) has the id"),
        (manifest("all", ""), "master switch"),
        (manifest("ACME_INDEX", ""), "has the variable `ACME_INDEX`"),
        (manifest("port", ""), "has the config key `port`"),
    ];
    let acme = with_linter();
    for (text, cause) in cases {
        acme.add_manifest("other.toml", &text);
        let registry = acme.builder().strict().load().unwrap();
        assert_eq!(plugin_ids(&registry), ["lint-on-edit", "lint_daemon"], "{text}");
        assert_eq!(registry.catalog().find_flag("index").unwrap(), &INDEX);
        let [warning] = &registry.diagnostics()[..] else { panic!("not one warning for {text}") };
        assert_eq!(warning.severity(), Severity::Warning);
        assert!(warning.message().contains(cause) && warning.fix().is_some(), "{warning}");
        assert!(warning.location().unwrap().path().unwrap().ends_with("other.toml"));
    }
    acme.run("enable lint-on-edit").exits(0).warns("other.toml");
}

#[test]
fn a_rejected_manifest_frees_its_names_and_manifests_that_need_it_are_rejected_too() {
    let acme = FullHost::new();
    acme.add_manifest("a.toml", manifest("x", "requires = ['nothing']") + &manifest("y", ""));
    acme.add_manifest("b.toml", manifest("x", ""));
    acme.add_manifest("c.toml", manifest("z", "requires = ['y']"));
    let registry = acme.registry();
    assert_eq!(plugin_ids(&registry), ["x"]);
    assert_eq!(registry.diagnostics().len(), 2);
}

#[test]
fn each_of_many_manifests_that_cannot_be_admitted_gets_its_own_warning() {
    let flag = |id: &str, needs: &str| RuntimeFlag::new(id, "T", "D.", false).requires([needs]);
    let mut builder = with_enabled(&[]).declare(flag("valid", "index"));
    for number in 0..300 {
        builder = builder
            .declare(flag(&format!("lone{number}"), "nothing"))
            .declare(flag("twin", "nothing"))
            .declare(flag(&format!("chain{number}"), &format!("chain{}", number + 1)))
            .declare(RuntimeFlag::new(format!("on{number}"), "T", "D.", true).requires(["index"]));
    }
    let registry = builder.build().unwrap();
    assert_eq!(plugin_ids(&registry), ["valid"]);
    assert_eq!(registry.diagnostics().len(), 1200);
}

#[test]
fn a_manifest_that_waited_for_a_name_still_meets_the_needs_of_a_later_one() {
    let acme = FullHost::new();
    acme.add_manifest("a.toml", manifest("x", "requires = ['index']").replace("false", "true"));
    acme.add_manifest("b.toml", manifest("x", "") + &manifest("y", ""));
    acme.add_manifest("c.toml", manifest("z", "requires = ['y']"));
    assert_eq!(plugin_ids(&acme.registry()), ["x", "y", "z"]);
}

#[test]
fn each_unknown_key_and_table_of_a_manifest_gets_a_warning() {
    let acme = FullHost::new();
    let text = "name = 'lint'\n".to_owned()
        + &manifest("x", "require = ['index']\ncolour = 1")
        + &manifest("y", "[flags.y.options]\na = 1")
        + &manifest("z", "").replace("[flags.", "[flag.");
    acme.add_manifest("a.toml", text);
    let registry = acme.registry();
    assert_eq!(plugin_ids(&registry), ["x", "y"]);
    let warnings = registry.diagnostics();
    let expected =
        ["key `name`", "key `require`", "key `colour`", "table `options`", "table `flag`"];
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|warning| warning.message())),
        expected.map(|what| format!("the {what} has no effect"))
    );
    assert_eq!(warnings[1].fix(), Some("did you mean `requires`?"));
    acme.run("is-enabled x").exits(1).warns("`require`").hides("`options`");
    acme.run("is-enabled z").exits(2).warns("did you mean `flags`?");

    let keys: String = (0..25).map(|number| format!("key{number} = 1\n")).collect();
    acme.add_manifest("a.toml", manifest("x", &keys));
    acme.run("list").exits(0).warns("`key19`").warns("5 more unknown keys");
}

#[test]
fn a_flag_that_is_missing_is_traced_to_the_manifests_that_may_declare_it() {
    let acme = FullHost::new();
    acme.add_manifest("needy.toml", manifest("x", "requires = ['nothing']") + &manifest("y", ""));
    acme.add_manifest("invalid.toml", manifest("z", "stage = 'alpha'"));
    acme.add_manifest("broken.toml", "[flags");
    for command in ["is-enabled", "get", "explain", "watch", "enable"] {
        let ask = |id: &str| acme.run(&format!("{command} {id}")).exits(2).warns("broken.toml");
        ask("y").warns("needy.toml").hides("invalid.toml");
        ask("z").warns("invalid.toml").hides("needy.toml");
    }
    assert_eq!(acme.run("is-enabled index").exits(1).stderr, "");
}

#[test]
fn a_manifest_cannot_name_its_variable_or_write_to_the_terminal() {
    let acme = FullHost::new();
    acme.add_manifest("a.toml", manifest("x", "env = 'PATH'").replace("'D.'", r#""\u001b[2J""#));
    let registry = acme.registry();
    let flag = registry.catalog().find_flag("x").unwrap();
    assert_eq!(flag.variable().unwrap(), "ACME_X_X");
    assert!(!flag.description().contains('\u{1b}'));
    assert_eq!(registry.diagnostics()[0].message(), "the key `env` has no effect");
}

#[test]
#[cfg(unix)]
fn only_visible_toml_files_are_manifests() {
    let acme = FullHost::new();
    for name in [".a.toml", "a.toml~", "README"] {
        acme.add_manifest(name, manifest("x", ""));
    }
    fs::create_dir(acme.0.home.join("flags.d/folder.toml")).unwrap();
    std::os::unix::fs::symlink("gone", acme.0.home.join("flags.d/link.toml")).unwrap();
    assert_eq!(plugin_ids(&acme.registry()), [""; 0]);
    acme.run("list").exits(0).warns("not a regular file").warns("a link to nothing");
}

#[test]
fn a_new_manifest_counts_from_the_next_load() {
    let acme = FullHost::new();
    let running = acme.registry();
    acme.add_manifest("a.toml", manifest("x", "").replace("false", "true"));
    running.reload().unwrap();
    let next = acme.registry();
    let flag = next.catalog().find_flag("x").unwrap();
    assert!(next.enabled(flag) && !running.enabled(flag));
    assert_eq!(plugin_ids(&running), [""; 0]);
}

#[test]
fn a_builder_declares_flags_at_run_time() {
    let flag = |id: &str| RuntimeFlag::new(id, "T", "D.", false);
    let registry = (with_enabled(&["late"]))
        .declare(flag("late").requires(["early"]))
        .declare(flag("early").env("EARLY_BIRD").stage(Stage::Stable))
        .declare(flag("thief").env("ACME_INDEX"))
        .variable("EARLY_BIRD", "1")
        .build()
        .unwrap();
    assert_eq!(plugin_ids(&registry), ["early", "late"]);
    assert_eq!(registry.enabled_ids(), ["early", "late"]);
    let [warning] = &registry.diagnostics()[..] else { panic!("not one warning") };
    assert_eq!(warning.problem(), Problem::Declaration);
    assert!(warning.message().starts_with("the flag `thief` is left out"), "{warning}");

    let late = registry.catalog().find_flag("late").unwrap();
    assert_eq!(late.variable().unwrap(), "ACME_X_LATE");
    registry.toggle(late, Toggle::Disable).unwrap();
    assert!(!registry.enabled(late));
}

/// The loads run in a child process, so that other tests' allocations are not counted.
#[test]
#[cfg(target_os = "linux")]
fn loading_the_same_manifests_10_000_times_does_not_grow_memory() {
    use jarvis_registry::{Engine, Host};

    use crate::support::{Run, child};

    static ENGINE: Engine = Engine::new("main");
    static SMALL: Host =
        Host::new("acme", &[&ENGINE]).home("ACME_HOME", ".acme").manifests("flags.d", "ACME_X_");
    child::act(|| {
        let home = std::env::current_dir().unwrap().join(".acme");
        let load = || {
            let registry = Registry::builder(&SMALL).variable("ACME_HOME", &home).build().unwrap();
            registry.catalog().find_flag("y").unwrap()
        };
        let kib = || -> u64 {
            let status = fs::read_to_string("/proc/self/status").unwrap();
            let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
            line.split_whitespace().nth(1).unwrap().parse().unwrap()
        };
        let (first, before) = (load(), kib());
        (0..10_000).for_each(|_| assert_eq!(load(), first));
        // If each load leaked even the smallest allocation, memory would grow by over 300 KiB.
        assert!(kib() < before + 200, "from {before} KiB to {} KiB", kib());
    });
    let acme = FullHost::new();
    acme.add_manifest("a.toml", manifest("x", "") + &manifest("y", "requires = ['x']"));
    child::command(&acme.0).reply().exits(0);
}
