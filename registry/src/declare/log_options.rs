//! The settings that every host with logs has.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

use super::{Host, Literal, Rule, Unit};

pub(crate) struct LogOption {
    /// The variable is the host's prefix and the key's last part, in capitals.
    pub key: &'static str,
    pub doc: &'static str,
    pub rule: Rule,
    pub unit: Option<Unit>,
    pub default: &'static dyn Literal,
}

const fn count(key: &'static str, doc: &'static str, default: &'static u64) -> LogOption {
    LogOption { key, doc, rule: Rule::Integer(1, u64::MAX), unit: None, default }
}

const fn size(key: &'static str, doc: &'static str, default: &'static u64) -> LogOption {
    LogOption { unit: Some(Unit::Bytes), ..count(key, doc, default) }
}

pub(crate) const LEVEL: LogOption = LogOption {
    key: "log.level",
    doc: "Which lines the logs keep.",
    rule: Rule::Parsed(
        "off, error, warn, info, debug or trace, with any rules such as `info,some::module=debug`",
        |text| {
            parse_levels(text).map(|_| {
                if text.contains('=') { text.to_owned() } else { text.to_ascii_lowercase() }
            })
        },
    ),
    unit: None,
    default: &"info",
};
pub(crate) const GLOBAL_MAX_BYTES: LogOption =
    size("log.global_max_bytes", "The size at which the global log rotates.", &(6 << 20));
pub(crate) const GLOBAL_FILES: LogOption = count(
    "log.global_files",
    "How many files of the global log are kept, the active one included.",
    &5,
);
pub(crate) const SESSION_MAX_BYTES: LogOption =
    size("log.session_max_bytes", "The size at which a session's log rotates.", &(5 << 20));
pub(crate) const SESSION_FILES: LogOption = count(
    "log.session_files",
    "How many files of a session's log are kept, the active one included.",
    &3,
);

pub(crate) const ALL: [LogOption; 5] =
    [LEVEL, GLOBAL_MAX_BYTES, GLOBAL_FILES, SESSION_MAX_BYTES, SESSION_FILES];

impl LogOption {
    pub fn variable(&self, host: &Host) -> Option<String> {
        host.log_prefix
            .map(|prefix| format!("{prefix}_{}", self.key["log.".len()..].to_ascii_uppercase()))
    }
}

/// `Targets`'s own parser would take a misspelt level for a target, and so log nothing.
pub(crate) fn parse_levels(text: &str) -> Option<Targets> {
    let mut targets = Targets::new().with_default(LevelFilter::INFO);
    for rule in text.split(',').map(str::trim).filter(|rule| !rule.is_empty()) {
        targets = match rule.split_once('=') {
            None => targets.with_default(parse_level(rule)?),
            Some((target, level)) => {
                let target = target.trim();
                let is_path = target.chars().all(|c| c.is_alphanumeric() || "_-:.".contains(c));
                (is_path && !target.is_empty()).then_some(())?;
                targets.with_target(target, parse_level(level.trim())?)
            }
        };
    }
    Some(targets)
}

/// `LevelFilter` alone would also take digits, and nothing at all.
fn parse_level(word: &str) -> Option<LevelFilter> {
    word.starts_with(char::is_alphabetic).then(|| word.parse().ok())?
}
