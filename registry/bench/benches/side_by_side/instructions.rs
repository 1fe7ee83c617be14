//! Counts of instructions, which stay the same however busy the machine is.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// What callgrind counts in one run of `program`. `prepare` adds the arguments and the environment.
pub fn count(program: &Path, prepare: impl FnOnce(&mut Command) -> &mut Command) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let counts = folder.path().join("callgrind.out");
    let mut command = Command::new("valgrind");
    command.args(["--tool=callgrind", "--quiet"]);
    command.arg(format!("--callgrind-out-file={}", counts.display())).arg(program);
    let output = prepare(&mut command).stdin(Stdio::null()).output();
    let output = output.expect("this part needs valgrind");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    let text = fs::read_to_string(counts).unwrap();
    text.lines().find_map(|line| line.strip_prefix("totals: ")?.parse().ok()).unwrap()
}

/// Prints a count as a row of the table whose title was printed last.
pub fn print(name: &str, count: f64) {
    println!("  {name:<44}{:>10.2} M", count / 1e6);
}
