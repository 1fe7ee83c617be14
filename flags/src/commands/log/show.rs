//! `log show`.

use std::io;
use std::time::Duration;

use jarvis_registry::logs::LogReader;
use jarvis_registry::{Diagnostic, Location, Problem};

use super::lines::{self, Parts};
use super::{Level, WhichLog};
use crate::commands::{Context, Outcome};

const FOLLOW_PAUSE: Duration = Duration::from_millis(20);

pub(super) fn run(
    context: &mut Context,
    log: &WhichLog,
    level: Option<Level>,
    last: Option<usize>,
    follow: bool,
) -> Outcome {
    let errors = context.console.errors;
    if let Some(folder) = log.session_folder(&context.registry).filter(|folder| !folder.exists()) {
        errors.report(
            &Diagnostic::warning(Problem::Missing, "this session folder does not exist")
                .at(Location::file(&folder))
                .with_fix("check the path; `log sessions` lists the sessions under the home"),
        );
    }
    let mut reader = LogReader::new(log.path(&context.registry)?);
    let keep = |line: &str| level.is_none_or(|level| level.admits(line));
    if let Some(count) = last {
        let lines = reader.last_lines(count, keep)?;
        errors.report_warnings(&reader.take_gap());
        lines.iter().try_for_each(|line| print(context, line))?;
    }
    while follow || last.is_none() {
        let line = reader.next_line()?;
        errors.report_warnings(&reader.take_gap());
        match line {
            Some(line) if keep(&line) => print(context, &line)?,
            Some(_) => {}
            None if follow => context.console.pause(FOLLOW_PAUSE)?,
            None => break,
        }
    }
    Ok(())
}

fn print(context: &mut Context, line: &str) -> io::Result<()> {
    if context.json {
        context.console.json_line(&Parts::of(line))
    } else {
        lines::print(&mut context.console, line)
    }
}
