//! What a user should know about rows that can be saved.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::iter;
use std::sync::LazyLock;

use jarvis_registry::user_text::{is_credential, leftover_quotes, masked_value};
use jarvis_registry::{Diagnostic, Environment, Location, Problem, Registry, Secret, Severity};

use super::Shell;
use super::rules::{is_exported, require_name};
use crate::HOST;
use crate::names::normalised;

/// `value` with what looks like a secret masked, for a screen that others may see.
pub fn masked(name: &str, value: &str) -> String {
    if !value.is_empty() && (is_credential(name) || is_declared_secret(name)) {
        Secret::new(value).to_string()
    } else {
        masked_value(value)
    }
}

fn is_declared_secret(name: &str) -> bool {
    static SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let registry = Registry::builder(&HOST).build();
        let settings = registry.iter().flat_map(|registry| registry.catalog().settings());
        let names = settings
            .filter(|info| info.is_secret())
            .flat_map(|info| iter::once(info.env()).chain(info.former_env().iter().copied()))
            .filter(|name| !name.is_empty());
        names.map(normalised).collect()
    });
    SECRETS.contains(&normalised(name))
}

pub(super) fn warnings(
    environment: &Environment,
    variables: &BTreeMap<String, String>,
    names: &[&str],
) -> Vec<Diagnostic> {
    let rows = variables.iter().filter(|(name, _)| names.contains(&name.as_str()));
    let mut found: Vec<_> = rows.flat_map(|(name, value)| row_warnings(name, value)).collect();

    // Together and over the present environment, since one variable can make another fatal.
    let found_already = LazyCell::new(|| check(environment.clone()));
    let mut combined = environment.clone();
    combined.extend(variables.iter().filter(|(name, _)| is_exported(name)));
    // As the hook would mark them, so that no advice is to unset what the shell never had.
    let new_names = names.iter().filter(|name| environment.get(name).is_none());
    combined.extend(new_names.map(|name| (super::undo::marker(name), "")));
    let findings = check(combined).into_iter().filter(|finding| {
        let is_about_row = finding
            .location()
            .and_then(Location::variable_name)
            .is_some_and(|name| names.contains(&name));
        // What overrides a row depends on the shell that it ends up in.
        (is_about_row && finding.problem() != Problem::Overridden)
            || (finding.severity() == Severity::Error && !found_already.contains(finding))
    });
    found.extend(findings.map(|finding| finding.with_severity(Severity::Warning)));
    found
}

fn check(environment: Environment) -> Vec<Diagnostic> {
    let registry = Registry::builder(&HOST).environment(environment).config_text("").build();
    registry.map(|registry| registry.snapshot().check()).unwrap_or_default()
}

fn row_warnings(name: &str, value: &str) -> Vec<Diagnostic> {
    if let Err(invalid) = require_name(name) {
        return vec![invalid.with_severity(Severity::Warning)];
    }
    let mut found = Vec::new();
    let mut warn = |problem, message: &str, fix: &str| {
        found.push(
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
    if expects_expansion(value) {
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
    let refusing: Vec<_> =
        Shell::ALL.into_iter().filter(|shell| shell.skips(name, value)).map(Shell::name).collect();
    if !refusing.is_empty() {
        let message = format!(
            "this is read-only or special in {}, so it is skipped there",
            refusing.join(" and ")
        );
        warn(Problem::Overridden, &message, "choose another name, or use `env exec`");
    }
    found
}

fn expects_expansion(value: &str) -> bool {
    let starts_name = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '(');
    value.split('$').skip(1).any(|after| after.starts_with(starts_name))
        || value.split(':').any(|path| path.starts_with("~/"))
}
