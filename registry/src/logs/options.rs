//! The log variables, read once at start-up.

use std::path::{Path, PathBuf};

use super::level::LevelRules;
use crate::setting::{Literal, Rule, SettingType};
use crate::{Diagnostic, Host, Snapshot};

pub(crate) struct LogOption {
    /// The variable, less the host's prefix.
    name: &'static str,
    pub doc: &'static str,
    pub rule: Rule,
    pub default: &'static dyn Literal,
}

const fn count(name: &'static str, doc: &'static str, default: &'static u64) -> LogOption {
    LogOption { name, doc, rule: Rule::Integer(1, u64::MAX), default }
}

const LEVEL: LogOption = LogOption {
    name: "LEVEL",
    doc: "Which lines the logs keep.",
    rule: Rule::Parsed(
        "off, error, warn, info, debug or trace, with any rules such as `info,some::module=debug`",
        |text| {
            LevelRules::parse(text).map(|_| {
                if text.contains('=') { text.to_owned() } else { text.to_ascii_lowercase() }
            })
        },
    ),
    default: &"info",
};
const GLOBAL_MAX_BYTES: LogOption =
    count("GLOBAL_MAX_BYTES", "The size at which the global log rotates.", &(6 << 20));
const GLOBAL_FILES: LogOption = count(
    "GLOBAL_FILES",
    "How many files of the global log are kept, the active one included.",
    &5,
);
const SESSION_MAX_BYTES: LogOption =
    count("SESSION_MAX_BYTES", "The size at which a session's log rotates.", &(5 << 20));
const SESSION_FILES: LogOption = count(
    "SESSION_FILES",
    "How many files of a session's log are kept, the active one included.",
    &3,
);

pub(crate) const OPTIONS: [LogOption; 5] =
    [LEVEL, GLOBAL_MAX_BYTES, GLOBAL_FILES, SESSION_MAX_BYTES, SESSION_FILES];

impl LogOption {
    pub fn variable(&self, host: &Host) -> Option<String> {
        host.log_prefix.map(|prefix| format!("{prefix}_{}", self.name))
    }

    fn get<T: SettingType>(&self, snapshot: &Snapshot, diagnostics: &mut Vec<Diagnostic>) -> T {
        let catalog = snapshot.catalog();
        let Some(index) =
            self.variable(catalog.host()).and_then(|name| catalog.index_of_variable(&name))
        else {
            return T::from_value(Some(&self.default.to_value()));
        };
        let state = &snapshot.settings[index];
        diagnostics.extend_from_slice(&state.diagnostics);
        T::from_value(state.value())
    }
}

#[derive(Debug)]
pub(super) struct LogOptions {
    pub level: LevelRules,
    pub global: Retention,
    pub session: Retention,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Retention {
    pub max_bytes: u64,
    /// The active file counts as one.
    pub files: u64,
}

impl LogOptions {
    pub fn read(snapshot: &Snapshot) -> Self {
        let mut diagnostics = Vec::new();
        let level =
            LevelRules::parse(&LEVEL.get::<String>(snapshot, &mut diagnostics)).unwrap_or_default();
        let [global, session] =
            [[GLOBAL_MAX_BYTES, GLOBAL_FILES], [SESSION_MAX_BYTES, SESSION_FILES]].map(|options| {
                let [max_bytes, files] =
                    options.map(|option| option.get(snapshot, &mut diagnostics));
                Retention { max_bytes, files }
            });
        Self { level, global, session, diagnostics }
    }
}

/// Absolute, so that a later change of directory does not move the log.
pub(super) fn log_path(host: &Host, folder: &Path) -> PathBuf {
    let path = folder.join("logs").join(format!("{}.log", host.name()));
    std::path::absolute(&path).unwrap_or(path)
}
