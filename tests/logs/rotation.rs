//! Rotation, with many writers, and while other programs change the files.

use std::io::Write;
use std::process::{Child, Stdio};
use std::{fs, thread};

use crate::support::{Run, Sandbox, eventually, log_files, write};

pub fn limits<'a>(max_bytes: &'a str, files: &'a str) -> [(&'a str, &'a str); 2] {
    [("JARVIS_LOG_GLOBAL_MAX_BYTES", max_bytes), ("JARVIS_LOG_GLOBAL_FILES", files)]
}

pub fn numbered(prefix: &str, count: usize) -> String {
    (0..count).map(|number| format!("{prefix}{number}\n")).collect()
}

/// A `log write` that stays running.
pub struct Writer(pub Child);

impl Writer {
    pub fn start(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command("log write");
        Self(
            command
                .envs(variables.iter().copied())
                .stdin(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    pub fn send(&mut self, text: &str) {
        self.0.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn finish(self) -> crate::support::Reply {
        self.0.wait_with_output().unwrap().into()
    }
}

fn file_extensions(sandbox: &Sandbox) -> Vec<String> {
    log_files(&sandbox.log)
        .iter()
        .map(|path| path.extension().unwrap().display().to_string())
        .collect()
}

#[test]
fn eight_processes_lose_no_line_and_overfill_no_file() {
    // Wine takes over a second to rename 250 archives, so other writers would think that the lock's
    // holder has stopped.
    const LINES: usize = if cfg!(windows) { 5_000 } else { 50_000 };
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for writer in 0..8 {
            let mut command = sandbox.command("log write");
            scope.spawn(move || {
                command
                    .envs(limits("65536", "9999"))
                    .reply_to(numbered(&format!("{writer} "), LINES).as_bytes())
                    .cleanly()
            });
        }
    });
    let mut next = [0; 8];
    for message in sandbox.messages() {
        let (writer, number) = message.split_once(' ').unwrap();
        let next = &mut next[writer.parse::<usize>().unwrap()];
        assert_eq!(number, next.to_string());
        *next += 1;
    }
    assert_eq!(next, [LINES; 8]);
    assert!(log_files(&sandbox.log).iter().all(|path| fs::metadata(path).unwrap().len() <= 65536));
}

#[test]
fn the_defaults_keep_the_newest_lines_in_five_files_and_a_sessions_in_three() {
    let input = numbered(&"x".repeat(4000), 8500);
    let sandbox = Sandbox::new();
    for (options, log, count, cap) in [
        ("", sandbox.log.clone(), 5, 6_291_456),
        ("--session-dir s", sandbox.root.join("s/logs/jarvis-code.log"), 3, 5_242_880),
    ] {
        sandbox.command(&format!("log write {options}")).reply_to(input.as_bytes()).cleanly();
        let sizes: Vec<_> =
            log_files(&log).iter().map(|path| fs::metadata(path).unwrap().len()).collect();
        assert_eq!(sizes.len(), count);
        assert!(
            sizes[..count - 1].iter().all(|size| (cap - 4096..=cap).contains(size)),
            "{sizes:?}"
        );
        assert!(input.ends_with(&(crate::support::messages(&log).join("\n") + "\n")));
    }
}

#[test]
fn a_count_of_one_keeps_only_the_active_file() {
    let sandbox = Sandbox::new();
    sandbox
        .command("log write")
        .envs(limits("70", "1"))
        .reply_to(numbered("", 10).as_bytes())
        .cleanly();
    assert_eq!(file_extensions(&sandbox), ["log"]);
    assert_eq!(sandbox.messages(), ["8", "9"]);
}

#[test]
fn a_line_longer_than_the_cap_gets_a_file_to_itself() {
    let sandbox = Sandbox::new();
    let input = format!("a\n{}\nb\nc\n", "x".repeat(200));
    sandbox.command("log write").envs(limits("100", "9")).reply_to(input.as_bytes()).cleanly();
    let counts: Vec<_> = log_files(&sandbox.log)
        .iter()
        .map(|path| fs::read_to_string(path).unwrap().lines().count())
        .collect();
    assert_eq!(counts, [1, 1, 2]);
}

#[test]
fn surplus_archives_go_at_the_next_rotation_and_a_gap_is_filled() {
    let sandbox = Sandbox::new();
    for number in ["1", "3", "4", "9"] {
        write(&sandbox.log.with_added_extension(number), format!("was {number}\n"));
    }
    sandbox.run_with(&limits("50", "4"), "log write a").cleanly();
    assert_eq!(file_extensions(&sandbox), ["9", "4", "3", "1", "log"]);
    sandbox.run_with(&limits("50", "4"), "log write b").cleanly();
    assert_eq!(file_extensions(&sandbox), ["3", "2", "1", "log"]);
    assert_eq!(sandbox.messages(), ["was 3", "was 1", "a", "b"]);
}

#[test]
fn an_oversized_file_is_archived_whole_and_a_torn_line_garbles_no_other() {
    let sandbox = Sandbox::new();
    write(&sandbox.log, "x\n".repeat(500));
    sandbox.run_with(&limits("100", "3"), "log write a").cleanly();
    assert_eq!(fs::metadata(sandbox.log.with_added_extension("1")).unwrap().len(), 1000);

    write(&sandbox.log, "torn");
    sandbox.run("log write b").cleanly();
    assert_eq!(sandbox.messages()[500..], ["torn", "b"]);
}

#[test]
fn logging_goes_on_when_the_file_or_folder_is_moved_or_deleted() {
    let sandbox = Sandbox::new();
    let folder = sandbox.log.parent().unwrap();
    let meddling: [&dyn Fn() -> std::io::Result<()>; 6] = [
        &|| Ok(()),
        &|| fs::remove_file(&sandbox.log),
        &|| fs::rename(&sandbox.log, sandbox.root.join("moved.log")),
        &|| fs::write(&sandbox.log, ""),
        &|| fs::rename(folder, sandbox.root.join("moved")),
        &|| fs::remove_dir_all(&sandbox.home),
    ];
    let mut writer = Writer::start(&sandbox, &[]);
    for (number, meddle) in meddling.iter().enumerate() {
        meddle().unwrap();
        writer.send(&format!("{number}\n"));
        eventually("the next line is alone in the log", || {
            sandbox.messages() == [number.to_string()]
        });
    }
    writer.finish().cleanly();
}

#[test]
fn killed_writers_never_block_or_garble_a_survivor() {
    let sandbox = Sandbox::new();
    let variables = limits("65536", "9999");
    let mut survivor = Writer::start(&sandbox, &variables);
    for _ in 0..10 {
        let mut victim = Writer::start(&sandbox, &variables);
        survivor.send(&numbered("survivor ", 1000));
        victim.send(&numbered("victim ", 10_000));
        victim.0.kill().unwrap();
        victim.0.wait().unwrap();
    }
    survivor.finish().cleanly();
    let shown = sandbox.run("log show").stdout;
    let survived: String = shown
        .lines()
        .filter(|line| line.contains("survivor"))
        .map(|line| line[31..].to_owned() + "\n")
        .collect();
    assert_eq!(survived, numbered("survivor ", 1000).repeat(10));
}

#[test]
fn a_count_of_files_that_is_not_valid_deletes_no_archive() {
    for (config, variable, kept) in [
        ("log.global_files = 'l6'", "", 9),
        ("log.global_files = 0", "", 9),
        ("log.global_files = 2", "many", 9),
        ("log.global_files = 'many'", "3", 3),
    ] {
        let sandbox = Sandbox::with_config(config);
        write(&sandbox.log, "a line that fills the file\n");
        for number in 1..=7 {
            write(&sandbox.log.with_added_extension(number.to_string()), "old\n");
        }
        sandbox.run_with(&limits("10", variable), "log write new").exits(0).warns("not valid");
        assert_eq!(log_files(&sandbox.log).len(), kept, "{config} with `{variable}`");
    }
}
