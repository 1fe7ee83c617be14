//! One pass over a text, which hands each anchor to its rule.
//!
//! The pass is linear because a rule reads far only when it then masks what it read, and anchors
//! inside a secret are passed over.

use std::ops::Range;

use super::anchors::{self, Rule};
use super::{HeldSecrets, MASK, commands, keys, named, shapes};

/// `text` with [`MASK`] for every secret, or `None` if it has none.
pub(crate) fn without_secrets(text: &str, held: &HeldSecrets) -> Option<String> {
    // Colour codes can stand between a name and its value.
    uncoloured(text).and_then(|plain| replaced(&plain, held)).or_else(|| replaced(text, held))
}

/// Like [`without_secrets`], for text that has no colour codes.
#[inline(always)]
pub(crate) fn replaced(text: &str, held: &HeldSecrets) -> Option<String> {
    match anchors::next_candidate(text.as_bytes(), 0) {
        None => held.replaced(text),
        Some(first) => replaced_from(text, first, held),
    }
}

#[inline(never)]
fn replaced_from(text: &str, first: usize, held: &HeldSecrets) -> Option<String> {
    let (mut search, mut candidate) = (Search { text, ..Search::default() }, Some(first));
    while let Some(at) = candidate {
        if search.latest.contains(&at) {
            candidate = anchors::next_candidate(text.as_bytes(), search.latest.end);
            continue;
        }
        for (length, rule) in anchors::at_start(&text.as_bytes()[at..]) {
            search.apply(rule, at..at + length);
        }
        candidate = anchors::next_candidate(text.as_bytes(), at + 1);
    }
    held.find(text, &mut search.found);
    (!search.found.is_empty()).then(|| with_masks(text, search.found))
}

/// Replaces each of `secrets` with a mask. Secrets that overlap share one mask.
#[cold]
pub(super) fn with_masks(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let (mut shown, mut from) = (String::with_capacity(text.len() + MASK.len()), 0);
    for secret in secrets {
        if secret.start >= from {
            shown.extend([&text[from..secret.start], MASK]);
        }
        // A mask that is in the text already is skipped whole, although a rule's match ends before
        // its closing bracket.
        let is_mask = text[secret.start..].starts_with(MASK);
        from = from.max(secret.end).max(if is_mask { secret.start + MASK.len() } else { 0 });
    }
    shown + &text[from..]
}

fn uncoloured(text: &str) -> Option<String> {
    memchr::memchr(0x1b, text.as_bytes())?;
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next();
    let rest = pieces.map(|piece| {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        after_numbers.strip_prefix('m').unwrap_or(piece)
    });
    Some(first.into_iter().chain(rest).collect())
}

#[derive(Default)]
struct Search<'a> {
    text: &'a str,
    found: Vec<Range<usize>>,
    /// The latest secret that a rule found.
    latest: Range<usize>,
    /// Where the last name that was read ends.
    name_end: usize,
    /// Where the last command that was read ends.
    command_end: usize,
    /// Whether the text has an `@`, without which no URL has a password.
    has_at_sign: Option<bool>,
}

impl Search<'_> {
    #[inline(never)]
    fn apply(&mut self, rule: Rule, anchor: Range<usize>) {
        let text = self.text;
        let secret = match rule {
            Rule::Name if anchor.start < self.name_end => None,
            Rule::Name => {
                let name = named::name_around(text, anchor.start);
                self.name_end = name.end;
                named::secret_after(text, name)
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
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            if secret.end > self.latest.end {
                self.latest = secret.clone();
            }
            self.found.push(secret);
        }
    }
}
