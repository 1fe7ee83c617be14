//! Finding the secret in an assignment to a credential's name: `name=value`, `name: value`,
//! `"name": value` or `name => value`.

use std::ops::Range;

use super::credential_name::CredentialName;
use super::scan::{
    BLANKS, LINE_BREAKS, after_any, after_blanks, after_quote, after_whitespace, enclosed,
    in_quotes, indented_block, is_name_char, limit_lookahead, preview, skip_while, value_range,
    word_end,
};
use super::values::{
    is_common_word, is_one_of, is_prose, is_setting_word, is_version, looks_random,
    starts_with_placeholder, starts_with_type,
};

/// What may come between a name and its value. The last three are `=` and `:` in encoded form.
const SEPARATORS: [&str; 7] = [":=", "?=", "=", ":", "%3D", "%3A", "\\u003d"];

/// The words that come before the credential in an HTTP `Authorization` header.
const AUTH_SCHEMES: [&str; 7] = ["basic", "bearer", "token", "apikey", "key", "negotiate", "ntlm"];

struct Assignment<'a> {
    text: &'a str,
    name: &'a CredentialName<'a>,
    name_is_quoted: bool,
    /// Whether the separator is `:`. Otherwise it is one of the other [`SEPARATORS`], such as `=`.
    separator_is_colon: bool,
    /// Whether a space follows the separator, as it does in prose and in source code.
    has_space_before_value: bool,
    /// Where the value starts.
    start: usize,
}

/// The secret that is assigned to `name`, which ends at `name_end`. Returns `None` if no assignment
/// follows the name, or if the value is not a secret.
pub(super) fn assigned_secret(
    text: &str,
    name: &CredentialName<'_>,
    name_end: usize,
) -> Option<Range<usize>> {
    let after_name_quote = after_quote(text, name_end);
    // Skip the `]` of `env["name"]`, and the `**` of a bold name in Markdown.
    let name_syntax_end =
        skip_while(limit_lookahead(text, after_name_quote), after_name_quote, |c| {
            c == ']' || c == '*'
        });
    let separator_position = after_blanks(text, name_syntax_end);
    let mut separator_end = after_any(text, separator_position, &SEPARATORS)?;
    let rest = &text[separator_position..];
    let separator_is_colon = text[separator_position..separator_end] == *":";
    if !separator_is_colon {
        // Skip the rest of `==` or `=>`.
        separator_end = skip_while(text, separator_end, |c| c == '=' || c == '>');
    }
    // In Markdown the colon may be bold too, as in `**name:** value`.
    if text[separator_end..].starts_with("** ") {
        separator_end += "**".len();
    }
    let mut start = after_whitespace(text, separator_end);
    // In `password= user=kim` the value is empty, and the next word is another field.
    let is_value_empty = rest.starts_with("= ")
        && separator_position == name_syntax_end
        && text[skip_while(limit_lookahead(text, start), start, is_name_char)..].starts_with('=');
    // `::` is part of a path, as in `token::refresh`.
    if rest.starts_with("::") || is_value_empty {
        return None;
    }
    // A YAML tag, such as `!!binary`, comes before the value.
    if separator_is_colon && text[start..].starts_with('!') {
        let tag_end =
            skip_while(limit_lookahead(text, start), start, |c| c == '!' || c.is_ascii_lowercase());
        let next_start = after_blanks(text, tag_end);
        if next_start > tag_end
            && (text[start..].starts_with("!!") || text[next_start..].starts_with(['|', '>']))
        {
            start = next_start;
        }
    }
    let name_is_quoted = after_name_quote > name_end;
    let has_space_before_value = start > separator_end;
    let assignment = Assignment {
        text,
        name,
        name_is_quoted,
        separator_is_colon,
        has_space_before_value,
        start,
    };

    let is_on_next_line =
        start > after_blanks(text, separator_end) && !text[separator_end..start].contains('!');
    let looks_random_at = |position| looks_random(preview(text, position));
    // The name is only a possible credential. So mask a YAML list under it only if the first item
    // looks randomly generated.
    if is_on_next_line && !name.is_surely_credential && text[start..].starts_with("- ") {
        return if looks_random_at(start + 2) { Some(indented_block(text, start)) } else { None };
    }
    // The value must look random in two cases: the name is only a possible credential, or the value
    // is on the next line without an indent.
    if !name.is_surely_credential || (is_on_next_line && !text[..start].ends_with(BLANKS)) {
        return if looks_random_at(start) { Some(assignment.secret_range()) } else { None };
    }
    if is_on_next_line && !name_is_quoted && after_quote(text, start) == start {
        // These names are usually the heading of a section of settings. A secret in the section has
        // its own name, and is found by that name.
        let is_section = is_one_of(name.text, &["auth", "jwt", "cookie"]);
        return if is_section { None } else { Some(indented_block(text, start)) };
    }
    if let Some(block) = block_scalar(text, start) {
        return Some(block);
    }
    let text_ahead = &limit_lookahead(text, start)[start..];
    if separator_is_colon && has_space_before_value && starts_with_type(text_ahead) {
        // In source code such as `password: str = "..."`, only a string after the type is a secret.
        let equals_position = start + text_ahead.find([',', ')', ';', '\n', '='])?;
        let literal_start = after_any(text, equals_position, &["= "])?;
        let is_string = after_quote(text, literal_start) > literal_start;
        return if is_string { Some(value_range(text, literal_start)) } else { None };
    }
    if assignment.is_harmless() { None } else { Some(assignment.secret_range()) }
}

