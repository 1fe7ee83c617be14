//! The `env exec` command, which runs a program with the environment variables that are saved for a
//! workspace (a directory).

use std::ffi::OsString;
use std::path::Path;
use std::process;

use jarvis_engines::workspace::Workspace;
use jarvis_registry::user_text::masked_value;
use jarvis_registry::{Diagnostic, KeyExplanation, Location, Problem, Snapshot, Source, Value};

use crate::commands::{Context, Outcome};

pub(super) fn run(context: &Context, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let snapshot = context.registry.snapshot();
    ensure_no_table_key_on_command_line(&snapshot)?;
    if snapshot.requested_engine().is_some_and(|engine| engine != snapshot.engine()) {
        // The administrator's policy forbids the engine that `--engine` asked for. One of the
        // warnings explains the refusal.
        context.report_warnings();
    }
    let program = &words[0];
    #[cfg(windows)]
    let program = find_program(&context.registry, workspace, program)?;
    let mut command = process::Command::new(program);
    workspace.apply(command.args(&words[1..]))?;
    // Pass `--enable`, `--disable`, `--set` and `--engine` on to the command, as environment
    // variables.
    command.envs(command_line_variables(&snapshot)?);
    // On Unix the command replaces this process, so signals and the exit status need no forwarding.
    // `exec` returns only if it fails.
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

/// Finds the program `name` on the `PATH` that the command will have.
///
/// `Command` itself looks only for `.exe` files, so it would not find a script such as `npm.cmd`.
/// Giving `Command` a script's full path is safe. `Command` then quotes the arguments for
/// `cmd.exe`, and refuses any argument that cannot be quoted.
#[cfg(windows)]
fn find_program(
    registry: &jarvis_registry::Registry,
    workspace: &Workspace,
    name: &OsString,
) -> Result<std::path::PathBuf, Diagnostic> {
    let mut command = process::Command::new(name);
    workspace.apply(&mut command)?;
    let path_change =
        command.get_envs().find(|(variable, _)| variable.eq_ignore_ascii_case("PATH"));
    let path = match path_change {
        Some((_, value)) => value,
        None => registry.environment().get("PATH"),
    };
    Ok(which::which_in(name, path, ".").unwrap_or_else(|_| name.into()))
}

/// Fails if `--set` was used for a key of a config table, such as `providers.NAME.base_url`.
///
/// Such a key has no environment variable, so we cannot pass the value on. Without this check, the
/// command would silently ignore the provider or the model that the user asked for.
fn ensure_no_table_key_on_command_line(snapshot: &Snapshot) -> Result<(), Diagnostic> {
    let keys = snapshot.explain_all_table_keys();
    let Some(key) = keys.iter().find(|key| key.source() == Source::CommandLine) else {
        return Ok(());
    };
    let key = masked_value(&key.name());
    let message = format!("`{key}` has no variable, so `--set` cannot pass it to the command");
    Err(Diagnostic::error(Problem::InvalidValue, message).with_fix("save it with `set` instead"))
}

/// Turns the flags and settings given on the command line into environment variables. A flag or a
/// setting that has no variable is left out.
fn command_line_variables(snapshot: &Snapshot) -> Result<Vec<(&str, String)>, Diagnostic> {
    let mut variables = Vec::new();
    let flags = snapshot.explain_all().iter().map(|flag| &**flag);
    for explanation in flags.chain(snapshot.explain_all_settings()) {
        let setting = explanation.declaration();
        if let Some(name) = setting.variable()
            && let Some(value) = command_line_value(explanation)
        {
            let Some(text) = setting.variable_text(value) else {
                let message = format!("{name} does not take {value}, so the command cannot get it");
                return Err(Diagnostic::error(Problem::InvalidValue, message)
                    .with_fix("save it with `set` instead, or give a long timeout"));
            };
            variables.push((name, text));
        }
    }
    // The engine's variables come last, so that `--engine` wins over a `--set` of the same
    // variable.
    if snapshot.requested_engine().is_some() {
        let switches = snapshot.engine_switches();
        variables.extend(switches.map(|(name, is_on)| (name, one_or_zero(is_on))));
    }
    Ok(variables)
}

fn one_or_zero(is_on: bool) -> String {
    u8::from(is_on).to_string()
}

fn command_line_value(explanation: &KeyExplanation) -> Option<&Value> {
    explanation.rows().iter().find(|row| row.source() == Source::CommandLine)?.value()
}

/// These tests declare their own flags and settings, because every flag and setting of Jarvis has
/// an environment variable.
#[cfg(test)]
mod tests {
    use jarvis_registry::{Engine, Host, Overrides, Registry, flag, setting};

    use super::*;

    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]);

    flag! {
        /// A flag with a variable.
        static ONE = { id: "one", title: "One", env: "ACME_ONE", default: false, engines: [MAIN] };
        /// A flag without a variable.
        static TWO = { id: "two", title: "Two", default: false, engines: [MAIN] };
    }

    setting! {
        /// A setting without a variable.
        static THREE: u64 = { config: "three", default: 1, engines: [MAIN] };
    }

    #[test]
    fn only_flags_and_settings_with_a_variable_are_passed_on() {
        let overrides = Overrides::new().flag(&ONE, true).flag(&TWO, true).setting(&THREE, 3);
        let registry = Registry::builder(&HOST).command_line(overrides).build().unwrap();
        assert_eq!(
            command_line_variables(&registry.snapshot()).unwrap(),
            [("ACME_ONE", "1".to_owned())]
        );
    }
}
