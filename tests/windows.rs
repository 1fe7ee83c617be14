//! What only Windows has: paths with a prefix, scripts for `cmd.exe`, and files that are in use.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::logs::rotation::{limits, numbered};
use crate::support::host::{self, SUBAGENT_FORK};
use crate::support::{BINARY, Run, Sandbox, eventually, log_files, write};

const PREFIX: &str = r"\\?\";

/// Opens a file as most editors and viewers do: other programs may read and write the file, but may
/// not rename it.
fn open_like_a_viewer(path: &std::path::Path) -> File {
    const SHARE_READ_AND_WRITE: u32 = 0b11;
    File::options().read(true).share_mode(SHARE_READ_AND_WRITE).open(path).unwrap()
}

#[test]
fn a_workspace_is_the_same_with_and_without_the_prefix_which_no_reply_shows() {
    let sandbox = Sandbox::new();
    let project = sandbox.root.join("project");
    fs::create_dir(&project).unwrap();
    let plain = project.to_str().unwrap();
    sandbox.run("env set A=1 --workspace project").cleanly().prints(plain).hides(PREFIX);
    let assert_every_form_finds_it = || {
        for form in [plain, &format!("{PREFIX}{plain}"), "project"] {
            let reply = sandbox.command("env list --workspace").arg(form).reply();
            assert_eq!(reply.cleanly().stdout, "A=1\n", "{form}");
        }
    };
    assert_every_form_finds_it();
    fs::remove_dir(&project).unwrap();
    assert_every_form_finds_it();
}

#[test]
fn exec_finds_a_script_on_the_workspaces_path_and_its_arguments_stay_text() {
    let sandbox = Sandbox::new();
    let folder = sandbox.root.join("tools");
    // Like npm, it has a script for Unix beside the one for Windows.
    write(&folder.join("tool"), "#!/bin/sh\n");
    write(&folder.join("tool.cmd"), format!("@\"{BINARY}\" env set %*\r\n"));
    sandbox.command("env set").arg(format!("PATH={}", folder.display())).reply().exits(0);
    let mut command = sandbox.command("env exec -- tool");
    command.arg("TEXT=a & echo b > injected").env("PATHEXT", ".EXE;.CMD").reply().exits(0);
    assert_eq!(sandbox.run("env list --json").json()["TEXT"], json!("a & echo b > injected"));
    assert!(!sandbox.root.join("injected").exists());
}

#[test]
fn a_project_is_shown_without_the_prefix() {
    let sandbox = host::sandbox();
    let file = sandbox.root.join(r"project\.acme\config.toml");
    write(&file, "experimental.subagent-fork = true");
    let registry = sandbox.builder().directory(sandbox.root.join("project")).build().unwrap();
    assert_eq!(registry.snapshot().project().unwrap().path(), file);
}

#[test]
fn a_home_with_the_prefix_is_watched() {
    let sandbox = host::with_config("");
    let home = format!("{PREFIX}{}", sandbox.home.display());
    let registry = sandbox.builder().variable("ACME_HOME", home).build().unwrap();
    let _watcher = registry.watch().unwrap();
    for on in [true, false, true] {
        write(&sandbox.config, format!("experimental.subagent-fork = {on}"));
        eventually("the change is seen", || registry.enabled(&SUBAGENT_FORK) == on);
    }
}

#[test]
fn a_save_waits_until_another_program_has_closed_the_file() {
    let sandbox = host::with_config("# mine\n");
    let viewer = open_like_a_viewer(&sandbox.config);
    let mut toggle = sandbox.command("enable tower").stdout(Stdio::null()).spawn().unwrap();
    eventually("the save is under way", || sandbox.home.join(".config.toml.saving").exists());
    assert_eq!(sandbox.config_text(), "# mine\n");
    drop(viewer);
    assert!(toggle.wait().unwrap().success());
    assert!(sandbox.config_text().contains("tower = true"));
}

#[test]
fn a_viewer_that_holds_off_rotation_costs_no_line() {
    let sandbox = Sandbox::new();
    write(&sandbox.log, "");
    let viewer = open_like_a_viewer(&sandbox.log);
    let input = numbered("", 100);
    sandbox.command("log write").envs(limits("100", "2")).reply_to(input.as_bytes()).cleanly();
    assert_eq!(log_files(&sandbox.log), std::slice::from_ref(&sandbox.log));
    drop(viewer);
    sandbox.run_with(&limits("100", "2"), "log write last").cleanly();
    assert_eq!(log_files(&sandbox.log).len(), 2);
    assert_eq!(sandbox.messages().join("\n"), input + "last");
}
