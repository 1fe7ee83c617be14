//! Finding the secret that belongs to a credential's name, such as `password` or `api_key`. Each
//! function here handles one syntax, such as an XML element or a command-line option, and returns
//! the secret's range in the text.

use std::ops::Range;

use super::assignment::{assigned_secret, block_scalar};
use super::credential_name::{CredentialName, option_takes};
use super::is_credential;
use super::scan::{
    after_any, after_blanks, after_quote, after_whitespace, in_quotes, is_name_char,
    limit_lookahead, preview, skip_while, text_before, value_range,
};
use super::values::{is_common_word, is_one_of, starts_with_placeholder};

/// The range of the whole name that includes the position `at`.
pub(super) fn name_around(text: &str, at: usize) -> Range<usize> {
    let before = text_before(text, at);
    let start = at - (before.len() - before.trim_end_matches(is_name_char).len());
    // An escape such as `\n` or `%26` may come just before the name. Its letters and digits are not
    // part of the name.
    let escape_len = match text.as_bytes()[start.saturating_sub(1)..] {
        [b'\\', b'u', ..] => "u0026".len(),
        [b'\\', b'n' | b'r' | b't', ..] => 1,
        [b'%', ..] => 2,
        _ => 0,
    };
    let start = if start + escape_len <= at { start + escape_len } else { start };
    start..skip_while(text, at, is_name_char)
}

/// The secret that belongs to the name at `range`, or `None` if the name has no secret. Each syntax
/// is tried in turn.
pub(super) fn secret_after(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let name_end = range.end;
    let name = CredentialName::new(text, range)?;
    assigned_secret(text, &name, name_end)
        .or_else(|| labelled_value(text, &name, name_end))
        .or_else(|| xml_element(text, &name, name_end))
        .or_else(|| in_wrapper_type(text, &name, name_end))
        .or_else(|| next_argument(text, &name, name_end))
        .or_else(|| in_sentence(text, &name, name_end))
        .or_else(|| piped_to_stdin(text, &name, name_end))
}

/// Finds the secret in `echo secret | program --password-stdin`, where the secret comes before the
/// name.
fn piped_to_stdin(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    const MAX_COMMAND_LEN: usize = 300;
    if !name.ends_with("-stdin") && name.text != "--with-token" {
        return None;
    }
    let search_start = text.ceil_char_boundary(name_end.saturating_sub(MAX_COMMAND_LEN));
    let pipe_position = search_start + text[search_start..name_end].rfind('|')?;
    let start = search_start + text[search_start..pipe_position].rfind("echo ")? + "echo ".len();
    let start = after_any(text, start, &["-n "]).unwrap_or(start);
    if starts_with_placeholder(preview(text, start)) {
        return None;
    }
    Some(value_range(&text[..pipe_position], start))
}

/// Finds a secret that is in a separate field from its name, as in
/// `{"name": "API_KEY", "value": "secret"}`. Kubernetes's `env`, JSON lists of headers, XML
/// attributes and property lists all have this form.
fn labelled_value(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    let mut at = after_quote(text, name_end);
    // As in `<entry name="password">secret</entry>`.
    if at > name_end && text[at..].starts_with('>') {
        const MAX_ELEMENT_LEN: usize = 4096;
        return xml_element_text(
            &text[..text.floor_char_boundary(at + MAX_ELEMENT_LEN)],
            name,
            at + 1,
        );
    }
    // As in `<key>password</key> <string>secret</string>`.
    if text[at..].starts_with("</") {
        at += limit_lookahead(text, at)[at..].find('>')? + 1;
        let start = after_any(text, after_whitespace(text, at), &["<value>", "<string>"])?;
        return xml_element_text(text, name, start);
    }
    if text[at..].starts_with(',') {
        at += 1;
    }
    at = after_whitespace(text, at);
    let labels = ["value", "--value", "ParameterValue", "content"];
    let label_start = after_quote(text, at);
    // In XML the label may have a namespace, as in `android:value`.
    let after_namespaced_label = || {
        after_any(
            text,
            skip_while(limit_lookahead(text, label_start), label_start, is_name_char),
            &[":value"],
        )
    };
    let label_end =
        after_quote(text, after_any(text, label_start, &labels).or_else(after_namespaced_label)?);
    let separator_position = after_blanks(text, label_end);
    let start = match after_any(text, separator_position, &[":", "="]) {
        Some(start) => after_blanks(text, start),
        None if text[at..].starts_with("--value ") => separator_position,
        None => return None,
    };
    if let Some(block) = block_scalar(text, start) {
        return if name.is_surely_credential { Some(block) } else { None };
    }
    if name.accepts_as_value(preview(text, start)) { Some(value_range(text, start)) } else { None }
}

/// Finds the secret in `<password>secret</password>`. The tag may have a namespace and attributes.
fn xml_element(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    let tag = name.before.strip_suffix(':').map(|rest| rest.trim_end_matches(is_name_char));
    if !tag.unwrap_or(name.before).ends_with('<') {
        return None;
    }
    let tag_end = name_end + text[name_end..].find(['>', '<'])?;
    let is_opening_tag = text[tag_end..].starts_with('>') && !text[..tag_end].ends_with('/');
    if is_opening_tag { xml_element_text(text, name, tag_end + 1) } else { None }
}

