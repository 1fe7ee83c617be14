//! `project`: the config file that a team commits.

use std::io::Write;

use clap::Subcommand;
use jarvis_registry::__private::{Destination, printable};
use jarvis_registry::{Location, Project, Toggle, Value};
use serde::Serialize;
use serde_json::{Map, json};

use super::toggle;
use super::values::{self, Assignment, Key};
use super::{Context, Ids, Outcome, examples};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show the project's file, whether it is trusted, and what it sets
    #[command(after_help = examples!("project show"))]
    Show,
    /// Let this project's file set flags and settings, now and after later changes to it
    #[command(after_help = examples!("project trust"))]
    Trust,
    /// Stop this project's file from setting anything
    #[command(after_help = examples!("project untrust"))]
    Untrust,
    /// Turn flags on in the project's file, which is created if there is none
    #[command(after_help = examples!("project enable my-flag"))]
    Enable(Ids),
    /// Turn flags off in the project's file, which is created if there is none
    #[command(after_help = examples!("project disable my-flag"))]
    Disable(Ids),
    /// Remove flags from the project's file
    #[command(after_help = examples!("project reset my-flag"))]
    Reset(Ids),
    /// Check a value and save it in the project's file, which is created if there is none
    #[command(after_help = examples!("project set my.setting 90000"))]
    Set(Assignment),
    /// Remove a setting or a flag from the project's file
    #[command(after_help = examples!("project unset my.setting"))]
    Unset(Key),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::Set(assignment) => assignment.save(context, Destination::Project),
            Self::Unset(Key { key }) => values::save(context, &key, None, Destination::Project),
            Self::Show => show(context, None),
            Self::Trust => set_trust(context, true),
            Self::Untrust => set_trust(context, false),
            Self::Enable(Ids { ids }) => {
                toggle::run(context, &ids, Toggle::Enable, Destination::Project)
            }
            Self::Disable(Ids { ids }) => {
                toggle::run(context, &ids, Toggle::Disable, Destination::Project)
            }
            Self::Reset(Ids { ids }) => {
                toggle::run(context, &ids, Toggle::Reset, Destination::Project)
            }
        }
    }
}

#[derive(Serialize)]
struct ProjectJson {
    root: Option<String>,
    path: Option<String>,
    trusted: bool,
    values: Map<String, serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<bool>,
}

fn set_trust(context: &mut Context, trusted: bool) -> Outcome {
    let _logs = context.start_logs();
    let changed = context.registry.set_project_trust(trusted)?;
    show(context, Some(changed))
}

/// What is wrong in the file is only a warning, since this is how a user reviews it.
fn show(context: &mut Context, changed: Option<bool>) -> Outcome {
    let snapshot = context.registry.snapshot();
    let (project, contents) = (snapshot.project(), snapshot.project_contents());
    let trusted = project.is_some_and(Project::is_trusted);
    let values: &[(String, Value)] = contents.as_ref().map_or(&[], |contents| &contents.values);
    if changed.is_none() || trusted {
        context
            .console
            .errors
            .report_warnings(contents.iter().flat_map(|contents| &contents.diagnostics));
    }
    if context.json {
        return Ok(context.console.json(&ProjectJson {
            root: project.map(|project| project.root().to_string_lossy().into_owned()),
            path: project.map(|project| project.path().to_string_lossy().into_owned()),
            trusted,
            values: values.iter().map(|(key, value)| (key.clone(), json!(value))).collect(),
            changed,
        })?);
    }

    let host = context.host();
    let console = &mut context.console;
    let Some(project) = project else {
        return Ok(writeln!(console, "There is no project file in this directory or above it.")?);
    };
    let state = match (trusted, changed) {
        (true, Some(true)) => "is now trusted",
        (true, _) => "is trusted",
        (false, Some(true)) => "is no longer trusted",
        (false, _) => "is not trusted",
    };
    writeln!(console, "{} {state}.", Location::file(project.path()))?;
    let verb = if trusted { "sets" } else { "would set" };
    writeln!(console, "It {verb}{}", if values.is_empty() { " nothing." } else { ":" })?;
    values
        .iter()
        .try_for_each(|(key, value)| writeln!(console, "  {} = {value}", printable(key)))?;
    if !trusted && changed.is_none() {
        writeln!(console, "To let it, run `{}`.", host.command_line("project trust"))?;
    }
    Ok(())
}
