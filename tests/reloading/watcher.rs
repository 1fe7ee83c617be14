//! Changes by other processes and editors reach a running registry.

use std::fs;
use std::time::Duration;

use crate::reloading::toggles_and_subscribers::listen;
use crate::support::host::{self, SUBAGENT_FORK};
use crate::support::{Sandbox, eventually, remove_folder, rename, write};

const ON: &str = "[experimental]\nsubagent-fork = true\n";

/// Runs each step, and waits for the registry to see it. The flag starts off, and each step must
/// flip it.
#[track_caller]
fn assert_each_is_seen(sandbox: &Sandbox, steps: &[&dyn Fn()]) {
    let registry = sandbox.registry();
    let _watcher = registry.watch().unwrap();
    for (number, step) in steps.iter().enumerate() {
        step();
        eventually(&format!("step {number} is seen"), || {
            registry.enabled(&SUBAGENT_FORK) == (number % 2 == 0)
        });
    }
}

#[test]
fn another_process_reaches_a_subscriber_through_a_home_that_did_not_exist() {
    let sandbox = host::sandbox();
    let home = sandbox.root.join("a/b/c");
    let registry = sandbox.builder().variable("ACME_HOME", &home).build().unwrap();
    let (_watcher, (_subscription, changes)) = (registry.watch().unwrap(), listen(&registry));
    for (command, change) in [
        ("enable", "false→true config"),
        ("reset", "true→false default"),
        ("enable", "false→true config"),
    ] {
        sandbox
            .run_with(&[("ACME_HOME", home.to_str().unwrap())], &format!("{command} subagent-fork"))
            .exits(0);
        assert_eq!(
            changes.recv_timeout(Duration::from_secs(30)).unwrap(),
            format!("subagent-fork {change}")
        );
    }
}

