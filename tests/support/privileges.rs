//! Other users and private mounts, where the machine allows them.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{BINARY, Run, Sandbox, skip};

pub const USER: u32 = 4321;

pub fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        skip("it needs root");
    }
    is_root
}

/// Gives the sandbox to [`USER`], with a copy of the binary that this user can run.
pub fn give_to_user(sandbox: &Sandbox) {
    // Copy with `cp`. If this process opened the copy for writing, running the copy could fail with
    // "text file busy".
    sandbox.program("/bin/cp").args([BINARY, "program"]).reply().cleanly();
    sandbox.program("/bin/chown").args(["-R", &format!("{USER}:{USER}"), "."]).reply().cleanly();
}

pub fn as_user(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.program(sandbox.root.join("program"));
    command.args(arguments.split_whitespace()).uid(USER).gid(USER);
    command
}

/// A shell script whose mounts nobody else sees, with the binary as `$0`.
pub fn with_own_mounts(sandbox: &Sandbox, script: &str) -> Option<Command> {
    let shell = |script: &str| {
        let mut command = sandbox.program("/usr/bin/unshare");
        command.args(["-rm", "/bin/sh", "-ec", script, BINARY]).env("PATH", "/usr/bin:/bin");
        command
    };
    if shell("mount --bind . .").output().is_ok_and(|output| output.status.success()) {
        return Some(shell(script));
    }
    skip("it needs a mount namespace");
    None
}
