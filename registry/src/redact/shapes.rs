//! Secrets that are found by their shape.

use std::ops::Range;

use super::extent::{
    after_blanks, in_quotes, is_name_char, nearby, preview, skip, text_before, value, word_end,
};
use super::values::{class_changes, is_prose, looks_random, starts_with_reference};

pub(super) fn bearer_token(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let start = match text[anchor.end..].strip_prefix("%20") {
        Some(_) => anchor.end + 3,
        None => skip(text, anchor.end, char::is_whitespace),
    };
    let word = preview(text, start);
    // As in `token_type=bearer expires_in=3600`.
    let is_next_field =
        (word.trim_end_matches('=').contains('=') || word == "realm=") && !looks_random(word);
    if start == anchor.end || is_prose(word) || is_next_field {
        return None;
    }
    if starts_with_reference(word) || starts_with_reference(&nearby(text, start)[start..]) {
        return None;
    }
    let token = in_quotes(text, start).unwrap_or_else(|| {
        let end = skip(text, start, |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\'));
        start..word_end(&text[..end], start)
    });
    Some(token)
}

/// Base64 after `Basic`, if it decodes to a user and a password.
pub(super) fn basic_login(text: &str, start: usize) -> Option<Range<usize>> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let end = skip(text, start, |c| c.is_ascii_alphanumeric() || c == '+' || c == '/');
    let (mut bits, mut count, mut has_colon) = (0, 0, false);
    for digit in text[start..end].chars() {
        (bits, count) = (bits << 6 | DIGITS.find(digit)?, count + 6);
        if count >= 8 {
            count -= 8;
            let byte = (bits >> count) as u8;
            has_colon |= byte == b':';
            if byte.is_ascii_control() {
                return None;
            }
        }
    }
    let is_word = text[start..end].bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    (has_colon && !is_word).then(|| start..skip(text, end, |c| c == '='))
}

/// `IDENTIFIED BY 'password'`, also with `WITH plugin` between the two words.
pub(super) fn sql_password(text: &str, start: usize) -> Option<Range<usize>> {
    let by = nearby(text, start).as_bytes()[start - 1..]
        .windows(4)
        .position(|word| word.eq_ignore_ascii_case(b" by "))?;
    let password = after_blanks(text, start + by + 3);
    let is_sql = text[..start].ends_with("IDENTIFIED ") || text[password..].starts_with('\'');
    is_sql.then(|| value(text, password))
}

/// `jdbc:oracle:thin:user/password@host`.
pub(super) fn oracle_login(text: &str, start: usize) -> Option<Range<usize>> {
    let slash = skip(nearby(text, start), start, |c| is_name_char(c) || c == ':');
    let end = skip(nearby(text, slash), slash, |c| c != '@' && !c.is_whitespace());
    (text[slash..].starts_with('/') && text[end..].starts_with('@')).then(|| slash + 1..end)
}

/// `user:password@tcp(host)`, from the `@`.
pub(super) fn go_login(text: &str, at: usize) -> Option<Range<usize>> {
    let login = text_before(text, at).rsplit([' ', '"', '\n']).next()?;
    Some(at - login.split_once(':')?.1.len()..at)
}

/// Finds the last part of a webhook's path, which is all that somebody needs to call the webhook.
pub(super) fn webhook(text: &str, start: usize) -> Option<Range<usize>> {
    const MAX_PATH_LEN: usize = 400;
    let window = &text[..text.floor_char_boundary(start + MAX_PATH_LEN)];
    let path = &text[start..skip(window, start, |c| is_name_char(c) || c == '/' || c == '@')];
    let (parents, last) = path.trim_end_matches('/').rsplit_once('/')?;
    let start = start + parents.len() + 1;
    (last.len() >= 16).then_some(start..start + last.len())
}

/// A bot's number, a colon, and a key that starts with `AA`.
pub(super) fn telegram_token(text: &str, colon: usize) -> Option<Range<usize>> {
    let end = skip(text, colon + 1, is_name_char);
    (text[..colon].ends_with(|c: char| c.is_ascii_digit()) && end - colon > 32)
        .then_some(colon + 1..end)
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
    // The colons of an IPv6 address do not start a password.
    let colon = if authority.starts_with('[') { None } else { authority.find(':') };
    // An `@` that starts a part of the path is a package's scope.
    let last_at = url.rmatch_indices('@').map(|(at, _)| at).find(|&at| !url[..at].ends_with('/'));
    let secret = match (colon, authority.rfind('@')) {
        // With no dot or port after it, this `@` may still be inside the password.
        (Some(colon), Some(at)) if colon < at && !authority[at..].contains(['.', ':']) => {
            colon + 1..last_at?
        }
        (Some(colon), Some(at)) if colon < at => colon + 1..at,
        // A long or generated user name with no password is a token.
        (_, Some(at)) if at >= 20 || (at >= 10 && class_changes(&authority[..at]) >= 2) => 0..at,
        // If no port follows the colon, it is a password with an unescaped `/`, `?` or `#` in it.
        (Some(colon), None) if colon > 1 && authority[colon + 1..].parse::<u16>().is_err() => {
            colon + 1..last_at?
        }
        _ => return None,
    };
    (!starts_with_reference(&url[secret.start..])).then(|| start + secret.start..start + secret.end)
}

/// The body of a PEM block.
pub(super) fn private_key(text: &str, label: usize) -> Option<Range<usize>> {
    let length = nearby(text, label)[label..].find("-----")?;
    let body = label + length + "-----".len();
    text[label..body]
        .contains("PRIVATE KEY")
        .then(|| body..text[body..].find("-----END").map_or(text.len(), |offset| body + offset))
}
