//! Searching a text for secrets in one pass. The pass stops at each anchor, which is a word such as
//! `password`, and runs the rule that belongs to that anchor.
//!
//! The time is linear in the text's length. A rule reads far ahead only when it then masks what it
//! has read, and anchors inside a masked secret are skipped.

use std::ops::Range;

use super::anchors::{self, Rule};
use super::mask::with_masks;
use super::{HeldSecrets, after_name, commands, keys, shapes};

/// Returns `text` with a mask in place of every secret, or `None` if it has no secret.
pub(crate) fn without_secrets(text: &str, held: &HeldSecrets) -> Option<String> {
    // A terminal's colour codes can stand between a name and its value, so the text is first
    // searched without them.
    without_colour_codes(text)
        .and_then(|plain| without_secrets_in_plain_text(&plain, held))
        .or_else(|| without_secrets_in_plain_text(text, held))
}

/// Like [`without_secrets`], for text that has no colour codes.
#[inline(always)]
pub(crate) fn without_secrets_in_plain_text(text: &str, held: &HeldSecrets) -> Option<String> {
    match anchors::next_candidate(text.as_bytes(), 0) {
        None => held.masked(text),
        Some(first_candidate) => masked_from(text, first_candidate, held),
    }
}

/// Runs the rules at `first_candidate` and at every later position where an anchor may start.
#[inline(never)]
fn masked_from(text: &str, first_candidate: usize, held: &HeldSecrets) -> Option<String> {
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
    held.find(text, &mut search.found);
    if search.found.is_empty() { None } else { Some(with_masks(text, search.found)) }
}

/// Returns `text` without a terminal's colour codes, or `None` if it has no escape character.
fn without_colour_codes(text: &str) -> Option<String> {
    const ESCAPE: u8 = 0x1b;
    memchr::memchr(ESCAPE, text.as_bytes())?;
    let mut pieces = text.split("\u{1b}[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain.push_str(after_numbers.strip_prefix('m').unwrap_or(piece));
    }
    Some(plain)
}

#[derive(Default)]
struct Search<'a> {
    text: &'a str,
    found: Vec<Range<usize>>,
    /// Of the secrets that rules have found, the one that ends last. Anchors inside it are skipped.
    furthest_secret: Range<usize>,
    /// Where the last name that was examined ends. A second anchor in that name is skipped.
    name_end: usize,
    /// Where the last command that was examined ends. A program's name inside it is skipped.
    command_end: usize,
    /// Whether the text has an `@`, without which no URL has a password. It is `None` until the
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
                    self.command_end = commands::find(text, anchor.start, &mut self.found);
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
            Rule::UserOption => commands::user_option(text, anchor.end),
            Rule::RandomArgument => commands::random_argument(text, anchor.end),
            Rule::Bearer => shapes::bearer_token(text, anchor),
            Rule::Basic => shapes::basic_login(text, anchor.end),
            Rule::SqlPassword => shapes::sql_password(text, anchor.end),
            Rule::OracleLogin => shapes::oracle_login(text, anchor.end),
            Rule::GoLogin => shapes::go_login(text, anchor.start),
            Rule::Webhook => shapes::webhook(text, anchor.end),
            Rule::TelegramToken => shapes::telegram_token(text, anchor.start),
            Rule::PrivateKey => shapes::private_key(text, anchor.end),
            Rule::Key(min_len) => keys::key(text, anchor, min_len),
        };
        if let Some(secret) = secret
            && !secret.is_empty()
        {
            if secret.end > self.furthest_secret.end {
                self.furthest_secret = secret.clone();
            }
            self.found.push(secret);
        }
    }
}
