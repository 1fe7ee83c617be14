//! The events that a running host gets, and the values that it can pass to other programs.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use jarvis_registry::{Event, Overrides, Registry, Subscription, Toggle};
use serde_json::json;

use crate::support::full_host::{FullHost, GPU, JOBS, KEY, LITE, SEARCH, WAIT, with_enabled};
use crate::support::{Run, eventually, write};

struct Listener {
    heard: Receiver<Event>,
    _guard: Subscription,
}

impl Listener {
    fn to(registry: &Registry) -> Self {
        let (sender, heard) = mpsc::channel();
        Self { heard, _guard: registry.subscribe_all(move |event| _ = sender.send(event.clone())) }
    }

    /// Returns a short description of each event since the last call.
    fn new_events(&self) -> Vec<String> {
        let described = self.heard.try_iter().map(|event| match event {
            Event::Flag(change) => format!("{} {}", change.flag.id(), change.new),
            Event::Setting { old, new, .. } => {
                format!(
                    "{} {} to {}",
                    new.declaration().name(),
                    json!(old.value()),
                    json!(new.value())
                )
            }
            Event::RestartPending { flag, pending, .. } => format!("{} {pending:?}", flag.id()),
            Event::FileBroken(error) => format!("broken at {:?}", error.location().unwrap().line()),
            Event::FileFixed(path) => format!("fixed {}", path.file_name().unwrap().display()),
            other => panic!("{other:?}"),
        });
        described.collect()
    }
}

#[test]
fn a_setting_is_reported_when_its_value_changes() {
    let acme = FullHost::new();
    let registry = acme.registry();
    let (listener, (sender, typed)) = (Listener::to(&registry), mpsc::channel());
    let guard = registry.subscribe_setting(&WAIT, move |wait| sender.send(wait).unwrap());

    registry.set("tools.wait", "30s").unwrap();
    assert_eq!(listener.new_events(), [""; 0]);
    registry.set("tools.wait", "2s").unwrap();
    write(&acme.0.config, "jobs = 3");
    registry.reload().unwrap();
    assert_eq!(
        listener.new_events(),
        [r#"ACME_WAIT "30s" to "2s""#, "ACME_JOBS 1 to 3", r#"ACME_WAIT "2s" to "30s""#]
    );
    drop(guard);
    registry.set("tools.wait", "3s").unwrap();
    assert_eq!(Vec::from_iter(typed.try_iter()), [2, 30].map(Duration::from_secs));
}

#[test]
fn a_session_hears_only_of_its_own_values() {
    let registry = with_enabled(&[]).build().unwrap();
    let session = registry.for_session(&Overrides::new().set("jobs", "8")).unwrap();
    let listener = Listener::to(&session);
    registry.set("jobs", "2").unwrap();
    registry.set("heat", "1.5").unwrap();
    assert_eq!(listener.new_events(), ["ACME_HEAT 0.5 to 1.5"]);
}

#[test]
fn a_changed_secret_is_reported_masked() {
    let registry = with_enabled(&[]).build().unwrap();
    registry.set("server.key", "first words").unwrap();
    let listener = Listener::to(&registry);
    registry.set("server.key", "second words").unwrap();
    let event = format!("{:?}", listener.heard.try_recv().unwrap());
    assert!(event.contains("server.key") && !event.contains(" words"), "{event}");
}

#[test]
fn a_restart_is_reported_when_it_becomes_pending_and_when_it_no_longer_is() {
    let registry = with_enabled(&["blur"]).build().unwrap();
    let listener = Listener::to(&registry);
    registry.toggle(&GPU, Toggle::Enable).unwrap();
    assert_eq!(listener.new_events(), ["blur Some(true)", "gpu Some(true)"]);
    registry.reload().unwrap();
    registry.toggle(&GPU, Toggle::Reset).unwrap();
    assert_eq!(listener.new_events(), ["blur None", "gpu None"]);
}

#[test]
fn a_file_is_reported_once_when_it_breaks_and_once_when_it_is_fixed() {
    let acme = FullHost::with_config("jobs = 2");
    let registry = acme.registry();
    let listener = Listener::to(&registry);
    for broken in ["\n[jobs", "\njobs = 0"] {
        write(&acme.0.config, broken);
        registry.reload().unwrap_err();
        registry.reload().unwrap_err();
        assert_eq!(listener.new_events(), ["broken at Some(2)"]);
        assert_eq!(registry.get(&JOBS), 2);
        write(&acme.0.config, "jobs = 2");
        registry.reload().unwrap();
        assert_eq!(listener.new_events(), ["fixed config.toml"]);
    }
}

#[test]
fn the_watcher_reports_what_another_process_saves() {
    let acme = FullHost::with_config("jobs = 2");
    let registry = acme.registry();
    let (listener, _watcher) = (Listener::to(&registry), registry.watch().unwrap());
    acme.run("set jobs 5").cleanly();
    eventually("the event", || listener.new_events() == ["ACME_JOBS 2 to 5"]);
}

#[test]
fn explanations_serialize_as_the_commands_print_them() {
    let acme =
        FullHost::with_config("tools.wait = '2s'\nserver.key = 'mine'\nexperimental.search = true");
    let snapshot = acme.registry().snapshot();
    assert_eq!(json!(snapshot.explain(&SEARCH)), acme.run("explain search --json").json());
    for (setting, value) in [(WAIT.info(), "2s"), (KEY.info(), "[REDACTED]")] {
        let own = json!(snapshot.explain_setting(setting));
        assert_eq!(own["value"], value);
        assert_eq!(own, acme.run(&format!("settings {} --json", setting.name())).json());
    }
}

#[test]
fn child_variables_reproduce_the_flags_whatever_the_childs_file_and_master_switch_say() {
    let child = FullHost::with_config("[experimental]\nindex = false\nwrap = true\ngpu = true");
    let running = with_enabled(&["index", "search"]).build().unwrap();
    running.toggle(&GPU, Toggle::Enable).unwrap();
    let session = running.for_session(&Overrides::new().enable("replace")).unwrap();
    let lite = with_enabled(&["gpu", "wrap"]).engine(&LITE).build().unwrap();
    for (registry, ids, gpu_source) in [
        (running, &["index", "search"][..], "env"),
        (session, &["index", "replace", "search"], "env"),
        (lite, &["wrap"], "engine"),
    ] {
        let mut command = child.command("list --json");
        command.env("ACME_X_ALL", "1").env("ACME_LITE", "1").envs(registry.child_variables());
        let list = command.reply().cleanly().json();
        let rows = || list.as_array().unwrap().iter();
        let enabled = rows().filter(|row| row["enabled"] == true).map(|row| &row["id"]);
        assert_eq!(json!(Vec::from_iter(enabled)), json!(ids));
        assert_eq!(rows().find(|row| row["id"] == "gpu").unwrap()["source"], gpu_source);
    }
}
