//! The layers below the user's file: drop-ins, the system's defaults and a host's named defaults.

use std::fs;

use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{Engine, Host, Problem, Registry, Source, Toggle};
use serde_json::json;

use crate::panel::widget::keys;
use crate::rollout::decisions::{on, rules};
use crate::support::host::{self, KEY, SERVER, SUBAGENT_FORK, TIMEOUT, UPLOADS};
use crate::support::layers::{Kind, Layered};
use crate::support::snapshot::drawn;
use crate::support::{Sandbox, eventually, remove_folder, rename, start_record, write};

const FILES: [Kind; 3] = [Kind::DropIn, Kind::System, Kind::NamedDefaults];
const VALUES: &str = "tools.timeout = 5\nexperimental.subagent-fork = true";
const BROKEN: &str = "= =";

#[test]
fn a_host_reads_neither_drop_ins_nor_the_systems_file_unless_it_asks() {
    static MAIN: Engine = Engine::new("main");
    static PLAIN: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme").policy("acme");
    let sandbox = host::sandbox();
    write(&sandbox.home.join("config.d/a.toml"), BROKEN);
    write(&sandbox.root.join("policy/config.toml"), BROKEN);
    let builder = Registry::builder(&PLAIN).variable("ACME_HOME", &sandbox.home);
    let registry = builder.policy_folder(sandbox.root.join("policy")).build().unwrap();
    assert_eq!(registry.diagnostics(), []);
    assert_eq!(sandbox.builder().build_despite_files().unwrap().diagnostics().len(), 2);

    static SPARE: Engine = Engine::new("spare");
    static NO_FOLDER: Host = Host::new("acme", &[&SPARE]).system_defaults();
    assert_eq!(Registry::builder(&NO_FOLDER).build().unwrap_err().problem(), Problem::Declaration);
}

#[test]
fn jarvis_reads_drop_ins_and_the_systems_file() {
    let sandbox = Sandbox::new();
    write(&sandbox.home.join("config.d/a.toml"), "experimental.tower = true");
    write(&sandbox.root.join("policy/config.toml"), "mcp.tool_timeout_ms = 5");
    assert_eq!(sandbox.run("explain tower --json").cleanly().verdict(), "on drop-in");
    let value = sandbox.registry().snapshot().get_by_name("mcp.tool_timeout_ms").unwrap();
    assert_eq!(value.unwrap().to_string(), "5");
}

#[test]
fn the_commands_and_the_log_name_the_file_and_the_user_may_change_its_values() {
    for kind in FILES {
        let layer = Layered::with(kind, VALUES);
        let (place, text) = (layer.place(), fs::read(&layer.path).unwrap());
        (layer.run("explain subagent-fork").cleanly())
            .prints(&format!("{place}:3"))
            .prints("`acme disable subagent-fork`");
        let status = layer.run("status --json").json();
        assert_eq!(status["settings"][0]["source"], kind.source());
        let file = json!({ "kind": kind.source(), "path": place, "remark": "" });
        assert!(status["files"].as_array().unwrap().contains(&file), "{status}");
        assert_eq!(layer.run("report --json").json()["settings"][0]["name"], "ACME_TIMEOUT");

        let logged = start_record(&layer.registry());
        for name in ["flag=subagent-fork", "setting=ACME_TIMEOUT"] {
            let is_line = |line: &String| line.contains(name) && line.contains("toml:");
            assert!(logged.iter().any(is_line), "{logged:#?}");
        }
        layer.run("disable subagent-fork").cleanly().hides("still");
        assert_eq!(layer.run("explain subagent-fork --json").verdict(), "off config");
        layer.run("reset subagent-fork").cleanly().prints(" is on");
        layer.run("set tools.timeout 7").cleanly().hides("But");
        layer.run("unset tools.timeout").prints(&format!("is 5 (source: {})", kind.source()));
        assert_eq!(fs::read(&layer.path).unwrap(), text);
    }
}

