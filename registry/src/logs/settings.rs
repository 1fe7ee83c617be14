//! The settings that control a host's logs.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

use super::options::{LiveOptions, Retention};
use crate::declare::{Folder, Host, HostOption, Literal, SettingType, Type, Unit};
use crate::model::Diagnostic;
use crate::resolve::{KeyExplanation, Snapshot};

const MIB: u64 = 1024 * 1024;

impl Host {
    /// Reads the log options from `<prefix>_LEVEL`, `<prefix>_GLOBAL_MAX_BYTES`,
    /// `<prefix>_GLOBAL_FILES`, `<prefix>_SESSION_MAX_BYTES` and `<prefix>_SESSION_FILES`.
    #[must_use]
    pub const fn log_prefix(mut self, prefix: &'static str) -> Self {
        self.log_prefix = Some(prefix);
        self.log_options =
            &[LEVEL, GLOBAL_MAX_BYTES, GLOBAL_FILES, SESSION_MAX_BYTES, SESSION_FILES];
        self
    }

    /// Reads the [log options](Self::log_prefix) from the config file's `[log]` table too. The keys
    /// are `level`, `global_max_bytes` and so on. After a reload, logs that are already running use
    /// the new values.
    #[must_use]
    pub const fn log_table(mut self) -> Self {
        self.has_log_table = true;
        self
    }

    /// Moves the global log out of the home. The log goes to the path in the environment variable
    /// `variable`, or to `folder` if that variable is not set.
    ///
    /// `folder` has the same form as in [`home`](Self::home), such as `"$XDG_STATE_HOME/acme"`.
    #[must_use]
    pub const fn log_folder(mut self, variable: &'static str, folder: &'static str) -> Self {
        self.log_folder = Some(Folder { variable, default: folder });
        self
    }
}

const fn count_option(key: &'static str, doc: &'static str, default: &'static u64) -> HostOption {
    let value_type = Type::Integer(1, u64::MAX);
    HostOption { key, doc, value_type, unit: None, default: Some(default), is_secret: false }
}

const fn size_option(key: &'static str, doc: &'static str, default: &'static u64) -> HostOption {
    HostOption { unit: Some(Unit::Bytes), ..count_option(key, doc, default) }
}

const LEVEL: HostOption = HostOption {
    key: "log.level",
    doc: "Which lines the logs keep.",
    value_type: Type::Parsed(
        "off, error, warn, info, debug or trace, with any rules such as `info,some::module=debug`",
        normalise_levels,
        &["off", "error", "warn", "info", "debug", "trace"],
    ),
    unit: None,
    default: Some(&"info"),
    is_secret: false,
};
const GLOBAL_MAX_BYTES: HostOption =
    size_option("log.global_max_bytes", "The size at which the global log rotates.", &(6 * MIB));
const GLOBAL_FILES: HostOption = count_option(
    "log.global_files",
    "How many files of the global log are kept, the active one included.",
    &5,
);
const SESSION_MAX_BYTES: HostOption =
    size_option("log.session_max_bytes", "The size at which a session's log rotates.", &(5 * MIB));
const SESSION_FILES: HostOption = count_option(
    "log.session_files",
    "How many files of a session's log are kept, the active one included.",
    &3,
);

/// Reads from `snapshot` the options that can change while the logs run. The diagnostics report any
/// invalid values.
pub(crate) fn live_options(snapshot: &Snapshot) -> (LiveOptions, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let level = value_of(&LEVEL, snapshot, &mut diagnostics);
    let global = Retention {
        max_bytes: value_of(&GLOBAL_MAX_BYTES, snapshot, &mut diagnostics),
        files: files_to_keep(&GLOBAL_FILES, snapshot, &mut diagnostics),
    };
    let session = Retention {
        max_bytes: value_of(&SESSION_MAX_BYTES, snapshot, &mut diagnostics),
        files: files_to_keep(&SESSION_FILES, snapshot, &mut diagnostics),
    };
    let is_level_locked =
        explanation_of(&LEVEL, snapshot).is_some_and(|level| level.source().is_lock());
    (LiveOptions { level, is_level_locked, global, session }, diagnostics)
}

/// How many files of a log to keep. While the count that would decide cannot be read, all are kept,
/// because the user may have meant more than a weaker source says.
fn files_to_keep(
    option: &HostOption,
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> u64 {
    let count = value_of(option, snapshot, diagnostics);
    let rows = explanation_of(option, snapshot).map_or(&[][..], KeyExplanation::rows);
    let mut stronger_rows = rows.iter().take_while(|row| !row.wins());
    let is_in_doubt = stronger_rows.any(|row| row.is_in_doubt());
    if is_in_doubt { u64::MAX } else { count }
}

/// The value of a log option. Returns the option's default if the host has no log prefix, because
/// users then cannot set the option.
fn value_of<T: SettingType>(
    option: &HostOption,
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> T {
    let Some(explanation) = explanation_of(option, snapshot) else {
        return T::from_value(option.default.map(Literal::to_value).as_ref());
    };
    diagnostics.extend_from_slice(explanation.diagnostics());
    T::from_value(explanation.value())
}

fn explanation_of<'a>(option: &HostOption, snapshot: &'a Snapshot) -> Option<&'a KeyExplanation> {
    let catalog = snapshot.catalog();
    let index = catalog.index_of_variable(&option.variable(catalog.host().log_prefix)?)?;
    Some(snapshot.explanation_at(index))
}

/// Returns the form in which a log filter is stored, or `None` if the filter is not valid.
fn normalise_levels(text: &str) -> Option<String> {
    parse_levels(text)?;
    // The names of modules are case-sensitive, so a filter that names a module keeps its case.
    Some(if text.contains('=') { text.to_owned() } else { text.to_ascii_lowercase() })
}

/// Parses a log filter such as `info,some::module=debug`.
///
/// We avoid `Targets::from_str`. It would read a misspelt level as the name of a module, and then
/// nothing would be logged.
pub(crate) fn parse_levels(text: &str) -> Option<Targets> {
    let mut targets = Targets::new().with_default(LevelFilter::INFO);
    for directive in text.split(',').map(str::trim).filter(|directive| !directive.is_empty()) {
        targets = match directive.split_once('=') {
            None => targets.with_default(parse_level(directive)?),
            Some((target, level)) => {
                let target = target.trim();
                let is_module_path =
                    target.chars().all(|c| c.is_alphanumeric() || "_-:.".contains(c));
                if !is_module_path || target.is_empty() {
                    return None;
                }
                targets.with_target(target, parse_level(level.trim())?)
            }
        };
    }
    Some(targets)
}

/// Parses the name of a level. The parser of `LevelFilter` also accepts digits and empty text, so
/// this function first requires a letter at the start.
fn parse_level(word: &str) -> Option<LevelFilter> {
    if word.starts_with(char::is_alphabetic) { word.parse().ok() } else { None }
}
