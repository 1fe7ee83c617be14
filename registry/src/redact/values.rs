//! Where a secret starts and ends, for each kind of anchor.

use std::ops::Range;

use super::is_credential;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];

/// How far a rule looks for something that may not be there, so that a pass stays linear.
const NEARBY: usize = 80;

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// The first position from `from` whose character fails `keep`.
fn skip(text: &str, from: usize, keep: impl Fn(char) -> bool) -> usize {
    text[from..].find(|c| !keep(c)).map_or(text.len(), |offset| from + offset)
}

fn nearby(text: &str, from: usize) -> &str {
    &text[..text.floor_char_boundary(from + NEARBY)]
}

/// `name=value`, `name: value`, `"name": value`, `name => value` and `("name", "value")`.
pub(super) fn assigned(text: &str, separator: usize) -> Option<Range<usize>> {
    let before = text[text.ceil_char_boundary(separator.saturating_sub(NEARBY))..separator]
        .trim_end_matches(BLANKS);
    let unquoted = before.trim_end_matches(['"', '\'', '`', '\\', ']']);
    let last_word = |text: &str| text.trim_end_matches(|c| is_name_char(c) || c == '.').len();
    let mut phrase = &unquoted[last_word(unquoted)..];
    // As in "API key".
    if phrase.eq_ignore_ascii_case("key") {
        phrase =
            &unquoted[last_word(unquoted[..unquoted.len() - phrase.len()].trim_end_matches(' '))..];
    }
    if !phrase.ends_with(is_name_char) || !is_credential(phrase) {
        return None;
    }
    let rest = &text[separator..];
    if rest.starts_with("::") {
        return None;
    }
    let is_pair = rest.starts_with(QUOTES);
    let after = skip(text, separator + if is_pair { 2 } else { 1 }, |c| matches!(c, '=' | '>'));
    // After a bare `=`, a space means an empty value and then the next field.
    let is_tight = rest.starts_with("= ") && !text[..separator].ends_with(BLANKS);
    let start = skip(text, after, char::is_whitespace);
    if is_tight && text[skip(text, start, is_name_char)..].starts_with('=') {
        return None;
    }
    if is_pair && !text[start..].trim_start_matches('\\').starts_with(QUOTES) {
        return None;
    }
    if let Some(enclosed) = enclosed(text, start) {
        return Some(enclosed);
    }

    let name = phrase.to_ascii_lowercase();
    let end = if unquoted.len() < before.len() && rest.starts_with(':') {
        skip(text, start, |c| !matches!(c, ',' | '}' | '\n'))
    } else if unquoted[..unquoted.len() - phrase.len()].ends_with(['?', '&']) {
        skip(&text[..word_end(text, start)], start, |c| c != '&')
    } else {
        bare_value_end(text, start, &name)
    };
    Some(start..end)
}

/// A header's value can be several words.
fn bare_value_end(text: &str, start: usize, name: &str) -> usize {
    const SCHEMES: [&str; 7] = ["basic", "bearer", "token", "apikey", "key", "negotiate", "ntlm"];
    let next_word = |end| skip(text, end, |c| BLANKS.contains(&c));
    let mut end = word_end(text, start);
    let first = text[start..end].to_ascii_lowercase();
    let is_header = name.contains("auth");
    if is_header && (first == "digest" || first == "oauth" || first.starts_with("aws4-")) {
        return skip(text, end, |c| c != '\n' && c != '\r');
    }
    let is_own_scheme = name.contains("authorization")
        && first.len() <= 12
        && first.chars().all(char::is_alphabetic);
    if (is_own_scheme || SCHEMES.contains(&first.as_str())) && next_word(end) > end {
        let token = next_word(end);
        return value(text, token).end;
    }
    while name.contains("cookie") && text[end..].starts_with("; ") {
        end = word_end(text, next_word(end + 1));
    }
    end
}

