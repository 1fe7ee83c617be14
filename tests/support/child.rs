//! Running part of a test as a host in a process of its own.

use std::process::{self, Command};
use std::sync::Mutex;
use std::{env, fs, thread};

use tempfile::{NamedTempFile, TempPath};

use super::Sandbox;

/// Names an empty file, which the child fills to prove that it has run.
const PROOF: &str = "RUNS_AS_CHILD";

/// In a process that [`command`] started, this runs `host` and exits. In any other process it does
/// nothing.
pub fn act(host: impl FnOnce()) {
    if let Some(proof) = env::var_os(PROOF) {
        fs::write(proof, "acted").unwrap();
        host();
        process::exit(0);
    }
}

/// A command that runs the calling test again in a child process. The test fails at its end unless
/// the child has reached [`act`].
pub fn command(sandbox: &Sandbox) -> Command {
    let proof = NamedTempFile::new().unwrap().into_temp_path();
    let mut command = sandbox.program(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(PROOF, &proof);
    sandbox.children.0.lock().unwrap().push(proof);
    command
}

/// The proof files of a test's children. An exit code is not proof enough, because the test runner
/// also exits with 0 when no test has the given name.
#[derive(Default)]
pub(super) struct Children(Mutex<Vec<TempPath>>);

impl Drop for Children {
    fn drop(&mut self) {
        if !thread::panicking() {
            for proof in self.0.get_mut().unwrap() {
                assert!(!fs::read(proof).unwrap().is_empty(), "a child never reached `act`");
            }
        }
    }
}

#[test]
#[should_panic = "a child never reached `act`"]
fn a_child_that_runs_no_test_fails_its_parent() {
    let sandbox = Sandbox::new();
    let output = command(&sandbox).args(["--skip", thread::current().name().unwrap()]).output();
    assert!(output.unwrap().status.success());
}
