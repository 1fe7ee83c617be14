//! Keeping the wire dump of the HTTP client ureq out of the logs.
//!
//! At `trace`, ureq logs every byte that it sends and receives, 16 bytes a line. This output is the
//! wire dump. It cuts a secret token into pieces that masking cannot recognise, and it repeats each
//! piece in hexadecimal.

use tracing::Level;
use tracing_subscriber::filter::Targets;

use super::line::level_of;
use crate::redact::MASK;

const DUMP_CRATE: &str = "ureq_proto";
const DUMP_TARGET: &str = "ureq_proto::util";

/// Filters the dump out of `targets`, unless a filter rule names `ureq_proto`. `tracing` matches
/// targets by prefix, so a rule for `ureq` would otherwise enable the dump too.
pub(super) fn exclude_unless_named(targets: Targets) -> Targets {
    let is_named = targets
        .iter()
        .any(|(target, _)| target.starts_with(DUMP_CRATE) && DUMP_TARGET.starts_with(target));
    if is_named || !targets.would_enable(DUMP_TARGET, &Level::TRACE) {
        return targets;
    }
    targets.with_target(DUMP_TARGET, Level::DEBUG)
}

/// If `line` belongs to the dump, returns the line with its text masked. Returns `None` for any
/// other line. The text of a dump line starts with eight groups of four hexadecimal digits. In the
/// last line of a dump, dashes replace the missing digits.
pub(crate) fn without_wire_dump(line: &str) -> Option<String> {
    if level_of(line) != Some(Level::TRACE) {
        return None;
    }
    let (time, text) = line.split_once(" TRACE ")?;
    let is_group = |word: &&str| {
        word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    let group_count = text.split(' ').take_while(is_group).count();
    if group_count == 8 { Some(format!("{time} TRACE {MASK}")) } else { None }
}
