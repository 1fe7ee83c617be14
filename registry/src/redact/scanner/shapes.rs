//! Finding secrets by the fixed syntax around them, such as `Bearer <token>` or a URL's password.
//!
//! An anchor is a word, such as `Bearer`, that shows that a secret may be near. Each function is
//! called where its anchor was found. `start` is the position just after the anchor. The result is
//! the secret's range in `text`.

use std::ops::Range;

use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use base64::{Engine as _, alphabet};

use super::scan::{
    after_blanks, in_quotes, is_name_char, limit_lookahead, preview, skip_while, text_before,
    value_range, word_end,
};
use super::values::{class_changes, is_prose, looks_random, starts_with_placeholder};

/// Finds the token in `Bearer <token>`. `anchor` is the range of the word "Bearer".
pub(super) fn bearer_token(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let start = match text[anchor.end..].strip_prefix("%20") {
        Some(_) => anchor.end + 3,
        None => skip_while(text, anchor.end, char::is_whitespace),
    };
    let word = preview(text, start);
    // In `token_type=bearer expires_in=3600`, the next word is another field and not a token.
    let is_next_field =
        (word.trim_end_matches('=').contains('=') || word == "realm=") && !looks_random(word);
    if start == anchor.end || is_prose(word) || is_next_field {
        return None;
    }
    if starts_with_placeholder(word)
        || starts_with_placeholder(&limit_lookahead(text, start)[start..])
    {
        return None;
    }
    let token = in_quotes(text, start).unwrap_or_else(|| {
        let end =
            skip_while(text, start, |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\'));
        start..word_end(&text[..end], start)
    });
    Some(token)
}

/// Finds the Base64 text after `Basic`, if it decodes to `user:password`.
pub(super) fn basic_auth_secret(text: &str, start: usize) -> Option<Range<usize>> {
    // The text may have been truncated, so the decoder must accept any last character.
    const BASE64: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let end = skip_while(text, start, |c| c.is_ascii_alphanumeric() || c == '+' || c == '/');
    let mut encoded = &text[start..end];
    let is_ordinary_word = encoded.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    if is_ordinary_word {
        return None;
    }
    // Base64 comes in groups of four characters. A single character after the last group encodes
    // less than a byte, so the decoder would refuse it.
    if encoded.len() % 4 == 1 {
        encoded = &encoded[..encoded.len() - 1];
    }
    let login = BASE64.decode(encoded).ok()?;
    if !login.contains(&b':') || login.iter().any(u8::is_ascii_control) {
        return None;
    }
    Some(start..skip_while(text, end, |c| c == '='))
}

/// Finds the password in `IDENTIFIED BY 'password'` or `IDENTIFIED WITH plugin BY 'password'`.
pub(super) fn sql_password(text: &str, start: usize) -> Option<Range<usize>> {
    let by_keyword_offset = limit_lookahead(text, start).as_bytes()[start - 1..]
        .windows(4)
        .position(|word| word.eq_ignore_ascii_case(b" by "))?;
    let password_start = after_blanks(text, start + by_keyword_offset + 3);
    let is_sql = text[..start].ends_with("IDENTIFIED ") || text[password_start..].starts_with('\'');
    if is_sql { Some(value_range(text, password_start)) } else { None }
}

/// Finds the password in `jdbc:oracle:thin:user/password@host`.
pub(super) fn oracle_password(text: &str, start: usize) -> Option<Range<usize>> {
    let slash_position =
        skip_while(limit_lookahead(text, start), start, |c| is_name_char(c) || c == ':');
    let end = skip_while(limit_lookahead(text, slash_position), slash_position, |c| {
        c != '@' && !c.is_whitespace()
    });
    let is_login = text[slash_position..].starts_with('/') && text[end..].starts_with('@');
    if is_login { Some(slash_position + 1..end) } else { None }
}

/// Finds the password in `user:password@tcp(host)`, as Go's MySQL driver writes it.
pub(super) fn go_mysql_password(text: &str, at_sign_position: usize) -> Option<Range<usize>> {
    let login = text_before(text, at_sign_position).rsplit([' ', '"', '\n']).next()?;
    let (_user, password) = login.split_once(':')?;
    Some(at_sign_position - password.len()..at_sign_position)
}

/// Finds the last segment of a webhook's path. Anybody who knows that segment can call the webhook.
pub(super) fn webhook_token(text: &str, start: usize) -> Option<Range<usize>> {
    const MAX_PATH_LEN: usize = 400;
    const MIN_TOKEN_LEN: usize = 16;
    let window = &text[..text.floor_char_boundary(start + MAX_PATH_LEN)];
    let path = &text[start..skip_while(window, start, |c| is_name_char(c) || c == '/' || c == '@')];
    let (parents, last_segment) = path.trim_end_matches('/').rsplit_once('/')?;
    let start = start + parents.len() + 1;
    if last_segment.len() >= MIN_TOKEN_LEN { Some(start..start + last_segment.len()) } else { None }
}

/// Finds the secret in a Telegram bot's token. The token consists of the bot's number, a colon, and
/// a secret that starts with `AA`.
pub(super) fn telegram_token(text: &str, colon_position: usize) -> Option<Range<usize>> {
    let end = skip_while(text, colon_position + 1, is_name_char);
    let is_token =
        text[..colon_position].ends_with(|c: char| c.is_ascii_digit()) && end - colon_position > 32;
    if is_token { Some(colon_position + 1..end) } else { None }
}

/// Finds the password in `scheme://user:password@host`, or the token in `scheme://token@host`.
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
    let colon_position = if authority.starts_with('[') { None } else { authority.find(':') };
    // An `@` just after a `/` starts an npm scope, as in `/@types/node`, and does not end a
    // password.
    let last_at_sign_position =
        url.rmatch_indices('@').map(|(at, _)| at).find(|&at| !url[..at].ends_with('/'));
    let secret = match (colon_position, authority.rfind('@')) {
        // What follows this `@` has no dot and no port, so it may be more of the password and not
        // the host.
        (Some(colon_position), Some(at))
            if colon_position < at && !authority[at..].contains(['.', ':']) =>
        {
            colon_position + 1..last_at_sign_position?
        }
        (Some(colon_position), Some(at)) if colon_position < at => colon_position + 1..at,
        // A long or generated user name with no password is a token.
        (_, Some(at)) if at >= 20 || (at >= 10 && class_changes(&authority[..at]) >= 2) => 0..at,
        // If what follows the colon is not a port, that text is a password with an unescaped `/`,
        // `?` or `#` in it.
        (Some(colon_position), None)
            if colon_position > 1 && authority[colon_position + 1..].parse::<u16>().is_err() =>
        {
            colon_position + 1..last_at_sign_position?
        }
        _ => return None,
    };
    if starts_with_placeholder(&url[secret.start..]) {
        return None;
    }
    Some(start + secret.start..start + secret.end)
}

/// Finds the body of a PEM block that starts with `-----BEGIN ... PRIVATE KEY-----`.
pub(super) fn private_key(text: &str, start: usize) -> Option<Range<usize>> {
    let label_len = limit_lookahead(text, start)[start..].find("-----")?;
    let body_start = start + label_len + "-----".len();
    if !text[start..body_start].contains("PRIVATE KEY") {
        return None;
    }
    let body_end =
        text[body_start..].find("-----END").map_or(text.len(), |offset| body_start + offset);
    Some(body_start..body_end)
}