/// Up to the next space, less the punctuation that closes what surrounds the word.
fn word_end(text: &str, start: usize) -> usize {
    let word = &text[start..skip(text, start, |c| !c.is_whitespace())];
    start + word.trim_end_matches([',', ';', ')', '}', ']', '"', '\'', '\\']).len()
}

fn value(text: &str, start: usize) -> Range<usize> {
    enclosed(text, start).unwrap_or_else(|| start..word_end(text, start))
}

/// The inside of quotes, or the whole of `[..]`, `{..}`, `Some(..)` or `Name { .. }`.
fn enclosed(text: &str, start: usize) -> Option<Range<usize>> {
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
fn in_quotes(text: &str, start: usize) -> Option<Range<usize>> {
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

/// `--password hunter2`.
pub(super) fn option_argument(text: &str, name_start: usize) -> Option<Range<usize>> {
    let name_end = skip(nearby(text, name_start), name_start, is_name_char);
    if !text[name_end..].starts_with(BLANKS) || !is_credential(&text[name_start..name_end]) {
        return None;
    }
    let start = skip(text, name_end, |c| BLANKS.contains(&c));
    (!text[start..].starts_with("--")).then(|| value(text, start))
}

pub(super) fn bearer_token(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let start = match text[anchor.end..].strip_prefix("%20") {
        Some(_) => anchor.end + 3,
        None => skip(text, anchor.end, char::is_whitespace),
    };
    if start == anchor.end {
        return None;
    }
    let token = in_quotes(text, start).unwrap_or_else(|| {
        let end = skip(text, start, |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\'));
        start..word_end(&text[..end], start)
    });
    // "a bearer token" and "the bearer of" are prose.
    let is_prose = text[anchor].starts_with('b')
        && ["token", "tokens", "of", "auth"].contains(&&text[token.clone()]);
    (!is_prose).then_some(token)
}

pub(super) fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let ends_url = |&(offset, c): &(usize, char)| {
        c.is_whitespace() || c == '"' || rest[offset..].starts_with("://")
    };
    let url = &rest[..rest.char_indices().find(ends_url).map_or(rest.len(), |(offset, _)| offset)];
    let authority = url.split(['/', '?', '#']).next()?;
    let colon = authority.find(':').filter(|_| !authority.starts_with('['));
    let secret = match (colon, authority.rfind('@')) {
        (Some(colon), Some(at)) if colon < at => colon + 1..at,
        // A long user name with no password is a token.
        (_, Some(at)) if at >= 20 => 0..at,
        // What is not a port is a password with an unescaped `/`, `?` or `#` in it.
        (Some(colon), None) if authority[colon + 1..].parse::<u16>().is_err() => {
            colon + 1..url.rfind('@')?
        }
        _ => return None,
    };
    Some(start + secret.start..start + secret.end)
}

/// The body of a PEM block.
pub(super) fn private_key(text: &str, label: usize) -> Option<Range<usize>> {
    let length = nearby(text, label)[label..].find("-----")?;
    let body = label + length + "-----".len();
    text[label..body]
        .contains("PRIVATE KEY")
        .then(|| body..text[body..].find("-----END").map_or(text.len(), |offset| body + offset))
}

/// A prefix such as `sk-` must start a word, or `task-list` would be a key.
pub(super) fn key(text: &str, prefix: Range<usize>, shortest: usize) -> Option<Range<usize>> {
    let starts_word = match text.as_bytes()[..prefix.start] {
        // The end of an escape: `\n`, `%3D`, or a terminal's colour code.
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm'] => true,
        [.., last] => !last.is_ascii_alphabetic(),
        [] => true,
    };
    if !starts_word {
        return None;
    }
    let tail = &text[prefix.end..skip(text, prefix.end, |c| is_name_char(c) || c == '.')];
    let tail = tail.trim_end_matches('.');
    (tail.len() >= shortest).then_some(prefix.start..prefix.end + tail.len())
}
