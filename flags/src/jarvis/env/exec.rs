//! `env exec`.

use std::ffi::OsString;
use std::path::Path;
use std::process;

use jarvis_engines::workspace::Workspace;
use jarvis_registry::{Diagnostic, Layer, Location, Problem, Registry, Source};

use crate::commands::Outcome;

pub(super) fn run(registry: &Registry, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let mut command = process::Command::new(&words[0]);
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

fn given<T>(layers: &[Layer<T>]) -> Option<&T> {
    layers.iter().find(|layer| layer.source() == Source::CommandLine)?.value()
}
