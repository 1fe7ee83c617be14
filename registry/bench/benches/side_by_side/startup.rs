//! The whole `list` process, beside a program that does nothing.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::timing::{Ratio, compare, per_call};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub fn release_binary() -> PathBuf {
    let target = Path::new(ROOT).join("target");
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--quiet", "--target-dir"])
            .arg(&target)
            .current_dir(ROOT),
    );
    target.join("release/jarvis-flags")
}

pub fn run() -> Vec<Ratio> {
    let binary = release_binary();
    let home = tempfile::tempdir().unwrap();
    let config = env::var_os("BENCH_CONFIG")
        .map_or(Path::new(ROOT).join("tests/fixtures/config.toml"), Into::into);
    fs::copy(config, home.path().join("config.toml")).unwrap();
    fs::write(home.path().join("empty.rs"), "fn main() {}").unwrap();
    succeed(Command::new("rustc").args(["-O", "empty.rs"]).current_dir(&home));

    let time = |program: &Path| {
        per_call(16, || {
            let mut command = Command::new(program);
            // Cargo's LD_LIBRARY_PATH would slow both, and so flatter the ratio.
            command.arg("list").env_clear().env("JARVIS_CODE_HOME", home.path());
            succeed(command.stdout(Stdio::null()).stderr(Stdio::null()));
        })
    };
    let [empty, list] = compare(
        "A whole process",
        101,
        [
            ("an empty Rust program", &|| time(&home.path().join("empty"))),
            ("jarvis-flags list", &|| time(&binary)),
        ],
    );
    vec![("list/empty", list.over(&empty))]
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
