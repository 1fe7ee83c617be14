//! Helpers for moving through a text, and for finding where a value ends: at a space, a closing
//! quote or a closing bracket. Positions and ranges are byte offsets into the whole text.

use std::ops::Range;

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// How many bytes a search may look ahead or back until it has found a secret. This limit keeps the
/// masking time linear in the text's length.
pub(super) const MAX_LOOKAROUND: usize = 80;

/// Whether `c` is an ASCII letter, a digit, `_` or `-`.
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

/// Skips characters from `from` while `keep` accepts them. Returns the position where it stops.
#[inline(always)]
pub(super) fn skip_while(text: &str, mut from: usize, keep: impl Fn(char) -> bool) -> usize {
    // Go byte by byte while the text is ASCII, which is faster than decoding characters.
    let stops = |&byte: &u8| !byte.is_ascii() || !keep(char::from(byte));
    let Some(length) = text.as_bytes()[from..].iter().position(stops) else { return text.len() };
    from += length;
    if text.as_bytes()[from].is_ascii() { from } else { skip_while_non_ascii(text, from, &keep) }
}

#[cold]
fn skip_while_non_ascii(text: &str, from: usize, keep: &dyn Fn(char) -> bool) -> usize {
    text[from..].find(|c| !keep(c)).map_or(text.len(), |offset| from + offset)
}

/// Returns `text`, cut off [`MAX_LOOKAROUND`] bytes after `from`. The start of `text` is kept, so
/// positions stay valid.
pub(super) fn limit_lookahead(text: &str, from: usize) -> &str {
    &text[..text.floor_char_boundary(from + MAX_LOOKAROUND)]
}

/// The [`MAX_LOOKAROUND`] bytes before `end`.
pub(super) fn text_before(text: &str, end: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(MAX_LOOKAROUND))..end]
}

