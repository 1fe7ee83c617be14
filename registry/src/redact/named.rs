//! Secrets that a credential's name introduces, in whatever syntax.

use std::ops::Range;

use super::assigned::{assigned, block_scalar};
use super::extent::{
    after_any, after_blanks, after_quote, after_space, in_quotes, is_name_char, nearby, preview,
    skip, text_before, value,
};
use super::found_name::Name;
use super::is_credential;
use super::values::{is_common_word, is_one_of, looks_random, starts_with_reference};

/// The whole name that the anchor at `at` is part of.
pub(super) fn name_around(text: &str, at: usize) -> Range<usize> {
    let before = text_before(text, at);
    let start = at - (before.len() - before.trim_end_matches(is_name_char).len());
    // Leave out the rest of an escape such as `\n` or `%26` that comes just before the name.
    let escape = match text.as_bytes()[start.saturating_sub(1)..] {
        [b'\\', b'u', ..] => "u0026".len(),
        [b'\\', b'n' | b'r' | b't', ..] => 1,
        [b'%', ..] => 2,
        _ => 0,
    };
    let start = if start + escape <= at { start + escape } else { start };
    start..skip(text, at, is_name_char)
}

pub(super) fn secret_after(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let end = range.end;
    let name = Name::new(text, range)?;
    assigned(text, &name, end)
        .or_else(|| labelled_value(text, &name, end))
        .or_else(|| element(text, &name, end))
        .or_else(|| wrapped(text, &name, end))
        .or_else(|| next_argument(text, &name, end))
        .or_else(|| in_sentence(text, &name, end))
        .or_else(|| piped(text, &name, end))
}

/// `echo value | program --password-stdin`.
fn piped(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    const MAX_COMMAND_LEN: usize = 300;
    if !name.ends_with("-stdin") && name.text != "--with-token" {
        return None;
    }
    let from = text.ceil_char_boundary(end.saturating_sub(MAX_COMMAND_LEN));
    let pipe = from + text[from..end].rfind('|')?;
    let start = from + text[from..pipe].rfind("echo ")? + "echo ".len();
    let start = after_any(text, start, &["-n "]).unwrap_or(start);
    (!starts_with_reference(preview(text, start))).then(|| value(&text[..pipe], start))
}

/// Finds a secret that is labelled `value`, after a name that is itself a value. This happens in
/// Kubernetes's `env`, a JSON list of headers, XML attributes and a property list.
fn labelled_value(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    let mut at = after_quote(text, end);
    if at > end && text[at..].starts_with('>') {
        const MAX_ELEMENT_LEN: usize = 4096;
        return element_text(&text[..text.floor_char_boundary(at + MAX_ELEMENT_LEN)], name, at + 1);
    }
    if text[at..].starts_with("</") {
        at += nearby(text, at)[at..].find('>')? + 1;
        let start = after_any(text, after_space(text, at), &["<value>", "<string>"])?;
        return element_text(text, name, start);
    }
    at = after_space(text, at + usize::from(text[at..].starts_with(',')));
    let labels = ["value", "--value", "ParameterValue", "content"];
    let label = after_quote(text, at);
    // XML may put a namespace first.
    let in_namespace =
        || after_any(text, skip(nearby(text, label), label, is_name_char), &[":value"]);
    let label_end = after_quote(text, after_any(text, label, &labels).or_else(in_namespace)?);
    let separator = after_blanks(text, label_end);
    let start = match after_any(text, separator, &[":", "="]) {
        Some(start) => after_blanks(text, start),
        None if text[at..].starts_with("--value ") => separator,
        None => return None,
    };
    if let Some(block) = block_scalar(text, start) {
        return name.is_certain.then_some(block);
    }
    name.accepts(preview(text, start)).then(|| value(text, start))
}

/// `<password>value</password>`, with any namespace and attributes.
fn element(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    let tag = name.before.strip_suffix(':').map(|rest| rest.trim_end_matches(is_name_char));
    if !tag.unwrap_or(name.before).ends_with('<') {
        return None;
    }
    let close = end + text[end..].find(['>', '<'])?;
    let is_open = text[close..].starts_with('>') && !text[..close].ends_with('/');
    if is_open { element_text(text, name, close + 1) } else { None }
}

