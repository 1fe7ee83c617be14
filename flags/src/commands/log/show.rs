//! The `log show` command, which prints one log.

use std::cmp::Reverse;
use std::io;
use std::time::Duration;

use clap::ValueEnum;
use jarvis_registry::logs::{LogReader, StoredLog};
use jarvis_registry::user_text::quoted;
use jarvis_registry::{Diagnostic, Location, Problem};

use super::lines::{self, LineParts};
use super::{Level, WhichLog};
use crate::commands::{Context, Outcome};

const FOLLOW_POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) fn run(
    context: &mut Context,
    log: &WhichLog,
    level: Option<Level>,
    last_line_count: Option<usize>,
    follow: bool,
) -> Outcome {
    let errors = context.console.errors;
    if let Some(folder) = log.session_folder(&context.registry)
        && !folder.exists()
    {
        errors.report(
            &Diagnostic::warning(Problem::Missing, "this session folder does not exist")
                .at(Location::file(&folder))
                .with_fix("check the path; `log sessions` lists the sessions under the home"),
        );
    }
    let mut reader = LogReader::new(log.path(&context.registry)?);
    let is_wanted = |line: &str| level.is_none_or(|level| level.includes(line));
    let mut has_printed = false;
    if let Some(count) = last_line_count {
        let lines = reader.last_lines(count, is_wanted)?;
        errors.report_warnings(&reader.take_gap());
        for line in &lines {
            print(context, line)?;
        }
        has_printed = count == 0 || !lines.is_empty();
    }
    while follow || last_line_count.is_none() {
        let line = reader.next_line()?;
        errors.report_warnings(&reader.take_gap());
        match line {
            Some(line) if is_wanted(&line) => {
                print(context, &line)?;
                has_printed = true;
            }
            Some(_) => {}
            None if follow => context.console.pause(FOLLOW_POLL_INTERVAL)?,
            None => break,
        }
    }
    if !has_printed
        && let Some(level) = level
        && log.session_folder(&context.registry).is_none()
        && let Some(note) = note_on_sessions(context, level)
    {
        errors.report(&note);
    }
    Ok(())
}

/// Says that a session's log has lines of `level`, for a user who found none in the global log.
fn note_on_sessions(context: &Context, level: Level) -> Option<Diagnostic> {
    let has_such_line = |log: &&StoredLog| {
        let last = LogReader::new(log.path()).last_lines(1, |line| level.includes(line));
        last.is_ok_and(|lines| !lines.is_empty())
    };
    let all_logs = context.registry.stored_logs();
    let mut sessions = Vec::from_iter(all_logs.logs().iter().filter(|log| log.session().is_some()));
    sessions.sort_by_key(|log| Reverse(log.last_write()));
    let session = quoted(sessions.into_iter().find(has_such_line)?.session()?);
    let search = format!("log search --level {}", level.to_possible_value()?.get_name());
    let message = format!("the global log has no such line, but the session {session} has");
    let fix = format!("run `{}`, which reads every log", context.host().command_line(&search));
    Some(Diagnostic::note(Problem::Missing, message).with_fix(fix))
}

fn print(context: &mut Context, line: &str) -> io::Result<()> {
    if context.json {
        context.console.json_line(&LineParts::of(line))
    } else {
        lines::print(&mut context.console, line)
    }
}
