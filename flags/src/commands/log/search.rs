//! The `log search` command, which finds lines in all logs and prints them sorted by time.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use clap::Args;
use clap::builder::{StringValueParser, TypedValueParser};
use jarvis_registry::logs::{LogReader, StoredLog};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem};
use serde::Serialize;

use super::lines::{self, LineParts};
use super::sorter::{Match, Sorter};
use super::{Level, sessions, units};
use crate::commands::{Context, Failure, Outcome};
use crate::console::{DIM, Errors};

/// Some file systems round a file's modification time to two seconds.
const MTIME_TOLERANCE: Duration = Duration::from_secs(2);

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct Arguments {
    /// Only lines with this text, in capitals or not
    #[arg(id = "flags.text", value_name = "TEXT", value_parser = StringValueParser::new().map(|text| text.to_lowercase()))]
    text: Option<String>,
    /// Only lines since an age such as 1h, or a time in UTC such as 2026-01-02T15:04
    #[arg(id = "flags.since", long = "since", value_name = "WHEN", value_parser = units::parse_since)]
    since: Option<SystemTime>,
    /// Only lines of this level or a more serious one
    #[arg(
        id = "flags.level",
        long = "level",
        value_name = "LEVEL",
        value_enum,
        ignore_case = true
    )]
    level: Option<Level>,
}

impl Arguments {
    fn matches(&self, line: &str) -> bool {
        self.level.is_none_or(|level| level.includes(line))
            && self.text.as_ref().is_none_or(|text| line.to_lowercase().contains(text))
    }
}

#[derive(Serialize)]
struct MatchJson<'a> {
    session: Option<&'a str>,
    #[serde(flatten)]
    line: LineParts<'a>,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Outcome {
    let all_logs = sessions::find_logs(context)?;
    let errors = context.console.errors;
    if let Some(since) = arguments.since {
        errors.report_warnings(&warning_if_in_future(since));
    }
    let labels: Vec<_> =
        all_logs.logs().iter().map(|log| printable(sessions::label(log))).collect();
    let mut sorter = Sorter::new(context.registry.home().ok());
    let mut max_label_width = 0;
    let mut has_match = false;
    let mut has_read_all_logs = all_logs.diagnostics().is_empty();
    for (index, log) in all_logs.logs().iter().enumerate() {
        let label_width = labels[index].chars().count();
        let outcome = search(log, arguments, errors, |time, line| {
            max_label_width = max_label_width.max(label_width);
            has_match = true;
            sorter.push(Match { time: time.to_owned(), log: index, line })
        });
        match outcome {
            Ok(()) => {}
            Err(SearchError::Unreadable(error)) => {
                errors.report(&error);
                has_read_all_logs = false;
            }
            Err(SearchError::CannotSort(error)) => return Err(cannot_sort(error).into()),
        }
    }

    for sorted_match in sorter.finish().map_err(cannot_sort)? {
        let Match { log, line, .. } = sorted_match.map_err(cannot_sort)?;
        if context.json {
            let json =
                MatchJson { session: all_logs.logs()[log].session(), line: LineParts::of(&line) };
            context.console.json_line(&json)?;
        } else {
            write!(context.console, "{DIM}{:max_label_width$}{DIM:#}  ", labels[log])?;
            lines::print(&mut context.console, &line)?;
        }
    }
    if !has_read_all_logs {
        Err(Failure::Reported)
    } else if has_match {
        Ok(())
    } else {
        Err(Failure::NegativeAnswer)
    }
}

/// Warns if `since` is in the future. We read a time without an offset as UTC. So this can happen
/// when a user east of UTC types a local time.
fn warning_if_in_future(since: SystemTime) -> Option<Diagnostic> {
    let now = SystemTime::now();
    if since <= now {
        return None;
    }
    let [since, now] = [since, now].map(units::timestamp);
    let message = format!("the search starts in the future, at {since}; in UTC it is now {now}");
    let fix =
        "end a local time with its offset, as in 2026-01-02T15:04+02:00, or give an age such as 1h";
    Some(Diagnostic::warning(Problem::InvalidValue, message).with_fix(fix))
}

/// Why the search of one log ended early.
enum SearchError {
    Unreadable(Diagnostic),
    CannotSort(io::Error),
}

/// Searches one log, and calls `on_match` with the time and the text of each line that matches.
fn search(
    log: &StoredLog,
    arguments: &Arguments,
    errors: Errors,
    mut on_match: impl FnMut(&str, String) -> io::Result<()>,
) -> Result<(), SearchError> {
    if arguments.since.is_some_and(|since| log.last_write() < since - MTIME_TOLERANCE) {
        return Ok(());
    }
    let since = arguments.since.map(units::timestamp).unwrap_or_default();
    let (mut reader, mut time) = (LogReader::new(log.path()), String::new());
    while let Some(line) = reader.next_line().map_err(SearchError::Unreadable)? {
        errors.report_warnings(&reader.take_gap());
        // A line without a timestamp was written by another program. Such a line gets the time of
        // the previous line, so that sorting keeps the two lines together.
        if let Some(line_time) = LineParts::of(&line).time {
            line_time.clone_into(&mut time);
        }
        if time >= since && arguments.matches(&line) {
            on_match(&time, line).map_err(SearchError::CannotSort)?;
        }
    }
    Ok(())
}

fn cannot_sort(error: io::Error) -> Diagnostic {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Diagnostic::error(Problem::Io, format!("cannot sort the matches in a temporary file: {error}"))
        .with_fix(format!("narrow the search, or set {variable} to a folder with room for them"))
}