/// If a YAML block scalar starts at `start` with `|` or `>`, returns the indented lines under it.
pub(super) fn block_scalar(text: &str, start: usize) -> Option<Range<usize>> {
    let header_end = after_any(text, start, &["|", ">"])?;
    let header_end = skip_while(text, header_end, |c| c == '-' || c == '+' || c.is_ascii_digit());
    let mut end = after_blanks(text, header_end);
    if text[end..].starts_with('#') {
        end = skip_while(limit_lookahead(text, end), end, |c| c != '\n' && c != '\\');
    }
    // Nothing else may follow on this line.
    after_any(text, end, &LINE_BREAKS)?;
    Some(indented_block(text, after_whitespace(text, end)))
}

impl Assignment<'_> {
    /// Whether the value is clearly not a secret. This method reads only nearby text, which keeps
    /// the search linear on a long run of harmless values.
    fn is_harmless(&self) -> bool {
        let Self { text, name, start, .. } = *self;
        let (text_ahead, word) = (&limit_lookahead(text, start)[start..], preview(text, start));
        let is_quoted = after_quote(text, start) > start;
        // After a scheme such as `Bearer`, the next word decides.
        if !is_quoted && is_one_of(word, &AUTH_SCHEMES) && text_ahead[word.len()..].starts_with(' ')
        {
            let next_start = after_blanks(text, start + word.len());
            let is_header = name.ends_with("authorization");
            return starts_with_placeholder(&limit_lookahead(text, next_start)[next_start..])
                || (!is_header && (is_prose(preview(text, next_start)) || name.text == "auth"));
        }
        if starts_with_placeholder(text_ahead) || starts_with_placeholder(word) || is_version(word)
        {
            return true;
        }
        if looks_random(word) {
            return false;
        }
        // The password `no,b` starts with the harmless word `no`. So check that the word is the
        // whole value.
        let is_whole_value = is_quoted
            || !name.is_password()
            || text_ahead[word.len()..].chars().take(2).all(|c| !c.is_alphanumeric())
            || text_ahead[word.len()..].starts_with([' ', '\n'])
            || self.name_is_quoted;
        (is_setting_word(word) && is_whole_value)
            // This is a cloud resource's name, such as `arn:...:secret:name`.
            || (self.separator_is_colon && name.text == "secret" && name.before.ends_with(':'))
            // Here `pwd` means the working directory, and not a password.
            || (name.text == "pwd" && word.starts_with('/'))
            || (name.text.eq_ignore_ascii_case("token") && self.is_lexical_token(word, text_ahead))
            || (!is_quoted && self.has_space_before_value && self.is_prose_or_code(word, text_ahead))
    }

    /// Whether "token" here means a unit of text and not a credential. A compiler says "unexpected
    /// token", and a language model reports each token with its `logprob`.
    fn is_lexical_token(&self, word: &str, text_ahead: &str) -> bool {
        const WORDS_BEFORE: [&str; 8] =
            ["unexpected", "expected", "unrecognized", "illegal", "next", "current", "found", "of"];
        let is_punctuation = !word.is_empty() && !word.contains(char::is_alphanumeric);
        is_one_of(self.previous_word(), &WORDS_BEFORE)
            || is_punctuation
            || text_ahead.contains("logprob")
    }

    /// Whether the assignment looks like a sentence or like source code, and not like a setting.
    /// `word` is the value's first word, and `text_ahead` is the nearby text from that word on.
    fn is_prose_or_code(&self, word: &str, text_ahead: &str) -> bool {
        let name = self.name;
        if !self.separator_is_colon {
            let path_end = skip_while(text_ahead, 0, |c| is_name_char(c) || c == '.' || c == ':');
            let is_call =
                text_ahead[path_end..].starts_with('(') && !text_ahead.contains(['"', '\'']);
            // As in `self.token = token`, `token = tokens[0]` or `token = form.token`.
            let is_variable = text_ahead[path_end..].starts_with('[')
                || (name.before.ends_with("self.") || name.before.ends_with("this."))
                || (word.contains('.') && super::is_credential(word));
            return is_call
                || is_variable
                || ["let", "mut", "const", "var", "if"].contains(&self.previous_word());
        }
        // As in a test report's `pass: 12`.
        let is_count = is_one_of(name.text, &["pass", "token", "secrets", "cookies"])
            && word.len() <= 5
            && word.parse::<u32>().is_ok();
        // As in `cat: /run/secrets: Is a directory`.
        let is_file = name.before.ends_with('/');
        let is_in_sentence =
            !self.previous_word().is_empty() || text_ahead[word.len()..].starts_with(' ');
        is_count
            || is_file
            || is_common_word(word)
            || (is_in_sentence && !name.is_password() && is_prose(word))
    }

    /// The word before the name, or `""` if there is none.
    fn previous_word(&self) -> &str {
        let before = self.name.before.strip_suffix(' ').unwrap_or_default();
        &before[before.trim_end_matches(char::is_alphabetic).len()..]
    }

    fn secret_range(&self) -> Range<usize> {
        let Self { text, name, start, .. } = *self;
        if let Some(enclosed) = enclosed(text, start) {
            // A second string may be joined to the first, as in `"Bearer " + "..."`.
            let after_plus = after_any(text, after_quote(text, enclosed.end), &[" + "]);
            let second_string = after_plus.and_then(|at| in_quotes(text, at));
            return enclosed.start..second_string.map_or(enclosed.end, |string| string.end);
        }
        let end = if self.name_is_quoted && self.separator_is_colon {
            // This is JSON, in which a value without quotes ends at the next comma or brace.
            let json_end = skip_while(text, start, |c| !matches!(c, ',' | '}' | '\n'));
            start + text[start..json_end].trim_end().len()
        } else if name.is_in_query {
            let parameter_end = skip_while(text, start, |c| c != '&' && !c.is_whitespace());
            word_end(&text[..parameter_end], start)
        } else {
            self.bare_value_end()
        };
        start..end
    }

    /// Where a value without quotes ends. An HTTP header's value or a passphrase can have several
    /// words.
    fn bare_value_end(&self) -> usize {
        let Self { text, name, start, .. } = *self;
        let line_end = || skip_while(text, start, |c| c != '\r' && c != '\n');
        let end = word_end(text, start);
        let next_start = after_blanks(text, end);
        if is_one_of(&text[start..end], &AUTH_SCHEMES) && next_start > end && !name.is_password() {
            return value_range(text, next_start).end;
        }
        let first_word = text[start..end].to_ascii_lowercase();
        // These schemes are followed by a list of parameters, which fills the rest of the line.
        let has_parameters =
            first_word == "digest" || first_word.starts_with("aws4-") || first_word == "oauth";
        let before_indent = name.before.trim_end_matches(is_name_char).trim_end_matches(BLANKS);
        let is_yaml =
            self.separator_is_colon && (before_indent.is_empty() || before_indent.ends_with('\n'));
        if (name.contains("auth") && has_parameters) || (is_yaml && name.is_password()) {
            return line_end();
        }
        let is_custom_scheme = name.contains("authorization")
            && first_word.len() <= 12
            && first_word.chars().all(char::is_alphabetic);
        if is_custom_scheme && next_start > end {
            return value_range(text, next_start).end;
        }
        if name.contains("cookie") && first_word.contains('=') {
            // Each `;` is followed by another cookie.
            let mut cookie_start = start;
            loop {
                let cookie_end = skip_while(text, cookie_start, |c| !c.is_whitespace());
                if !text[..cookie_end].ends_with(';') || !text[cookie_end..].starts_with(' ') {
                    return word_end(text, cookie_start);
                }
                cookie_start = after_blanks(text, cookie_end);
            }
        }
        end
    }
}
