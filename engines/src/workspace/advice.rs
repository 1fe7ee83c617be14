//! Warns about workspace variables that can be saved but will probably not do what the user wants.
//! Also masks the values that look like secrets.
//!
//! A workspace is a directory for which the user has saved environment variables.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::iter;
use std::sync::LazyLock;

use jarvis_registry::user_text::{is_credential, leftover_quotes, masked_value, shell_word};
use jarvis_registry::{
    Diagnostic, Environment, Location, Problem, Registry, Secret, Severity, Value,
};

use super::rules::{ensure_valid_name, is_exported};
use super::{Shell, undo};
use crate::HOST;
use crate::resolve::names::normalised;

/// Masks anything in `value` that looks like a secret. `name` is the variable's name.
pub fn masked(name: &str, value: &str) -> String {
    // `USE_AUTH=true` has a credential's name, but it is only a switch.
    let switches = ["0", "1", "true", "false", "yes", "no", "on", "off"];
    let is_switch = switches.iter().any(|word| value.eq_ignore_ascii_case(word));
    if !value.is_empty() && ((is_credential(name) && !is_switch) || is_declared_secret(name)) {
        // A `Secret` prints as `[REDACTED]`.
        Secret::new(value).to_string()
    } else {
        masked_value(value)
    }
}

/// Whether `name` is the environment variable of a setting that Jarvis or a plugin declares as a
/// secret.
fn is_declared_secret(name: &str) -> bool {
    static SECRET_VARIABLES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let registry = Registry::builder(&HOST).build();
        let settings = registry.iter().flat_map(|registry| registry.catalog().settings());
        let names = settings
            .filter(|info| info.is_secret())
            .flat_map(|info| iter::once(info.name()).chain(info.variables().skip(1)))
            .filter(|name| !name.is_empty());
        names.map(normalised).collect()
    });
    SECRET_VARIABLES.contains(&normalised(name))
}

/// Returns warnings for each name in `names`. `variables` is treated as the workspace's full
/// contents.
pub(super) fn warnings(
    registry: &Registry,
    variables: &BTreeMap<String, String>,
    names: &[&str],
) -> Vec<Diagnostic> {
    let (environment, mut warnings) = (registry.environment(), Vec::new());
    for (name, value) in variables {
        if names.contains(&name.as_str()) {
            warnings.extend(variable_warnings(name, value));
            warnings.extend(what_was_meant(registry, name, value).map(|fix| {
                let message = "Jarvis has a flag or a key of this name, but reads no such variable";
                Diagnostic::warning(Problem::UnknownName, message)
                    .at(Location::variable(name.clone()))
                    .with_fix(fix)
            }));
        }
    }

    // One variable can make another one invalid. So we also run the checks of `doctor` on the
    // environment that a shell would have in this workspace.
    let mut workspace_environment = environment.clone();
    workspace_environment.extend(variables.iter().filter(|(name, _)| is_exported(name)));
    // Mark each new variable as previously unset, as the shell hook would (see `undo`). Otherwise
    // the advice would wrongly tell the user to unset it in the shell.
    let new_names = names.iter().filter(|name| environment.get(name).is_none());
    workspace_environment.extend(new_names.map(|name| (undo::marker_name(name), "")));

    let previous_findings = LazyCell::new(|| doctor_findings(environment.clone()));
    for finding in doctor_findings(workspace_environment) {
        let variable = finding.location().and_then(Location::variable_name);
        // We leave out "overridden" findings, because they may not be true in another shell.
        let is_about_these_variables = variable.is_some_and(|name| names.contains(&name))
            && finding.problem() != Problem::Overridden;
        let is_new_error =
            || finding.severity() == Severity::Error && !previous_findings.contains(&finding);
        if is_about_these_variables || is_new_error() {
            warnings.push(finding.with_severity(Severity::Warning));
        }
    }
    warnings
}

/// If `name` is a flag's id or a config key, returns the command that the user wanted.
pub(super) fn what_was_meant(registry: &Registry, name: &str, value: &str) -> Option<String> {
    // A name in capitals, such as `MODELS`, is a variable for some other program.
    if name.contains(char::is_uppercase) {
        return None;
    }
    let explanation = registry.snapshot().explain_name(name).ok()?;
    if explanation.is_for_variable() {
        return None;
    }
    let (declaration, key) = (explanation.declaration(), shell_word(name));
    let command = match declaration.variable() {
        Some(variable) => {
            // Any other value might be a secret, so it is not repeated.
            let switch = explanation.parse(value).ok().filter(|it| matches!(it, Value::Bool(_)));
            let text = switch.and_then(|switch| declaration.variable_text(&switch));
            format!("env set {variable}={}", text.as_deref().unwrap_or("VALUE"))
        }
        None if explanation.is_for_projects() => format!("project set --local {key} VALUE"),
        None => format!("set {key} VALUE"),
    };
    Some(format!("to set it for Jarvis, run `{}`", HOST.command_line(&command)))
}

fn doctor_findings(environment: Environment) -> Vec<Diagnostic> {
    let registry = Registry::builder(&HOST).environment(environment).config_text("").build();
    registry.map(|registry| registry.snapshot().check()).unwrap_or_default()
}

fn variable_warnings(name: &str, value: &str) -> Vec<Diagnostic> {
    if let Err(error) = ensure_valid_name(name) {
        return vec![error.with_severity(Severity::Warning)];
    }
    let mut warnings = Vec::new();
    let mut warn = |problem, message: &str, fix: &str| {
        warnings.push(
            Diagnostic::warning(problem, message)
                .at(Location::variable(name.to_owned()))
                .with_fix(fix),
        );
    };
    if masked(name, value) != value {
        warn(
            Problem::Exposed,
            "this looks like a secret, and it reaches shells in the clear",
            "keep secrets out of workspace variables",
        );
    }
    if has_shell_expansion(value) {
        warn(
            Problem::InvalidValue,
            "nothing is expanded, so a `$NAME` or `~` in this value stays as it is written",
            "write the value out in full, or let your shell expand it when you run `env set`",
        );
    }
    if leftover_quotes(value).is_some() {
        warn(
            Problem::InvalidValue,
            "the quotes around this value are part of it",
            "remove them, unless programs should get them",
        );
    }
    if name.starts_with("JARVIS_LOG_GLOBAL_") {
        warn(
            Problem::Conflict,
            "this affects the log that all workspaces share",
            "set JARVIS_LOG_SESSION_* for one project",
        );
    }
    let skipping_shells: Vec<_> = Shell::ALL
        .into_iter()
        .filter(|shell| shell.must_skip(name, value))
        .map(Shell::name)
        .collect();
    if !skipping_shells.is_empty() {
        let message = format!(
            "this is read-only or special in {}, so it is skipped there",
            skipping_shells.join(" and ")
        );
        warn(Problem::Overridden, &message, "choose another name, or use `env exec`");
    }
    warnings
}

/// Whether `value` contains something that a shell would expand, such as `$NAME` or `~/`.
fn has_shell_expansion(value: &str) -> bool {
    let starts_name = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '(');
    value.split('$').skip(1).any(|after_dollar| after_dollar.starts_with(starts_name))
        || value.split(':').any(|path| path.starts_with("~/"))
}
