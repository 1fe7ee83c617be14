//! The `env exec` command, which runs a program with the environment variables that are saved for a
//! workspace (a directory).

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process;

use jarvis_engines::HOST;
use jarvis_engines::workspace::Workspace;
use jarvis_registry::user_text::masked_value;
use jarvis_registry::{
    Diagnostic, KeyExplanation, Location, Problem, Registry, Snapshot, Source, Value,
};

use crate::commands::{Context, Outcome};
use crate::wording::value_text;

pub(super) fn run(context: &Context, workspace: &Workspace, words: &[OsString]) -> Outcome {
    let snapshot = context.registry.snapshot();
    let program = &words[0];
    #[cfg(windows)]
    let program = find_program(&context.registry, workspace, program)?;
    let mut command = process::Command::new(program);
    workspace.apply(command.args(&words[1..]))?;
    // Pass `--enable`, `--disable`, `--set` and `--engine` on to the command, as environment
    // variables.
    command.envs(command_line_variables(&snapshot)?);
    ensure_overrides_take_effect(&snapshot, &command)?;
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
    registry: &Registry,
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

/// The flags, settings and keys of tables that the command line gives a value, each with that value.
fn overrides(snapshot: &Snapshot) -> Vec<(KeyExplanation, Value)> {
    let flags = snapshot.explain_all().iter().map(|flag| &**flag);
    let keys = flags.chain(snapshot.explain_all_settings()).cloned();
    let with_value = |key: KeyExplanation| {
        let row = key.rows().iter().find(|row| row.source() == Source::CommandLine)?;
        Some((key.clone(), row.value()?.clone()))
    };
    keys.chain(snapshot.explain_all_table_keys()).filter_map(with_value).collect()
}

/// Fails unless a Jarvis that `command` starts has the engine and the values that were asked for.
/// Otherwise a test of both sides of a flag could test one side twice.
///
/// This resolves the command's own environment, since the workspace may choose another engine.
fn ensure_overrides_take_effect(
    snapshot: &Snapshot,
    command: &process::Command,
) -> Result<(), Diagnostic> {
    let overrides = overrides(snapshot);
    if overrides.is_empty() && snapshot.requested_engine().is_none() {
        return Ok(());
    }
    let is_inherited = |name: &OsStr| command.get_envs().all(|(changed, _)| changed != name);
    let inherited = snapshot.environment().iter().filter(|(name, _)| is_inherited(name));
    let changed = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let environment = inherited.chain(changed).collect();
    let child = Registry::builder(&HOST).environment(environment).build_despite_files()?.snapshot();

    if let Some(engine) = snapshot.requested_engine().filter(|&engine| engine != child.engine()) {
        let message = format!("the command is not run, since the policy does not allow {engine}");
        let fix = format!("leave out --engine, and {} runs", child.engine());
        return Err(Diagnostic::error(Problem::Overridden, message).with_fix(fix));
    }
    for (key, wanted) in overrides {
        let in_child = child.explain_name(&key.name())?;
        let is_beaten_by_engine = snapshot.requested_engine().is_some()
            && snapshot.engine_switches().any(|(variable, _)| variable == key.name());
        if in_child.value() == Some(&wanted) || is_beaten_by_engine {
            continue;
        }
        let (name, wanted) = (key.name(), value_text(&key, &wanted));
        let mut message = format!("the command is not run, since `{name}` would not be {wanted}");
        let mut fix = format!("`{}` says why", HOST.command_line(&format!("explain {name}")));
        if let Some(obstacle) = in_child.overridden_in(Source::Env) {
            message += &format!(": {}", obstacle.message());
            fix = obstacle.fix().map_or(fix, str::to_owned);
        }
        return Err(Diagnostic::error(Problem::Overridden, message).with_fix(fix));
    }
    Ok(())
}

/// Turns the values given on the command line into environment variables, which are the only way to
/// reach a program that the command starts. Fails for a value that no variable can carry.
fn command_line_variables(snapshot: &Snapshot) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut variables = Vec::new();
    for (key, value) in overrides(snapshot) {
        let declaration = key.declaration();
        let Some(name) = declaration.variable() else {
            let name = masked_value(&key.name());
            let message = format!("`{name}` has no variable, and a command gets only variables");
            let save = if key.is_for_projects() { "project set --local" } else { "set" };
            let fix = format!("save it with `{save}`, or give `--set` to the program itself");
            return Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(fix));
        };
        let Some(text) = declaration.variable_text(&value) else {
            let message = format!("{name} does not take {value}, so the command cannot get it");
            return Err(Diagnostic::error(Problem::InvalidValue, message)
                .with_fix("save it with `set` instead, or give a long timeout"));
        };
        variables.push((name.to_owned(), text));
    }
    // The engine's variables come last, so that `--engine` wins over a `--set` of the same
    // variable.
    if snapshot.requested_engine().is_some() {
        let switches = snapshot.engine_switches();
        variables
            .extend(switches.map(|(name, is_on)| (name.to_owned(), u8::from(is_on).to_string())));
    }
    Ok(variables)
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
    fn an_override_without_a_variable_is_refused() {
        let variables = |overrides: Overrides| {
            let registry = Registry::builder(&HOST).command_line(overrides).build().unwrap();
            command_line_variables(&registry.snapshot())
        };
        let passed = variables(Overrides::new().flag(&ONE, true)).unwrap();
        assert_eq!(passed, [("ACME_ONE".to_owned(), "1".to_owned())]);
        for overrides in [Overrides::new().flag(&TWO, true), Overrides::new().setting(&THREE, 3)] {
            assert!(variables(overrides).unwrap_err().message().contains("has no variable"));
        }
    }
}
