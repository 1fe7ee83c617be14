//! `log write`, `log show`, `log path`, and the log variables.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::logs::rotation::{limits, numbered};
use crate::support::{Reply, Run, Sandbox, write};

fn printed_messages(reply: Reply) -> String {
    reply.cleanly().stdout.lines().map(|line| line[31..].to_owned() + "\n").collect()
}

#[test]
fn write_logs_its_message_or_each_line_of_its_input() {
    let sandbox = Sandbox::new();
    sandbox.command("log write").args(["--level", "warn", "--", "--- two words"]).reply().cleanly();
    sandbox.run("log write two words").exits(2);
    sandbox
        .command("log write")
        .reply_to(b"\xef\xbb\xbfcrlf\r\nbad \xff\napi_key=abc\nunfinished")
        .cleanly();
    assert_eq!(
        sandbox.messages(),
        ["--- two words", "crlf", "bad \u{fffd}", "api_key=[REDACTED]", "unfinished"]
    );
}

#[test]
fn a_private_key_on_standard_input_is_masked_line_by_line() {
    let sandbox = Sandbox::new();
    let input =
        "-----BEGIN EC PRIVATE KEY-----\nMHcC+/\nAw==\n-----END EC PRIVATE KEY-----\ndone\n";
    sandbox.command("log write").reply_to(input.as_bytes()).cleanly();
    assert_eq!(
        sandbox.messages()[1..],
        ["[REDACTED]", "[REDACTED]", "-----END EC PRIVATE KEY-----", "done"]
    );
}

#[test]
fn a_session_dir_keeps_every_command_off_the_global_log() {
    let sandbox = Sandbox::new();
    sandbox.run("log write --session-dir s hello").cleanly();
    assert_eq!(printed_messages(sandbox.run("log show --session-dir s")), "hello\n");
    let path = sandbox.root.join("s").join("logs").join("jarvis-code.log");
    assert_eq!(sandbox.run("log path --session-dir s").stdout.trim_end(), path.to_str().unwrap());
    assert_eq!(sandbox.run("log path --json").json()["path"], sandbox.log.to_str().unwrap());
    assert!(!sandbox.home.exists());
}

#[test]
fn the_level_off_creates_no_file() {
    let sandbox = Sandbox::new();
    for command in ["log write --level error x", "log write --session-dir s x", "enable tower"] {
        sandbox.run_with(&[("JARVIS_LOG_LEVEL", "OFF")], command).cleanly();
    }
    assert!(!sandbox.home.join("logs").exists() && !sandbox.root.join("s").exists());
}

#[test]
fn an_invalid_variable_gives_the_default_and_a_warning() {
    for name in ["LEVEL", "GLOBAL_MAX_BYTES", "GLOBAL_FILES", "SESSION_MAX_BYTES", "SESSION_FILES"]
    {
        let (sandbox, variable) = (Sandbox::new(), format!("JARVIS_LOG_{name}"));
        for value in ["0", "-5", "10MB", "verbose"] {
            sandbox.run_with(&[(&variable, value)], "log write x").exits(0).warns(&variable);
        }
        assert_eq!(std::fs::read_to_string(&sandbox.log).unwrap().lines().count(), 4);
    }
}

#[test]
fn write_exits_2_when_it_could_not_write() {
    let sandbox = Sandbox::new();
    write(&sandbox.home.join("logs"), "not a folder");
    assert_eq!(
        sandbox.run("log write x").exits(2).stderr.matches("cannot write the log").count(),
        1
    );
    sandbox.run("log write --session-dir .jarvis-code x").exits(2);
}

#[test]
fn show_reads_across_the_archives_and_filters_before_it_counts() {
    let sandbox = Sandbox::new();
    let variables = limits("100", "999");
    sandbox.run_with(&variables, "log write --level WARN careful").cleanly();
    sandbox.command("log write").envs(variables).reply_to(numbered("", 300).as_bytes()).cleanly();
    assert_eq!(
        printed_messages(sandbox.run("log show")),
        "careful\n".to_owned() + &numbered("", 300)
    );
    assert_eq!(printed_messages(sandbox.run("log show -n 2")), "298\n299\n");
    assert_eq!(printed_messages(sandbox.run("log show -n 0")), "");
    assert_eq!(printed_messages(sandbox.run("log show -n 2 --level warn")), "careful\n");
    let json = sandbox.run("log show --level warn --json").json();
    assert_eq!([&json["level"], &json["text"]], ["warn", "careful"]);
}

#[test]
fn a_log_of_the_first_release_is_read_whole_and_appended_to() {
    let (sandbox, released) = (Sandbox::new(), include_str!("../fixtures/released.log"));
    write(&sandbox.log, released);
    assert_eq!(sandbox.run("log show").cleanly().stdout, released);
    let error = sandbox.run("log search second --level error --json").json();
    assert_eq!(error["text"], r"first\nsecond é");
    sandbox.run("log write later").cleanly();
    let both = sandbox.run("log show").stdout;
    assert!(both.starts_with(released) && both.ends_with(" later\n"), "{both}");
}

#[test]
fn show_makes_foreign_lines_safe_for_a_terminal() {
    let sandbox = Sandbox::new();
    write(&sandbox.log, b"\x1b[2J\xff\n");
    assert_eq!(sandbox.run("log show").stdout, "\\u{1b}[2J\u{fffd}\n");
}

#[test]
fn follow_shows_each_line_once_through_many_rotations() {
    let sandbox = Sandbox::new();
    let mut follower = sandbox
        .command("log show --follow")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for (round, files) in ["999", "999", "999", "1"].into_iter().enumerate() {
        // When only one file is kept, the follower can see no more lines than fit in that file and
        // the next.
        let input = numbered(&format!("{round} "), if files == "1" { 30 } else { 1000 });
        sandbox
            .command("log write")
            .envs(limits("1200", files))
            .reply_to(input.as_bytes())
            .cleanly();
        for expected in input.lines() {
            assert_eq!(&lines.next().unwrap().unwrap()[31..], expected);
        }
        if round == 1 {
            std::fs::rename(&sandbox.log, sandbox.root.join("moved")).unwrap();
        }
    }
    // The follower has nothing more to print, and must still notice that its reader has gone.
    drop(lines);
    #[cfg(unix)]
    crate::support::eventually("it ends quietly", || {
        follower.try_wait().unwrap().is_some_and(|status| status.success())
    });
    let _ = follower.kill();
    follower.wait().unwrap();
}

#[test]
fn follow_says_when_rotation_has_outrun_it_and_not_before() {
    let sandbox = Sandbox::new();
    let log = |count| {
        let input = numbered("", count);
        sandbox.command("log write").envs(limits("100", "4")).reply_to(input.as_bytes()).cleanly();
    };
    let mut reader = jarvis_registry::logs::LogReader::new(&sandbox.log);
    for (count, is_outrun) in [(1, false), (6, false), (60, true), (1, false)] {
        log(count);
        let read = std::iter::from_fn(|| reader.next_line().unwrap()).count();
        assert_eq!((read < count, reader.take_gap().is_some()), (is_outrun, is_outrun));
    }

    let mut command = sandbox.command("log show --follow -n 1");
    let mut follower = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(follower.stdout.take().unwrap()).lines();
    output.next().unwrap().unwrap();
    std::fs::remove_file(&sandbox.log).unwrap();
    log(60);
    let warning = BufReader::new(follower.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(warning.contains("rotation has outrun"), "{warning}");
    follower.kill().unwrap();
    follower.wait().unwrap();
}
