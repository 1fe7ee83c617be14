//! `env workspaces` and `env move`.

use std::io::Write;
use std::path::Path;

use jarvis_engines::workspace::all::{self, Listed};
use jarvis_registry::Location;
use jarvis_registry::user_text::printable;
use serde_json::json;

use crate::commands::{Context, Outcome};
use crate::console::{BOLD, DIM, PLAIN};
use crate::table::Table;

fn is_gone(listed: &Listed) -> bool {
    listed.directory.as_ref().is_some_and(|path| path.try_exists().is_ok_and(|exists| !exists))
}

pub(super) fn list(context: &mut Context) -> Outcome {
    let found = all::list(&context.registry, Path::new("."))?;
    let console = &mut context.console;
    console.errors.report_warnings(found.iter().filter_map(|listed| listed.names.as_ref().err()));
    if context.json {
        let rows = found.iter().map(|listed| {
            json!({
                "workspace": listed.directory.as_deref().map(Path::to_string_lossy),
                "gone": is_gone(listed),
                "names": listed.names.as_ref().ok(),
                "store": listed.store.to_string_lossy(),
            })
        });
        return Ok(console.json(&rows.collect::<Vec<_>>())?);
    }
    if found.is_empty() {
        return Ok(writeln!(console, "No workspace has variables.")?);
    }

    let mut table = Table::new(["WORKSPACE", "VARIABLES"]);
    for listed in &found {
        let directory = match &listed.directory {
            Some(path) if is_gone(listed) => (format!("{} (gone)", Location::file(path)), BOLD),
            Some(path) => (Location::file(path).to_string(), PLAIN),
            None => (format!("(not recorded) {}", Location::file(&listed.store)), DIM),
        };
        let names = match &listed.names {
            Ok(names) => printable(&names.join(", ")),
            Err(_) => "(cannot be read)".to_owned(),
        };
        table.row([directory, (names, PLAIN)]);
    }
    table.write(console)?;
    if found.iter().any(is_gone) {
        console.paragraph(
            "",
            "\nIf a folder has moved, run `jarvis-flags env move OLD NEW`. \
             If it is gone for good, run `jarvis-flags env clear --workspace OLD`.",
        )?;
    }
    if found.iter().any(|listed| listed.directory.is_none()) {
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
