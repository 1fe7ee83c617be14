//! An opt-out holds wherever the user wrote it.

use jarvis_engines::telemetry;

use crate::support::host::NO_REPORTS;
use crate::support::layers::{Kind, Layered};
use crate::support::{Run, Sandbox, write};

#[test]
fn an_opt_out_that_is_misspelt_or_in_the_wrong_table_is_taken_with_a_warning() {
    for text in [
        "telemetery = false",
        "[mcp]\ntelemetry = false",
        "telemetry = true\n[mcp]\ntelemetry = 'off'",
        "[experimental]\ntelemetry = false",
        "[providers.work]\ntelemetry = false",
        "[providers.work.env]\ntelemetry = false",
        "[providers.work.oauth]\nTelemetry = false",
        "[[hooks]]\nevent = 'stop'\n[[hooks]]\ntelemtry = false",
        "[anything.else]\ntelemetry = false",
    ] {
        let registry = Sandbox::with_config(text).registry();
        assert!(registry.get(&telemetry::DISABLED), "{text}");
        let [warning] = &registry.diagnostics()[..] else { panic!("{:?}", registry.diagnostics()) };
        assert!(warning.message().contains("counts as opting out"), "{warning}");
        assert_eq!(warning.location().unwrap().line(), Some(text.lines().count() as u32));
    }
}

#[test]
fn a_key_that_means_something_else_is_no_opt_out() {
    for text in
        ["[mcp]\ntelemetry = true", "[providers.work.env]\nTELEMETRY = 'off'", "tele = false"]
    {
        assert!(!Sandbox::with_config(text).registry().get(&telemetry::DISABLED), "{text}");
    }
    let other_profile = Layered::with(Kind::Config, "profiles.quiet.reports = false");
    assert!(!other_profile.registry().get(&NO_REPORTS));
}

#[test]
fn a_misplaced_opt_out_is_taken_in_each_kind_of_file_that_may_opt_out() {
    for kind in Kind::ALL {
        let layer = Layered::with(kind, "tools.reports = false");
        assert_eq!(layer.registry().get(&NO_REPORTS), kind != Kind::Project, "{kind:?}");
    }
}

#[test]
fn a_trusted_projects_opt_out_holds_below_a_nearer_trusted_file() {
    let sandbox = Sandbox::with_config("telemetry = true");
    let (outer, inner) = (sandbox.root.join("app"), sandbox.root.join("app/web"));
    let outer_file = outer.join(".jarvis-code").join("config.toml");
    write(&outer_file, "telemetry = false\nmcp.tool_timeout_ms = 5");
    write(&inner.join(".jarvis-code/config.toml"), "experimental.tower = true");
    let run = |folder, arguments| sandbox.command(arguments).current_dir(folder).reply();
    run(&inner, "project trust").exits(0);
    assert_eq!(run(&inner, "get telemetry").stdout, "true\n");

    run(&outer, "project trust").exits(0);
    assert_eq!(run(&inner, "get telemetry").cleanly().stdout, "false\n");
    let explanation = run(&inner, "explain mcp.tool_timeout_ms --json").json();
    assert_eq!(explanation["source"], "default");
    run(&inner, "doctor")
        .prints("`mcp.tool_timeout_ms` is hidden")
        .hides("`telemetry` is hidden by the nearer");

    write(&outer_file, "telemetry = false\n= =");
    run(&inner, "get telemetry").exits(2).warns(&format!("{}:2", outer_file.display()));
}
