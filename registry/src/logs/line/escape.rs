//! Appending text to a log line, with its secrets masked and its control characters escaped.
//!
//! A long text is masked before it is truncated. Otherwise the cut could go through a secret, and
//! the remaining half would not be recognised.

use super::MAX_LINE_LEN;
use super::scan::ByteScan;
use crate::redact::{self, KnownSecrets};
use crate::text::needs_escape;

/// Appends `text` without quotes. Returns true if `text` needed no mask and no escape.
#[inline]
pub(super) fn push_message(line: &mut Vec<u8>, text: &str, known_secrets: &KnownSecrets) -> bool {
    let scan = ByteScan::of(text);
    let masked = without_secrets(text, scan, known_secrets);
    let shown = truncated(masked.as_deref().unwrap_or(text));
    if scan.is_printable_ascii() {
        line.extend_from_slice(shown.as_bytes());
    } else {
        push_escaped(line, shown, false);
    }
    scan.is_printable_ascii() && masked.is_none()
}

/// Appends a field's value. The value is put in quotes if it is empty, or has a space, a quote, an
/// equals sign or a control character.
#[inline]
pub(super) fn push_value(line: &mut Vec<u8>, text: &str, known_secrets: &KnownSecrets) {
    let scan = ByteScan::of(text);
    let masked = without_secrets(text, scan, known_secrets);
    let shown = truncated(masked.as_deref().unwrap_or(text));
    let needs_quotes = |c: char| c.is_whitespace() || needs_escape(c);
    if scan.has_separator()
        || text.is_empty()
        || (!scan.is_printable_ascii() && text.contains(needs_quotes))
    {
        line.push(b'"');
        if scan.needs_no_escape() {
            line.extend_from_slice(shown.as_bytes());
        } else {
            push_escaped(line, shown, true);
        }
        line.push(b'"');
    } else {
        line.extend_from_slice(shown.as_bytes());
    }
}

/// Whether `text` is quoted and escaped already, as the `Debug` output of a string is.
pub(super) fn is_quoted(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return false;
    };
    let mut bytes = inside.bytes();
    while let Some(byte) = bytes.next() {
        // A backslash also consumes the byte after it, so an escaped quote is skipped.
        if byte == b'"' || (byte == b'\\' && bytes.next().is_none()) {
            return false;
        }
    }
    true
}

/// Returns `text` with its secrets masked, or `None` if `text` has no secret. Printable ASCII takes
/// a faster path, because it cannot contain a terminal's colour codes.
#[inline(always)]
fn without_secrets(text: &str, scan: ByteScan, known_secrets: &KnownSecrets) -> Option<String> {
    if scan.is_printable_ascii() {
        redact::without_secrets_in_plain_text(text, known_secrets)
    } else {
        redact::without_secrets(text, known_secrets)
    }
}

#[inline]
fn truncated(text: &str) -> &str {
    if text.len() <= MAX_LINE_LEN { text } else { &text[..text.ceil_char_boundary(MAX_LINE_LEN)] }
}

/// Appends `text` with its control characters escaped. If `in_quotes` is true, quotes and
/// backslashes are escaped too.
pub(super) fn push_escaped(line: &mut Vec<u8>, text: &str, in_quotes: bool) {
    /// Whether a byte can start a character that is escaped. Outside ASCII, every escaped
    /// character's UTF-8 starts with 0xc2 or 0xe2. Compared with checking each character, this
    /// table saves about 8% of the instructions in the `log-mix` benchmark.
    static MAY_NEED_ESCAPE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!(byte as u8, ..b' ' | b'"' | b'\\' | 0x7f | 0xc2 | 0xe2);
            byte += 1;
        }
        table
    };
    let mut rest = text.as_bytes();
    while let Some(plain_len) = rest.iter().position(|&byte| MAY_NEED_ESCAPE[usize::from(byte)]) {
        line.extend_from_slice(&rest[..plain_len]);
        let byte = rest[plain_len];
        let position = text.len() - rest.len() + plain_len;
        let mut consumed = 1;
        match byte {
            b'\n' => line.extend_from_slice(b"\\n"),
            b'"' | b'\\' if in_quotes => line.extend_from_slice(&[b'\\', byte]),
            _ => match text[position..].chars().next() {
                Some(c) if needs_escape(c) => {
                    line.extend(c.escape_default().map(|ascii| ascii as u8));
                    consumed = c.len_utf8();
                }
                _ => line.push(byte),
            },
        }
        rest = &rest[plain_len + consumed..];
    }
    line.extend_from_slice(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_misses_no_character_that_needs_an_escape() {
        let text: String = ('\0'..'\u{3000}').collect();
        let mut line = Vec::new();
        push_escaped(&mut line, &text, false);
        assert_eq!(line, crate::text::printable(&text).as_bytes());
    }
}
