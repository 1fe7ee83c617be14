//! A host that forks without `exec`, as one does to daemonise.

#![allow(unsafe_code, reason = "there is no safe `fork`")]

use std::fs::{self, File};
use std::process::{self, Stdio};
use std::thread;
use std::time::Duration;

use tracing::{info, warn};

use crate::logs::hosts::start;
use crate::support::{Run, Sandbox, child, eventually, messages};

fn fork_is_child() -> bool {
    // SAFETY: the only other threads are the test runner's thread, which is waiting, and the log's
    // own thread.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    pid == 0
}

fn exit_without_hooks() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

#[test]
fn a_daemon_logs_as_any_process_does_and_no_line_is_lost_or_doubled() {
    child::act(|| {
        let logs = start();
        let session = logs.open_session("s");
        for parent in ["first parent", "second parent"] {
            info!("{parent}");
            session.span().in_scope(|| info!("{parent}"));
            if !fork_is_child() {
                exit_without_hooks();
            }
        }
        info!("with no flush");
        let log = std::path::Path::new(".jarvis-code/logs/jarvis-code.log");
        eventually("the line arrives", || messages(log).len() == 4);
        warn!("a warning");
        session.span().in_scope(|| info!("at exit"));
        process::exit(0);
    });
    let sandbox = Sandbox::new();
    // The pipes close when the last of the processes ends.
    child::command(&sandbox).reply().cleanly();
    assert_eq!(
        sandbox.messages()[1..],
        ["first parent", "second parent", "with no flush", "a warning"]
    );
    assert_eq!(
        messages(&sandbox.root.join("s/logs/jarvis-code.log")),
        ["first parent", "second parent", "at exit"]
    );
}

#[test]
fn an_idle_child_keeps_no_lock_when_its_parent_is_killed_in_mid_write() {
    child::act(|| {
        let _logs = start();
        thread::spawn(|| (0..2_000_000).for_each(|_| warn!("busy")));
        thread::sleep(Duration::from_millis(5));
        if !fork_is_child() {
            fs::write("forked", "").unwrap();
        }
        // Both processes wait here until the test closes their input.
        let _ = std::io::Read::read(&mut std::io::stdin(), &mut [0]);
        exit_without_hooks();
    });
    for _ in 0..15 {
        let sandbox = Sandbox::new();
        let mut command = child::command(&sandbox);
        let mut parent = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        // The forked child lives for as long as its input stays open.
        let _input = parent.stdin.take();
        eventually("the fork", || sandbox.root.join("forked").exists() && sandbox.log.exists());
        parent.kill().unwrap();
        parent.wait().unwrap();
        File::open(&sandbox.log).unwrap().try_lock().unwrap();
    }
}
