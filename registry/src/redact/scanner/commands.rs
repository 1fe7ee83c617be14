//! Finding secrets on a command line. The meaning of an option such as `-p` depends on the program,
//! so this file lists the programs that take a secret.

use std::ops::Range;

use super::scan::{
    after_quote, in_quotes, is_name_char, limit_lookahead, preview, skip_while, text_before,
    value_range, word_end,
};
use super::values::{looks_like_password, looks_random, starts_with_placeholder};

/// What kind of secret follows an option.
#[derive(Clone, Copy, PartialEq)]
enum ArgumentKind {
    Password,
    /// A password, but only in the form `-pvalue`. A word after a space is not the password.
    JoinedPassword,
    /// A login as `user:password`, or an API key as `key:`.
    Login,
    /// Cookies as `name=value`. An argument without `=` is a file's name.
    Cookies,
    /// The command's last word is the password.
    LastWord,
}

/// What `program` expects after `option`, or `None` if the option takes no secret. `option` is
/// given without its leading dashes.
fn argument_kind(program: &str, option: &str) -> Option<ArgumentKind> {
    let is_in_family = |family: &str| program.starts_with(family);
    Some(match option {
        "u" | "U" | "user" | "proxy-user" if program == "curl" => ArgumentKind::Login,
        "b" | "cookie" if program == "curl" => ArgumentKind::Cookies,
        "p" if is_in_family("mysql") || is_in_family("mariadb") => ArgumentKind::JoinedPassword,
        "p" if is_in_family("mongo") || program == "sshpass" || program == "login" => {
            ArgumentKind::Password
        }
        "P" if ["sqlcmd", "zip", "unzip"].contains(&program) => ArgumentKind::Password,
        "U" | "user" if program == "smbclient" => ArgumentKind::Login,
        "a" if program == "redis-cli" => ArgumentKind::Password,
        "w" if is_in_family("ldap") => ArgumentKind::Password,
        "b" if program == "htpasswd" => ArgumentKind::LastWord,
        _ => return None,
    })
}

/// Adds the secrets of one command to `secret_ranges`. `at` is a position in the program's name.
/// Returns where the command ends.
pub(super) fn find(text: &str, at: usize, secret_ranges: &mut Vec<Range<usize>>) -> usize {
    let before = text_before(text, at);
    let letters_before =
        before.len() - before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
    let mut start = at - letters_before;
    // The letter of an escape such as `\n` is not part of the program's name.
    if start < at && text[..start].ends_with('\\') {
        start += 1;
    }
    let name_end = skip_while(text, at, is_name_char);
    let program = &text[start..name_end];
    let mut words = Words { text, at: after_quote(text, name_end) };
    // Each known program takes a secret after one of these short options. So this tests whether we
    // know `program`.
    let takes_secrets = ["U", "p", "P", "a", "w", "b"]
        .iter()
        .any(|letter| argument_kind(program, letter).is_some());
    if !takes_secrets || !text[words.at..].starts_with([' ', ',']) {
        return name_end;
    }
    if program == "login" {
        // As in `vault login <token>`.
        let word = preview(text, words.at + 1);
        if looks_random(word) && word.len() >= 20 && !word.contains(['.', '@', '=']) {
            secret_ranges.push(value_range(text, words.at + 1));
        }
    }
    while let Some(word) = words.next() {
        let Some((kind, value_offset)) = parse_option(program, &text[word.clone()]) else {
            continue;
        };
        let argument = match kind {
            ArgumentKind::LastWord => words.by_ref().last(),
            // The value is in the same word as the option, as in `-psecret` or `--user=a:b`.
            _ if value_offset < word.len() => {
                let value_start = word.start + value_offset;
                Some(in_quotes(&text[..word.end], value_start).unwrap_or(value_start..word.end))
            }
            ArgumentKind::JoinedPassword => None,
            _ => words.next(),
        };
        if let Some(argument) = argument
            && let Some(secret) = secret_in(text, argument, kind)
        {
            secret_ranges.push(secret);
        }
        // After its password, `sshpass` takes another program's command line.
        if program == "sshpass" {
            break;
        }
    }
    words.at
}