fn element_text(text: &str, name: &Name<'_>, start: usize) -> Option<Range<usize>> {
    let start = after_space(text, start);
    if name.is_certain
        && let Some(start) = after_any(text, start, &["<![CDATA["])
    {
        return Some(start..text[start..].find("]]>").map_or(text.len(), |length| start + length));
    }
    let end = start + text[start..].find('<')?;
    let inside = text[start..end].trim_end();
    (text[end..].starts_with("</") && name.accepts(inside) && !is_common_word(inside))
        .then_some(start..start + inside.len())
}

/// `Debug` output such as `ApiKey("value")` and `Secret { inner: "value" }`, or a call.
fn wrapped(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    let inside = after_space(text, after_any(text, end, &["(", " {", "{"])?);
    // Skip the field's name, or further wrappers.
    let quote = skip(nearby(text, inside), inside, |c| is_name_char(c) || ":( ".contains(c));
    if after_quote(text, quote) == quote {
        return None;
    }
    let word = preview(text, quote);
    // A parser's `Token("let")` is no secret.
    let is_newtype = name.is_certain
        && name.text.starts_with(char::is_uppercase)
        && text[end..].starts_with('(')
        && (name.text != "Token" || word.len() >= 12);
    if is_newtype || name.looks_like_secret(word) { in_quotes(text, quote) } else { None }
}

/// `--password value`, also with each word in quotes, and `("name", "value")`.
fn next_argument(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    let closed = after_quote(text, end);
    let is_in_list = closed > end && text[closed..].starts_with(',');
    let gap = closed + usize::from(is_in_list);
    let mut start = if is_in_list { after_space(text, gap) } else { after_blanks(text, gap) };
    let is_option = name.text.starts_with('-') && start > closed;
    let is_item = is_in_list && after_quote(text, start) > start;
    if !is_option && !is_item {
        return None;
    }
    start = after_any(text, start, &["<<< "]).unwrap_or(start);
    let word = preview(text, start);
    if is_option {
        // These take no value, or name a credential that is kept elsewhere.
        let is_switch = ["--no-", "--with-", "--ask-", "--show-", "--use-"]
            .iter()
            .any(|prefix| name.text.starts_with(prefix));
        let is_help = word.len() > 2
            && word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
            && is_credential(word);
        let is_value = !word.starts_with("--")
            && !is_common_word(word)
            && !is_help
            && !starts_with_reference(&nearby(text, start)[start..]);
        let accepts = if is_switch { looks_random(word) } else { name.accepts(word) };
        return (is_value && accepts).then(|| value(text, start));
    }
    let inside = in_quotes(nearby(text, start), start)?;
    let is_next_key = text[after_quote(text, inside.end)..].starts_with(':');
    // Only a name that opens a list starts a pair. Later in a list it is likely one word among
    // others.
    let opens_pair =
        name.before.trim_end_matches(['"', '\'', '\\']).trim_end().ends_with(['(', '[']);
    let is_pair = opens_pair && name.text != "auth" && name.accepts(word) && !is_common_word(word);
    let is_secret =
        !is_next_key && ((is_pair && !is_credential(word)) || name.looks_like_secret(word));
    if is_secret { in_quotes(text, start) } else { None }
}

/// `password hunter22`, `the token is ...`, `API key provided: ...`.
fn in_sentence(text: &str, name: &Name<'_>, end: usize) -> Option<Range<usize>> {
    #[rustfmt::skip]
    const LINKS: &[&str] = &[
        "is", "was", "to", "as", "now", "set", "provided", "given", "used", "value", "changed",
        "reset", "created", "generated", "received", "->",
    ];
    // `is_linked` says whether the value may come right after the previous word.
    let (mut at, mut is_linked) = (end, true);
    for _ in 0..5 {
        let start = after_blanks(text, at);
        let word = preview(text, start);
        // After an uncertain name, the value must be the next word. It must also have a capital,
        // because a lower-case one may be a hash.
        let is_doubtful = at > end || !word.contains(char::is_uppercase);
        if start == at || (!name.is_certain && is_doubtful) {
            return None;
        }
        let is_sql = at == end && name.text == "PASSWORD" && text[start..].starts_with('\'');
        let is_field = word.trim_end_matches('=').contains('=');
        if is_sql || (is_linked && name.looks_like_secret(word) && !is_field) {
            return Some(value(text, start));
        }
        let bare = word.trim_end_matches(':');
        if is_field || after_quote(text, start) > start || bare.ends_with('.') {
            return None;
        }
        is_linked = is_one_of(bare, &["is", "was"]) || (is_linked && is_one_of(bare, LINKS));
        at = start + word.len();
    }
    None
}
