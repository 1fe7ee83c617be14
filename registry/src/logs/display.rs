//! Turning a stored line into text that is safe to print.

use std::borrow::Cow;

use crate::text::printable;

/// Returns `line` without its line break, and with control characters escaped.
pub(super) fn printable_line(line: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(line) {
        let text = text.trim_end_matches(['\r', '\n']);
        if is_printable_ascii(text) {
            return Cow::Borrowed(text);
        }
    }
    printable(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n'])).into()
}

fn is_printable_ascii(text: &str) -> bool {
    // Unlike `all`, `fold` never stops early, so the compiler can check many bytes at once.
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}
