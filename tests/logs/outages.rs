//! What happens while a log cannot be written.

use std::fs::{self, File};
use std::sync::mpsc;

use crate::logs::rotation::{Writer, numbered};
use crate::support::{Run, Sandbox, child, eventually, write};

/// Logs far more than fits in memory during an outage, then ends the outage.
fn assert_outage_is_survived_and_counted(sandbox: &Sandbox, cause: &str, repair: impl FnOnce()) {
    const LINES: usize = 5000;
    let prefix = "x".repeat(500);
    let numbers = |messages: &[String]| -> Vec<usize> {
        messages.iter().filter_map(|message| message.strip_prefix(&prefix)?.parse().ok()).collect()
    };
    let mut writer = Writer::start(sandbox, &[]);
    // This would never return if the writer hung.
    writer.send(&numbered(&prefix, LINES));
    repair();
    let mut sent = LINES;
    eventually("writing resumes", || {
        writer.send(&format!("{prefix}{sent}\n"));
        sent += 1;
        numbers(&sandbox.messages()).last().is_some_and(|&last| last >= LINES)
    });
    let reply = writer.finish().exits(2).warns("lines were dropped");
    assert_eq!(reply.stderr.matches(cause).count(), 1, "{reply:?}");

    let messages = sandbox.messages();
    let notices: Vec<_> =
        messages.iter().filter_map(|message| message.strip_prefix("dropped ")).collect();
    assert_eq!(notices.len(), 1);
    let dropped: usize = notices[0].split(' ').next().unwrap().parse().unwrap();
    let kept = numbers(&messages);
    assert!(kept[0] == 0 && kept.is_sorted_by(|one, next| one < next));
    assert_eq!(kept.len() + dropped, sent);
}

#[test]
fn an_unusable_folder_is_reported_once_and_the_dropped_lines_are_counted() {
    let sandbox = Sandbox::new();
    let folder = sandbox.log.parent().unwrap();
    write(folder, "a file in the folder's place");
    assert_outage_is_survived_and_counted(&sandbox, "cannot write the log", || {
        fs::remove_file(folder).unwrap()
    });
}

fn hold_lock(sandbox: &Sandbox) -> File {
    write(&sandbox.log, "");
    let holder = File::open(&sandbox.log).unwrap();
    holder.lock().unwrap();
    holder
}

#[test]
fn a_lock_that_is_never_released_does_not_block_the_writer() {
    let sandbox = Sandbox::new();
    let holder = hold_lock(&sandbox);
    assert_outage_is_survived_and_counted(&sandbox, "held its lock", || drop(holder));
}

#[test]
fn a_process_still_exits_and_toggles_while_the_lock_is_held() {
    child::act(|| {
        std::mem::forget(crate::logs::hosts::start());
        (0..1000).for_each(|_| tracing::error!("would take 1,000 s if each call waited"));
    });
    let sandbox = Sandbox::new();
    let _holder = hold_lock(&sandbox);
    child::command(&sandbox).reply().exits(0);
    sandbox.run("enable tower").exits(0).warns("warning: ").warns("held its lock");
    sandbox.run("is-enabled tower").exits(0);
}

/// A limit on file size fails a write part of the way through, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_no_broken_line() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.program("/bin/sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" log write",
        crate::support::BINARY,
    ]);
    let input = numbered("line ", 5000);
    command.reply_to(input.as_bytes()).exits(2).warns("cannot write the log");
    let kept: String = sandbox.messages().iter().map(|message| format!("{message}\n")).collect();
    assert!(
        input.starts_with(&kept)
            && fs::read(&sandbox.log).unwrap().last().is_none_or(|&last| last == b'\n')
    );
}

/// A warning is written by the caller, and an `info` line by the flusher's thread. The test makes
/// each of these writes fail once.
#[test]
fn lines_kept_through_an_outage_arrive_with_no_further_event() {
    // A fork flushes every log of its process, so no other test may run in the same process.
    child::act(|| {
        let events: [fn(); 2] = [|| tracing::warn!("kept"), || tracing::info!("kept")];
        for log_one_line in events {
            let sandbox = Sandbox::new();
            let folder = sandbox.home.join("logs");
            write(&folder, "a file in the folder's place");
            crate::logs::format::logged(&sandbox, "info", |logs| {
                let (sender, failures) = mpsc::channel();
                logs.on_failure(move |_| _ = sender.send(()));
                log_one_line();
                eventually("a write fails", || failures.try_recv().is_ok());
                fs::remove_file(&folder).unwrap();
                eventually("the line arrives", || sandbox.messages() == ["kept"]);
            });
        }
    });
    child::command(&Sandbox::new()).reply().exits(0);
}
