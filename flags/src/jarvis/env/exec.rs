//! `env exec`.

use std::ffi::OsString;
use std::path::Path;
use std::process;

use jarvis_engines::workspace::Workspace;
use jarvis_registry::{Diagnostic, Layer, Location, Problem, Registry, Source};

use crate::commands::Outcome;

pub(super) fn run(registry: &Registry, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let program = &words[0];
    #[cfg(windows)]
    let program = find_program(registry, workspace, program)?;
    let mut command = process::Command::new(program);
    workspace.apply(command.args(&words[1..]))?;
    // The command is part of this run, so `--enable`, `--disable` and `--set` reach it.
    let snapshot = registry.snapshot();
    for state in snapshot.explain_all() {
        command
            .envs(given(state.layers()).map(|&on| (state.flag().env(), u8::from(on).to_string())));
    }
    for state in snapshot.explain_all_settings() {
        let setting = state.setting();
        command
            .envs(given(state.layers()).map(|value| (setting.env(), setting.variable_text(value))));
    }
    // Becoming the command passes on its exit status and every signal.
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(2)),
        Err(error) => error,
    };
    Err(Diagnostic::error(Problem::Io, format!("cannot run the command: {error}"))
        .at(Location::file(Path::new(&words[0])))
        .with_fix("check its name, and that it is executable and on PATH")
        .into())
}

/// `Command` looks only for an `.exe`, so it would not find `npm.cmd`. Once it has a script's path,
/// it quotes the arguments so that `cmd.exe` takes them as text, and refuses those that it cannot.
#[cfg(windows)]
fn find_program(
    registry: &Registry,
    workspace: &Workspace,
    name: &OsString,
) -> Result<std::path::PathBuf, Diagnostic> {
    let mut command = process::Command::new(name);
    workspace.apply(&mut command)?;
    let changed = command.get_envs().find(|(variable, _)| variable.eq_ignore_ascii_case("PATH"));
    let path = changed.map_or_else(|| registry.environment().get("PATH"), |(_, value)| value);
    Ok(which::which_in(name, path, ".").unwrap_or_else(|_| name.into()))
}

fn given<T>(layers: &[Layer<T>]) -> Option<&T> {
    layers.iter().find(|layer| layer.source() == Source::CommandLine)?.value()
}
