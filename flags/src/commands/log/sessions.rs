//! The `log sessions` command, which lists the logs in the program's home folder.

use std::io::Write;

use jarvis_registry::Diagnostic;
use jarvis_registry::logs::{StoredLog, StoredLogs};
use jarvis_registry::user_text::printable;
use serde_json::json;

use super::units;
use crate::commands::{Context, Outcome};
use crate::console::PLAIN;
use crate::table::Table;
use crate::wording::counted;

/// The name shown for the global log. The brackets set this name apart from the names of sessions.
pub(super) const GLOBAL_LABEL: &str = "(global)";

/// Finds the global log and the sessions' logs, and warns of any log that cannot be read.
pub(super) fn find_logs(context: &Context) -> Result<StoredLogs, Diagnostic> {
    // Fail if there is no folder for the logs.
    context.registry.log_path()?;
    let all_logs = context.registry.stored_logs();
    context.console.errors.report_warnings(all_logs.diagnostics());
    Ok(all_logs)
}

pub(super) fn label(log: &StoredLog) -> &str {
    log.session().unwrap_or(GLOBAL_LABEL)
}

pub(super) fn run(context: &mut Context) -> Outcome {
    let all_logs = find_logs(context)?;
    let logs = all_logs.logs();
    if context.json {
        let entry = |log: &StoredLog| {
            json!({
                "session": log.session(),
                "path": log.path().to_string_lossy(),
                "bytes": log.bytes(),
                "lastWrite": units::timestamp(log.last_write()),
            })
        };
        return Ok(context.console.json(&logs.iter().map(entry).collect::<Vec<_>>())?);
    }
    if logs.is_empty() {
        return Ok(writeln!(context.console, "There are no logs yet.")?);
    }
    let mut table = Table::new(["LAST WRITE", "SIZE", "SESSION"]);
    for log in logs {
        let cells =
            [units::timestamp(log.last_write()), units::size(log.bytes()), printable(label(log))];
        table.row(cells.map(|cell| (cell, PLAIN)));
    }
    table.write(&mut context.console)?;
    let total = units::size(all_logs.bytes());
    Ok(writeln!(context.console, "\n{}, {total} in all.", counted(logs.len(), "log"))?)
}
