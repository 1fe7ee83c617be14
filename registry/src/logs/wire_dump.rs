//! Keeping the wire dump of the HTTP client ureq out of the logs.
//!
//! At `trace`, ureq logs every byte that it sends and receives, 16 bytes a line. That cuts a token
//! into pieces which no masking can find, and repeats it in hexadecimal.

use tracing::Level;
use tracing_subscriber::filter::Targets;

use super::line::level_of;
use crate::redact::MASK;

const DUMP_CRATE: &str = "ureq_proto";
const DUMP_TARGET: &str = "ureq_proto::util";

/// Adds a rule to `targets` that filters out the dump, unless the user has asked for the dump with
/// a rule that names `ureq_proto`. A rule for `ureq` is not enough, although `tracing` would match
/// it to the dump as a prefix.
pub(super) fn exclude_unless_named(targets: Targets) -> Targets {
    let is_named = targets
        .iter()
        .any(|(target, _)| target.starts_with(DUMP_CRATE) && DUMP_TARGET.starts_with(target));
    if is_named || !targets.would_enable(DUMP_TARGET, &Level::TRACE) {
        return targets;
    }
    targets.with_target(DUMP_TARGET, Level::DEBUG)
}

/// If `line` is a row of the dump, returns it with its text masked. Returns `None` for any other
/// line. A row starts with eight groups of four hexadecimal digits, and the last row is padded with
/// dashes.
pub(crate) fn without_wire_dump(line: &str) -> Option<String> {
    if level_of(line) != Some(Level::TRACE) {
        return None;
    }
    let (time, text) = line.split_once(" TRACE ")?;
    let is_group = |word: &&str| {
        word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    let groups = text.split(' ').take_while(is_group).count();
    if groups == 8 { Some(format!("{time} TRACE {MASK}")) } else { None }
}
