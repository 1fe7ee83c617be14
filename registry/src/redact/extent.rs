//! Where a value ends: at a space, a closing quote or a closing bracket.

use std::ops::Range;

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// How many bytes a rule may search for something that may not be there. The limit keeps a pass
/// linear.
pub(super) const NEARBY: usize = 80;

#[inline(always)]
pub(super) fn is_name_char(c: char) -> bool {
    static IS_NAME_CHAR: [bool; 128] = {
        let (mut table, mut byte) = ([false; 128], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            byte += 1;
        }
        table
    };
    IS_NAME_CHAR.get(c as usize) == Some(&true)
}

/// The first position from `from` whose character fails `keep`.
#[inline(always)]
pub(super) fn skip(text: &str, mut from: usize, keep: impl Fn(char) -> bool) -> usize {
    // ASCII needs no decoding.
    let stops = |&byte: &u8| !byte.is_ascii() || !keep(char::from(byte));
    let Some(length) = text.as_bytes()[from..].iter().position(stops) else { return text.len() };
    from += length;
    if text.as_bytes()[from].is_ascii() { from } else { skip_wide(text, from, &keep) }
}

#[cold]
fn skip_wide(text: &str, from: usize, keep: &dyn Fn(char) -> bool) -> usize {
    text[from..].find(|c| !keep(c)).map_or(text.len(), |offset| from + offset)
}

pub(super) fn nearby(text: &str, from: usize) -> &str {
    &text[..text.floor_char_boundary(from + NEARBY)]
}

/// The [`NEARBY`] bytes before `end`.
pub(super) fn text_before(text: &str, end: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(NEARBY))..end]
}

/// The position after the first of `options` that is found at `at`, ignoring case.
#[inline(always)]
pub(super) fn after_any(text: &str, at: usize, options: &[&str]) -> Option<usize> {
    let rest = &text.as_bytes()[at..];
    let starts = |option: &&&str| {
        rest.get(..option.len()).is_some_and(|start| start.eq_ignore_ascii_case(option.as_bytes()))
    };
    options.iter().find(starts).map(|option| at + option.len())
}

pub(super) fn after_blanks(text: &str, from: usize) -> usize {
    skip(text, from, |c| BLANKS.contains(&c))
}

/// Line breaks, also as JSON and `Debug` write them.
pub(super) const LINE_BREAKS: [&str; 4] = ["\n", "\r\n", "\\n", "\\r\\n"];

pub(super) fn after_space(text: &str, from: usize) -> usize {
    let mut at = after_blanks(text, from);
    if text[at..].starts_with(is_name_char) {
        return at;
    }
    while let Some(next) = after_any(text, at, &LINE_BREAKS) {
        at = after_blanks(text, next);
    }
    at
}

/// Quotes as they are encoded in HTML, in URLs and by some JSON writers.
const ENCODED_QUOTES: [&str; 5] = ["&quot;", "&#34;", "&#39;", "%22", "\\u0022"];

/// The position after the quote at `at`, however it is escaped, or `at` if there is none.
pub(super) fn after_quote(text: &str, at: usize) -> usize {
    if !matches!(text.as_bytes().get(at), Some(b'"' | b'\'' | b'`' | b'\\' | b'&' | b'%')) {
        return at;
    }
    let quote = skip(nearby(text, at), at, |c| c == '\\');
    if text[quote..].starts_with(QUOTES) {
        return quote + 1;
    }
    after_any(text, at, &ENCODED_QUOTES).unwrap_or(at)
}

/// The word or the quoted text at `start`, cut to [`NEARBY`] bytes. Rules use it to judge a value
/// before they search for its real end.
pub(super) fn preview(text: &str, start: usize) -> &str {
    let text = nearby(text, start);
    let ends_word = |c: char| {
        c.is_whitespace()
            || matches!(c, '"' | '\'' | '`' | '\\' | ',' | ';' | '&' | ')' | '}' | ']' | '<')
    };
    let word = || start..skip(text, skip(text, start, is_name_char), |c| !ends_word(c));
    &text[in_quotes(text, start).unwrap_or_else(word)]
}

