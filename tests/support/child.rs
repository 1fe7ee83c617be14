//! Running part of a test as a host in a process of its own.

use std::process::{self, Command};
use std::{env, thread};

use super::Sandbox;

const MARK: &str = "RUNS_AS_CHILD";

/// Makes this a host's `main`, if this process is the one that [`command`] started.
pub fn act(host: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        host();
        process::exit(0);
    }
}

/// Runs the calling test again, for it to [`act`].
pub fn command(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.program(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(MARK, "1");
    command
}
