//! Masking and escaping text into a line. Secrets are found in the whole text before it is cut, so
//! the cut can never leave the start of one.

use super::MAX_LINE_LEN;
use super::scan::ByteScan;
use crate::redact::{self, HeldSecrets};
use crate::text::needs_escape;

/// Appends `text`, and returns true if it needed no mask and no escape.
#[inline]
pub(super) fn push_message(line: &mut Vec<u8>, text: &str, held: &HeldSecrets) -> bool {
    let scan = ByteScan::of(text);
    let masked = without_secrets(text, scan, held);
    let shown = cut(masked.as_deref().unwrap_or(text));
    if scan.is_printable_ascii() {
        line.extend_from_slice(shown.as_bytes());
    } else {
        push_escaped(line, shown, false);
    }
    scan.is_printable_ascii() && masked.is_none()
}

/// Appends `text`, in quotes if it would not read as one value without them.
#[inline]
pub(super) fn push_value(line: &mut Vec<u8>, text: &str, held: &HeldSecrets) {
    let scan = ByteScan::of(text);
    let masked = without_secrets(text, scan, held);
    let shown = cut(masked.as_deref().unwrap_or(text));
    let splits = |c: char| c.is_whitespace() || needs_escape(c);
    if scan.has_separator()
        || text.is_empty()
        || (!scan.is_printable_ascii() && text.contains(splits))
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
        if byte == b'"' || (byte == b'\\' && bytes.next().is_none()) {
            return false;
        }
    }
    true
}

#[inline(always)]
fn without_secrets(text: &str, scan: ByteScan, held: &HeldSecrets) -> Option<String> {
    if scan.is_printable_ascii() {
        redact::replaced(text, held)
    } else {
        redact::without_secrets(text, held)
    }
}

#[inline]
fn cut(text: &str) -> &str {
    if text.len() <= MAX_LINE_LEN { text } else { &text[..text.ceil_char_boundary(MAX_LINE_LEN)] }
}

pub(super) fn push_escaped(line: &mut Vec<u8>, text: &str, in_quotes: bool) {
    /// Whether a byte can start a character that is escaped. Those outside ASCII start with 0xc2 or
    /// 0xe2.
    static MAY_NEED_ESCAPE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!(byte as u8, ..b' ' | b'"' | b'\\' | 0x7f | 0xc2 | 0xe2);
            byte += 1;
        }
        table
    };
    let mut rest = text.as_bytes();
    while let Some(plain) = rest.iter().position(|&byte| MAY_NEED_ESCAPE[usize::from(byte)]) {
        line.extend_from_slice(&rest[..plain]);
        let (byte, mut length) = (rest[plain], 1);
        match byte {
            b'\n' => line.extend_from_slice(b"\\n"),
            b'"' | b'\\' if in_quotes => line.extend_from_slice(&[b'\\', byte]),
            _ => match text[text.len() - rest.len() + plain..].chars().next() {
                Some(c) if needs_escape(c) => {
                    line.extend(c.escape_default().map(|ascii| ascii as u8));
                    length = c.len_utf8();
                }
                _ => line.push(byte),
            },
        }
        rest = &rest[plain + length..];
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
