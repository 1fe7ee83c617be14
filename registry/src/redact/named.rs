//! Secrets that a credential's name introduces.

use std::ops::Range;

use super::extent::{
    BLANKS, NEARBY, QUOTES, enclosed, in_quotes, is_name_char, nearby, skip, value, word_end,
};
use super::is_credential;

/// The name before a separator.
struct Name<'a> {
    text: &'a str,
    is_quoted: bool,
    is_in_query: bool,
}

impl<'a> Name<'a> {
    fn before(text: &'a str, separator: usize) -> Option<Self> {
        let before = text[text.ceil_char_boundary(separator.saturating_sub(NEARBY))..separator]
            .trim_end_matches(BLANKS);
        // The stars are Markdown's.
        let bare = before.trim_end_matches(['"', '\'', '`', '\\', ']', '*']);
        let last_word = |text: &str| text.trim_end_matches(|c| is_name_char(c) || c == '.').len();
        let mut start = last_word(bare);
        let is_in_query = bare[..start].ends_with(['?', '&']);
        let signs_url = is_in_query
            && ["key", "sig", "signature", "x-amz-signature"]
                .iter()
                .any(|name| bare[start..].eq_ignore_ascii_case(name));
        // As in "API key".
        if bare[start..].eq_ignore_ascii_case("key") {
            start = last_word(bare[..start].trim_end_matches(' '));
        }
        let name = Self {
            text: &bare[start..],
            is_quoted: before[bare.len()..].contains(QUOTES),
            is_in_query,
        };
        (signs_url || (name.text.ends_with(is_name_char) && is_credential(name.text)))
            .then_some(name)
    }
}

/// `name=value`, `name: value`, `"name": value` and `name => value`.
pub(super) fn assigned(text: &str, separator: usize) -> Option<Range<usize>> {
    let rest = &text[separator..];
    let name = Name::before(text, separator).filter(|_| !rest.starts_with("::"))?;
    let after = skip(text, separator + 1, |c| matches!(c, '=' | '>'));
    let after = after + if text[after..].starts_with("** ") { 2 } else { 0 };
    let start = skip(text, after, char::is_whitespace);
    // After a bare `=`, a space means an empty value and then the next field.
    let is_tight = rest.starts_with("= ") && !text[..separator].ends_with(BLANKS);
    if is_tight && text[skip(text, start, is_name_char)..].starts_with('=') {
        return None;
    }
    if let Some(enclosed) = enclosed(text, start) {
        return Some(enclosed);
    }

    // Before the value's end is looked for, or a long run of these would be scanned again and again.
    if name.text == "pwd" && text[start..].starts_with('/') {
        return None;
    }

    let end = if name.is_quoted && rest.starts_with(':') {
        skip(text, start, |c| !matches!(c, ',' | '}' | '\n'))
    } else if name.is_in_query {
        word_end(&text[..skip(text, start, |c| c != '&' && !c.is_whitespace())], start)
    } else {
        bare_value_end(text, start, &name.text.to_ascii_lowercase())
    };
    let found = text[start..end].trim_end();
    let is_no_value = ["true", "false", "null", "None"].contains(&found);
    if text[end..].starts_with(" = ") && rest.starts_with(':') {
        // That was a type, as in `password: str = "..."`.
        return Some(value(text, end + " = ".len()));
    }
    (!is_no_value).then_some(start..end)
}

/// A header's value can be several words.
fn bare_value_end(text: &str, start: usize, name: &str) -> usize {
    const SCHEMES: [&str; 7] = ["basic", "bearer", "token", "apikey", "key", "negotiate", "ntlm"];
    let next_word = |end| skip(text, end, |c| BLANKS.contains(&c));
    let line_end = || {
        memchr::memchr2(b'\r', b'\n', &text.as_bytes()[start..])
            .map_or(text.len(), |offset| start + offset)
    };
    let end = word_end(text, start);
    let first = text[start..end].to_ascii_lowercase();
    if name.contains("auth")
        && (first == "digest" || first == "oauth" || first.starts_with("aws4-"))
    {
        return line_end();
    }
    let is_own_scheme = name.contains("authorization")
        && first.len() <= 12
        && first.chars().all(char::is_alphabetic);
    if (is_own_scheme || SCHEMES.contains(&first.as_str())) && next_word(end) > end {
        return value(text, next_word(end)).end;
    }
    if name.contains("cookie")
        && first.contains('=')
        && let Some(last) = memchr::memrchr(b';', &text.as_bytes()[start..line_end()])
    {
        return word_end(text, next_word(start + last + 1)).max(end);
    }
    end
}

/// `("name", "value")` and `{"name": "name", "value": "value"}`, from the name's closing quote.
pub(super) fn paired(text: &str, quote: usize) -> Option<Range<usize>> {
    // A list of modules or scopes often has this word in it.
    Name::before(text, quote).filter(|name| name.text != "auth")?;
    let next = in_quotes(text, skip(text, quote + 2, char::is_whitespace))?;
    let after = skip(text, next.end, |c| c == '\\' || QUOTES.contains(&c));
    match (text[after..].starts_with(':'), &text[next.clone()]) {
        (false, _) => Some(next),
        (true, "value") => Some(value(text, skip(text, after + 1, char::is_whitespace))),
        (true, _) => None,
    }
}

/// `--password hunter2`, also with each word in quotes.
pub(super) fn option_argument(text: &str, name_start: usize) -> Option<Range<usize>> {
    let name_end = skip(nearby(text, name_start), name_start, is_name_char);
    let after = name_end + usize::from(text[name_end..].starts_with(QUOTES));
    if !text[after..].starts_with(BLANKS) || !is_credential(&text[name_start..name_end]) {
        return None;
    }
    let argument = value(text, skip(text, after, |c| BLANKS.contains(&c)));
    (!text[argument.clone()].starts_with("--")).then_some(argument)
}

/// curl's `-u user:password`.
pub(super) fn user_option(text: &str, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(text[start..].starts_with(QUOTES));
    let colon = skip(nearby(text, start), start, |c| is_name_char(c) || c == '.' || c == '@');
    // Other programs' `-u` takes a URL, or a uid and a gid.
    let is_login = text[colon..].starts_with(':')
        && !text[colon..].starts_with("://")
        && text[start..].starts_with(char::is_alphabetic);
    is_login.then(|| colon + 1..word_end(text, colon + 1))
}