#[test]
fn every_way_that_an_editor_saves_is_seen() {
    let sandbox = host::with_config("");
    let (config, other) = (&sandbox.config, &sandbox.root.join("other"));
    assert_each_is_seen(
        &sandbox,
        &[
            &|| write(config, ON),
            &|| write(config, ""),
            &|| {
                write(other, ON);
                rename(other, config);
            },
            &|| fs::remove_file(config).unwrap(),
            &|| write(config, ON),
            &|| remove_folder(&sandbox.home),
            &|| write(config, ON),
            &|| rename(&sandbox.home, other),
            &|| rename(other, &sandbox.home),
            &|| {
                remove_folder(&sandbox.home);
                write(config, "");
            },
            &|| write(config, ON),
        ],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_that_is_removed_while_in_use_or_moved_with_its_parent_is_followed() {
    let sandbox = host::sandbox();
    let (parent, home) = (sandbox.root.join("a"), sandbox.root.join("a/b/home"));
    let config = home.join("config.toml");
    write(&config, ON);
    let registry = sandbox.builder().variable("ACME_HOME", &home).build().unwrap();
    let _watcher = registry.watch().unwrap();
    let becomes =
        |on: bool| eventually("the change is seen", || registry.enabled(&SUBAGENT_FORK) == on);

    // This keeps the folder open, as a shell does with its current folder.
    let _in_use = fs::File::open(&home).unwrap();
    fs::remove_file(&config).unwrap();
    becomes(false);
    fs::remove_dir(&home).unwrap();
    write(&config, ON);
    becomes(true);

    rename(&parent, &sandbox.root.join("aside"));
    becomes(false);
    write(&config, ON);
    becomes(true);
}

/// This cannot happen on Windows, which refuses to move a folder that contains a watched folder.
#[cfg(target_os = "linux")]
#[test]
fn a_project_that_is_moved_aside_and_made_again_is_followed() {
    let checkout = crate::sources::project::Checkout::new(Some(ON));
    checkout.run("project trust").exits(0);
    let directory = checkout.root.join("src");
    let registry = checkout.sandbox.builder().directory(&directory).build().unwrap();
    let _watcher = registry.watch().unwrap();
    for aside in ["first", "second"] {
        rename(&checkout.root, &checkout.sandbox.root.join(aside));
        eventually("the project goes", || !registry.enabled(&SUBAGENT_FORK));
        // The project comes back as if from an archive: it has no `.git`, and its config file is
        // written last.
        fs::create_dir_all(&directory).unwrap();
        write(&checkout.file, ON);
        eventually("the new one applies", || registry.enabled(&SUBAGENT_FORK));
    }
}

#[cfg(unix)]
#[test]
fn changes_behind_and_to_symbolic_links_are_seen() {
    let sandbox = host::sandbox();
    let at = |name: &str| sandbox.root.join(name);
    let link = |target: &str, name: &str| {
        std::os::unix::fs::symlink(target, at("new-link")).unwrap();
        fs::rename(at("new-link"), at(name)).unwrap();
    };
    write(&at("dotfiles/acme.toml"), "");
    fs::create_dir(at("real-home")).unwrap();
    link("real-home", ".acme");
    link("../dotfiles/acme.toml", "real-home/config.toml");
    assert_each_is_seen(
        &sandbox,
        &[
            &|| write(&at("dotfiles/acme.toml"), ON),
            &|| _ = sandbox.run("disable subagent-fork"),
            &|| write(&at("dotfiles/acme.toml"), ON),
            &|| {
                write(&at("elsewhere/acme.toml"), "");
                link("../elsewhere/acme.toml", "real-home/config.toml");
            },
            &|| write(&at("elsewhere/acme.toml"), ON),
            &|| {
                fs::create_dir(at("second-home")).unwrap();
                link("second-home", ".acme");
            },
            &|| write(&at("second-home/config.toml"), ON),
        ],
    );
}

#[test]
fn a_broken_save_raises_a_diagnostic_until_it_is_fixed() {
    let sandbox = host::with_config(ON);
    let registry = sandbox.registry();
    let _watcher = registry.watch().unwrap();
    write(&sandbox.root.join("broken"), "[experimental");
    rename(&sandbox.root.join("broken"), &sandbox.config);
    eventually("the diagnostic", || registry.snapshot().ensure_readable().is_err());
    assert!(registry.enabled(&SUBAGENT_FORK));
    write(&sandbox.config, ON);
    eventually("the diagnostic goes", || registry.diagnostics().is_empty());
}

#[test]
fn a_dropped_watcher_reloads_no_more() {
    let sandbox = host::with_config("");
    let (stopped, running) = (sandbox.registry(), sandbox.registry());
    drop(stopped.watch().unwrap());
    let _watcher = running.watch().unwrap();
    for (text, on) in [(ON, true), ("", false), (ON, true)] {
        write(&sandbox.config, text);
        eventually("the running one reloads", || running.enabled(&SUBAGENT_FORK) == on);
    }
    assert!(!stopped.enabled(&SUBAGENT_FORK));
}

#[test]
fn a_subscriber_that_blocks_holds_up_no_value_and_misses_no_change() {
    let sandbox = host::with_config("");
    let (registry, gate) = (sandbox.registry(), std::sync::Arc::new(std::sync::Mutex::new(())));
    let (closed, inner) = (gate.lock().unwrap(), gate.clone());
    let _blocker = registry.subscribe(move |_| drop(inner.lock()));
    let (_watcher, (_subscription, changes)) = (registry.watch().unwrap(), listen(&registry));
    for (text, on) in [(ON, true), ("# off", false), (ON, true)] {
        write(&sandbox.config, text);
        eventually("the value is current", || registry.enabled(&SUBAGENT_FORK) == on);
    }
    drop(closed);
    assert_eq!(changes.iter().take(3).filter(|change| change.contains("→true")).count(), 2);
}

#[test]
fn saves_in_quick_succession_do_not_delay_the_reload() {
    let sandbox = host::with_config("");
    let registry = sandbox.registry();
    let _watcher = registry.watch().unwrap();
    for (text, on) in [(ON, true), ("# off", false), (ON, true)] {
        eventually("the value is current", || {
            fs::write(&sandbox.config, text).unwrap();
            registry.enabled(&SUBAGENT_FORK) == on
        });
    }
}
