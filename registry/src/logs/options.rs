//! The options that the registry gives the logs.

use std::path::{Path, PathBuf};

use crate::report::Diagnostic;

#[derive(Debug)]
pub(crate) struct LogOptions {
    /// The program, which the files are named after.
    pub name: &'static str,
    /// The global log's active file, if there is to be one.
    pub global_path: Option<PathBuf>,
    pub live: LiveOptions,
    pub diagnostics: Vec<Diagnostic>,
}

/// The options that can change while the logs run.
#[derive(Debug)]
pub(crate) struct LiveOptions {
    /// A level, with any rules for targets.
    pub level: String,
    /// Whether a policy sets the level, so that the host may not change it.
    pub is_level_locked: bool,
    pub global: Retention,
    pub session: Retention,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Retention {
    pub max_bytes: u64,
    /// How many files are kept, including the active one.
    pub files: u64,
}

/// The path of the active file. It is absolute, so that a later change of directory does not move
/// the log.
pub(crate) fn log_path(name: &str, folder: &Path) -> PathBuf {
    let path = folder.join("logs").join(format!("{name}.log"));
    std::path::absolute(&path).unwrap_or(path)
}