/// Parses an option that takes a secret. Returns the kind of secret, and the offset of a joined
/// value in `word`, such as 2 for `-psecret`. Returns `None` for any other word.
fn parse_option(program: &str, word: &str) -> Option<(ArgumentKind, usize)> {
    if let Some(long_option) = word.strip_prefix("--") {
        let name = long_option.split('=').next()?;
        return Some((argument_kind(program, name)?, name.len() + "--=".len()));
    }
    // Short options can be combined, as in `curl -sSu`. Skip the leading ones that take no value.
    let letters = word.strip_prefix('-')?;
    let switch_letters = if matches!(program, "curl" | "htpasswd") { "sSLkfvicBn" } else { "" };
    let index = skip_while(letters, 0, |c| switch_letters.contains(c));
    // The value would follow the dash and the option's letter.
    Some((argument_kind(program, letters.get(index..=index)?)?, index + 2))
}

/// The part of an option's argument that is secret.
fn secret_in(text: &str, argument: Range<usize>, kind: ArgumentKind) -> Option<Range<usize>> {
    let word = &text[argument.clone()];
    // `smbclient` separates the user from the password with `%`.
    let secret = match (kind, word.split_once([':', '%'])) {
        (ArgumentKind::Login, Some((key, ""))) => argument.start..argument.start + key.len(),
        (ArgumentKind::Login, Some((user, _))) if looks_random(user) => argument,
        (ArgumentKind::Login, Some((user, _))) => argument.start + user.len() + 1..argument.end,
        (ArgumentKind::Login, None) => return None,
        (ArgumentKind::Cookies, _) if !word.contains('=') => return None,
        _ if word.starts_with('-') => return None,
        _ => argument,
    };
    if secret.is_empty() || starts_with_placeholder(&text[secret.clone()]) {
        return None;
    }
    Some(secret)
}

/// Iterates over the words of one command, without their quotes. The command may be written for a
/// shell, or as a list such as `["curl", "-u", "..."]`.
struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let text = self.text;
        let mut start = skip_while(text, self.at, |c| matches!(c, ' ' | '\t' | ','));
        // A backslash at the end of a line continues the command.
        while text[start..].starts_with("\\\n") {
            start = skip_while(text, start + 2, |c| c == ' ' || c == '\t');
        }
        if text[start..].chars().next().is_none_or(|c| c.is_whitespace() || "|&;]".contains(c)) {
            return None;
        }
        if let Some(inside) = in_quotes(text, start) {
            self.at = after_quote(text, inside.end);
            return Some(inside);
        }
        self.at = skip_while(text, start, |c| !c.is_whitespace());
        Some(start..word_end(text, start))
    }
}

/// Finds the password in `-u user:password` or `-a user:password`, for a program that we do not
/// know. The text after the colon must look like a password, because many programs take
/// `user:group` after `-u`.
pub(super) fn user_option_password(text: &str, start: usize) -> Option<Range<usize>> {
    let start = after_quote(text, start);
    let colon_position = skip_while(limit_lookahead(text, start), start, |c| {
        is_name_char(c) || c == '.' || c == '@'
    });
    let is_login = text[colon_position..].starts_with(':')
        && text[start..].starts_with(char::is_alphabetic)
        && !preview(text, colon_position + 1).contains('/')
        && looks_like_password(preview(text, colon_position + 1));
    if is_login { Some(colon_position + 1..word_end(text, colon_position + 1)) } else { None }
}

/// Finds the argument of an option such as `-p`, if the argument looks randomly generated. Any
/// other argument stays visible, because many programs use `-p` for a port, a package or a commit.
pub(super) fn random_looking_argument(text: &str, start: usize) -> Option<Range<usize>> {
    let word = preview(text, start);
    let is_mixed_case = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    if is_mixed_case && looks_random(word) { Some(value_range(text, start)) } else { None }
}
