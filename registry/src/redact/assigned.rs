//! The value in `name=value`, `name: value`, `"name": value` and `name => value`.

use std::ops::Range;

use super::extent::{
    BLANKS, LINE_BREAKS, after_any, after_blanks, after_quote, after_space, enclosed, in_quotes,
    indented_block, is_name_char, nearby, preview, skip, value, word_end,
};
use super::found_name::Name;
use super::values::{
    is_common_word, is_one_of, is_prose, is_setting_word, is_version, looks_random,
    starts_with_reference, starts_with_type,
};

struct Assignment<'a> {
    text: &'a str,
    name: &'a Name<'a>,
    name_is_quoted: bool,
    is_colon: bool,
    /// Whether a space follows the separator, as in prose and code.
    is_spaced: bool,
    /// Where the value starts.
    start: usize,
}

pub(super) fn assigned(text: &str, name: &Name<'_>, name_end: usize) -> Option<Range<usize>> {
    let closed = after_quote(text, name_end);
    // Skip a closing bracket, and the stars of Markdown's bold text.
    let bare_end = skip(nearby(text, closed), closed, |c| c == ']' || c == '*');
    let separator = after_blanks(text, bare_end);
    let after = after_any(text, separator, &[":=", "?=", "=", ":", "%3D", "%3A", "\\u003d"])?;
    let (rest, is_colon) = (&text[separator..], text[separator..after] == *":");
    let after = if is_colon { after } else { skip(text, after, |c| c == '=' || c == '>') };
    let after = after + if text[after..].starts_with("** ") { 2 } else { 0 };
    let mut start = after_space(text, after);
    // After a bare `=`, a space means an empty value and then the next field.
    let is_empty = rest.starts_with("= ")
        && separator == bare_end
        && text[skip(nearby(text, start), start, is_name_char)..].starts_with('=');
    if rest.starts_with("::") || is_empty {
        return None;
    }
    // A YAML tag, such as `!!binary`, stands before the value.
    if is_colon && text[start..].starts_with('!') {
        let tag_end = skip(nearby(text, start), start, |c| c == '!' || c.is_ascii_lowercase());
        let next = after_blanks(text, tag_end);
        if next > tag_end
            && (text[start..].starts_with("!!") || text[next..].starts_with(['|', '>']))
        {
            start = next;
        }
    }
    let (name_is_quoted, is_spaced) = (closed > name_end, start > after);
    let assignment = Assignment { text, name, name_is_quoted, is_colon, is_spaced, start };

    let is_on_next_line = start > after_blanks(text, after) && !text[after..start].contains('!');
    if is_on_next_line && !name.is_certain && text[start..].starts_with("- ") {
        return looks_random(preview(text, start + 2)).then(|| indented_block(text, start));
    }
    if !name.is_certain || (is_on_next_line && !text[..start].ends_with(BLANKS)) {
        return looks_random(preview(text, start)).then(|| assignment.extent());
    }
    if is_on_next_line && !name_is_quoted && after_quote(text, start) == start {
        // These names usually head a section of settings, where any secret has a name of its own.
        let is_section = is_one_of(name.text, &["auth", "jwt", "cookie"]);
        return (!is_section).then(|| indented_block(text, start));
    }
    if let Some(block) = block_scalar(text, start) {
        return Some(block);
    }
    let ahead = &nearby(text, start)[start..];
    if is_colon && is_spaced && starts_with_type(ahead) {
        // As in `password: str = "..."`.
        let equals = start + ahead.find([',', ')', ';', '\n', '='])?;
        let literal = after_any(text, equals, &["= "])?;
        return (after_quote(text, literal) > literal).then(|| value(text, literal));
    }
    (!assignment.is_harmless()).then(|| assignment.extent())
}

/// The lines under YAML's `|` or `>`.
pub(super) fn block_scalar(text: &str, start: usize) -> Option<Range<usize>> {
    let header = after_any(text, start, &["|", ">"])?;
    let header = skip(text, header, |c| c == '-' || c == '+' || c.is_ascii_digit());
    let mut end = after_blanks(text, header);
    if text[end..].starts_with('#') {
        end = skip(nearby(text, end), end, |c| c != '\n' && c != '\\');
    }
    after_any(text, end, &LINE_BREAKS)?;
    Some(indented_block(text, after_space(text, end)))
}

