//! `log search`, `log sessions`, `log prune`, and reading a log from its end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use clap::{CommandFactory, Parser, Subcommand};
use jarvis_registry::logs::LogReader;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, child, write};

fn session_log(sandbox: &Sandbox, session: &str) -> PathBuf {
    sandbox.home.join(session).join("logs").join("jarvis-code.log")
}

fn write_old_file(path: &Path, bytes: usize, minutes: u64) {
    write(path, "x".repeat(bytes));
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_mins(minutes)).unwrap();
}

fn with_three_logs() -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.log, "2020-01-01T10:00:02.000Z ERROR Disk full\n");
    write(&sandbox.log.with_added_extension("1"), "2020-01-01T10:00:00.000Z INFO  disk ok\n");
    write(&session_log(&sandbox, "a"), "2020-01-01T10:00:01.000Z WARN  disk low\nstray\n");
    write(&session_log(&sandbox, "b"), "2020-01-01T10:00:03.000Z INFO  done\n");
    sandbox
}

#[test]
fn search_merges_every_log_by_time_and_names_the_session() {
    let sandbox = with_three_logs();
    assert_eq!(
        sandbox.run("log search DISK").cleanly().stdout,
        "(global)  2020-01-01T10:00:00.000Z INFO  disk ok\n\
         a         2020-01-01T10:00:01.000Z WARN  disk low\n\
         (global)  2020-01-01T10:00:02.000Z ERROR Disk full\n"
    );
    assert_eq!(
        sandbox.run("log search low --json").json(),
        json!({ "session": "a", "time": "2020-01-01T10:00:01.000Z", "level": "warn", "text": "disk low" })
    );
    assert_eq!(sandbox.run("log search nothing").exits(1).stdout, "");
}

#[test]
fn search_keeps_to_a_level_and_a_time() {
    let sandbox = with_three_logs();
    sandbox.run("log write --session-dir .jarvis-code/deep/er/c fresh").cleanly();
    for (options, expected) in [
        ("", "ok low stray full done fresh"),
        ("--level warn", "low full"),
        ("--since 1h", "fresh"),
        ("--since 2020-01-01T10:00:02Z", "full done fresh"),
        ("--since 2020-01-01T12:00:03+02:00", "done fresh"),
        ("--since 2020-01-01T10:01", "fresh"),
        ("--since 2020-01-01 --level error", "full"),
    ] {
        let found = sandbox.run(&format!("log search {options}")).cleanly().stdout;
        let words: Vec<_> = found.lines().filter_map(|line| line.rsplit(' ').next()).collect();
        assert_eq!(words.join(" "), expected, "{options}");
    }
    sandbox.run("log search --since yesterday").exits(2).warns("such as 90m");
}

#[test]
fn sessions_lists_each_log_with_the_size_of_its_files() {
    Sandbox::new().run("log sessions").cleanly().prints("no logs yet");
    let sandbox = Sandbox::new();
    write_old_file(&sandbox.log, 1, 1);
    write_old_file(&session_log(&sandbox, "a"), 1024, 9);
    write_old_file(&session_log(&sandbox, "a").with_added_extension("1"), 512, 10);
    write_old_file(&sandbox.home.join("b/logs/other.log"), 1, 1);
    let listed = sandbox.run("log sessions --json").json();
    let row = |log: &Value| json!([log["session"], log["bytes"]]);
    let rows: Vec<_> = listed.as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, [json!(["a", 1536]), json!([null, 1])]);
    sandbox.run("log sessions").cleanly().prints("1.5 KiB  a\n").prints("2 logs");
    assert_eq!(sandbox.registry().stored_logs().bytes(), 1537);
}

