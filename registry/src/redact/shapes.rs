//! Secrets that their own shape gives away.

use std::ops::Range;

use super::extent::{in_quotes, is_name_char, nearby, skip, word_end};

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
    let is_prose = ["token", "tokens", "of", "auth"].contains(&&text[token.clone()]);
    (!is_prose).then_some(token)
}

pub(super) fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let ends_url = |&(offset, c): &(usize, char)| {
        c.is_whitespace()
            || c == '"'
            || rest[offset..].starts_with("://")
            || rest[offset..].starts_with(":\\/")
    };
    let url = &rest[..rest.char_indices().find(ends_url).map_or(rest.len(), |(offset, _)| offset)];
    let authority = url.split(['/', '?', '#']).next()?;
    let colon = authority.find(':').filter(|_| !authority.starts_with('['));
    // An `@` that starts a part of the path is a package's scope.
    let last_at = url.rmatch_indices('@').map(|(at, _)| at).find(|&at| !url[..at].ends_with('/'));
    let secret = match (colon, authority.rfind('@')) {
        // With no dot or port after it, this `@` may still be inside the password.
        (Some(colon), Some(at)) if colon < at && !authority[at..].contains(['.', ':']) => {
            colon + 1..last_at?
        }
        (Some(colon), Some(at)) if colon < at => colon + 1..at,
        // A long user name with no password is a token.
        (_, Some(at)) if at >= 20 => 0..at,
        // What is not a port is a password with an unescaped `/`, `?` or `#` in it.
        (Some(colon), None) if colon > 1 && authority[colon + 1..].parse::<u16>().is_err() => {
            colon + 1..last_at?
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
