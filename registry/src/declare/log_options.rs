//! The settings that control a host's logs.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

use super::{Host, Literal, Type, Unit};

const MIB: u64 = 1024 * 1024;

/// The description of one log setting.
pub(crate) struct LogOption {
    /// The config key, such as `log.level`. The name of the environment variable is derived from
    /// this key.
    pub key: &'static str,
    /// The description that users see.
    pub doc: &'static str,
    /// Which values are valid.
    pub value_type: Type,
    pub unit: Option<Unit>,
    pub default: &'static dyn Literal,
}

const fn count_option(key: &'static str, doc: &'static str, default: &'static u64) -> LogOption {
    LogOption { key, doc, value_type: Type::Integer(1, u64::MAX), unit: None, default }
}

const fn size_option(key: &'static str, doc: &'static str, default: &'static u64) -> LogOption {
    LogOption { unit: Some(Unit::Bytes), ..count_option(key, doc, default) }
}

pub(crate) const LEVEL: LogOption = LogOption {
    key: "log.level",
    doc: "Which lines the logs keep.",
    value_type: Type::Parsed(
        "off, error, warn, info, debug or trace, with any rules such as `info,some::module=debug`",
        normalise_levels,
    ),
    unit: None,
    default: &"info",
};
pub(crate) const GLOBAL_MAX_BYTES: LogOption =
    size_option("log.global_max_bytes", "The size at which the global log rotates.", &(6 * MIB));
pub(crate) const GLOBAL_FILES: LogOption = count_option(
    "log.global_files",
    "How many files of the global log are kept, the active one included.",
    &5,
);
pub(crate) const SESSION_MAX_BYTES: LogOption =
    size_option("log.session_max_bytes", "The size at which a session's log rotates.", &(5 * MIB));
pub(crate) const SESSION_FILES: LogOption = count_option(
    "log.session_files",
    "How many files of a session's log are kept, the active one included.",
    &3,
);

pub(crate) const ALL: [LogOption; 5] =
    [LEVEL, GLOBAL_MAX_BYTES, GLOBAL_FILES, SESSION_MAX_BYTES, SESSION_FILES];

impl LogOption {
    /// The option's environment variable: the host's log prefix, `_`, and the last part of the key
    /// in capitals. Returns `None` if the host has no log prefix.
    pub fn variable(&self, host: &Host) -> Option<String> {
        let prefix = host.log_prefix?;
        let name = &self.key["log.".len()..];
        Some([prefix, &name.to_ascii_uppercase()].join("_"))
    }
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