#[test]
fn prune_removes_the_oldest_session_files_and_nothing_else() {
    const DAY: u64 = 24 * 60;
    let sandbox = Sandbox::new();
    let [old, middle, young, running] = ["a", "b", "c", "d"].map(|it| session_log(&sandbox, it));
    let others = ["gz", "01"].map(|ending| old.with_added_extension(ending));
    for path in others.iter().chain([&sandbox.log, &sandbox.home.join("a/jarvis-code.log"), &old]) {
        write_old_file(path, 1000, 40 * DAY);
    }
    for (path, minutes) in [(&middle, 3 * DAY), (&young, 61), (&running, 59)] {
        write_old_file(path, 1000, minutes);
    }
    let left = || [&old, &middle, &young, &running].map(|path| path.exists());

    sandbox.run("log prune").exits(2).warns("--older-than");
    sandbox.run("log prune --max-size lots").exits(2).warns("500MiB");
    sandbox.run("log prune --older-than 30").exits(2).warns("30d");
    sandbox.run("log prune --older-than 1d --dry-run").cleanly().prints("Would remove 2 files");
    assert_eq!(left(), [true; 4]);
    let report = sandbox.run("log prune --older-than 30d --json").cleanly().json();
    assert_eq!((&report["files"][0]["path"], &report["bytesLeft"]), (&json!(old), &json!(3000)));
    sandbox.run("log prune --max-size 2kB").cleanly().prints("Removed 1 file");
    assert_eq!(left(), [false, false, true, true]);
    sandbox.run("log prune --max-size 0").exits(0).warns("last hour");
    assert_eq!(left(), [false, false, false, true]);
    assert!(others.iter().chain([&sandbox.log]).all(|path| path.exists()));
    assert!(sandbox.home.join("a/jarvis-code.log").exists());
}

#[cfg(unix)]
#[test]
fn prune_follows_no_link_and_leaves_a_locked_log() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    let (outside, locked) =
        (sandbox.root.join("out/logs/jarvis-code.log"), session_log(&sandbox, "d"));
    write_old_file(&outside, 1, 999);
    write_old_file(&locked, 1, 999);
    fs::create_dir_all(sandbox.home.join("b")).unwrap();
    fs::create_dir_all(sandbox.home.join("c/logs")).unwrap();
    symlink(sandbox.root.join("out"), sandbox.home.join("a")).unwrap();
    symlink(sandbox.root.join("out/logs"), sandbox.home.join("b/logs")).unwrap();
    symlink(&outside, session_log(&sandbox, "c")).unwrap();
    let writer = fs::File::open(&locked).unwrap();
    writer.lock().unwrap();
    sandbox.run("log prune --older-than 1h").cleanly().prints("Removed 0 files");
    assert!(outside.exists() && locked.exists() && session_log(&sandbox, "c").exists());
}

#[test]
fn a_hosts_global_dry_run_removes_nothing() {
    #[derive(Parser)]
    struct Host {
        #[arg(long, short = 'N', global = true)]
        dry_run: bool,
        #[command(subcommand)]
        command: Commands,
    }
    #[derive(Subcommand)]
    enum Commands {
        Flags(jarvis_flags::Commands),
    }
    child::act(|| {
        Host::command().debug_assert();
        let run = |line: &str| {
            let Commands::Flags(commands) = Host::parse_from(line.split(' ')).command;
            assert_eq!(commands.run(&jarvis_engines::HOST), ExitCode::SUCCESS, "{line}");
            Path::new(".jarvis-code/a/logs/jarvis-code.log").exists()
        };
        assert!(run("host flags log prune --max-size 0 --dry-run"));
        assert!(run("host --dry-run flags log prune --max-size 0"));
        assert!(run("host flags -N log prune --max-size 0"));
        assert!(!run("host flags log prune --max-size 0"));
    });
    let sandbox = Sandbox::new();
    write_old_file(&session_log(&sandbox, "a"), 1, 999);
    write(&sandbox.log, "2021-01-01T10:00:00.000Z INFO  x\n");
    child::command(&sandbox).reply().exits(0);
}

#[test]
fn reading_from_the_end_gives_the_same_lines_as_reading_the_whole_log() {
    let mut random = fastrand::Rng::with_seed(1);
    for archives in [0, 2, 70] {
        let sandbox = Sandbox::new();
        let mut all = Vec::new();
        for number in (0..=archives).rev() {
            let count = if archives == 70 { random.usize(..3) } else { 300 };
            let line = |index| {
                format!("{} {number} {index} {}", random.u8(..3), "é".repeat(random.usize(..300)))
            };
            let lines: Vec<_> = (0..count).map(line).collect();
            let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            match number {
                0 => write(&sandbox.log, text + "0 unfinished"),
                _ => write(&sandbox.log.with_added_extension(number.to_string()), text),
            }
            all.extend(lines.into_iter().filter(|line| line.starts_with('0')));
        }
        for count in [0, 1, 20, 99, 150, 9999] {
            let mut reader = LogReader::new(&sandbox.log);
            let last = reader.last_lines(count, |line| line.starts_with('0')).unwrap();
            assert_eq!(last, all[all.len().saturating_sub(count)..], "{archives} {count}");
            assert_eq!((reader.next_line().unwrap(), reader.take_gap()), (None, None));
        }
    }
}

