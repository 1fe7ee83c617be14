//! `log write`, `log show` and `log path`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};
use jarvis_registry::__private::MASK;
use jarvis_registry::logs::{LogReader, level_of};
use jarvis_registry::{Diagnostic, Problem, Registry};
use serde::Serialize;

use super::{Context, Failure, Outcome};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Log a message, or each line of standard input
    Write {
        /// The level to log at
        #[arg(id = "flags.level", long = "level", value_name = "LEVEL", value_enum, ignore_case = true, default_value_t = Level::Info)]
        level: Level,
        #[command(flatten)]
        log: WhichLog,
        /// The text to log
        #[arg(id = "flags.message", value_name = "MESSAGE", allow_hyphen_values = true)]
        message: Option<OsString>,
    },
    /// Print the log and its archives, oldest first
    Show {
        /// Only lines of this level or a graver one
        #[arg(
            id = "flags.level",
            long = "level",
            value_name = "LEVEL",
            value_enum,
            ignore_case = true
        )]
        level: Option<Level>,
        /// Only the last N lines
        #[arg(id = "flags.lines", short = 'n', long = "lines", value_name = "N")]
        lines: Option<usize>,
        /// Go on printing new lines
        #[arg(id = "flags.follow", short = 'f', long = "follow")]
        follow: bool,
        #[command(flatten)]
        log: WhichLog,
    },
    /// Print the path of the log's active file
    Path(WhichLog),
}

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct WhichLog {
    /// Use the log of the session in this folder, not the global one
    #[arg(id = "flags.session-dir", long = "session-dir", value_name = "DIR")]
    session_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Level {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

impl Level {
    fn log(self, message: &str) {
        match self {
            Self::Error => tracing::error!(message),
            Self::Warn => tracing::warn!(message),
            Self::Info => tracing::info!(message),
            Self::Debug => tracing::debug!(message),
            Self::Trace => tracing::trace!(message),
        }
    }

    fn admits(self, line: &str) -> bool {
        let most_verbose = match self {
            Self::Error => tracing::Level::ERROR,
            Self::Warn => tracing::Level::WARN,
            Self::Info => tracing::Level::INFO,
            Self::Debug => tracing::Level::DEBUG,
            Self::Trace => tracing::Level::TRACE,
        };
        level_of(line).is_some_and(|level| level <= most_verbose)
    }
}

impl WhichLog {
    fn path(&self, registry: &Registry) -> Result<PathBuf, Diagnostic> {
        match &self.session_dir {
            Some(folder) => Ok(registry.session_log_path(folder)),
            None => registry.log_path(),
        }
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::Write { level, log, message } => write(context, &log, level, message),
            Self::Show { level, lines, follow, log } => {
                let reader = LogReader::new(log.path(&context.registry)?);
                show(context, reader, level, lines, follow)
            }
            Self::Path(log) => context.print_path(&log.path(&context.registry)?),
        }
    }
}

/// It logs no start-up lines, since a hook may run it for every message.
fn write(context: &Context, log: &WhichLog, level: Level, message: Option<OsString>) -> Outcome {
    log.path(&context.registry)?;
    let (logs, _scope) = context.scoped_logs();
    let errors = context.console.errors;
    errors.report_warnings(logs.diagnostics());
    let told = Arc::new(OnceLock::new());
    logs.on_failure({
        let told = told.clone();
        move |failure| {
            told.get_or_init(|| failure.clone());
            errors.report(failure);
        }
    });

    let session = log.session_dir.as_ref().map(|folder| logs.open_session(folder));
    let _entered = session.as_ref().map(|session| session.span().entered());
    match message {
        Some(message) => level.log(&message.to_string_lossy()),
        None => for_each_input_line(|line| level.log(line)).map_err(|error| {
            Diagnostic::error(Problem::Io, format!("cannot read standard input: {error}"))
        })?,
    }
    let outcome = session.map_or_else(|| logs.flush(), |session| session.close());
    outcome
        .map_err(|error| if told.get() == Some(&error) { Failure::Reported } else { error.into() })
}

fn for_each_input_line(mut action: impl FnMut(&str)) -> io::Result<()> {
    // Far past what the log keeps of a line, yet a bound on memory.
    const LONGEST: u64 = 1 << 20;
    let mut input = io::stdin().lock();
    let mut line = Vec::new();
    let mut in_private_key = false;
    while (&mut input).take(LONGEST).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == LONGEST && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        // Each line is an event of its own, so the layer cannot see that one is part of a key.
        let is_key_line = in_private_key
            && text.contains(|c: char| c.is_ascii_alphanumeric())
            && text.trim().chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
        if let Some((_, label)) = text.rsplit_once("-----BEGIN ") {
            in_private_key = label.contains("PRIVATE KEY");
        }
        in_private_key &= !text.contains("-----END ");
        action(if is_key_line { MASK } else { text });
        line.clear();
    }
    Ok(())
}

fn show(
    context: &mut Context,
    mut reader: LogReader,
    level: Option<Level>,
    last: Option<usize>,
    follow: bool,
) -> Outcome {
    const FOLLOW_PAUSE: Duration = Duration::from_millis(20);
    let errors = context.console.errors;
    let mut next_line = || loop {
        let line = reader.next_line();
        errors.report_warnings(&reader.take_gap());
        match line {
            Ok(Some(line)) if level.is_some_and(|level| !level.admits(&line)) => {}
            other => return other,
        }
    };
    if let Some(count) = last {
        let mut kept = VecDeque::new();
        while let Some(line) = next_line()? {
            kept.push_back(line);
            if kept.len() > count {
                kept.pop_front();
            }
        }
        kept.iter().try_for_each(|line| print_line(context, line))?;
    }
    while follow || last.is_none() {
        match next_line()? {
            Some(line) => print_line(context, &line)?,
            None if follow => {
                context.console.pause(FOLLOW_PAUSE)?;
            }
            None => break,
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct LineJson<'a> {
    time: Option<&'a str>,
    level: Option<String>,
    text: &'a str,
}

/// JSON is one object a line, which suits `--follow`.
fn print_line(context: &mut Context, line: &str) -> io::Result<()> {
    if !context.json {
        return writeln!(context.console, "{line}");
    }
    let json = match (level_of(line), line.split_once(' ')) {
        (Some(level), Some((time, rest))) => LineJson {
            time: Some(time),
            level: Some(level.as_str().to_ascii_lowercase()),
            text: rest.split_once(' ').map_or("", |(_, text)| text.trim_start()),
        },
        _ => LineJson { time: None, level: None, text: line },
    };
    writeln!(context.console, "{}", serde_json::to_string(&json)?)
}
