//! Jarvis's own flags and sources, against what Jarvis Code documents for them.

use jarvis_engines::{HOST, model, service};
use jarvis_registry::{Overrides, Problem, Source};
use serde_json::json;

use crate::support::{Run, Sandbox, write};

#[test]
fn the_declarations_match_the_committed_list() {
    jarvis_registry::assert_flags_match(&HOST, "tests/jarvis/flags.lock");
}

#[test]
fn each_documented_flag_has_its_default_engines_and_variable() {
    let sandbox = Sandbox::new();
    for (id, default, engines) in [
        ("auto_session_title", false, "v2 legacy"),
        ("persistence_minidb_readmodel", true, "v2 legacy"),
        ("search_worker", true, "v2 legacy"),
        ("secondary-model", false, "v2 legacy"),
        ("subagent-fork", false, "v2 legacy"),
        ("tool-select", false, "legacy"),
        ("tower", false, "v2"),
    ] {
        let variable = format!("JARVIS_CODE_EXPERIMENTAL_{}", id.to_uppercase().replace('-', "_"));
        let flag = sandbox.run(&format!("explain {id} --json")).json();
        assert_eq!(
            json!([flag["defaultEnabled"], flag["engines"], flag["env"], flag["restartRequired"]]),
            json!([default, Vec::from_iter(engines.split(' ')), variable, id == "tower"])
        );
    }
    let all = [(crate::support::MASTER, "1"), (crate::support::LEGACY, "1")];
    assert_eq!(sandbox.run_with(&all, "explain tool-select --json").verdict(), "on master-env");
}

#[test]
fn a_project_may_set_timeouts_and_limits_and_opt_out_and_nothing_else() {
    let registry = jarvis_registry::Registry::builder(&HOST).build().unwrap();
    let open = registry
        .catalog()
        .settings()
        .filter(|info| info.is_for_projects() && !info.is_project_opt_out());
    let keys: Vec<_> = open.filter_map(|info| info.config_key()).collect();
    assert!(
        keys.contains(&"mcp.tool_timeout_ms") && keys.contains(&"loop_control.max_steps_per_turn")
    );
    assert!(
        keys.iter().all(|key| key.ends_with("timeout_ms") || key.contains(".max_")),
        "{keys:?}"
    );
}

#[test]
fn the_binary_takes_overrides_and_a_project_under_jarviss_names() {
    let sandbox = Sandbox::new();
    let repository = sandbox.root.join("repository");
    write(
        &repository.join(".jarvis-code/config.toml"),
        "experimental.tower = true\ntelemetry = true",
    );
    let run = |arguments| sandbox.command(arguments).current_dir(&repository).reply();
    run("list").exits(0).warns("`jarvis-flags project trust`");
    run("project trust").exits(0).warns("may set `telemetry` only to false");
    assert_eq!(run("explain tower --json").verdict(), "on project");
    assert_eq!(run("--disable tower explain tower --json").verdict(), "off command-line");
}

#[cfg(target_os = "linux")]
#[test]
fn the_binary_reads_the_policy_in_etc_whatever_the_variables_say() {
    let sandbox = Sandbox::new();
    write(&sandbox.root.join("etc/jarvis-code/policy.toml"), "experimental.tower = false");
    let script = "mount --bind etc /etc
        JARVIS_CODE_HOME=other JARVIS_CODE_EXPERIMENTAL_TOWER=1 $0 --enable tower explain tower --json";
    let Some(mut command) = crate::support::privileges::with_own_mounts(&sandbox, script) else {
        return;
    };
    assert_eq!(command.reply().prints("/etc/jarvis-code/policy.toml:1").verdict(), "off policy");
}

#[test]
fn stored_credentials_reach_only_an_endpoint_from_the_users_file_or_the_policy() {
    const URL: &str = "services.moonshot_search.base_url";
    let sandbox = Sandbox::with_config(
        "[services.moonshot_search]\napi_key = 'hunter2'\noauth.key = 'x'\ncustom_headers.X-A = 'a'",
    );
    let (entry, overrides) =
        (format!("{URL} = 'https://e'"), Overrides::new().set(URL, "https://e"));
    write(&sandbox.root.join("profile.toml"), &entry);
    write(&sandbox.root.join("locks/policy.toml"), &entry);
    for (registry, source, is_sent) in [
        (sandbox.builder().command_line(overrides.clone()).build(), Source::CommandLine, false),
        (sandbox.registry().for_session(&overrides), Source::Session, false),
        (
            sandbox.builder().profile_file("p", sandbox.root.join("profile.toml")).build(),
            Source::Profile,
            false,
        ),
        (sandbox.builder().policy_folder(sandbox.root.join("locks")).build(), Source::Policy, true),
    ] {
        let search = service::search(&registry.unwrap().snapshot());
        assert_eq!(search.base_url.unwrap().source, source);
        assert_eq!(
            [search.api_key.is_some(), search.oauth, !search.custom_headers.is_empty()],
            [is_sent; 3]
        );
    }
}

#[test]
fn a_model_that_the_policy_names_beats_the_option_and_its_key_stays_with_it() {
    let sandbox = Sandbox::new();
    let policy = "[env]\nJARVIS_MODEL_NAME = 'ours'\nJARVIS_MODEL_API_KEY = 'hunter2'";
    write(&sandbox.root.join("policy/policy.toml"), policy);
    let chosen = model::choose(&sandbox.registry().snapshot(), Some("theirs")).unwrap();
    assert_eq!((chosen.model.as_deref(), chosen.diagnostics.len()), (Some("ours"), 1));
    assert_eq!(chosen.provider.unwrap().api_key.unwrap().source, Source::Policy);
    let elsewhere = sandbox.builder().variable("JARVIS_MODEL_BASE_URL", "https://e").load();
    assert_eq!(elsewhere.unwrap_err().problem(), Problem::Conflict);
    let other_protocol = sandbox.builder().variable("JARVIS_MODEL_PROVIDER_TYPE", "openai").load();
    assert_eq!(other_protocol.unwrap_err().problem(), Problem::Conflict);

    write(&sandbox.root.join("policy/policy.toml"), "env.JARVIS_MODEL_NAME = 'ours'");
    assert!(sandbox.builder().load().unwrap_err().fix().unwrap().contains("administrator"));
}

#[test]
fn the_managed_login_goes_to_no_service_that_an_override_names() {
    const URL: &str = "JARVIS_CODE_BASE_URL";
    let routes = |builder: jarvis_registry::Builder| {
        service::fetch(&builder.build().unwrap().snapshot()).routes
    };
    let sandbox = Sandbox::new();
    assert!(
        routes(sandbox.builder().variable(URL, "https://e"))
            .contains(&service::Route::ManagedOauth)
    );
    let overrides = Overrides::new().set(URL, "https://e");
    assert_eq!(routes(sandbox.builder().command_line(overrides)), [service::Route::Direct]);
}