#[test]
fn the_last_lines_are_found_without_reading_the_rest() {
    let sandbox = Sandbox::new();
    write(&sandbox.log, "line\n".repeat(100_000));
    let seen = std::cell::Cell::new(0);
    let keep = |_: &str| seen.replace(seen.get() + 1) < usize::MAX;
    assert_eq!(LogReader::new(&sandbox.log).last_lines(5, keep).unwrap().len(), 5);
    assert_eq!(seen.get(), 10);
}

#[test]
fn levels_are_in_colour_where_colour_is_wanted() {
    let sandbox = with_three_logs();
    for command in ["log show", "log search"] {
        sandbox.run_with(&[("FORCE_COLOR", "1")], command).prints("\u{1b}[31mERROR\u{1b}[0m Disk");
        sandbox.run(command).hides("\u{1b}");
    }
}

#[test]
fn a_session_folder_that_does_not_exist_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.run("log show --session-dir typo").exits(0).warns("typo: this session folder does not");
    fs::create_dir(sandbox.root.join("quiet")).unwrap();
    sandbox.run("log show --session-dir quiet").cleanly();
}

#[test]
fn an_age_past_the_longest_duration_is_refused() {
    for command in ["log search --since", "log prune --older-than"] {
        let reply = Sandbox::new().command(command).arg("18446744073709551615s 1000ms").reply();
        reply.exits(2).warns("such as 90m").hides("panicked");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn search_sorts_more_matches_than_fit_in_its_memory() {
    const LINES: usize = 10_000;
    let (sandbox, padding) = (Sandbox::new(), "x".repeat(4000));
    let line = |number: usize| {
        let (seconds, milliseconds) = (number / 1000, number % 1000);
        format!("2020-01-01T10:00:{seconds:02}.{milliseconds:03}Z INFO  {padding}\n")
    };
    write(&sandbox.log, (0..LINES).step_by(2).map(line).collect::<String>());
    write(&session_log(&sandbox, "a"), (1..LINES).step_by(2).rev().map(line).collect::<String>());

    // The matches take 40 MB, which is over the memory limit. `TMPDIR` does not exist, so the
    // temporary files must go in the home.
    let script = r#"ulimit -d 24000 && exec "$0" log search"#;
    let mut command = sandbox.program("/bin/sh");
    command.args(["-c", script, crate::support::BINARY]).env("TMPDIR", sandbox.root.join("none"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let labels = ["(global)", "a       "];
    let expected: String = (0..LINES).map(|n| format!("{}  {}", labels[n % 2], line(n))).collect();
    assert!(output.stdout == expected.as_bytes());
    assert_eq!(fs::read_dir(&sandbox.home).unwrap().count(), 2);
}

#[test]
fn a_session_can_be_named_as_the_list_prints_it() {
    let sandbox = with_three_logs();
    sandbox.run("log write --session-dir a more").cleanly();
    sandbox.run("log show --session-dir a").cleanly().prints("disk low").prints("more");
    sandbox.run("log show --session-dir (global)").cleanly().prints("Disk full");
    assert_eq!(
        sandbox.run("log path --session-dir b --json").json()["path"],
        json!(session_log(&sandbox, "b"))
    );
    sandbox.run("log show --session-dir c").warns("does not exist");

    fs::create_dir(sandbox.root.join("b")).unwrap();
    sandbox.run("log write --session-dir b here").cleanly();
    sandbox.run("log show --session-dir b").prints("here").hides("done");
}

#[test]
fn a_search_that_starts_in_the_future_says_so() {
    let reply = with_three_logs().run("log search --since 2999-01-01T10:00");
    reply.exits(1).warns("in the future, at 2999-01-01T10:00:00.000Z").warns("+02:00");
}

#[test]
fn prune_spells_out_the_age_and_warns_that_m_is_not_months() {
    let sandbox = Sandbox::new();
    let prune = |age: &str| sandbox.run(&format!("log prune --older-than {age}")).exits(0);
    prune("6m").prints("older than 6 minutes").warns("`6months`");
    for (age, words) in
        [("6months", "6 months"), ("90d", "90 days"), ("90m", "90 minutes"), ("1y", "1 year,")]
    {
        prune(age).cleanly().prints(&format!("older than {words}"));
    }
}
