//! Secrets on a command line, after an option that means a secret only to some programs.

use std::ops::Range;

use super::extent::{
    after_quote, in_quotes, is_name_char, nearby, preview, skip, text_before, value, word_end,
};
use super::values::{looks_like_password, looks_random, starts_with_reference};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Password,
    /// A password, but only in the form `-pvalue`. A word after a space is not the password.
    JoinedPassword,
    /// `user:password`, or `key:`.
    Login,
    /// Cookies as `name=value`. An argument without `=` is a file's name.
    Cookies,
    /// The command's last word is the password.
    LastWord,
}

fn takes(program: &str, option: &str) -> Option<Takes> {
    let is = |family: &str| program.starts_with(family);
    Some(match option {
        "u" | "U" | "user" | "proxy-user" if program == "curl" => Takes::Login,
        "b" | "cookie" if program == "curl" => Takes::Cookies,
        "p" if is("mysql") || is("mariadb") => Takes::JoinedPassword,
        "p" if is("mongo") || program == "sshpass" || program == "login" => Takes::Password,
        "P" if ["sqlcmd", "zip", "unzip"].contains(&program) => Takes::Password,
        "U" | "user" if program == "smbclient" => Takes::Login,
        "a" if program == "redis-cli" => Takes::Password,
        "w" if is("ldap") => Takes::Password,
        "b" if program == "htpasswd" => Takes::LastWord,
        _ => return None,
    })
}

/// Adds the secrets of the command whose program is named at `at`, and returns where it ends.
pub(super) fn find(text: &str, at: usize, found: &mut Vec<Range<usize>>) -> usize {
    let before = text_before(text, at);
    let start =
        at - (before.len() - before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    let start = start + usize::from(start < at && text[..start].ends_with('\\'));
    let name_end = skip(text, at, is_name_char);
    let program = &text[start..name_end];
    let mut words = Words { text, at: after_quote(text, name_end) };
    let has_secrets = ["U", "p", "P", "a", "w", "b"].iter().any(|it| takes(program, it).is_some());
    if !has_secrets || !text[words.at..].starts_with([' ', ',']) {
        return name_end;
    }
    if program == "login" {
        // As in `vault login <token>`.
        let word = preview(text, words.at + 1);
        if looks_random(word) && word.len() >= 20 && !word.contains(['.', '@', '=']) {
            found.push(value(text, words.at + 1));
        }
    }
    while let Some(word) = words.next() {
        let Some((takes, joined)) = option(program, &text[word.clone()]) else { continue };
        let argument = match takes {
            Takes::LastWord => words.by_ref().last(),
            _ if joined < word.len() => Some(
                in_quotes(&text[..word.end], word.start + joined)
                    .unwrap_or(word.start + joined..word.end),
            ),
            Takes::JoinedPassword => None,
            _ => words.next(),
        };
        found.extend(argument.and_then(|argument| secret_in(text, argument, takes)));
        // What follows the password of `sshpass` is another program's command.
        if program == "sshpass" {
            break;
        }
    }
    words.at
}

/// What the option in `word` takes, and where a value that is joined to it starts.
fn option(program: &str, word: &str) -> Option<(Takes, usize)> {
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next()?;
        return Some((takes(program, name)?, name.len() + "--=".len()));
    }
    // Switches may come first, as in `curl -sSu`.
    let letters = word.strip_prefix('-')?;
    let switches = if matches!(program, "curl" | "htpasswd") { "sSLkfvicBn" } else { "" };
    let index = skip(letters, 0, |c| switches.contains(c));
    Some((takes(program, letters.get(index..=index)?)?, index + 2))
}

fn secret_in(text: &str, argument: Range<usize>, takes: Takes) -> Option<Range<usize>> {
    let word = &text[argument.clone()];
    let secret = match (takes, word.split_once([':', '%'])) {
        (Takes::Login, Some((key, ""))) => argument.start..argument.start + key.len(),
        (Takes::Login, Some((user, _))) if looks_random(user) => argument,
        (Takes::Login, Some((user, _))) => argument.start + user.len() + 1..argument.end,
        (Takes::Login, None) => return None,
        (Takes::Cookies, _) if !word.contains('=') => return None,
        _ if word.starts_with('-') => return None,
        _ => argument,
    };
    (!secret.is_empty() && !starts_with_reference(&text[secret.clone()])).then_some(secret)
}

/// The words of one command without their quotes, from a shell's line or from a list.
struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let text = self.text;
        let mut start = skip(text, self.at, |c| matches!(c, ' ' | '\t' | ','));
        while text[start..].starts_with("\\\n") {
            start = skip(text, start + 2, |c| c == ' ' || c == '\t');
        }
        if text[start..].chars().next().is_none_or(|c| c.is_whitespace() || "|&;]".contains(c)) {
            return None;
        }
        if let Some(inside) = in_quotes(text, start) {
            self.at = after_quote(text, inside.end);
            return Some(inside);
        }
        self.at = skip(text, start, |c| !c.is_whitespace());
        Some(start..word_end(text, start))
    }
}

/// Finds the password in `-u user:password` or `-a user:password` for any other program. It must
/// look like a password, because many programs take `user:group` there.
pub(super) fn user_option(text: &str, start: usize) -> Option<Range<usize>> {
    let start = after_quote(text, start);
    let colon = skip(nearby(text, start), start, |c| is_name_char(c) || c == '.' || c == '@');
    let is_login = text[colon..].starts_with(':')
        && text[start..].starts_with(char::is_alphabetic)
        && !preview(text, colon + 1).contains('/')
        && looks_like_password(preview(text, colon + 1));
    is_login.then(|| colon + 1..word_end(text, colon + 1))
}

/// Finds an argument that looks generated. Others are left, because many programs use the same
/// option for a port, a package or a commit.
pub(super) fn random_argument(text: &str, start: usize) -> Option<Range<usize>> {
    let word = preview(text, start);
    let is_mixed = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    (is_mixed && looks_random(word)).then(|| value(text, start))
}
