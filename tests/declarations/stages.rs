//! What a flag's stage changes.

use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{Problem, Registry, Stage, Toggle};
use serde_json::json;

use crate::rollout::decisions::{on, rules};
use crate::support::full_host::{DUMP, FullHost, INDEX, JAIL, with_enabled};
use crate::support::snapshot::drawn;
use crate::support::{Sandbox, write};

#[test]
fn the_master_switch_turns_on_experimental_and_beta_flags_only() {
    let registry = with_enabled(&[]).variable("ACME_X_ALL", "1").build().unwrap();
    assert_eq!(registry.enabled_ids(), ["blur", "gpu", "index", "replace", "search"]);
    assert_eq!(registry.diagnostics(), []);
    let acme = FullHost::with_config("experimental.jail = false");
    let reply = acme.run_with(&[("ACME_X_ALL", "1")], "explain jail").cleanly();
    reply.prints("jail is off (source: config)").prints("since the flag is deprecated");
}

#[test]
fn the_list_leaves_out_an_internal_flag_until_it_is_set() {
    let acme = FullHost::new();
    for command in ["list", "list --json", "settings", "settings --json"] {
        acme.run_with(&[("ACME_X_ALL", "1")], command).cleanly().hides("dump").hides("DUMP");
    }
    acme.run("list").prints("jail").prints("wrap");
    acme.run_with(&[("ACME_DUMP", "0")], "list").cleanly().prints("dump");
    acme.run("disable dump").cleanly();
    acme.run("list").prints("dump");
}

#[test]
fn the_panel_offers_experimental_and_beta_flags_and_those_that_are_set() {
    let offered = |panel: &mut ExperimentsPanel| {
        let screen = drawn(panel, 100, 40);
        let titles = ["File index", "Quick search", "Frame dumps", "Soft wrap", "Old jail"];
        titles.into_iter().filter(|title| screen.contains(title)).collect::<Vec<_>>()
    };
    let registry = with_enabled(&[]).build().unwrap();
    let mut panel = ExperimentsPanel::new(&registry);
    assert_eq!(offered(&mut panel), ["File index", "Quick search"]);
    registry.toggle(&JAIL, Toggle::Disable).unwrap();
    assert_eq!(offered(&mut panel), ["File index", "Quick search", "Old jail"]);

    let registry = with_enabled(&["wrap"]).flag(&DUMP, true).build().unwrap();
    assert_eq!(
        offered(&mut ExperimentsPanel::new(&registry)),
        ["File index", "Quick search", "Frame dumps", "Soft wrap"]
    );
}

#[test]
fn turning_on_a_deprecated_or_internal_flag_warns() {
    let problems = |registry: Registry| {
        registry.diagnostics().iter().map(|found| found.problem()).collect::<Vec<_>>()
    };
    let all = with_enabled(&["dump", "jail", "wrap", "index"]).build().unwrap();
    assert_eq!(problems(all), [Problem::Internal, Problem::Deprecated]);
    assert_eq!(problems(with_enabled(&["jail"]).flag(&JAIL, false).build().unwrap()), []);

    let acme = FullHost::new();
    acme.run("--enable dump list").exits(0).warns("`dump` is internal");
    acme.run_with(&[("ACME_JAIL", "1")], "list").exits(0).warns("unset ACME_JAIL");
    acme.run("enable jail").exits(0).warns("config.toml:2: the flag `jail` is deprecated");
    acme.run("is-enabled jail").exits(0).warns("is deprecated");
    acme.run("disable jail").cleanly();
}

#[test]
fn explain_the_docs_and_the_schema_give_the_stage() {
    let acme = FullHost::new();
    let (docs, schema) = (acme.run("docs").stdout, acme.run("schema").json());
    for (id, stage) in [
        ("dump", "internal"),
        ("index", "experimental"),
        ("search", "beta"),
        ("wrap", "stable"),
        ("jail", "deprecated"),
    ] {
        assert_eq!(acme.run(&format!("explain {id} --json")).json()["stage"], stage);
        let row = format!("| `{id}` | `ACME_{}` | off | {stage} |", id.to_uppercase());
        assert!(docs.contains(&row), "{docs}");
        let entry = &schema["properties"]["experimental"]["properties"][id];
        assert_eq!(entry["x-stage"], stage);
        assert_eq!(entry["deprecated"], json!((stage == "deprecated").then_some(true)));
    }
}

#[test]
fn a_flag_that_names_no_stage_is_experimental() {
    assert_eq!(INDEX.stage(), Stage::Experimental);
    assert_eq!(Sandbox::new().run("explain tower --json").json()["stage"], "experimental");
}

#[test]
fn the_list_gives_each_flags_stage_as_json() {
    let list = FullHost::new().run("list --json").json();
    let search = list.as_array().unwrap().iter().find(|flag| flag["id"] == "search").unwrap();
    assert_eq!(search["stage"], "beta");
}

#[test]
fn a_kill_does_not_bring_an_internal_flag_into_the_list_or_the_panel() {
    let acme = FullHost::with_config("rollout.url = 'rules.json'");
    write(&acme.0.home.join("rules.json"), rules(&[on("dump.kill")]));
    acme.run("rollout refresh").exits(0);
    assert_eq!(acme.run("explain dump --json").verdict(), "off kill-switch");
    for command in ["list", "list --json", "settings"] {
        acme.run(command).cleanly().hides("dump").hides("DUMP");
    }
    let screen = drawn(&mut ExperimentsPanel::new(&acme.registry()), 100, 40);
    assert!(screen.contains("File index") && !screen.contains("Frame dumps"), "{screen}");
    acme.run("enable dump").exits(0);
    acme.run("list").prints("dump");
}
