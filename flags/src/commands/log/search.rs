//! `log search`.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use clap::{Arg, ArgMatches, Command, value_parser};
use jarvis_registry::logs::{LogReader, StoredLog};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem};
use serde::Serialize;

use super::lines::{self, Parts};
use super::own_options::{self, deferred_args};
use super::sorter::{Match, Sorter};
use super::{Level, sessions, units};
use crate::commands::{Context, Failure, Outcome};
use crate::console::{DIM, Errors};

/// Some file systems keep a file's time only to two seconds.
const FILE_TIME_ERROR: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Arguments {
    /// In small letters.
    text: Option<String>,
    since: Option<SystemTime>,
    level: Option<Level>,
}

deferred_args!(Arguments);

impl Arguments {
    fn add_options(command: Command) -> Command {
        let text = Arg::new("flags.text")
            .value_name("TEXT")
            .help("Only lines with this text, in capitals or not");
        let since = Arg::new("flags.since")
            .value_name("WHEN")
            .value_parser(units::parse_since)
            .help("Only lines since an age such as 1h, or a time in UTC such as 2026-01-02T15:04");
        let level = Arg::new("flags.level")
            .value_name("LEVEL")
            .value_parser(value_parser!(Level))
            .ignore_case(true)
            .help("Only lines of this level or a more serious one");
        let command = own_options::add(command.arg(text), ["since", "log-since"], since);
        own_options::add(command, ["level", "log-level"], level)
    }

    fn from_matches(matches: &ArgMatches) -> Self {
        Self {
            text: matches.get_one::<String>("flags.text").map(|text| text.to_lowercase()),
            since: matches.get_one("flags.since").copied(),
            level: matches.get_one("flags.level").copied(),
        }
    }

    fn matches(&self, line: &str) -> bool {
        self.level.is_none_or(|level| level.admits(line))
            && self.text.as_ref().is_none_or(|text| line.to_lowercase().contains(text))
    }
}

#[derive(Serialize)]
struct MatchJson<'a> {
    session: Option<&'a str>,
    #[serde(flatten)]
    line: Parts<'a>,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Outcome {
    let (stored, errors) = (sessions::find(context)?, context.console.errors);
    if let Some(since) = arguments.since {
        errors.report_warnings(&warning_if_in_future(since));
    }
    let labels: Vec<_> = stored.logs().iter().map(|log| printable(sessions::label(log))).collect();
    let mut sorter = Sorter::new(context.registry.home().ok());
    let (mut width, mut has_match, mut is_complete) = (0, false, stored.diagnostics().is_empty());
    for (index, log) in stored.logs().iter().enumerate() {
        let label_width = labels[index].chars().count();
        let outcome = search(log, arguments, errors, |time, line| {
            (width, has_match) = (width.max(label_width), true);
            sorter.push(Match { time: time.to_owned(), log: index, line })
        });
        match outcome {
            Ok(()) => {}
            Err(Stop::Unreadable(error)) => {
                errors.report(&error);
                is_complete = false;
            }
            Err(Stop::CannotSort(error)) => return Err(cannot_sort(error).into()),
        }
    }

    for found in sorter.finish().map_err(cannot_sort)? {
        let Match { log, line, .. } = found.map_err(cannot_sort)?;
        if context.json {
            let json = MatchJson { session: stored.logs()[log].session(), line: Parts::of(&line) };
            context.console.json_line(&json)?;
        } else {
            write!(context.console, "{DIM}{:width$}{DIM:#}  ", labels[log])?;
            lines::print(&mut context.console, &line)?;
        }
    }
    match (is_complete, has_match) {
        (false, _) => Err(Failure::Reported),
        (true, false) => Err(Failure::No),
        (true, true) => Ok(()),
    }
}

/// East of UTC, a recent local time is in the future when it is read as UTC.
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
enum Stop {
    Unreadable(Diagnostic),
    CannotSort(io::Error),
}

/// Hands `keep` the time and the text of each line that matches.
fn search(
    log: &StoredLog,
    arguments: &Arguments,
    errors: Errors,
    mut keep: impl FnMut(&str, String) -> io::Result<()>,
) -> Result<(), Stop> {
    if arguments.since.is_some_and(|since| log.last_write() < since - FILE_TIME_ERROR) {
        return Ok(());
    }
    let since = arguments.since.map(units::timestamp).unwrap_or_default();
    let (mut reader, mut time) = (LogReader::new(log.path()), String::new());
    while let Some(line) = reader.next_line().map_err(Stop::Unreadable)? {
        errors.report_warnings(&reader.take_gap());
        // A line that something else wrote stays after the line before it.
        if let Some(own) = Parts::of(&line).time {
            own.clone_into(&mut time);
        }
        if time >= since && arguments.matches(&line) {
            keep(&time, line).map_err(Stop::CannotSort)?;
        }
    }
    Ok(())
}

fn cannot_sort(error: io::Error) -> Diagnostic {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Diagnostic::error(Problem::Io, format!("cannot sort the matches in a temporary file: {error}"))
        .with_fix(format!("narrow the search, or set {variable} to a folder with room for them"))
}
