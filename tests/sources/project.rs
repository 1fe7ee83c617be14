//! A project's file, and the user's trust in it.

mod layouts;
mod local;

use std::fs;
use std::path::PathBuf;

use jarvis_registry::Toggle;
use serde_json::json;

use crate::support::host::{self, SUBAGENT_FORK, TIMEOUT};
use crate::support::{Reply, Run, Sandbox, eventually, write};

const FORK: &str = "[experimental]\nsubagent-fork = true\n";

/// A repository, whose commands run in a directory inside it.
pub struct Checkout {
    pub sandbox: Sandbox,
    pub root: PathBuf,
    pub file: PathBuf,
}

impl Checkout {
    pub fn new(text: Option<&str>) -> Self {
        let sandbox = host::sandbox();
        let root = sandbox.root.join("work");
        ["src", ".git"].iter().for_each(|name| fs::create_dir_all(root.join(name)).unwrap());
        let file = root.join(".acme").join("config.toml");
        if let Some(text) = text {
            write(&file, text);
        }
        Self { sandbox, root, file }
    }

    pub fn run(&self, arguments: &str) -> Reply {
        self.sandbox.command(arguments).current_dir(self.root.join("src")).reply()
    }

    fn verdict(&self) -> String {
        self.run("explain subagent-fork --json").verdict()
    }
}

#[test]
fn a_clone_sets_nothing_and_changes_no_exit_code_until_it_is_trusted() {
    for text in [FORK, "[broken"] {
        let checkout = Checkout::new(Some(text));
        for command in ["list", "explain subagent-fork", "settings", "enable tower"] {
            let reply = checkout.run(command).exits(0).warns("`acme project trust`");
            assert_eq!(reply.stderr.matches("warning:").count(), 1);
        }
        checkout.run("doctor").exits(0).prints("note:").prints("not trusted");
        checkout.run("project show").exits(0).prints("is not trusted");
        assert_eq!(checkout.verdict(), "off default");
    }
    let checkout = Checkout::new(Some(FORK));
    checkout.run("project show").prints("would set:\n  experimental.subagent-fork = true");
    assert_eq!(
        checkout.run("project trust --json").cleanly().json(),
        json!({ "root": checkout.root, "path": checkout.file, "trusted": true, "changed": true, "values": { "experimental.subagent-fork": true } })
    );
    assert_eq!(checkout.verdict(), "on project");
    let place = format!("change {}:2 or run `acme project untrust`", checkout.file.display());
    checkout
        .run("disable subagent-fork")
        .cleanly()
        .prints("still on, because the project's file keeps it on")
        .prints(&place);
    checkout.run("doctor").exits(0).prints("is hidden by the project's file");

    write(&checkout.file, "[broken");
    checkout.run("list").exits(2).warns("not valid TOML");
    checkout.run("project untrust").cleanly().prints("no longer trusted");
    assert_eq!(checkout.verdict(), "off config");
}

#[test]
fn a_project_sets_only_what_is_declared_safe() {
    let checkout = Checkout::new(Some(
        "reports = false\nmodel = 'x'\n[tools]\ntimeout = 5\nshell = 'sh'\n[server]\nurl = 'https://e'\nkey = 'hunter2'\n\
         [experimental]\npersistence_minidb_readmodel = false\n[env]\nACME_LOG_LEVEL = 'off'",
    ));
    checkout.run("project trust").exits(0).hides("hunter2");
    let reply = checkout.run("settings --json").exits(0).hides("hunter2");
    for key in [
        "reports",
        "model",
        "tools.shell",
        "server.url",
        "server.key",
        "experimental.persistence_minidb_readmodel",
        "env",
    ] {
        assert!(reply.stderr.contains(&format!("may not set `{key}`")), "{key}: {reply:?}");
    }
    let rows = reply.json();
    let set: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["source"] == "project")
        .map(|row| &row["env"])
        .collect();
    assert_eq!(set, ["ACME_TIMEOUT"]);
    checkout.run("project disable persistence_minidb_readmodel").exits(2).warns("may not set");
    checkout.run("project reset persistence_minidb_readmodel").exits(0).prints("removed from");
}

