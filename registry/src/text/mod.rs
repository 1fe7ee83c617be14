//! Helpers for text: checking names, parsing what users write, and making text safe to show in a
//! terminal or a log.

mod duration;
mod names;
mod shell;
mod url;
mod words;

pub use self::duration::parse_duration;
pub(crate) use self::names::{NameKey, folded, is_dotted_key, is_variable, key_parts};
pub(crate) use self::names::{
    are_valid_ids, compare_folded, declared_variable, is_same_name, or_empty,
};
pub use self::shell::{ShellQuoting, shell_word};
pub(crate) use self::url::{is_same_url, is_web_url};
pub(crate) use self::words::{BOOLEAN_WORDS, parse_bool, parse_digits};
use crate::redact;

/// Whether `c` is unsafe to print as it is, because the character could end the line, send a
/// command to the terminal, or change the direction of the text.
pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the newlines and control characters in `text`, so that it prints as one line and cannot
/// send commands to a terminal. This function does not mask secrets. Use
/// [`masked_value`](redact::masked_value) for that.
pub fn printable(text: &str) -> String {
    // Nearly all text is plain ASCII, which can be copied whole.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Wraps a user-supplied name in backticks, for a message. The user may have pasted anything, so
/// this function also masks secrets, escapes invisible characters and shortens a long name.
pub fn quoted(name: &str) -> String {
    const MAX_LEN: usize = 64;
    let masked = redact::masked(name);
    let shown_text = &masked[..masked.floor_char_boundary(MAX_LEN)];
    let ellipsis = if shown_text.len() < masked.len() { "…" } else { "" };
    // `escape_debug` also reveals invisible characters, which can make a wrong name look right.
    format!("`{}{ellipsis}`", shown_text.escape_debug())
}

/// Like [`quoted`], for a dotted config key in TOML syntax. The key's own quotes and backslashes
/// are not escaped again.
pub(crate) fn quoted_key(key: &str) -> String {
    const MAX_LEN: usize = 200;
    let masked = redact::masked(key);
    let shown_text = &masked[..masked.floor_char_boundary(MAX_LEN)];
    let ellipsis = if shown_text.len() < masked.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", printable(shown_text))
}

/// Joins the lines of a doc comment into one line.
pub(crate) fn on_one_line(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
