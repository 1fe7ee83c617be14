//! Masking and escaping text into a line. Nothing is added once the line is over its limit.

use super::LONGEST_LINE;
use super::scan::ByteScan;
use crate::redact::{self, MASK};
use crate::text::needs_escape;

#[inline]
pub(super) fn push_message(line: &mut String, text: &str) {
    let scan = ByteScan::of(text);
    if scan.is_printable_ascii() {
        push_masked(line, text, scan, String::push_str);
    } else {
        push_masked(line, text, scan, |line, piece| push_escaped(line, piece, false));
    }
}

/// In quotes, if it would not read as one value without them.
#[inline]
pub(super) fn push_value(line: &mut String, text: &str) {
    let scan = ByteScan::of(text);
    let splits = |c: char| c.is_whitespace() || c == '"' || c == '=' || needs_escape(c);
    if text.is_empty() || (!scan.is_one_word() && text.contains(splits)) {
        line.push('"');
        push_masked(line, text, scan, |line, piece| push_escaped(line, piece, true));
        line.push('"');
    } else {
        push_masked(line, text, scan, String::push_str);
    }
}

/// What `Debug` makes of a string is quoted and escaped already.
pub(super) fn is_quoted(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return false;
    };
    let mut chars = inside.chars();
    while let Some(c) = chars.next() {
        if c == '"' || (c == '\\' && chars.next().is_none()) {
            return false;
        }
    }
    true
}

/// Secrets are found in the whole text, so the cut can never leave the start of one.
#[inline]
fn push_masked(line: &mut String, text: &str, scan: ByteScan, push: impl Fn(&mut String, &str)) {
    if !scan.may_hold_secret() && text.len() <= LONGEST_LINE {
        return push(line, text);
    }
    let text = &*redact::prepared(text);
    let mut from = 0;
    while line.len() < LONGEST_LINE {
        let secret = redact::next_secret(text, from);
        let piece = &text[from..secret.as_ref().map_or(text.len(), |secret| secret.start)];
        push(line, &piece[..piece.ceil_char_boundary(LONGEST_LINE)]);
        let Some(secret) = secret else { return };
        line.push_str(MASK);
        from = secret.end;
    }
}

pub(super) fn push_escaped(line: &mut String, text: &str, in_quotes: bool) {
    let mut plain_from = 0;
    for (at, c) in text.char_indices() {
        if needs_escape(c) || (in_quotes && (c == '"' || c == '\\')) {
            line.push_str(&text[plain_from..at]);
            line.extend(c.escape_default());
            plain_from = at + c.len_utf8();
        }
    }
    line.push_str(&text[plain_from..]);
}
