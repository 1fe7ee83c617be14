//! The `log show` command, which prints one log.

use std::io;
use std::time::Duration;

use jarvis_registry::logs::LogReader;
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
    if let Some(count) = last_line_count {
        let lines = reader.last_lines(count, is_wanted)?;
        errors.report_warnings(&reader.take_gap());
        for line in &lines {
            print(context, line)?;
        }
        if !follow {
            return Ok(());
        }
    }
    loop {
        let line = reader.next_line()?;
        errors.report_warnings(&reader.take_gap());
        match line {
            Some(line) if is_wanted(&line) => print(context, &line)?,
            Some(_) => {}
            None if follow => context.console.pause(FOLLOW_POLL_INTERVAL)?,
            None => return Ok(()),
        }
    }
}

fn print(context: &mut Context, line: &str) -> io::Result<()> {
    if context.json {
        context.console.json_line(&LineParts::of(line))
    } else {
        lines::print(&mut context.console, line)
    }
}
