//! The `log` commands.
//!
//! There is one global log. Each session of the program can also have a log in the session's
//! folder.

mod lines;
mod prune;
mod search;
mod sessions;
mod show;
mod sorter;
mod units;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use jarvis_registry::logs::level_of;
use jarvis_registry::{Diagnostic, Registry};

use super::{Context, Outcome, examples};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Log a message, or each line of standard input
    #[command(after_help = examples!("log write --level warn 'the disk is nearly full'"))]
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
    #[command(after_help = examples!("log show -n 20", "log show --follow --level warn"))]
    Show {
        /// Only lines of this level or a more serious one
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
    /// Find lines in the global log and every session's log, merged by time
    #[command(after_help = examples!("log search timeout --since 1h"))]
    Search(search::Arguments),
    /// List the global log and every session's log, with size and last write
    #[command(after_help = examples!("log sessions"))]
    Sessions,
    /// Remove the oldest files of the sessions' logs
    #[command(after_help = examples!("log prune --older-than 30d --dry-run"))]
    Prune(prune::Arguments),
    /// Print the path of the log's active file
    #[command(after_help = examples!("log path"))]
    Path(WhichLog),
}

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct WhichLog {
    /// Use a session's log: its folder, or its name in `log sessions`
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

    /// Whether `line` has this level or a more serious one.
    fn includes(self, line: &str) -> bool {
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
        match self.session_folder(registry) {
            Some(folder) => Ok(registry.session_log_path(folder)),
            None => registry.log_path(),
        }
    }

    /// The folder of the session that the user chose, or `None` for the global log.
    ///
    /// `--session-dir` is first tried as a path, and then as a name that `log sessions` prints.
    fn session_folder(&self, registry: &Registry) -> Option<PathBuf> {
        let argument = self.session_dir.as_deref()?;
        if argument.exists() {
            return Some(argument.to_owned());
        }
        if argument == Path::new(sessions::GLOBAL_LABEL) {
            return None;
        }
        let has_logs =
            |folder: &Path| registry.session_log_path(folder).parent().is_some_and(Path::is_dir);
        match registry.home().map(|home| home.join(argument)) {
            Ok(folder_in_home) if has_logs(&folder_in_home) => Some(folder_in_home),
            _ => Some(argument.to_owned()),
        }
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::Write { level, log, message } => write::run(context, &log, level, message),
            Self::Show { level, lines, follow, log } => {
                show::run(context, &log, level, lines, follow)
            }
            Self::Search(arguments) => search::run(context, &arguments),
            Self::Sessions => sessions::run(context),
            Self::Prune(arguments) => prune::run(context, &arguments),
            Self::Path(log) => context.print_path(&log.path(&context.registry)?),
        }
    }
}
