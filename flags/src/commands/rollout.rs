//! The `rollout` commands, which fetch the roll-out rules and show what the rules decide.
//!
//! The program's publisher serves the rules from a URL. A roll-out turns a flag on for a share of
//! the installations. A kill switch turns a flag off remotely.

use std::io::Write;

use clap::Subcommand;
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Diagnostic, Problem, Refreshed, RolloutStatus, Snapshot, VersionSource};
use serde::Serialize;

use super::{Context, Outcome, examples};
use crate::console::{BOLD, PLAIN};
use crate::table::Table;
use crate::wording::{counted, on_off};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Show where the rules come from, what they see and what they decide
    #[command(after_help = examples!("rollout status"))]
    Status,
    /// Fetch the rules now, and evaluate them
    #[command(after_help = examples!("rollout refresh"))]
    Refresh,
}

#[derive(Serialize)]
struct StatusJson<'a> {
    #[serde(flatten)]
    status: &'a RolloutStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Refreshed>,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        context.snapshot()?;
        let outcome = match self {
            Self::Status => None,
            Self::Refresh => Some(refresh(context)?),
        };
        context.report_warnings();
        let snapshot = context.registry.snapshot();
        let status = snapshot.rollout().ok_or_else(|| {
            Diagnostic::error(
                Problem::Missing,
                format!("{} has no roll-outs here", context.host().name()),
            )
            .with_fix("check that the program has them, and a home")
        })?;
        status.findings(context.host()).iter().for_each(|note| context.console.errors.report(note));
        if context.json {
            return Ok(context.console.json(&StatusJson { status, outcome })?);
        }
        let url = status.url.as_deref().unwrap_or_default();
        match outcome {
            Some(Refreshed::Fetched) => writeln!(context.console, "Fetched the rules from {url}.")?,
            Some(_) => writeln!(context.console, "The rules at {url} have not changed.")?,
            None => write_status(context, status)?,
        }
        write_decisions(context, status, &snapshot)
    }
}

fn refresh(context: &Context) -> Result<Refreshed, Diagnostic> {
    let _logs = context.start_logs();
    let outcome = context.registry.refresh_rollout().inspect_err(|_| context.report_warnings())?;
    if let Some(status) = context.registry.snapshot().rollout() {
        status.ensure_saved()?;
    }
    Ok(outcome)
}

fn write_status(context: &mut Context, status: &RolloutStatus) -> Outcome {
    let Some(url) = &status.url else {
        return Ok(writeln!(
            context.console,
            "Roll-outs are not in use: `rollout.url` is not set."
        )?);
    };
    let Some(id) = &status.id else {
        let command = context.host().command_line("settings rollout.enabled");
        return Ok(writeln!(
            context.console,
            "Roll-outs from {url} are turned off: see `{command}`."
        )?);
    };
    let version_origin = match status.version_source {
        Some(VersionSource::Recorded) => {
            format!(" (recorded by {} at its last start)", context.host().name())
        }
        Some(VersionSource::Own) => {
            format!(" (this tool's own, since {} has recorded none)", context.host().name())
        }
        _ => String::new(),
    };
    let failure = status
        .last_failure
        .as_ref()
        .map(|failure| format!("{}: {}", RolloutStatus::ago(failure.at), failure.cause));
    let unfinished_text = match status.unfinished_attempts {
        0 => "none".to_owned(),
        count => format!("{} in a row", counted(count as usize, "attempt")),
    };
    let properties: Vec<_> =
        status.context.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let remark = if status.paused {
        " (paused: only cached kills apply)"
    } else if status.kills_only {
        " (only kills apply: see `rollout.kills_only`)"
    } else {
        ""
    };
    for (label, value) in [
        ("URL", format!("{url}{remark}")),
        ("Last success", status.last_success.map_or("never".to_owned(), RolloutStatus::ago)),
        ("Last failure", failure.unwrap_or("none".to_owned())),
        ("Unfinished", unfinished_text),
        ("Id", id.clone()),
        ("Version", format!("{}{version_origin}", status.version.as_deref().unwrap_or("none"))),
        ("Context", masked_value(&properties.join(" ")).to_string()),
    ] {
        writeln!(context.console, "{BOLD}{label:<14}{BOLD:#}{}", printable(&value))?;
    }
    Ok(())
}

fn write_decisions(context: &mut Context, status: &RolloutStatus, snapshot: &Snapshot) -> Outcome {
    if status.last_success.is_none() && status.decisions.is_empty() {
        return Ok(());
    }
    writeln!(context.console)?;
    if status.decisions.is_empty() {
        return Ok(writeln!(context.console, "The rules cover none of the flags.")?);
    }
    let mut table = Table::new(["FLAG", "ROLL-OUT", "KILL SWITCH", "STATE", "SOURCE"]);
    for decision in &status.decisions {
        let Some(explanation) = snapshot.explain(snapshot.catalog().find_flag(&decision.flag)?)
        else {
            continue;
        };
        let explanation = explanation.after_restart();
        let kill_switch_text = if decision.killed == Some(true) { "killed" } else { "-" };
        let cells = [
            decision.flag.as_str(),
            decision.rollout.map_or("-", on_off),
            kill_switch_text,
            on_off(explanation.enabled()),
            explanation.source().name(),
        ];
        table.row(cells.map(|cell| (cell.to_owned(), PLAIN)));
    }
    Ok(table.write(&mut context.console)?)
}
