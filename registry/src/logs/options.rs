//! The options that the registry gives the logs.

use std::path::{Path, PathBuf};

use crate::model::Diagnostic;

#[derive(Debug)]
pub(crate) struct LogOptions {
    /// The program's name. A log's file is called `<name>.log`.
    pub name: &'static str,
    /// The file that the global log is written to, or `None` if there is no global log.
    pub global_path: Option<PathBuf>,
    pub live: LiveOptions,
    /// The problems that were found in the log settings.
    pub diagnostics: Vec<Diagnostic>,
}

/// The options that can change while the logs run.
#[derive(Debug)]
pub(crate) struct LiveOptions {
    /// The level as the user wrote it, such as `info` or `info,acme::net=trace`.
    pub level: String,
    /// Whether the administrator's policy sets the level. The program may then not change the
    /// level.
    pub is_level_locked: bool,
    /// The limits for the global log.
    pub global: Retention,
    /// The limits for each session's log.
    pub session: Retention,
}

/// How much of a log is kept on the disk.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Retention {
    /// The size at which a file is rotated.
    pub max_bytes: u64,
    /// How many files are kept, including the file that is being written.
    pub files: u64,
}

/// The file that the program `name` logs to under `folder`. The path is absolute, so that a later
/// change of the current directory does not move the log.
pub(crate) fn log_path(name: &str, folder: &Path) -> PathBuf {
    let path = folder.join("logs").join(format!("{name}.log"));
    std::path::absolute(&path).unwrap_or(path)
}