#[test]
fn the_panel_flips_the_value_that_a_file_gives_and_tells_of_a_broken_one() {
    for kind in FILES {
        let layer = Layered::with(kind, VALUES);
        let registry = layer.registry();
        let mut panel = ExperimentsPanel::new(&registry);
        keys("subagent-fork").for_each(|key| drop(panel.handle_key(key)));
        let screen = drawn(&mut panel, 200, 30);
        let row = screen.lines().find(|line| line.contains("[on ] Subagent fork"));
        assert!(row.is_some_and(|row| row.contains("set by ")), "{screen}");
        assert!(screen.contains(&format!("\n{:13}on  wins", kind.source())), "{screen}");
        assert!(!screen.contains("not valid TOML"));

        layer.write(BROKEN);
        registry.reload().unwrap_err();
        assert!(drawn(&mut panel, 200, 30).contains("not valid TOML"));
        keys(" \n").for_each(|key| drop(panel.handle_key(key)));
        assert_eq!(layer.sandbox.config_text(), "[experimental]\nsubagent-fork = false\n");
    }
}

#[test]
fn a_running_process_follows_a_file_that_appears_breaks_and_goes() {
    for kind in FILES {
        let layer = Layered::new(kind);
        let registry = layer.registry();
        let _watcher = registry.watch().unwrap();
        let becomes = |step: &str, values: (u64, bool)| {
            eventually(&format!("{kind:?}: {step}"), || {
                let snapshot = registry.snapshot();
                (snapshot.get(&TIMEOUT), snapshot.ensure_readable().is_err()) == values
            });
        };
        let (folder, away) = (layer.path.parent().unwrap(), layer.sandbox.root.join("away"));
        layer.write(VALUES);
        becomes("it appears with its folder", (5, false));
        // Replace the file with a rename. A write would empty it first, and the empty file could
        // become the last good version.
        write(&away, BROKEN);
        rename(&away, &layer.path);
        becomes("it breaks", (5, true));
        layer.write("tools.timeout = 6");
        becomes("it is mended", (6, false));
        rename(&layer.path, &layer.path.with_extension("off"));
        becomes("it is renamed away", (60, false));
        rename(&layer.path.with_extension("off"), &layer.path);
        becomes("it is back", (6, false));
        rename(folder, &away);
        becomes("its folder is renamed away", (60, false));
        rename(&away, folder);
        becomes("its folder is back", (6, false));
        remove_folder(folder);
        becomes("its folder is removed", (60, false));
    }
}

#[test]
fn cached_kills_stay_while_the_file_with_the_url_is_broken() {
    for kind in FILES {
        let layer = Layered::with(kind, "rollout.url = 'rules.json'");
        write(&layer.path.with_file_name("rules.json"), rules(&[on("subagent-fork.kill")]));
        layer.run("enable subagent-fork").cleanly();
        layer.run("rollout refresh").cleanly();
        let running = layer.registry();
        layer.write(BROKEN);
        running.reload().unwrap_err();
        running.toggle(&host::TOWER, Toggle::Enable).unwrap();
        assert_eq!(running.explain(&SUBAGENT_FORK).unwrap().source(), Source::KillSwitch);
        fs::remove_file(&layer.path).unwrap();
        assert!(layer.registry().enabled(&SUBAGENT_FORK));
    }
}

#[test]
fn a_folder_that_cannot_be_listed_keeps_its_last_known_drop_ins() {
    let sandbox = host::with_config("experimental.subagent-fork = true");
    let folder = sandbox.home.join("config.d");
    write(&sandbox.home.join("rules.json"), rules(&[on("subagent-fork.kill")]));
    let url = format!("rollout.url = '{}'", sandbox.home.join("rules.json").display());
    write(&folder.join("a.toml"), url + "\ntools.timeout = 5");
    write(&folder.join("b.toml"), "rollout.id = 'desk-7'");
    sandbox.run("rollout refresh").cleanly();

    let running = sandbox.registry();
    remove_folder(&folder);
    write(&folder, "a file in the folder's place");
    running.reload().unwrap_err();
    assert_eq!(running.get(&TIMEOUT), 5);
    let snapshot = running.snapshot();
    assert_eq!(snapshot.explain(&SUBAGENT_FORK).unwrap().source(), Source::KillSwitch);
    assert_eq!(snapshot.rollout().unwrap().id.as_deref(), Some("desk-7"));
    sandbox.builder().build().unwrap_err();
}

