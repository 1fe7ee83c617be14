//! `log search`.

use std::io::Write;
use std::time::{Duration, SystemTime};

use clap::{Arg, ArgMatches, Command, value_parser};
use jarvis_registry::__private::printable;
use jarvis_registry::Diagnostic;
use jarvis_registry::logs::{LogReader, StoredLog};
use serde::Serialize;

use super::lines::{self, Parts};
use super::own_options::{self, deferred_args};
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

struct Match<'a> {
    /// Timestamps have one width, so they sort as text.
    time: String,
    log: &'a StoredLog,
    line: String,
}

#[derive(Serialize)]
struct MatchJson<'a> {
    session: Option<&'a str>,
    #[serde(flatten)]
    line: Parts<'a>,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Outcome {
    let (stored, errors) = (sessions::find(context)?, context.console.errors);
    let (mut matches, mut is_complete) = (Vec::new(), stored.diagnostics().is_empty());
    for log in stored.logs() {
        if let Err(error) = search(log, arguments, errors, &mut matches) {
            errors.report(&error);
            is_complete = false;
        }
    }
    // Even one log is not quite in order, since its writers each collect lines for a while.
    matches.sort_by(|one, other| one.time.cmp(&other.time));

    let label = |found: &Match<'_>| printable(sessions::label(found.log));
    let width = matches.iter().map(|found| label(found).chars().count()).max().unwrap_or(0);
    for found in &matches {
        if context.json {
            let json = MatchJson { session: found.log.session(), line: Parts::of(&found.line) };
            lines::print_json(&mut context.console, &json)?;
        } else {
            write!(context.console, "{DIM}{:width$}{DIM:#}  ", label(found))?;
            lines::print(&mut context.console, &found.line)?;
        }
    }
    match (is_complete, matches.is_empty()) {
        (false, _) => Err(Failure::Reported),
        (true, true) => Err(Failure::No),
        (true, false) => Ok(()),
    }
}

fn search<'a>(
    log: &'a StoredLog,
    arguments: &Arguments,
    errors: Errors,
    matches: &mut Vec<Match<'a>>,
) -> Result<(), Diagnostic> {
    if arguments.since.is_some_and(|since| log.last_write() < since - FILE_TIME_ERROR) {
        return Ok(());
    }
    let since = arguments.since.map(units::timestamp).unwrap_or_default();
    let (mut reader, mut time) = (LogReader::new(log.path()), String::new());
    while let Some(line) = reader.next_line()? {
        errors.report_warnings(&reader.take_gap());
        // A line that something else wrote stays after the line before it.
        if let Some(own) = Parts::of(&line).time {
            own.clone_into(&mut time);
        }
        if time >= since && arguments.matches(&line) {
            matches.push(Match { time: time.clone(), log, line });
        }
    }
    Ok(())
}