/// Finds the secret in an element's text, which starts at `start`.
fn xml_element_text(text: &str, name: &CredentialName<'_>, start: usize) -> Option<Range<usize>> {
    let start = after_whitespace(text, start);
    if name.is_surely_credential
        && let Some(start) = after_any(text, start, &["<![CDATA["])
    {
        return Some(start..text[start..].find("]]>").map_or(text.len(), |length| start + length));
    }
    let end = start + text[start..].find('<')?;
    let inside = text[start..end].trim_end();
    let is_secret =
        text[end..].starts_with("</") && name.accepts_as_value(inside) && !is_common_word(inside);
    if is_secret { Some(start..start + inside.len()) } else { None }
}

/// Finds the secret in `Debug` output such as `ApiKey("secret")` or `Secret { inner: "secret" }`,
/// or in a function call of the same form.
fn in_wrapper_type(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    let inside = after_whitespace(text, after_any(text, name_end, &["(", " {", "{"])?);
    // Skip the field's name, or further wrappers.
    let quote =
        skip_while(limit_lookahead(text, inside), inside, |c| is_name_char(c) || ":( ".contains(c));
    if after_quote(text, quote) == quote {
        return None;
    }
    let word = preview(text, quote);
    // A type such as `ApiKey("...")` holds a secret. The exception is `Token` with a short text, as
    // in `Token("let")`, because that is probably a parser's output.
    let is_newtype = name.is_surely_credential
        && name.text.starts_with(char::is_uppercase)
        && text[name_end..].starts_with('(')
        && (name.text != "Token" || word.len() >= 12);
    if is_newtype || name.looks_like_secret(word) { in_quotes(text, quote) } else { None }
}

/// Finds the secret in `--password secret`, in `["--password", "secret"]`, and in a pair such as
/// `("password", "secret")`.
fn next_argument(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    let after_name_quote = after_quote(text, name_end);
    let is_in_list = after_name_quote > name_end && text[after_name_quote..].starts_with(',');
    let after_comma = if is_in_list { after_name_quote + 1 } else { after_name_quote };
    let mut start = if is_in_list {
        after_whitespace(text, after_comma)
    } else {
        after_blanks(text, after_comma)
    };
    let is_option = name.text.starts_with('-') && start > after_name_quote;
    let is_list_item = is_in_list && after_quote(text, start) > start;
    if !is_option && !is_list_item {
        return None;
    }
    // A shell's here-string may come before the value.
    start = after_any(text, start, &["<<< "]).unwrap_or(start);
    let word = preview(text, start);
    if is_option {
        // As in the help text `--token API_TOKEN`.
        let is_help_placeholder = word.len() > 2
            && word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
            && is_credential(word);
        let is_value = !word.starts_with("--")
            && !is_common_word(word)
            && !is_help_placeholder
            && !starts_with_placeholder(&limit_lookahead(text, start)[start..]);
        return if is_value && option_takes(name, word) {
            Some(value_range(text, start))
        } else {
            None
        };
    }
    let inside = in_quotes(limit_lookahead(text, start), start)?;
    // If a colon follows the string, the string is a key in a JSON object, and not a value.
    let is_followed_by_colon = text[after_quote(text, inside.end)..].starts_with(':');
    // Only the list's first item can be the name in a pair. A later item is probably just one word
    // among others.
    let opens_pair =
        name.before.trim_end_matches(['"', '\'', '\\']).trim_end().ends_with(['(', '[']);
    let is_pair =
        opens_pair && name.text != "auth" && name.accepts_as_value(word) && !is_common_word(word);
    let is_secret = !is_followed_by_colon
        && ((is_pair && !is_credential(word)) || name.looks_like_secret(word));
    if is_secret { in_quotes(text, start) } else { None }
}

/// Finds the secret in a sentence such as `password hunter22`, `the token is ...` or
/// `API key provided: ...`.
fn in_sentence(text: &str, name: &CredentialName<'_>, name_end: usize) -> Option<Range<usize>> {
    #[rustfmt::skip]
    const LINKING_WORDS: &[&str] = &[
        "is", "was", "to", "as", "now", "set", "provided", "given", "used", "value", "changed",
        "reset", "created", "generated", "received", "->",
    ];
    const MAX_WORDS: usize = 5;
    let mut at = name_end;
    // The secret must follow the name or the word "is" or "was". Only linking words may come in
    // between.
    let mut value_may_follow = true;
    for _ in 0..MAX_WORDS {
        let start = after_blanks(text, at);
        let word = preview(text, start);
        // If the name is only a possible credential, the secret must be the very next word. The
        // word must also have a capital letter, because a word in lower case may be a hash.
        let is_weak_candidate = at > name_end || !word.contains(char::is_uppercase);
        if start == at || (!name.is_surely_credential && is_weak_candidate) {
            return None;
        }
        // As in SQL's `CREATE USER kim PASSWORD 'secret'`.
        let is_sql = at == name_end && name.text == "PASSWORD" && text[start..].starts_with('\'');
        // A word such as `user=kim` is the next field. An `=` at the end may be Base64 padding.
        let is_field = word.trim_end_matches('=').contains('=');
        if is_sql || (value_may_follow && name.looks_like_secret(word) && !is_field) {
            return Some(value_range(text, start));
        }
        let bare_word = word.trim_end_matches(':');
        if is_field || after_quote(text, start) > start || bare_word.ends_with('.') {
            return None;
        }
        value_may_follow = is_one_of(bare_word, &["is", "was"])
            || (value_may_follow && is_one_of(bare_word, LINKING_WORDS));
        at = start + word.len();
    }
    None
}
