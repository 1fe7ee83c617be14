//! The commands `env workspaces` and `env move`, which work on more than one workspace.
//!
//! A workspace is a directory for which the user has saved environment variables.

use std::io::Write;
use std::path::Path;

use jarvis_engines::workspace::all::{self, ListedWorkspace};
use jarvis_registry::Location;
use jarvis_registry::user_text::printable;
use serde_json::json;

use crate::commands::{Context, Outcome};
use crate::console::{BOLD, DIM, PLAIN};
use crate::table::Table;

/// Whether the workspace's directory is known to have been deleted or moved.
fn is_gone(workspace: &ListedWorkspace) -> bool {
    workspace.directory.as_ref().is_some_and(|path| path.try_exists().is_ok_and(|exists| !exists))
}

pub(super) fn list(context: &mut Context) -> Outcome {
    let workspaces = all::list(&context.registry, Path::new("."))?;
    let console = &mut context.console;
    console
        .errors
        .report_warnings(workspaces.iter().filter_map(|workspace| workspace.names.as_ref().err()));
    if context.json {
        let rows = workspaces.iter().map(|workspace| {
            json!({
                "workspace": workspace.directory.as_deref().map(Path::to_string_lossy),
                "gone": is_gone(workspace),
                "names": workspace.names.as_ref().ok(),
                "store": workspace.store.to_string_lossy(),
            })
        });
        return Ok(console.json(&rows.collect::<Vec<_>>())?);
    }
    if workspaces.is_empty() {
        return Ok(writeln!(console, "No workspace has variables.")?);
    }

    let mut table = Table::new(["WORKSPACE", "VARIABLES"]);
    for workspace in &workspaces {
        let directory = match &workspace.directory {
            Some(path) if is_gone(workspace) => (format!("{} (gone)", Location::file(path)), BOLD),
            Some(path) => (Location::file(path).to_string(), PLAIN),
            None => (format!("(not recorded) {}", Location::file(&workspace.store)), DIM),
        };
        let names = match &workspace.names {
            Ok(names) => printable(&names.join(", ")),
            Err(_) => "(cannot be read)".to_owned(),
        };
        table.row([directory, (names, PLAIN)]);
    }
    table.write(console)?;
    if workspaces.iter().any(is_gone) {
        console.paragraph(
            "",
            "\nIf a folder has moved, run `jarvis-flags env move OLD NEW`. \
             If it is gone for good, run `jarvis-flags env clear --workspace OLD`.",
        )?;
    }
    if workspaces.iter().any(|workspace| workspace.directory.is_none()) {
        console.paragraph(
            "",
            "\nVersion 0.1.0 did not record a workspace's folder, so its store is shown. \
             The next save in that workspace records it.",
        )?;
    }
    Ok(())
}

pub(super) fn relocate(context: &mut Context, old: &Path, new: &Path) -> Outcome {
    let _logs = context.start_logs();
    let moves = all::relocate(&context.registry, old, new)?;
    if context.json {
        let rows = moves.iter().map(|moved| {
            let [from, to] = [&moved.from, &moved.to].map(|path| path.to_string_lossy());
            json!({ "from": from, "to": to, "names": moved.names })
        });
        return Ok(context.console.json(&rows.collect::<Vec<_>>())?);
    }
    for moved in moves {
        let [from, to] = [&moved.from, &moved.to].map(|path| Location::file(path));
        writeln!(
            context.console,
            "Moved {} from {from} to {to}",
            printable(&moved.names.join(", "))
        )?;
    }
    Ok(())
}