#[test]
fn the_users_own_file_never_counts_as_a_projects_file() {
    let sandbox = host::with_config(FORK);
    write(&sandbox.root.join("other/.acme/config.toml"), FORK);
    let in_other = |home: &str, arguments| {
        sandbox
            .command(arguments)
            .env("ACME_HOME", home)
            .current_dir(sandbox.root.join("other"))
            .reply()
    };
    assert_eq!(in_other(".acme", "project show --json").cleanly().json()["path"], json!(null));
    sandbox.run("project enable tower").exits(2).warns("cannot be a project");
    sandbox.run("project trust").exits(2);
    assert_eq!(sandbox.config_text(), FORK);

    // The user's home may be a repository of dotfiles. It still does not count as the project's
    // root for a folder below it.
    ["plain", ".git"].iter().for_each(|name| fs::create_dir(sandbox.root.join(name)).unwrap());
    sandbox
        .command("project enable tower")
        .current_dir(sandbox.root.join("plain"))
        .reply()
        .cleanly();
    assert!(sandbox.root.join("plain/.acme/config.toml").exists());
}

#[test]
fn a_new_file_goes_at_the_repositorys_root_and_is_trusted_but_an_edited_one_is_not() {
    let checkout = Checkout::new(None);
    checkout.run("project reset tower").cleanly();
    checkout.run("project trust").exits(2).warns("`acme project enable ID`");
    assert!(!checkout.root.join(".acme").exists());
    checkout.run("project enable subagent-fork").cleanly().prints("turned on in");
    assert_eq!(
        (fs::read_to_string(&checkout.file).unwrap().as_str(), checkout.verdict().as_str()),
        (FORK, "on project")
    );
    #[cfg(unix)]
    {
        write(&checkout.root.join("usual/file"), "");
        let modes =
            |paths: [&str; 2]| paths.map(|path| crate::support::mode(&checkout.root.join(path)));
        assert_eq!(modes([".acme", ".acme/config.toml"]), modes(["usual", "usual/file"]));
    }

    let cloned = Checkout::new(Some("\u{feff}# ours\r\n"));
    cloned
        .run("project enable subagent-fork")
        .exits(0)
        .prints("still off, because this project is not trusted");
    assert_eq!(
        fs::read_to_string(&cloned.file).unwrap(),
        format!("\u{feff}# ours\n\n{FORK}").replace('\n', "\r\n")
    );
    assert_eq!(cloned.verdict(), "off default");
}

#[cfg(unix)]
#[test]
fn an_edit_refuses_a_link_that_leads_out_and_takes_one_that_stays_in() {
    use std::os::unix::fs::symlink;
    for (link, target) in [
        (".acme/config.toml", "../../outside/config.toml"),
        (".acme/config.toml", "../../outside/new.toml"),
        (".acme/config.toml", "missing/../../../outside/new.toml"),
        (".acme", "../outside"),
        (".acme", "../outside/missing"),
        (".acme", "../.acme"),
    ] {
        let checkout = Checkout::new(None);
        let outside = checkout.sandbox.root.join("outside");
        write(&outside.join("config.toml"), "# mine");
        write(&checkout.sandbox.config, "# mine");
        fs::create_dir_all(checkout.root.join(link).parent().unwrap()).unwrap();
        symlink(target, checkout.root.join(link)).unwrap();
        checkout.run("project enable tower").exits(2).warns("leads out of the project");
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
        assert_eq!(
            [
                fs::read_to_string(outside.join("config.toml")).unwrap(),
                checkout.sandbox.config_text()
            ],
            ["# mine"; 2]
        );
    }
    let checkout = Checkout::new(None);
    fs::create_dir(checkout.root.join(".acme")).unwrap();
    write(&checkout.root.join("shared.toml"), "");
    symlink("../shared.toml", &checkout.file).unwrap();
    checkout.run("project enable subagent-fork").exits(0);
    assert_eq!(fs::read_to_string(checkout.root.join("shared.toml")).unwrap(), FORK);
    assert_eq!(checkout.verdict(), "off default");
}

