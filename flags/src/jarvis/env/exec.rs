//! `env exec`.

use std::ffi::OsString;
use std::path::Path;
use std::process;

use jarvis_engines::workspace::Workspace;
use jarvis_registry::{Diagnostic, Layer, Location, Problem, Snapshot, Source};

use crate::commands::{Context, Outcome};

pub(super) fn run(context: &Context, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let snapshot = context.registry.snapshot();
    ensure_no_table_key_is_given(&snapshot)?;
    if snapshot.requested_engine().is_some_and(|engine| engine != snapshot.engine()) {
        // One of them says that the policy rules that engine out.
        context.report_warnings();
    }
    let program = &words[0];
    #[cfg(windows)]
    let program = find_program(&context.registry, workspace, program)?;
    let mut command = process::Command::new(program);
    workspace.apply(command.args(&words[1..]))?;
    // The command is part of this run, so `--enable`, `--disable`, `--set` and `--engine` reach it.
    command.envs(command_line_variables(&snapshot));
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
    registry: &jarvis_registry::Registry,
    workspace: &Workspace,
    name: &OsString,
) -> Result<std::path::PathBuf, Diagnostic> {
    let mut command = process::Command::new(name);
    workspace.apply(&mut command)?;
    let changed = command.get_envs().find(|(variable, _)| variable.eq_ignore_ascii_case("PATH"));
    let path = changed.map_or_else(|| registry.environment().get("PATH"), |(_, value)| value);
    Ok(which::which_in(name, path, ".").unwrap_or_else(|_| name.into()))
}

/// The command would otherwise run with another provider or model than the user asked for.
fn ensure_no_table_key_is_given(snapshot: &Snapshot) -> Result<(), Diagnostic> {
    let leaves = snapshot.table_leaves();
    let Some(given) = leaves.iter().find(|leaf| leaf.source == Source::CommandLine) else {
        return Ok(());
    };
    let key = jarvis_registry::Value::Text(given.key.clone());
    let message = format!("`{key}` has no variable, so `--set` cannot pass it to the command");
    Err(Diagnostic::error(Problem::InvalidValue, message).with_fix("save it with `set` instead"))
}

/// What has no variable cannot be passed on.
fn command_line_variables(snapshot: &Snapshot) -> Vec<(&str, String)> {
    let flags = snapshot.explain_all().iter().filter_map(|state| {
        Some((state.flag().variable()?, u8::from(*given(state.layers())?).to_string()))
    });
    let settings = snapshot.explain_all_settings().iter().filter_map(|state| {
        let setting = state.setting();
        Some((setting.variable()?, setting.variable_text(given(state.layers())?)))
    });
    let mut variables = Vec::from_iter(flags.chain(settings));
    // These come last, since `--engine` beats a switch from `--set`.
    if snapshot.requested_engine().is_some() {
        let switches = snapshot.engine_switches();
        variables.extend(switches.map(|(variable, on)| (variable, u8::from(on).to_string())));
    }
    variables
}

fn given<T>(layers: &[Layer<T>]) -> Option<&T> {
    layers.iter().find(|layer| layer.source() == Source::CommandLine)?.value()
}

/// All of Jarvis's declarations have a variable, so its program cannot show this.
#[cfg(test)]
mod tests {
    use jarvis_registry::{Engine, Host, Overrides, Registry, flag, setting};

    use super::*;

    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]);

    flag! {
        /// Has a variable.
        static ONE = { id: "one", title: "One", env: "ACME_ONE", default: false, engines: [MAIN] };
        /// Has none.
        static TWO = { id: "two", title: "Two", default: false, engines: [MAIN] };
    }

    setting! {
        /// Has none.
        static THREE: u64 = { config: "three", default: 1, engines: [MAIN] };
    }

    #[test]
    fn only_what_has_a_variable_is_passed_on() {
        let overrides = Overrides::new().flag(&ONE, true).flag(&TWO, true).setting(&THREE, 3);
        let registry = Registry::builder(&HOST).command_line(overrides).build().unwrap();
        assert_eq!(command_line_variables(&registry.snapshot()), [("ACME_ONE", "1".to_owned())]);
    }
}
