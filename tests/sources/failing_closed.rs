//! An opt-out, a lock or a limit stays when the file that holds it is away or cannot be read.

use jarvis_registry::Overrides;

use crate::support::host::{self, TIMEOUT};
use crate::support::{Run, write};

#[cfg(unix)]
#[test]
fn while_a_link_leads_nowhere_opt_outs_stay_and_no_folder_is_made() {
    use std::fs;
    use std::os::unix::fs::symlink;

    for is_home_linked in [false, true] {
        let sandbox = host::sandbox();
        let (dotfiles, moved) = (sandbox.root.join("dotfiles"), sandbox.root.join("moved"));
        write(&dotfiles.join("config.toml"), "reports = false\ntools.timeout = 5");
        if is_home_linked {
            symlink(&dotfiles, &sandbox.home).unwrap();
        } else {
            fs::create_dir(&sandbox.home).unwrap();
            symlink(dotfiles.join("config.toml"), &sandbox.config).unwrap();
        }
        let running = sandbox.registry();
        fs::rename(&dotfiles, &moved).unwrap();
        running.reload().unwrap_err();
        assert_eq!((running.get(&host::NO_REPORTS), running.get(&TIMEOUT)), (true, 5));
        sandbox.run("get reports").exits(2).warns("a link to nothing");
        sandbox.run("doctor").exits(1).prints("a link to nothing");
        sandbox.run("enable tower").exits(2).warns("a link to nothing");
        assert!(sandbox.builder().build().is_err());
        assert!(!dotfiles.exists());

        fs::rename(&moved, &dotfiles).unwrap();
        running.reload().unwrap();
    }
}

#[test]
fn a_running_process_keeps_the_locks_of_a_policy_file_while_it_has_no_bytes() {
    for name in ["policy/policy.toml", "policy/policy.d/10.toml"] {
        let sandbox = host::sandbox();
        let policy = sandbox.root.join(name);
        write(&policy, "tools.timeout = 5");
        let running = sandbox.registry();
        write(&policy, "");
        for _ in 0..2 {
            running.reload().unwrap();
            assert_eq!(running.get(&TIMEOUT), 5);
        }
        assert_eq!(sandbox.registry().get(&TIMEOUT), 60);
        sandbox.run("doctor").exits(1).prints("is empty, so it locks nothing");
        write(&policy, "# No locks.");
        running.reload().unwrap();
        assert_eq!(running.get(&TIMEOUT), 60);
    }
}

#[test]
fn a_session_gets_no_value_that_is_waiting_for_a_restart() {
    let sandbox = host::with_config("experimental.subagent-fork = true");
    let lint = jarvis_registry::RuntimeFlag::new("lint", "Lint", "Lints.", false);
    let lint = lint.env("ACME_LINT").restart(true).requires(["subagent-fork"]);
    let registry = sandbox.builder().declare(lint).build().unwrap();
    let lint = registry.catalog().find_flag("lint").unwrap();
    registry.set("lint", "true").unwrap();
    let session = |overrides| registry.for_session(&overrides).unwrap().explain(lint).unwrap();
    let state = session(Overrides::new().enable("subagent-fork"));
    assert_eq!((state.enabled(), state.pending()), (false, Some(true)));
    assert!(session(Overrides::new().enable("lint")).enabled());
}

#[test]
fn an_untrusted_file_does_not_hide_the_trusted_one_above_it() {
    let sandbox = host::sandbox();
    let (outer, inner) = (sandbox.root.join("app"), sandbox.root.join("app/vendor"));
    write(&outer.join(".acme/config.toml"), "tools.timeout = 5");
    write(&inner.join(".acme/config.toml"), "tools.timeout = 500");
    let run = |folder, arguments| sandbox.command(arguments).current_dir(folder).reply();
    run(&outer, "project trust").cleanly();
    assert_eq!(run(&inner, "get tools.timeout").warns("not trusted").stdout, "5\n");
    run(&inner, "project show").prints("is not trusted").prints("500");
    run(&inner, "project trust").cleanly();
    assert_eq!(run(&inner, "get tools.timeout").cleanly().stdout, "500\n");
}
