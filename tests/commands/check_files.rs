//! `check` for policies, projects, config files and manifests.

use std::fs;

use jarvis_registry::{FileKind, Registry, RuntimeFlag};

use crate::rollout::decisions::{on, rules};
use crate::support::table_host;
use crate::support::{Reply, Sandbox, host, write};

const KINDS: [&str; 5] = ["policy", "project", "config", "manifest", "rules"];
const MANIFEST: &str =
    "[flags.mine]\ntitle = 'Mine'\ndescription = 'It is mine.'\ndefault = false\n";

fn check(sandbox: &Sandbox, kind: &str, text: &str) -> Reply {
    write(&sandbox.root.join("file"), text);
    sandbox.run(&format!("check {kind} file"))
}

/// Returns the location of each warning and error. Notes are left out.
fn problem_locations(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let json = sandbox.run(&format!("check {arguments} --json")).exits(1).json();
    let findings = json["findings"].as_array().unwrap().iter();
    let problems = findings.filter(|finding| finding["severity"] != "note");
    let places = problems.map(|finding| {
        assert!(finding["fix"].is_string(), "{finding}");
        finding["location"].as_str().unwrap().replace('\\', "/")
    });
    places.collect()
}

fn valid_file(kind: &str) -> String {
    match kind {
        "manifest" => MANIFEST.to_owned(),
        "rules" => rules(&[on("tower")]),
        _ => "[experimental]\ntower = false\n[mcp]\ntool_timeout_ms = 5000\n".to_owned(),
    }
}

#[test]
fn a_valid_file_passes_a_broken_one_exits_1_and_one_that_cannot_be_opened_exits_2() {
    let sandbox = Sandbox::new();
    for kind in KINDS {
        check(&sandbox, kind, &valid_file(kind)).cleanly().prints("No problems found.");
        check(&sandbox, kind, "\n[x").exits(1).prints("file:2:").prints("1 problem found.");
        sandbox.run(&format!("check {kind} missing")).exits(2).warns("missing: cannot open it");
    }
    sandbox.run("check config .").exits(2).warns("give the path of the file itself");
    assert!(!sandbox.home.exists());
}

#[test]
fn this_machines_files_and_variables_have_no_effect_and_nothing_is_written() {
    let sandbox = Sandbox::with_config("rollout.url = 'rules.json'\nmcp.tool_timeout_ms = 'x'");
    write(&sandbox.home.join("flags.d/mine.toml"), MANIFEST);
    write(&sandbox.home.join("config.d/broken.toml"), "[");
    let variables = [("JARVIS_CODE_EXPERIMENTAL_TOWER", "1"), ("JARVIS_LOG_LEVL", "x")];
    for kind in KINDS {
        write(&sandbox.root.join("file"), valid_file(kind));
        let reply = sandbox.run_with(&variables, &format!("check {kind} file"));
        reply.cleanly().prints("No problems found.");
    }
    assert_eq!(fs::read_dir(&sandbox.home).unwrap().count(), 3);

    let sandbox = host::sandbox();
    write(&sandbox.root.join("policy/policy.toml"), "[broken");
    check(&sandbox, "config", "experimental.tower = true").cleanly();
    check(&sandbox, "policy", "experimental.tower = true").cleanly();
}

#[test]
fn every_mistake_in_a_policy_is_listed_with_its_line() {
    let sandbox = Sandbox::new();
    let text = "telemetry = 'perhaps'\n\
                [experimental]\ntowre = false\nsearch_worker = 7\n\
                [env]\nJARVIS_CODE_HOME = '/x'\n\
                [rollout.context]\nos = 'linux'\n";
    write(&sandbox.root.join("p"), text);
    assert_eq!(problem_locations(&sandbox, "policy p"), ["p:1", "p:3", "p:4", "p:6", "p:8"]);
    check(&sandbox, "policy", "").exits(1).prints("is empty");
}

#[test]
fn a_policys_folder_is_checked_whole_and_one_without_a_policy_does_not_pass() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.root.join("etc")).unwrap();
    assert_eq!(problem_locations(&sandbox, "policy etc"), ["etc"]);
    write(&sandbox.root.join("etc/policy.toml"), "experimental.tower = false");
    sandbox.run("check policy etc").cleanly();
    write(&sandbox.root.join("etc/policy.d/a.toml"), "[broken");
    write(&sandbox.root.join("etc/policy.d/b.toml"), "experimental.towre = false");
    write(&sandbox.root.join("etc/config.toml"), "mcp.tool_timeout_ms = 'x'");
    assert_eq!(
        problem_locations(&sandbox, "policy etc"),
        ["etc/config.toml:1", "etc/policy.d/a.toml:1:8", "etc/policy.d/b.toml:1"]
    );
}