/// If the text at `at` starts with one of `prefixes`, returns the position after that prefix. Case
/// is ignored.
#[inline(always)]
pub(super) fn after_any(text: &str, at: usize, prefixes: &[&str]) -> Option<usize> {
    let rest = &text.as_bytes()[at..];
    let starts = |prefix: &&&str| {
        rest.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    prefixes.iter().find(starts).map(|prefix| at + prefix.len())
}

/// The position after any spaces and tabs at `from`.
pub(super) fn after_blanks(text: &str, from: usize) -> usize {
    skip_while(text, from, |c| BLANKS.contains(&c))
}

/// Line breaks, both as real characters and as the escapes that JSON and `Debug` write.
pub(super) const LINE_BREAKS: [&str; 4] = ["\n", "\r\n", "\\n", "\\r\\n"];

/// The position after any spaces, tabs and [`LINE_BREAKS`] at `from`.
pub(super) fn after_whitespace(text: &str, from: usize) -> usize {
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

/// The position after the quote at `at`. The quote may be escaped or encoded. Returns `at` if there
/// is no quote.
pub(super) fn after_quote(text: &str, at: usize) -> usize {
    if !matches!(text.as_bytes().get(at), Some(b'"' | b'\'' | b'`' | b'\\' | b'&' | b'%')) {
        return at;
    }
    let quote_position = skip_while(limit_lookahead(text, at), at, |c| c == '\\');
    if text[quote_position..].starts_with(QUOTES) {
        return quote_position + 1;
    }
    after_any(text, at, &ENCODED_QUOTES).unwrap_or(at)
}

/// The word or the quoted text at `start`, cut to [`MAX_LOOKAROUND`] bytes. A preview lets a caller
/// judge a value before searching for the value's real end.
pub(super) fn preview(text: &str, start: usize) -> &str {
    let text = limit_lookahead(text, start);
    let ends_word = |c: char| {
        c.is_whitespace()
            || matches!(c, '"' | '\'' | '`' | '\\' | ',' | ';' | '&' | ')' | '}' | ']' | '<')
    };
    let word = || start..skip_while(text, skip_while(text, start, is_name_char), |c| !ends_word(c));
    &text[in_quotes(text, start).unwrap_or_else(word)]
}

/// The range of the YAML-style block at `start`. The block ends before the first line with a
/// smaller indent.
pub(super) fn indented_block(text: &str, start: usize) -> Range<usize> {
    let indent = |end: usize| end - text[..end].trim_end_matches(BLANKS).len();
    let is_escaped = text[..start].trim_end_matches(BLANKS).ends_with("\\n");
    let (line_break, min_indent) = (if is_escaped { "\\n" } else { "\n" }, indent(start).max(1));
    let mut line_start = start;
    loop {
        let Some(end) = text[line_start..].find(line_break).map(|offset| line_start + offset)
        else {
            return start..text.len();
        };
        line_start = after_whitespace(text, end);
        if indent(line_start) < min_indent {
            return start..end;
        }
    }
}

/// Where the word at `start` ends: at the next space, but before any closing punctuation.
pub(super) fn word_end(text: &str, start: usize) -> usize {
    // Skipping the name characters first gives the same result, and is faster.
    let name_end = skip_while(text, start, is_name_char);
    let word = &text[start..skip_while(text, name_end, |c| !c.is_whitespace())];
    start + word.trim_end_matches([',', ';', ')', '}', ']', '"', '\'', '\\']).len()
}

/// The range of the value at `start`. The value may be in quotes or in brackets, or may be a single
/// word.
pub(super) fn value_range(text: &str, start: usize) -> Range<usize> {
    enclosed(text, start).unwrap_or_else(|| start..word_end(text, start))
}

/// The value at `start`, if it is in quotes or brackets. For a value in quotes, the range excludes
/// the quotes. For `[..]`, `{..}`, `Some(..)` and `Name { .. }`, the range is the whole expression.
pub(super) fn enclosed(text: &str, start: usize) -> Option<Range<usize>> {
    // Skip the `b` of a byte string.
    let after_prefix = if text[start..].starts_with("b\"") { start + 1 } else { start };
    if let Some(inside) = in_quotes(text, after_prefix) {
        return Some(inside);
    }
    let name_end = skip_while(text, start, |c| is_name_char(c) && c != '-');
    let opening_position = if text[name_end..].starts_with(" {") { name_end + 1 } else { name_end };
    if !text[opening_position..].starts_with(['(', '[', '{']) {
        return None;
    }
    let (mut depth, mut at) = (0usize, opening_position);
    while let Some(c) = text[at..].chars().next() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 1 => {
                // A password without quotes can contain brackets too, and continue after them.
                let continues = text[at + 1..].starts_with(|c| !matches!(c, ',' | '"'));
                return Some(start..if continues { word_end(text, at + 1) } else { at + 1 });
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {
                // Brackets inside a string do not count.
                if let Some(inside) = in_quotes(text, at) {
                    at = skip_while(text, inside.end, |c| c == '\\');
                    at = text.len().min(at + 1);
                    continue;
                }
            }
        }
        at += c.len_utf8();
    }
    Some(start..text.len())
}

/// The range of the text between the quotes that open at `start`. The quotes may be escaped to any
/// depth, as in JSON inside a `Debug` string. If there is no closing quote, the range extends to
/// the end of the text.
pub(super) fn in_quotes(text: &str, start: usize) -> Option<Range<usize>> {
    if text.as_bytes().get(start)?.is_ascii_alphanumeric() {
        return None;
    }
    if let Some(quote_end) = after_any(text, start, &ENCODED_QUOTES) {
        let closing_offset = text[quote_end..].find(&text[start..quote_end]);
        return Some(quote_end..closing_offset.map_or(text.len(), |offset| quote_end + offset));
    }
    let quote_start = skip_while(limit_lookahead(text, start), start, |c| c == '\\');
    let quote = text[quote_start..].chars().next().filter(|c| QUOTES.contains(c))?;
    let escapes_per_quote = quote_start - start;
    if text[quote_start..].starts_with("\"\"\"") || text[quote_start..].starts_with("'''") {
        let closing_offset = text[quote_start + 3..].find(&text[quote_start..quote_start + 3]);
        return Some(
            quote_start + 3..closing_offset.map_or(text.len(), |offset| quote_start + 3 + offset),
        );
    }
    let escaped_backslash_len = 2 * (escapes_per_quote + 1);
    let mut backslashes = 0;
    for (offset, c) in text[quote_start + 1..].char_indices() {
        // The closing quote has as many backslashes before it as the opening quote. Each backslash
        // at the end of the value adds another `escaped_backslash_len` backslashes.
        if c == quote && backslashes % escaped_backslash_len == escapes_per_quote {
            return Some(quote_start + 1..quote_start + 1 + offset - escapes_per_quote);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    Some(quote_start + 1..text.len())
}
