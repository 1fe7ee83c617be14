//! The whole `list` process, beside a program that does nothing.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::timing::{Ratio, compare, per_call};

pub fn run() -> Vec<Ratio> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = root.join("target");
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--quiet", "--target-dir"])
            .arg(&target)
            .current_dir(&root),
    );

    let home = tempfile::tempdir().unwrap();
    let config =
        env::var_os("BENCH_CONFIG").map_or(root.join("tests/fixtures/config.toml"), Into::into);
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
            ("jarvis-flags list", &|| time(&target.join("release/jarvis-flags"))),
        ],
    );
    vec![("list/empty", list.over(&empty))]
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