#[test]
fn a_projects_file_needs_no_trust_and_no_fix_would_change_another_file() {
    let sandbox = host::sandbox();
    let text = "server.url = 'x'\ntools.timeout = 0\nexperimental.towre = true\n";
    for (kind, places) in
        [("project", &["file:1", "file:2", "file:3"][..]), ("config", &["file:2", "file:3"])]
    {
        check(&sandbox, kind, text).prints("delete its line").hides("reset").hides("trust");
        assert_eq!(problem_locations(&sandbox, &format!("{kind} file")), places);
    }
}

#[test]
fn a_config_file_gets_the_hosts_own_checks_and_shows_no_secret() {
    let text = "default_model = 'large'\n\
                [providers.corp]\ntype = 'openai'\napi_kye = 'sk-0123456789abcdefghijklmn'\n\
                [models.lagre]\nprovider = 'corp'\nmodel = 'x'\n";
    let reply = check(&Sandbox::new(), "config", text).exits(1).hides("0123456789");
    reply.prints("`default_model` matches no table").prints("did you mean `api_key`?");
}

#[test]
fn every_profile_of_a_config_file_is_checked() {
    let sandbox = host::sandbox();
    let valid = "tools.timeout = 5\nprofiles.a.tools.timeout = 6\n";
    check(&sandbox, "config", valid).cleanly().prints("No problems found.");
    let text = "tools.timeout = 0\nprofiles.a.tools.timeout = 0\nprofiles.b.experimental.towre = 1";
    write(&sandbox.root.join("file"), text);
    assert_eq!(problem_locations(&sandbox, "config file"), ["file:1", "file:2", "file:3"]);
}

#[test]
fn a_manifest_is_checked_against_the_programs_flags_and_its_folders_other_manifests() {
    let sandbox = Sandbox::new();
    check(&sandbox, "manifest", &MANIFEST.replace("mine", "tower")).exits(1).prints("another id");
    let text = "[flags.a]\ntitle = 'A'\ndescripton = 'A.'\ndefault = 'perhaps'\n\
                [flags.b]\ntitle = 'B'\ndescription = 'B.'\ndefault = false\nstage = 'alpha'\n";
    write(&sandbox.root.join("m"), text);
    assert_eq!(problem_locations(&sandbox, "manifest m"), ["m:1", "m:3", "m:4", "m:9"]);

    write(&sandbox.root.join("d/a.toml"), MANIFEST.replace("mine", "more") + "requires = ['mine']");
    sandbox.run("check manifest d/a.toml").exits(1).prints("which is no flag");
    write(&sandbox.root.join("d/b.toml"), MANIFEST);
    sandbox.run("check manifest d").cleanly();
    check(&host::sandbox(), "manifest", MANIFEST).exits(2).warns("acme has no manifests");
}

#[test]
fn the_library_call_knows_the_flags_that_the_program_declares_at_run_time() {
    let sandbox = host::with_config("experimental.late = true");
    let builder = Registry::builder(&host::HOST).policy_text("cloud", "[broken");
    assert!(builder.clone().check_file(FileKind::Config, &sandbox.config).unwrap().has_problems());
    let builder =
        builder.declare(RuntimeFlag::new("late", "Late", "It is late.", false).env("LATE"));
    assert_eq!(builder.check_file(FileKind::Config, &sandbox.config).unwrap().findings, []);
}

#[test]
fn a_hosts_typed_table_is_read_as_its_type() {
    let sandbox = host::sandbox();
    let path = sandbox.root.join("file");
    write(&path, "style.width = 'wide'\nstyle.thmee = 'dark'\n");
    for kind in [FileKind::Config, FileKind::Policy] {
        let report = Registry::builder(&table_host::HOST).check_file(kind, &path).unwrap();
        let lines = report.findings.iter().map(|finding| finding.location().unwrap().line());
        assert_eq!(Vec::from_iter(lines), [Some(1), Some(2)], "{report:#?}");
    }
}

#[test]
fn a_policys_rules_and_its_files_that_are_not_read_are_checked() {
    let sandbox = Sandbox::new();
    let valid = "[policy]\ncontact = 'it@example.com'\nstages = ['stable']\n\
                 [policy.allow]\n'mcp.tool_timeout_ms' = { min = 1000, max = 2000 }\n";
    check(&sandbox, "policy", valid).cleanly();
    let text = "[policy.allow]\n'mcp.tool_timeout_ms' = { min = 9, max = 1 }\n'no.such.key' = []\n";
    write(&sandbox.root.join("etc/policy.toml"), text);
    let in_file = ["etc/policy.toml:2", "etc/policy.toml:3"];
    assert_eq!(problem_locations(&sandbox, "policy etc/policy.toml"), in_file);
    write(&sandbox.root.join("etc/policy.d/10-lock.conf"), "telemetry = false");
    let in_folder = problem_locations(&sandbox, "policy etc");
    assert_eq!(in_folder, [&["etc/policy.d/10-lock.conf"], &in_file[..]].concat());
}

#[test]
fn the_author_of_a_policy_is_not_told_to_ask_an_administrator() {
    for text in ["[", "", "mcp.tool_timeout_ms = 'x'"] {
        check(&Sandbox::new(), "policy", text).exits(1).hides("ask your administrator");
    }
}
