//! Turning a stored line into text that is safe to print.

use std::borrow::Cow;

use crate::text::printable;

/// `line` without its ending, and with control characters escaped.
pub(super) fn printable_line(line: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(line).map(|text| text.trim_end_matches(['\r', '\n'])) {
        Ok(text) if text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~')) => {
            Cow::Borrowed(text)
        }
        _ => printable(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n'])).into(),
    }
}
