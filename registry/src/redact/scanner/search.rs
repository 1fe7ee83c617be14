//! Searching a text for secrets in one pass. An anchor is a word such as `password`. It signals
//! that a secret may be near. Each anchor has a rule, which says how to find the secret. The search
//! applies that rule wherever it finds the anchor.
//!
//! The search takes time in proportion to the text's length, because no long stretch of text is
//! read repeatedly. A rule reads only a short way ahead until it is sure that it has found a
//! secret. The rule then reads to the end of the secret, and the search skips every anchor inside
//! that secret.

use std::ops::Range;

use super::anchors::{self, Rule};
use super::mask::with_masks;
use super::{KnownSecrets, after_name, commands, keys, shapes};

/// Returns `text` with a mask in place of every secret, or `None` if `text` has no secret.
pub(crate) fn without_secrets(text: &str, known_secrets: &KnownSecrets) -> Option<String> {
    // A terminal's colour codes can come between a name and its value, so the text is first
    // searched with the codes removed.
    without_colour_codes(text)
        .and_then(|plain_text| without_secrets_in_plain_text(&plain_text, known_secrets))
        .or_else(|| without_secrets_in_plain_text(text, known_secrets))
}

/// Like [`without_secrets`], for text that has no colour codes.
#[inline(always)]
pub(crate) fn without_secrets_in_plain_text(
    text: &str,
    known_secrets: &KnownSecrets,
) -> Option<String> {
    match anchors::next_candidate(text.as_bytes(), 0) {
        None => known_secrets.masked(text),
        Some(first_candidate) => mask_from_candidate(text, first_candidate, known_secrets),
    }
}

/// Runs the rules at `first_candidate` and at every later position where an anchor may start.
#[inline(never)]
fn mask_from_candidate(
    text: &str,
    first_candidate: usize,
    known_secrets: &KnownSecrets,
) -> Option<String> {
    let mut search = Search { text, ..Search::default() };
    let mut candidate = Some(first_candidate);
    while let Some(at) = candidate {
        if search.furthest_secret.contains(&at) {
            candidate = anchors::next_candidate(text.as_bytes(), search.furthest_secret.end);
            continue;
        }
        for (length, rule) in anchors::anchors_at_start(&text.as_bytes()[at..]) {
            search.apply(rule, at..at + length);
        }
        candidate = anchors::next_candidate(text.as_bytes(), at + 1);
    }
    known_secrets.find(text, &mut search.secret_ranges);
    if search.secret_ranges.is_empty() {
        None
    } else {
        Some(with_masks(text, search.secret_ranges))
    }
}

/// Returns `text` without a terminal's colour codes, or `None` if `text` has no escape character.
fn without_colour_codes(text: &str) -> Option<String> {
    const ESCAPE: u8 = 0x1b;
    memchr::memchr(ESCAPE, text.as_bytes())?;
    let mut pieces = text.split("\u{1b}[");
    let mut plain_text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain_text.push_str(after_numbers.strip_prefix('m').unwrap_or(piece));
    }
    Some(plain_text)
}

#[derive(Default)]
struct Search<'a> {
    text: &'a str,
    secret_ranges: Vec<Range<usize>>,
    /// The secret with the greatest end position so far. Anchors inside this secret are skipped.
    furthest_secret: Range<usize>,
    /// The end of the most recently examined name. A second anchor in that name is skipped.
    name_end: usize,
    /// The end of the most recently examined command. A program's name inside that command is
    /// skipped.
    command_end: usize,
    /// Whether the text has an `@`. A URL without an `@` has no password. This is `None` until the
    /// first URL is found.
    has_at_sign: Option<bool>,
}

impl Search<'_> {
    #[inline(never)]
    fn apply(&mut self, rule: Rule, anchor: Range<usize>) {
        let text = self.text;
        let secret = match rule {
            Rule::Name if anchor.start < self.name_end => None,
            Rule::Name => {
                let name = after_name::name_around(text, anchor.start);
                self.name_end = name.end;
                after_name::secret_after(text, name)
            }
            Rule::Program => {
                if anchor.start >= self.command_end {
                    self.command_end = commands::find(text, anchor.start, &mut self.secret_ranges);
                }
                None
            }
            Rule::UrlPassword => {
                let has_at_sign = || memchr::memchr(b'@', text.as_bytes()).is_some();
                if !*self.has_at_sign.get_or_insert_with(has_at_sign) {
                    return;
                }
                shapes::url_password(text, anchor.end)
            }
            Rule::UserOption => commands::user_option_password(text, anchor.end),
            Rule::RandomLookingArgument => commands::random_looking_argument(text, anchor.end),
            Rule::Bearer => shapes::bearer_token(text, anchor),
            Rule::Basic => shapes::basic_auth_secret(text, anchor.end),
            Rule::SqlPassword => shapes::sql_password(text, anchor.end),
            Rule::OraclePassword => shapes::oracle_password(text, anchor.end),
            Rule::GoMysqlPassword => shapes::go_mysql_password(text, anchor.start),
            Rule::Webhook => shapes::webhook_token(text, anchor.end),
            Rule::TelegramToken => shapes::telegram_token(text, anchor.start),
            Rule::PrivateKey => shapes::private_key(text, anchor.end),
            Rule::ApiKey(min_len) => keys::api_key(text, anchor, min_len),
        };
        if let Some(secret) = secret
            && !secret.is_empty()
        {
            if secret.end > self.furthest_secret.end {
                self.furthest_secret = secret.clone();
            }
            self.secret_ranges.push(secret);
        }
    }
}