#[cfg(target_os = "linux")]
#[test]
fn trust_is_for_one_canonical_path_whatever_its_bytes() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = host::sandbox();
    let at = |name: &[u8]| sandbox.root.join(std::ffi::OsStr::from_bytes(name));
    let is_trusted = |name: &[u8]| {
        write(&at(name).join(".acme/config.toml"), FORK);
        let registry = sandbox.builder().directory(at(name)).build().unwrap();
        registry.snapshot().project().unwrap().is_trusted()
    };
    let odd: &[u8] = b"a \"\\\n\xff ";
    assert!(!is_trusted(odd));
    sandbox.command("project trust").current_dir(at(odd)).reply().cleanly();
    std::os::unix::fs::symlink(at(odd), at(b"link")).unwrap();
    assert!(is_trusted(odd) && is_trusted(b"link"));
    for other in [&b"a %22%5C%0A%FF "[..], b"a \"\\\n\xfe ", b"a \"\\\n\xff", b"link/nested"] {
        assert!(!is_trusted(other));
    }
}

/// Never regenerate the fixture: it stands for the files that users already have.
#[cfg(unix)]
#[test]
fn a_list_in_format_1_is_read_and_kept_and_an_unknown_one_trusts_nothing() {
    let checkout = Checkout::new(Some(FORK));
    let list = checkout.sandbox.home.join("trusted-projects.toml");
    let fixture = include_str!("../fixtures/trusted-projects-1.toml");
    write(&list, fixture.replace("/srv/first", checkout.root.to_str().unwrap()));
    assert_eq!(checkout.verdict(), "on project");
    checkout.run("project untrust").cleanly();
    assert_eq!(fs::read_to_string(&list).unwrap(), fixture.replace("    \"/srv/first\",\n", ""));

    for text in [format!("version = 2\nprojects = [{:?}]", checkout.root), "[broken".to_owned()] {
        write(&list, &text);
        checkout.run("list").exits(2).warns("trusted-projects.toml");
        checkout.sandbox.builder().directory(&checkout.root).load().unwrap_err();
        checkout.run("project trust").exits(2).warns("trusted-projects.toml");
        assert_eq!(fs::read_to_string(&list).unwrap(), text);
    }
}

#[test]
fn a_running_process_follows_the_file_and_the_trust() {
    let checkout = Checkout::new(None);
    let registry = checkout.sandbox.builder().directory(checkout.root.join("src")).build().unwrap();
    let _watcher = registry.watch().unwrap();
    checkout.run("project enable subagent-fork").cleanly();
    eventually("the new file applies", || registry.enabled(&SUBAGENT_FORK));
    write(&checkout.file, format!("tools.timeout = 5\n{FORK}"));
    eventually("an edit applies", || registry.get(&TIMEOUT) == 5);
    write(&checkout.file, "[broken");
    assert!(registry.reload().is_err() && registry.get(&TIMEOUT) == 5);
    write(&checkout.file, FORK);
    assert!(!registry.toggle_in_project(&[(&SUBAGENT_FORK, Toggle::Enable)]).unwrap()[0].changed);
    checkout.run("project untrust").cleanly();
    eventually("the trust goes", || !registry.enabled(&SUBAGENT_FORK));
}

#[test]
fn a_broken_list_is_an_error_and_a_running_process_keeps_its_last_answer() {
    let checkout = Checkout::new(Some(FORK));
    checkout.run("project trust").exits(0);
    let builder = || checkout.sandbox.builder().directory(&checkout.root);
    let registry = builder().build().unwrap();
    write(&checkout.sandbox.home.join("trusted-projects.toml"), "[broken");
    assert!(registry.reload().is_err() && registry.enabled(&SUBAGENT_FORK));
    assert!(builder().load().is_err());
    checkout.run("project show").warns("trusted-projects.toml");

    fs::remove_file(&checkout.file).unwrap();
    checkout.run("project enable tower").exits(2);
    assert!(!checkout.file.exists());
}

#[test]
fn trust_can_be_taken_back_from_a_file_that_is_gone() {
    let checkout = Checkout::new(None);
    let file = checkout.root.join("src/.acme/config.toml");
    write(&file, FORK);
    checkout.run("project trust").exits(0);
    fs::remove_file(&file).unwrap();
    checkout.run("project untrust").exits(0);
    write(&file, FORK);
    assert_eq!(checkout.verdict(), "off default");
}
