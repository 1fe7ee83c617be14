//! The `project list` command, which lists the trusted projects.

use std::io::{ErrorKind, Write};
use std::path::Path;

use jarvis_registry::{Location, Project};
use serde::Serialize;
use serde_json::json;

use crate::commands::{Context, Outcome};
use crate::console::{DIM, PLAIN};
use crate::table::Table;

pub(super) fn run(context: &mut Context) -> Outcome {
    let projects = context.registry.trusted_projects()?;
    if context.json {
        let rows = projects.iter().map(|project| {
            let (root, path) = (project.root().to_string_lossy(), project.path().to_string_lossy());
            json!({ "root": root, "path": path, "state": Presence::of(project) })
        });
        return Ok(context.console.json(&Vec::from_iter(rows))?);
    }
    if projects.is_empty() {
        return Ok(writeln!(context.console, "No project is trusted.")?);
    }
    let (mut table, mut is_any_gone) = (Table::new(["STATE", "FOLDER"]), false);
    for project in &projects {
        let presence = Presence::of(project);
        let (state, style) = match presence {
            Presence::Present => ("present", PLAIN),
            Presence::NoFile => ("no file", DIM),
            Presence::Gone => ("gone", DIM),
        };
        is_any_gone |= presence == Presence::Gone;
        table.row([(state.to_owned(), style), (Location::file(project.root()).to_string(), style)]);
    }
    table.write(&mut context.console)?;
    if is_any_gone {
        let untrust_command = context.host().command_line("project untrust PATH");
        let advice = format!(
            "\nA new folder in the place of one that is gone is trusted, until `{untrust_command}`."
        );
        context.console.paragraph("", &advice)?;
    }
    Ok(())
}

/// How much of a trusted project still exists: the folder and its config file, only the folder, or
/// nothing.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Presence {
    Present,
    NoFile,
    Gone,
}

impl Presence {
    /// A path counts as missing only if the system reports that it does not exist. After any other
    /// error, such as a denied permission, the path may still exist.
    fn of(project: &Project) -> Self {
        let is_missing = |path: &Path| {
            let kind = path.metadata().err().map(|error| error.kind());
            matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
        };
        if is_missing(project.root()) {
            Self::Gone
        } else if is_missing(project.main_path()) {
            Self::NoFile
        } else {
            Self::Present
        }
    }
}
