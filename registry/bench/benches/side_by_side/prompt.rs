//! The cost of our shell hook at a prompt where nothing has changed, beside direnv's hook.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use crate::startup::release_binary;
use crate::timing::{Ratio, compare};

/// Each shell, and how it calls direnv's prompt function.
const SHELLS: [(&str, &str); 3] =
    [("bash", "_direnv_hook"), ("zsh", "_direnv_hook"), ("fish", "__direnv_export_eval")];

pub fn run() -> Vec<Ratio> {
    let is_installed = |program: &str| Command::new(program).arg("--version").output().is_ok();
    if !is_installed("direnv") {
        println!("\nOne prompt: skipped, since direnv is not installed");
        return Vec::new();
    }
    let (binary, home) = (release_binary(), tempfile::tempdir().unwrap());
    fs::write(home.path().join(".envrc"), "export LOADED=1\n").unwrap();
    let timed = |shell: &str, script: &str| run_script(shell, script, &binary, home.path());
    timed("bash", "direnv allow && jarvis-flags env set LOADED=1");

    let ratios = SHELLS.into_iter().filter(|(shell, _)| is_installed(shell)).map(|(shell, theirs)| {
        // The same script with no prompts gives the cost of starting and loading.
        let per_prompt = |program: &str, function: &str, prompts: u32| {
            let script = |count| match shell {
                "fish" => format!("{program} hook fish | source; {function}; for i in (seq {count}); {function}; end; test $LOADED = 1"),
                _ => format!("eval \"$({program} hook {shell})\"; {function}; for i in $(seq {count}); do {function}; done; test $LOADED = 1"),
            };
            (timed(shell, &script(prompts)) - timed(shell, &script(0))) / f64::from(prompts)
        };
        let [ours, direnv] = compare(
            &format!("One prompt in {shell}"),
            7,
            [
                ("jarvis-flags", &|| per_prompt("jarvis-flags env", "_jarvis_env_hook", 2000)),
                ("direnv", &|| per_prompt("direnv", theirs, 40)),
            ],
        );
        direnv.over(&ours)
    });
    ratios.min_by(f64::total_cmp).map(|worst| ("direnv/prompt", worst)).into_iter().collect()
}

fn run_script(shell: &str, script: &str, binary: &Path, home: &Path) -> f64 {
    let folders = env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let path = env::join_paths([binary.with_file_name("")].into_iter().chain(folders)).unwrap();
    let mut command = Command::new(shell);
    command.args(["-c", script]).env_clear().env("PATH", path).env("HOME", home).current_dir(home);
    let start = Instant::now();
    assert!(command.stdin(Stdio::null()).output().unwrap().status.success(), "{command:?}");
    start.elapsed().as_nanos() as f64
}
