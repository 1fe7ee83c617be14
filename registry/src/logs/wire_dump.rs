//! At `trace`, the HTTP client ureq logs every byte that it sends and receives, 16 bytes a line.
//! That cuts a token into pieces which no masking can find, and repeats it in hexadecimal.

use tracing::Level;
use tracing_subscriber::filter::Targets;

use super::line::level_of;
use crate::redact::MASK;

const CRATE: &str = "ureq_proto";
const TARGET: &str = "ureq_proto::util";

/// Filters out the dump unless a rule names its crate. A rule for `ureq` also matches the dump's
/// target as a prefix, but that does not count as naming it.
pub(super) fn left_out_unless_named(targets: Targets) -> Targets {
    let is_named =
        targets.iter().any(|(target, _)| target.starts_with(CRATE) && TARGET.starts_with(target));
    if is_named || !targets.would_enable(TARGET, &Level::TRACE) {
        return targets;
    }
    targets.with_target(TARGET, Level::DEBUG)
}

/// Returns `line` with its text masked if it is a row of the dump. A row starts with eight groups
/// of four hexadecimal digits, and the last row is padded with dashes.
pub(crate) fn without_wire_dump(line: &str) -> Option<String> {
    if level_of(line) != Some(Level::TRACE) {
        return None;
    }
    let (time, text) = line.split_once(" TRACE ")?;
    let is_group = |word: &&str| {
        word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    let groups = text.split(' ').take_while(is_group).count();
    (groups == 8).then(|| format!("{time} TRACE {MASK}"))
}
