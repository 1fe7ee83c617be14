//! Where a value ends: at a space, a closing quote or a closing bracket.

use std::ops::Range;

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// How far a rule looks for something that may not be there, so that a pass stays linear.
pub(super) const NEARBY: usize = 80;

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// The first position from `from` whose character fails `keep`.
pub(super) fn skip(text: &str, from: usize, keep: impl Fn(char) -> bool) -> usize {
    text[from..].find(|c| !keep(c)).map_or(text.len(), |offset| from + offset)
}

pub(super) fn nearby(text: &str, from: usize) -> &str {
    &text[..text.floor_char_boundary(from + NEARBY)]
}

/// Up to the next space, less the punctuation that closes what surrounds the word.
pub(super) fn word_end(text: &str, start: usize) -> usize {
    let word = &text[start..skip(text, start, |c| !c.is_whitespace())];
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
    let after_name = skip(text, start, |c| c.is_ascii_alphanumeric() || c == '_');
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

/// Quotes may be escaped to any depth, as in JSON inside a `Debug` string. Unclosed ones run to the end.
pub(super) fn in_quotes(text: &str, start: usize) -> Option<Range<usize>> {
    let open = skip(nearby(text, start), start, |c| c == '\\');
    let quote = text[open..].chars().next().filter(|c| QUOTES.contains(c))?;
    let depth = open - start;
    if text[open..].starts_with("\"\"\"") || text[open..].starts_with("'''") {
        let close = text[open + 3..].find(&text[open..open + 3]);
        return Some(open + 3..close.map_or(text.len(), |offset| open + 3 + offset));
    }
    let mut backslashes = 0;
    for (offset, c) in text[open + 1..].char_indices() {
        // Each backslash of the value itself takes 2 × (depth + 1) of them.
        if c == quote && backslashes % (2 * (depth + 1)) == depth {
            return Some(open + 1..open + 1 + offset - depth);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    Some(open + 1..text.len())
}
