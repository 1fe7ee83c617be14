//! A host with its own file, table and folders.

use jarvis_registry::{Engine, Host, Registry, Toggle, flag};

use crate::support::{host, write};

static MAIN: Engine = Engine::new("main");
static QUILL: Host = Host::new("quill", &[&MAIN])
    .home("QUILL_HOME", "$XDG_CONFIG_HOME/quill")
    .log_folder("QUILL_LOGS", "$XDG_STATE_HOME/quill")
    .config_file("settings.toml")
    .flags_table("features")
    .master_switch("QUILL_ALL");

flag! {
    /// Lets the model run commands.
    static SHELL_TOOL = { id: "shell_tool", title: "Shell", env: "QUILL_SHELL_TOOL", default: true, engines: [MAIN] };
}

#[test]
fn flags_are_read_from_and_saved_to_the_hosts_own_file_and_table() {
    let sandbox = host::sandbox();
    let path = sandbox.root.join(".config/quill/settings.toml");
    write(&path, "[experimental]\nshell_tool = true\n[features]\nshell_tool = false\n");
    let registry = Registry::builder(&QUILL)
        .variable("HOME", &sandbox.root)
        .variable("USERPROFILE", &sandbox.root)
        .build()
        .unwrap();
    assert!(!registry.enabled(&SHELL_TOOL));
    assert_eq!(registry.diagnostics()[0].fix(), Some("move it under a line `[features]`"));
    write(&path, "# mine\n");
    registry.toggle(&SHELL_TOOL, Toggle::Disable).unwrap();
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        "# mine\n\n[features]\nshell_tool = false\n"
    );
    assert!(registry.catalog().settings().all(|info| !info.description().contains("config.toml")));
}

#[test]
fn a_flag_under_another_usual_table_is_not_silently_ignored() {
    host::with_config("[features]\ntower = true")
        .run("list")
        .warns("move it under a line `[experimental]`");
}

#[cfg(unix)]
#[test]
fn folders_follow_the_xdg_variables_unless_their_own_are_set() {
    for (variables, home, log) in [
        (&[][..], "/u/.config/quill", "/u/.local/state/quill/quill.log"),
        (
            &[("XDG_CONFIG_HOME", "/c"), ("XDG_STATE_HOME", "relative")],
            "/c/quill",
            "/u/.local/state/quill/quill.log",
        ),
        (&[("QUILL_HOME", "/h"), ("XDG_STATE_HOME", "/s")], "/h", "/s/quill/quill.log"),
        (&[("QUILL_LOGS", "~/l"), ("XDG_STATE_HOME", "/s")], "/u/.config/quill", "/u/l/quill.log"),
    ] {
        let builder = Registry::builder(&QUILL).variable("HOME", "/u").config_text("");
        let registry = variables
            .iter()
            .fold(builder, |builder, (name, value)| builder.variable(name, value))
            .build()
            .unwrap();
        assert_eq!(
            (registry.home().unwrap(), registry.log_path().unwrap()),
            (home.as_ref(), log.into())
        );
    }
}