/// The lines from `start` on that are indented at least as far as the first, as in a YAML block.
pub(super) fn indented_block(text: &str, start: usize) -> Range<usize> {
    let indent = |end: usize| end - text[..end].trim_end_matches(BLANKS).len();
    let is_escaped = text[..start].trim_end_matches(BLANKS).ends_with("\\n");
    let (line_break, least) = (if is_escaped { "\\n" } else { "\n" }, indent(start).max(1));
    let mut line = start;
    loop {
        let Some(end) = text[line..].find(line_break).map(|offset| line + offset) else {
            return start..text.len();
        };
        line = after_space(text, end);
        if indent(line) < least {
            return start..end;
        }
    }
}

/// Where the word at `start` ends: at the next space, but before any closing punctuation.
pub(super) fn word_end(text: &str, start: usize) -> usize {
    let word = &text[start..skip(text, skip(text, start, is_name_char), |c| !c.is_whitespace())];
    start + word.trim_end_matches([',', ';', ')', '}', ']', '"', '\'', '\\']).len()
}

pub(super) fn value(text: &str, start: usize) -> Range<usize> {
    enclosed(text, start).unwrap_or_else(|| start..word_end(text, start))
}

/// The inside of quotes, or the whole of `[..]`, `{..}`, `Some(..)` or `Name { .. }`.
pub(super) fn enclosed(text: &str, start: usize) -> Option<Range<usize>> {
    let after_prefix = start + usize::from(text[start..].starts_with("b\""));
    if let Some(inside) = in_quotes(text, after_prefix) {
        return Some(inside);
    }
    let after_name = skip(text, start, |c| is_name_char(c) && c != '-');
    let open = after_name + usize::from(text[after_name..].starts_with(" {"));
    if !text[open..].starts_with(['(', '[', '{']) {
        return None;
    }
    let (mut depth, mut at) = (0usize, open);
    while let Some(c) = text[at..].chars().next() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 1 => {
                // A bare password can hold brackets too, and go on after them.
                let goes_on = text[at + 1..].starts_with(|c| !matches!(c, ',' | '"'));
                return Some(start..if goes_on { word_end(text, at + 1) } else { at + 1 });
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {
                if let Some(inside) = in_quotes(text, at) {
                    at = skip(text, inside.end, |c| c == '\\');
                    at = text.len().min(at + 1);
                    continue;
                }
            }
        }
        at += c.len_utf8();
    }
    Some(start..text.len())
}

/// The inside of the quotes that open at `start`. They may be escaped to any depth, as in JSON
/// inside a `Debug` string. Quotes that are never closed run to the end of the text.
pub(super) fn in_quotes(text: &str, start: usize) -> Option<Range<usize>> {
    if text.as_bytes().get(start)?.is_ascii_alphanumeric() {
        return None;
    }
    if let Some(open) = after_any(text, start, &ENCODED_QUOTES) {
        let close = text[open..].find(&text[start..open]);
        return Some(open..close.map_or(text.len(), |offset| open + offset));
    }
    let open = skip(nearby(text, start), start, |c| c == '\\');
    let quote = text[open..].chars().next().filter(|c| QUOTES.contains(c))?;
    let depth = open - start;
    if text[open..].starts_with("\"\"\"") || text[open..].starts_with("'''") {
        let close = text[open + 3..].find(&text[open..open + 3]);
        return Some(open + 3..close.map_or(text.len(), |offset| open + 3 + offset));
    }
    let mut backslashes = 0;
    for (offset, c) in text[open + 1..].char_indices() {
        // Each backslash in the value itself is written as 2 × (depth + 1) backslashes.
        if c == quote && backslashes % (2 * (depth + 1)) == depth {
            return Some(open + 1..open + 1 + offset - depth);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    Some(open + 1..text.len())
}
