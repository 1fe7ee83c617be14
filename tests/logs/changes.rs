//! What the log says of each change.

use jarvis_registry::{Registry, Toggle};

use crate::support::full_host::FullHost;
use crate::support::{Run, Sandbox, child, start_record, write};

/// The messages, without the fields that say who made the change.
fn changes(sandbox: &Sandbox) -> Vec<String> {
    let without_actor = |line: &String| line.split(" program=").next().unwrap().to_owned();
    sandbox.messages().iter().map(without_actor).collect()
}

#[test]
fn a_save_writes_one_line_with_the_old_and_the_new_value() {
    let sandbox = Sandbox::with_config("[mcp]\nstartup_timeout_ms = 'hunter2'\n");
    let cases = [
        ("enable subagent-fork", "flag=subagent-fork action=enable old=(unset) new=true"),
        ("disable subagent-fork", "flag=subagent-fork action=disable old=true new=false"),
        ("reset subagent-fork", "flag=subagent-fork action=reset old=false new=(unset)"),
        ("enable tower", "old=(unset) new=true changed=true needs_restart=true file=config"),
        ("set mcp.tool_timeout_ms 5", "setting=mcp.tool_timeout_ms action=set old=(unset) new=5"),
        ("set mcp.tool_timeout_ms 7", "old=5 new=7 changed=true file=config"),
        ("set mcp.tool_timeout_ms 7", "old=7 new=7 changed=false"),
        ("--set mcp.tool_timeout_ms=1 set mcp.tool_timeout_ms 8", "decided_by=command-line"),
        ("unset mcp.tool_timeout_ms", "action=unset old=8 new=(unset)"),
        ("set mcp.startup_timeout_ms 1", "old=(invalid) new=1"),
        ("set telemetry false", "old=(unset) new=false"),
        ("set JARVIS_DISABLE_TELEMETRY false", "setting=telemetry action=set old=false new=true"),
        ("set thinking.effort low", "old=(unset) new=low"),
        (
            "set thinking.effort high",
            "setting=thinking.effort action=set old=low new=high changed=true",
        ),
        ("set models.a.max_output_size 5", "old=(unset) new=5"),
        (r#"set providers.work {type="openai"}"#, r#"old=(unset) new="{ type = openai }""#),
    ];
    for (done, (command, expected)) in cases.into_iter().enumerate() {
        sandbox.run(command).exits(0);
        let lines = changes(&sandbox);
        assert_eq!(lines.len(), done + 1, "{lines:#?}");
        assert!(lines[done].contains(expected), "{command}: {lines:#?}");
    }
}

#[test]
fn a_hosts_start_is_logged_with_its_flags_and_then_its_warnings() {
    let sandbox = Sandbox::with_config("[experimental]\ntower = true\nold_planner = true");
    let messages = start_record(&sandbox.registry());
    assert!(messages[0].starts_with("started  engine=v2 enabled="), "{messages:#?}");
    assert!(messages[0].contains("search_worker(default),tower(config) program="));
    assert!(messages[1].starts_with("unknown flag `old_planner`"));
}

#[test]
fn neither_value_of_a_secret_is_logged() {
    let sandbox = Sandbox::new();
    for key in ["services.brave.api_key", "providers.work.api_key"] {
        // These secrets are too short for the masker, so only the code that logs the change can
        // hide them.
        for secret in ["uno", "dos"] {
            sandbox.command(&format!("set {key} -")).reply_to(secret.as_bytes()).exits(0);
        }
    }
    let log = changes(&sandbox).join("\n");
    assert_eq!(log.matches(" old=").count(), 4, "{log}");
    assert!(!log.contains("uno") && !log.contains("dos"), "{log}");
}

#[test]
fn a_flag_that_follows_the_saved_one_gets_its_own_line() {
    let acme = FullHost::with_config("[experimental]\nsearch = true\n");
    acme.run("log write first").exits(0);
    acme.run("enable index").exits(0);
    assert_eq!(
        changes(&acme.0)[1..],
        [
            "flag changed  flag=search old=false new=true source=config",
            "flag toggled  flag=index action=enable old=(unset) new=true changed=true file=config",
        ]
    );
}

#[test]
fn a_running_host_logs_an_edit_by_hand_and_takes_the_old_value_from_the_disk() {
    child::act(|| {
        let registry = Registry::load(&jarvis_engines::HOST).unwrap();
        let _logs = registry.start_logs().unwrap();
        let config = registry.config_path().unwrap().to_owned();
        write(&config, "default_model = 'b'\n[mcp]\ntool_timeout_ms = 5\n");
        registry.reload().unwrap();
        write(&config, "default_model = 'b'\nmcp.tool_timeout_ms = 5\nexperimental.tower = true\n");
        registry.toggle(&jarvis_engines::tower::TOWER, Toggle::Disable).unwrap();
    });
    let sandbox = Sandbox::with_config("default_model = 'a'\n");
    child::command(&sandbox).reply().exits(0);
    assert_eq!(
        changes(&sandbox)[1..],
        [
            "setting changed  setting=JARVIS_MCP_TOOL_TIMEOUT_MS old=60000 new=5 source=config",
            "setting changed  setting=default_model old=a new=b source=config",
            "flag toggled  flag=tower action=disable old=true new=false changed=true file=config",
        ]
    );
}
