//! Names, and users' text on its way in, or out to a terminal or a log.

mod duration;
mod names;
mod words;

pub use self::duration::parse_duration;
pub(crate) use self::names::{are_ids, compare_folded, declared_variable, is_same, or_empty};
pub(crate) use self::names::{folded, is_variable};
pub(crate) use self::words::{BOOLEAN_WORDS, parse_bool, parse_digits};
use crate::redact;

/// Whether `c` could end a line, drive a terminal or reorder what is shown.
pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the newlines and control characters in `text`, so that it prints as one line and cannot
/// send commands to a terminal. It does not mask secrets; [`masked_value`](redact::masked_value) does.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Puts a name that a user typed in backticks, for use in a message. The user may have pasted
/// anything, so this also masks secrets, escapes invisible characters and shortens a long name.
pub fn quoted(name: &str) -> String {
    const MAX_CHARS: usize = 64;
    let masked = redact::masked(name);
    let kept = &masked[..masked.floor_char_boundary(MAX_CHARS)];
    let mark = if kept.len() < masked.len() { "…" } else { "" };
    // Also shows invisible characters, which make a name look right and be wrong.
    format!("`{}{mark}`", kept.escape_debug())
}

/// Like [`quoted`], for a dotted key that is written as TOML, and so has its own quotes and escapes.
pub(crate) fn quoted_key(key: &str) -> String {
    const MAX_LEN: usize = 200;
    let masked = redact::masked(key);
    let kept = &masked[..masked.floor_char_boundary(MAX_LEN)];
    let mark = if kept.len() < masked.len() { "…" } else { "" };
    format!("`{}{mark}`", printable(kept))
}

/// Joins the lines of a doc comment.
pub(crate) fn unwrapped(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
