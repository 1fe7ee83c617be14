//! Finding secrets in text.
//!
//! One pass looks for anchors: the first bytes of anything that can introduce a secret. Only there
//! does a rule look closer. The tables are built at compile time, so they cost start-up nothing.

mod extent;
mod named;
mod names;
mod secret;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

pub use names::is_credential;
pub use secret::Secret;

/// What stands in a secret's place.
pub const MASK: &str = "[REDACTED]";

#[derive(Clone, Copy)]
enum Rule {
    /// The value after a credential's name.
    Assignment,
    /// The argument after an option such as `--password`.
    Option,
    /// The value beside a credential's name in a list.
    Pair,
    UserOption,
    Bearer,
    UrlPassword,
    PrivateKey,
    /// A well-known key, with at least this many characters after its prefix.
    Key(usize),
}

const ANCHORS: &[(&str, Rule)] = &[
    ("://", Rule::UrlPassword),
    ("=", Rule::Assignment),
    (":", Rule::Assignment),
    ("\",", Rule::Pair),
    ("',", Rule::Pair),
    ("-----BEGIN ", Rule::PrivateKey),
    ("--", Rule::Option),
    ("Bearer", Rule::Bearer),
    ("bearer", Rule::Bearer),
    ("BEARER", Rule::Bearer),
    (":\\/\\/", Rule::UrlPassword),
    ("-u ", Rule::UserOption),
    ("--user ", Rule::UserOption),
    ("sk-", Rule::Key(6)),
    ("sk_live_", Rule::Key(6)),
    ("sk_test_", Rule::Key(6)),
    ("rk_live_", Rule::Key(6)),
    ("ghp_", Rule::Key(6)),
    ("gho_", Rule::Key(6)),
    ("ghu_", Rule::Key(6)),
    ("ghs_", Rule::Key(6)),
    ("ghr_", Rule::Key(6)),
    ("github_pat_", Rule::Key(6)),
    ("glpat-", Rule::Key(6)),
    ("gsk_", Rule::Key(20)),
    ("xai-", Rule::Key(20)),
    ("xoxa-", Rule::Key(6)),
    ("xoxb-", Rule::Key(6)),
    ("xoxp-", Rule::Key(6)),
    ("xapp-", Rule::Key(20)),
    ("hf_", Rule::Key(30)),
    ("npm_", Rule::Key(36)),
    ("pypi-", Rule::Key(40)),
    ("AKIA", Rule::Key(16)),
    ("ASIA", Rule::Key(16)),
    ("AIza", Rule::Key(30)),
    ("ya29.", Rule::Key(20)),
    ("eyJ", Rule::Key(20)),
];

pub(crate) const ANCHOR_COUNT: usize = ANCHORS.len();

/// For each byte, a bit for every anchor that can have it at `position`.
pub(crate) const fn anchors_by_byte(position: usize) -> [u64; 256] {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 * ANCHORS.len() {
        let (anchor, byte) = (index / 256, index % 256);
        let text = ANCHORS[anchor].0.as_bytes();
        if position >= text.len() || text[position] as usize == byte {
            table[byte] |= 1 << anchor;
        }
        index += 1;
    }
    table
}

static FIRST_BYTE: [u64; 256] = anchors_by_byte(0);
static SECOND_BYTE: [u64; 256] = anchors_by_byte(1);

/// The first secret whose anchor is at or after `from`.
pub(crate) fn next_secret(text: &str, from: usize) -> Option<Range<usize>> {
    for (offset, pair) in text.as_bytes()[from..].windows(2).enumerate() {
        let candidates = FIRST_BYTE[usize::from(pair[0])] & SECOND_BYTE[usize::from(pair[1])];
        if candidates != 0
            && let Some(secret) = secret_at(text, from + offset, candidates)
        {
            return Some(secret);
        }
    }
    None
}

#[inline(never)]
fn secret_at(text: &str, at: usize, mut candidates: u64) -> Option<Range<usize>> {
    while candidates != 0 {
        let (anchor, rule) = ANCHORS[candidates.trailing_zeros() as usize];
        candidates &= candidates - 1;
        if !text[at..].starts_with(anchor) {
            continue;
        }
        let after = at + anchor.len();
        let secret = match rule {
            Rule::Assignment => named::assigned(text, at),
            Rule::Option => named::option_argument(text, after),
            Rule::Pair => named::paired(text, at),
            Rule::UserOption => named::user_option(text, after),
            Rule::Bearer => shapes::bearer_token(text, at..after),
            Rule::UrlPassword => shapes::url_password(text, after),
            Rule::PrivateKey => shapes::private_key(text, after),
            Rule::Key(shortest) => shapes::key(text, at..after, shortest),
        };
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            return Some(secret);
        }
    }
    None
}

/// `text` without its colour codes if it holds a secret, since they can stand between a name and its value.
pub(crate) fn prepared(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    if first.len() == text.len() {
        return Cow::Borrowed(text);
    }
    let uncoloured = pieces.map(|piece| {
        piece
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix('m')
            .unwrap_or(piece)
    });
    let plain: String = [first].into_iter().chain(uncoloured).collect();
    if next_secret(&plain, 0).is_some() { Cow::Owned(plain) } else { Cow::Borrowed(text) }
}

/// `text` with every secret replaced by [`MASK`].
pub(crate) fn masked(text: &str) -> String {
    let text = &*prepared(text);
    let mut shown = String::with_capacity(text.len());
    let mut from = 0;
    while let Some(secret) = next_secret(text, from) {
        shown.extend([&text[from..secret.start], MASK]);
        from = secret.end;
    }
    shown + &text[from..]
}

/// Masks text that is one value. With nothing around it to confuse it with, a URL's
/// password is found whatever characters it holds, and without a scheme.
pub fn masked_value(value: &str) -> String {
    let user = value.find("://").map_or(0, |scheme| scheme + "://".len());
    let colon = extent::skip(value, user, |c| !c.is_whitespace() && !":/[".contains(c));
    // The others are a package's scope and an image's digest.
    let ends_password = |&at: &usize| {
        at > colon && !value[..at].ends_with('/') && !value[at..].starts_with("@sha256:")
    };
    match value.rmatch_indices('@').map(|(at, _)| at).find(ends_password) {
        Some(at) if value[colon..].starts_with(':') => {
            format!("{}:{MASK}{}", masked(&value[..colon]), masked(&value[at..]))
        }
        _ => masked(value),
    }
}

#[cfg(test)]
mod tests;
