//! Root in a user's home, bind mounts, and folders that refuse writes or locks.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::logs::rotation::limits;
use crate::support::privileges::{USER, as_user, give_to_user, is_root, with_own_mounts};
use crate::support::{Run, SAMPLE, Sandbox, set_mode, write};

fn all_paths_in(path: &Path) -> Vec<PathBuf> {
    WalkDir::new(path).into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

fn owner(path: &Path) -> (u32, u32) {
    fs::metadata(path).map(|metadata| (metadata.uid(), metadata.gid())).unwrap()
}

#[test]
fn what_root_creates_in_a_users_home_belongs_to_that_user() {
    if !is_root() {
        return;
    }
    let sandbox = Sandbox::new();
    give_to_user(&sandbox);
    for command in ["enable tower", "env set A=1", "log write --session-dir .jarvis-code/s/1 x"] {
        sandbox.run_with(&limits("100", "9"), command).cleanly();
    }
    let created = all_paths_in(&sandbox.home);
    assert!(created.contains(&sandbox.log.with_added_extension("1")));
    assert!(created.iter().all(|path| owner(path) == (USER, USER)), "{created:?}");
    for command in ["disable tower", "env set A=2", "log write x", "doctor"] {
        as_user(&sandbox, command).reply().cleanly();
    }
}

#[test]
fn root_does_not_change_the_owner_of_a_links_target() {
    if !is_root() {
        return;
    }
    let (sandbox, roots) = (Sandbox::new(), Sandbox::new());
    fs::create_dir(&sandbox.home).unwrap();
    give_to_user(&sandbox);
    write(&roots.root.join("jarvis-code.log"), "an old line\n".repeat(9));
    symlink(&roots.root, sandbox.home.join("logs")).unwrap();
    write(&roots.root.join("file"), "");
    symlink(roots.root.join("file"), &sandbox.config).unwrap();
    sandbox.run_with(&limits("100", "9"), "enable tower").cleanly();
    let reached = all_paths_in(&roots.root);
    assert!(reached.len() > 3 && reached.iter().all(|path| owner(path) == (0, 0)), "{reached:?}");
}

#[test]
fn doctor_names_each_file_that_the_user_cannot_use() {
    if !is_root() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.run("env set A=1").cleanly();
    write(&sandbox.home.join("read-only-on-purpose"), "");
    set_mode(&sandbox.home.join("read-only-on-purpose"), 0o400);
    give_to_user(&sandbox);
    for name in ["workspaces.key", "logs/jarvis-code.log"] {
        chown(sandbox.home.join(name), Some(0), Some(0)).unwrap();
    }
    for mut doctor in [as_user(&sandbox, "doctor"), sandbox.command("doctor")] {
        let reply = doctor.reply().exits(1).prints("workspaces.key: it belongs to root");
        reply.prints("jarvis-code.log: it belongs to root").prints("chown").hides("on-purpose");
    }
}

#[test]
fn a_read_only_folder_is_named_as_the_cause_also_behind_a_link() {
    let sandbox = Sandbox::new();
    let folder = sandbox.root.join("dotfiles");
    write(&folder.join("jarvis.toml"), "# mine\n");
    fs::create_dir(&sandbox.home).unwrap();
    symlink(folder.join("jarvis.toml"), &sandbox.config).unwrap();
    let run = |arguments| match rustix::process::geteuid().is_root() {
        true => {
            give_to_user(&sandbox);
            as_user(&sandbox, arguments).reply()
        }
        false => sandbox.run(arguments),
    };
    set_mode(&folder, 0o555);
    let (toggle, doctor) = (run("enable tower"), run("doctor"));
    set_mode(&folder, 0o755);
    let cause = format!("the folder {} is read-only", folder.display());
    toggle.exits(2).warns(&cause).warns("chmod u+w");
    doctor.exits(1).prints(&cause);
}

#[test]
fn a_file_that_is_mounted_alone_is_saved_in_place_even_in_a_read_only_folder() {
    for folder in ["", "mount --bind -o ro .jarvis-code .jarvis-code;"] {
        let (sandbox, outside) = (Sandbox::with_config(""), "outside.toml");
        write(&sandbox.root.join(outside), SAMPLE);
        let script = format!(
            "{folder} mount --bind {outside} .jarvis-code/config.toml
             $0 disable tower; $0 enable search_worker; $0 reset subagent-fork"
        );
        let Some(mut command) = with_own_mounts(&sandbox, &script) else { return };
        command.reply().exits(0);
        let expected = Sandbox::with_config(SAMPLE);
        for toggle in ["disable tower", "enable search_worker", "reset subagent-fork"] {
            expected.run(toggle).exits(0);
        }
        assert_eq!(fs::read_to_string(sandbox.root.join(outside)).unwrap(), expected.config_text());
        assert!(!sandbox.home.join(".config.toml.saving").exists());
    }
}

#[cfg(target_env = "gnu")]
#[test]
fn a_file_system_without_locks_is_named_as_the_cause() {
    let sandbox = Sandbox::with_config(SAMPLE);
    let source = "#include <errno.h>\nint flock(int f, int o) { errno = ENOLCK; return -1; }";
    write(&sandbox.root.join("no-locks.c"), source);
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "no-locks.so", "no-locks.c"]);
    compiler.current_dir(&sandbox.root).reply().exits(0);

    let run = |arguments| sandbox.run_with(&[("LD_PRELOAD", "./no-locks.so")], arguments);
    for command in ["disable tower", "env set A=1", "log write x"] {
        run(command).exits(2).warns("the file system refuses locks").warns("local disk");
    }
    run("doctor").exits(1).prints("the file system refuses locks");
    assert_eq!(sandbox.config_text(), SAMPLE);
}