#[test]
fn only_visible_toml_files_are_drop_ins() {
    let sandbox = host::sandbox();
    for name in [".hidden.toml", "a.toml.bak", "README", "inner/a.toml"] {
        write(&sandbox.home.join("config.d").join(name), BROKEN);
    }
    sandbox.run("status").cleanly().hides("drop-in");
}

#[test]
fn endpoints_in_defaults_get_stored_keys_and_keys_in_defaults_go_to_no_variables_endpoint() {
    let may_send = |registry: Registry| {
        let snapshot = registry.snapshot();
        let [key, server] = [KEY.info(), SERVER.info()].map(|own| snapshot.explain_setting(own));
        key.unwrap().may_be_sent_to(server.unwrap())
    };
    for kind in FILES {
        let layer = Layered::with(kind, "server.url = 'https://a.test'");
        write(&layer.sandbox.config, "server.key = 'plain old words'");
        assert!(may_send(layer.registry()));

        let layer = Layered::with(kind, "server.key = 'plain old words'");
        let builder = layer.builder().variable("ACME_SERVER", "https://b.test");
        assert!(!may_send(builder.build().unwrap()));
    }
}

#[test]
fn a_setting_falls_back_to_a_value_from_any_file_of_defaults() {
    for kind in FILES {
        let layer = Layered::with(kind, "server.url = 'https://a.test'");
        assert_eq!(layer.registry().get(&UPLOADS).as_deref(), Some("https://a.test"), "{kind:?}");
    }
}

#[test]
fn the_users_own_file_is_not_also_the_systems_or_a_drop_in() {
    for kind in [Kind::System, Kind::DropIn] {
        let layer = Layered::with(kind, "[[permission.rules]]\ndecision = 'deny'");
        assert_eq!(layer.registry().diagnostics().len(), 1);
        assert_eq!(layer.builder().config_path(&layer.path).build().unwrap().diagnostics(), []);
    }
}

#[cfg(unix)]
#[test]
fn doctor_warns_of_a_file_or_a_folder_that_others_can_write() {
    use crate::support::set_mode;

    for kind in [Kind::DropIn, Kind::System] {
        let layer = Layered::with(kind, VALUES);
        let is_reported = |path: &std::path::Path| {
            let found = layer.run("doctor --json").json();
            let mut found = found.as_array().unwrap().iter();
            found
                .any(|own| own["problem"] == "exposed" && own["location"] == path.to_str().unwrap())
        };
        for (path, mode) in [(&*layer.path, 0o644), (layer.path.parent().unwrap(), 0o755)] {
            set_mode(path, mode);
            // The system's file must also belong to root.
            let has_wrong_owner = kind == Kind::System && !rustix::process::geteuid().is_root();
            assert_eq!(is_reported(path), has_wrong_owner);
            set_mode(path, mode | 0o002);
            assert!(is_reported(path));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_config_gets_the_advice_to_use_a_drop_in_and_following_it_works() {
    use crate::support::set_mode;

    let text = "tools.timeout = 5\n[[permission.rules]]\ndecision = 'deny'";
    for is_linked in [false, true] {
        let sandbox = host::with_config(text);
        let store = sandbox.root.join("store");
        set_mode(&sandbox.config, 0o444);
        if is_linked {
            fs::create_dir(&store).unwrap();
            fs::rename(&sandbox.config, store.join("config.toml")).unwrap();
            std::os::unix::fs::symlink(store.join("config.toml"), &sandbox.config).unwrap();
            set_mode(&store, 0o555);
        }
        sandbox.run("doctor").prints("config.d").prints("does not declare").hides("chmod");
        sandbox.run("enable tower").exits(2).warns("config.d").hides("chmod");

        fs::create_dir(sandbox.home.join("config.d")).unwrap();
        fs::rename(&sandbox.config, sandbox.home.join("config.d/shared.toml")).unwrap();
        sandbox.run("enable tower").exits(0).warns("`permission` is not read from this file");
        sandbox.run("get tools.timeout").prints("5");
        if is_linked {
            // Make the folder writable again, so that the sandbox can be removed.
            set_mode(&store, 0o755);
        }
    }
}
