//! A file that counts and cannot be read stops the start, and a running process keeps its last good
//! version.

use jarvis_registry::Severity;

use crate::support::host::{self, NO_REPORTS, SEARCH_WORKER, TIMEOUT};
use crate::support::layers::{Kind, Layered};
use crate::support::write;

#[test]
fn a_syntax_error_in_any_kind_of_file_stops_the_start_and_every_command_that_needs_values() {
    for kind in Kind::ALL {
        let layer = Layered::with(kind, "= =");
        let place = format!("{}:2", layer.place());
        for outcome in [layer.builder().build(), layer.builder().load()] {
            let error = outcome.unwrap_err();
            assert_eq!(error.severity(), Severity::Error);
            assert!(error.to_string().starts_with(&place), "{kind:?}: {error}");
        }
        let user_file = std::fs::read(&layer.sandbox.config).ok();
        for command in [
            "list",
            "is-enabled tower",
            "get tools.timeout",
            "enable tower",
            "set tools.timeout 5",
            "unset tools.timeout",
            "project set tools.timeout 5",
            "rollout refresh",
            "log write hello",
        ] {
            layer.run(command).exits(2).warns(&place);
        }
        assert_eq!(std::fs::read(&layer.sandbox.config).ok(), user_file);
        layer.run("doctor").exits(1).prints(&place);
        for command in ["report", "log show", "log path", "project list"] {
            layer.run(command).exits(0);
        }
    }
}

#[test]
fn a_running_process_keeps_the_last_good_version_of_each_kind_of_file() {
    for kind in Kind::ALL.into_iter().filter(|kind| !kind.is_text()) {
        let layer = Layered::with(kind, "tools.timeout = 5\nexperimental.search_worker = false");
        let running = layer.registry();
        layer.write("= =");
        running.reload().unwrap_err();
        let values = (running.get(&TIMEOUT), running.enabled(&SEARCH_WORKER));
        assert_eq!((values, running.get(&NO_REPORTS)), ((5, false), false), "{kind:?}");
        layer.write("tools.timeout = 6");
        running.reload().unwrap();
        assert_eq!(running.get(&TIMEOUT), 6, "{kind:?}");
    }
}

#[test]
fn a_strict_host_refuses_an_invalid_value_in_any_kind_of_file() {
    for kind in Kind::ALL.into_iter().filter(|kind| kind.source() != "policy") {
        for text in ["experimental.tower = 'flase'", "tools.timeout = 'soon'"] {
            let layer = Layered::with(kind, text);
            layer.builder().load().unwrap();
            let error = layer.builder().strict().load().unwrap_err();
            assert!(error.to_string().starts_with(&format!("{}:2", layer.place())), "{error}");
        }
        Layered::with(kind, "experimental.towr = true").builder().strict().load().unwrap();
    }
}

#[test]
fn a_broken_project_can_still_be_untrusted() {
    let layer = Layered::with(Kind::Project, "= =");
    layer.run("project untrust").exits(0);
    layer.run("list").exits(0);
}

#[cfg(unix)]
#[test]
fn a_projects_folder_that_cannot_be_read_stops_the_start_only_if_it_is_trusted() {
    for target in ["moved/away", ".acme"] {
        let layer = Layered::with(Kind::Project, "tools.timeout = 5");
        let running = layer.registry();
        let folder = layer.path.parent().unwrap();
        std::fs::remove_dir_all(folder).unwrap();
        // The second link leads to itself, so even root cannot look into the folder.
        std::os::unix::fs::symlink(target, folder).unwrap();
        layer.run("list").exits(2).warns(&layer.place());
        running.reload().unwrap_err();
        assert_eq!(running.get(&TIMEOUT), 5);
        layer.run("project untrust").exits(0);
        layer.run("list").cleanly();
    }
}

#[test]
fn a_list_of_trusted_projects_that_cannot_be_read_stops_the_start_only_in_a_project() {
    let layer = Layered::with(Kind::Project, "tools.timeout = 5");
    write(&layer.sandbox.home.join("trusted-projects.toml"), "= =");
    assert!(layer.builder().build().unwrap_err().to_string().contains("trusted-projects.toml:1"));
    let elsewhere = host::sandbox();
    layer.builder().directory(&elsewhere.root).build().unwrap();
}