impl Assignment<'_> {
    /// Whether the value is clearly not a secret. Only nearby text is read, so that a long run of
    /// harmless values is not read again and again.
    fn is_harmless(&self) -> bool {
        let Self { text, name, start, .. } = *self;
        let (ahead, word) = (&nearby(text, start)[start..], preview(text, start));
        let is_quoted = after_quote(text, start) > start;
        if !is_quoted && is_one_of(word, &SCHEMES) && ahead[word.len()..].starts_with(' ') {
            let next = after_blanks(text, start + word.len());
            let is_header = name.ends_with("authorization");
            return starts_with_reference(&nearby(text, next)[next..])
                || (!is_header && (is_prose(preview(text, next)) || name.text == "auth"));
        }
        if starts_with_reference(ahead) || starts_with_reference(word) || is_version(word) {
            return true;
        }
        if looks_random(word) {
            return false;
        }
        // A password can go on after punctuation.
        let is_whole = is_quoted
            || !name.is_password()
            || ahead[word.len()..].chars().take(2).all(|c| !c.is_alphanumeric())
            || ahead[word.len()..].starts_with([' ', '\n'])
            || self.name_is_quoted;
        (is_setting_word(word) && is_whole)
            // This is a resource's name, such as `...:secret:name`.
            || (self.is_colon && name.text == "secret" && name.before.ends_with(':'))
            || (name.text == "pwd" && word.starts_with('/'))
            || (name.text.eq_ignore_ascii_case("token") && self.is_parsers_token(word, ahead))
            || (!is_quoted && self.is_spaced && self.is_prose_or_code(word, ahead))
    }

    /// Whether "token" here means a piece of source code in a compiler's message, or a model's word
    /// beside its probability.
    fn is_parsers_token(&self, word: &str, ahead: &str) -> bool {
        const ADJECTIVES: [&str; 8] =
            ["unexpected", "expected", "unrecognized", "illegal", "next", "current", "found", "of"];
        let is_punctuation = !word.is_empty() && !word.contains(char::is_alphanumeric);
        is_one_of(self.previous_word(), &ADJECTIVES) || is_punctuation || ahead.contains("logprob")
    }

    fn is_prose_or_code(&self, word: &str, ahead: &str) -> bool {
        let name = self.name;
        if !self.is_colon {
            let path = skip(ahead, 0, |c| is_name_char(c) || c == '.' || c == ':');
            let is_call = ahead[path..].starts_with('(') && !ahead.contains(['"', '\'']);
            // As in `self.token = token`, `token = tokens[0]` or `token = form.token`.
            let is_variable = ahead[path..].starts_with('[')
                || (name.before.ends_with("self.") || name.before.ends_with("this."))
                || (word.contains('.') && super::is_credential(word));
            return is_call
                || is_variable
                || ["let", "mut", "const", "var", "if"].contains(&self.previous_word());
        }
        let is_count = is_one_of(name.text, &["pass", "token", "secrets", "cookies"])
            && word.len() <= 5
            && word.parse::<u32>().is_ok();
        let is_file = name.before.ends_with('/');
        let is_in_sentence =
            !self.previous_word().is_empty() || ahead[word.len()..].starts_with(' ');
        is_count
            || is_file
            || is_common_word(word)
            || (is_in_sentence && !name.is_password() && is_prose(word))
    }

    fn previous_word(&self) -> &str {
        let before = self.name.before.strip_suffix(' ').unwrap_or_default();
        &before[before.trim_end_matches(char::is_alphabetic).len()..]
    }

    fn extent(&self) -> Range<usize> {
        let Self { text, name, start, .. } = *self;
        if let Some(enclosed) = enclosed(text, start) {
            // As in `"Bearer " + "..."`.
            let joined = after_any(text, after_quote(text, enclosed.end), &[" + "]);
            let rest = joined.and_then(|at| in_quotes(text, at));
            return enclosed.start..rest.map_or(enclosed.end, |rest| rest.end);
        }
        let end = if self.name_is_quoted && self.is_colon {
            start
                + text[start..skip(text, start, |c| !matches!(c, ',' | '}' | '\n'))]
                    .trim_end()
                    .len()
        } else if name.is_in_query {
            word_end(&text[..skip(text, start, |c| c != '&' && !c.is_whitespace())], start)
        } else {
            self.bare_value_end()
        };
        start..end
    }

    /// Where a value without quotes ends. A header's value can be several words, and so can a
    /// passphrase.
    fn bare_value_end(&self) -> usize {
        let Self { text, name, start, .. } = *self;
        let line_end = || skip(text, start, |c| c != '\r' && c != '\n');
        let end = word_end(text, start);
        let next = after_blanks(text, end);
        if is_one_of(&text[start..end], &SCHEMES) && next > end && !name.is_password() {
            return value(text, next).end;
        }
        let first = text[start..end].to_ascii_lowercase();
        let has_parameters = first == "digest" || first.starts_with("aws4-") || first == "oauth";
        let starts_line = name.before.trim_end_matches(is_name_char).trim_end_matches(BLANKS);
        let is_yaml = self.is_colon && (starts_line.is_empty() || starts_line.ends_with('\n'));
        if (name.contains("auth") && has_parameters) || (is_yaml && name.is_password()) {
            return line_end();
        }
        let is_own_scheme = name.contains("authorization")
            && first.len() <= 12
            && first.chars().all(char::is_alphabetic);
        if is_own_scheme && next > end {
            return value(text, next).end;
        }
        if name.contains("cookie") && first.contains('=') {
            // Each `;` is followed by another cookie.
            let mut last = start;
            loop {
                let stop = skip(text, last, |c| !c.is_whitespace());
                if !text[..stop].ends_with(';') || !text[stop..].starts_with(' ') {
                    return word_end(text, last);
                }
                last = after_blanks(text, stop);
            }
        }
        end
    }
}

const SCHEMES: [&str; 7] = ["basic", "bearer", "token", "apikey", "key", "negotiate", "ntlm"];
