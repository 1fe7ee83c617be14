//! An anchor is a word or prefix, such as `password` or `ghp_`. It signals that a secret may be
//! near. Each anchor has a rule, which says how to find the secret.
//!
//! To find the anchors in a text, the three bytes at each position are hashed and looked up in a
//! table that is built at compile time. So adding anchors slows down neither start-up nor logging.

use super::keys::KEY_PREFIXES;

/// What to look for at an anchor.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The anchor is part of a name such as `api_key`, and the secret is that name's value.
    Name,
    /// The token in `Bearer <token>`.
    Bearer,
    /// The encoded login in `Basic <base64>`.
    Basic,
    /// The anchor names a program that takes a secret as an argument.
    Program,
    /// The password in `-u user:password`.
    UserOption,
    /// The anchor is an option such as `-p`. The option's argument is a secret if the argument
    /// looks randomly generated.
    RandomLookingArgument,
    /// The password in `IDENTIFIED BY 'password'`.
    SqlPassword,
    /// The password in `scheme://user:password@host`.
    UrlPassword,
    /// The password in `oracle:thin:user/password@host`.
    OraclePassword,
    /// The password in `user:password@tcp(host)`, as Go's MySQL driver writes it.
    GoMysqlPassword,
    /// The last part of a webhook's URL.
    Webhook,
    /// The token of a Telegram bot.
    TelegramToken,
    /// The body of a private key in the PEM format.
    PrivateKey,
    /// The anchor is the prefix of a well-known kind of API key. The field is the minimum number of
    /// characters after the prefix.
    ApiKey(usize),
}

/// All anchors except the prefixes of API keys. Each word matches in lower case, in upper case, or
/// with a capital first letter. The prefix of an API key matches only in its exact case.
const WORDS: &[(&str, Rule)] = &[
    ("token", Rule::Name),
    ("secret", Rule::Name),
    ("pass", Rule::Name),
    ("auth", Rule::Name),
    ("cookie", Rule::Name),
    ("credential", Rule::Name),
    ("key", Rule::Name),
    ("pwd", Rule::Name),
    ("jwt", Rule::Name),
    ("_pw", Rule::Name),
    ("_pat", Rule::Name),
    ("sig", Rule::Name),
    ("appid", Rule::Name),
    ("code=", Rule::Name),
    // This finds `instance_id`. The filter checks an anchor's first three letters, and "ins" is too
    // common, so we use the end of the name.
    ("ce_id", Rule::Name),
    ("bearer", Rule::Name),
    ("bearer", Rule::Bearer),
    ("basic ", Rule::Basic),
    ("curl", Rule::Program),
    ("sshpass", Rule::Program),
    ("redis-cli", Rule::Program),
    ("mysql", Rule::Program),
    ("mariadb", Rule::Program),
    ("mongo", Rule::Program),
    ("sqlcmd", Rule::Program),
    ("ldap", Rule::Program),
    ("login", Rule::Program),
    ("zip", Rule::Program),
    ("smbclient", Rule::Program),
    ("htpasswd", Rule::Program),
    ("-u ", Rule::UserOption),
    ("-p ", Rule::RandomLookingArgument),
    ("--body ", Rule::RandomLookingArgument),
    ("SecureString ", Rule::RandomLookingArgument),
    ("-a ", Rule::UserOption),
    ("--user ", Rule::UserOption),
    ("identified ", Rule::SqlPassword),
    ("://", Rule::UrlPassword),
    (":\\/\\/", Rule::UrlPassword),
    ("oracle:", Rule::OraclePassword),
    ("@tcp(", Rule::GoMysqlPassword),
    ("hooks.slack.com/", Rule::Webhook),
    ("hooks.zapier.com/", Rule::Webhook),
    ("/api/webhooks/", Rule::Webhook),
    ("webhook.office.com/", Rule::Webhook),
    (":AA", Rule::TelegramToken),
    ("BEGIN ", Rule::PrivateKey),
];

const ANCHOR_COUNT: usize = WORDS.len() + KEY_PREFIXES.len();
const _: () = assert!(ANCHOR_COUNT < 256, "an anchor's number must fit in a byte");

/// The anchor at `index`. The words come first, and then the prefixes of API keys.
const fn anchor(index: usize) -> (&'static str, Rule) {
    if index < WORDS.len() {
        return WORDS[index];
    }
    let (prefix, min_len) = KEY_PREFIXES[index - WORDS.len()];
    (prefix, Rule::ApiKey(min_len))
}

/// Hashes the first three bytes of `bytes`. The result is `bits` bits long. Four bytes are quicker
/// to load than three. The fourth byte has no effect, because the multiplier's lowest byte is zero.
#[inline(always)]
const fn hash(bytes: [u8; 4], bits: u32) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_7900) >> (32 - bits)) as usize
}

const FILTER_BITS: u32 = 14;

/// Indexed by hash. An entry is true if the first three bytes of some anchor have that hash.
static FILTER: [bool; 1 << FILTER_BITS] = {
    let (mut filter, mut index) = ([false; 1 << FILTER_BITS], 0);
    while index < ANCHOR_COUNT {
        let text = anchor(index).0.as_bytes();
        let mut start = [text[0], text[1], text[2], 0];
        filter[hash(start, FILTER_BITS)] = true;
        if index < WORDS.len() {
            start[0].make_ascii_uppercase();
            filter[hash(start, FILTER_BITS)] = true;
            start.make_ascii_uppercase();
            filter[hash(start, FILTER_BITS)] = true;
        }
        index += 1;
    }
    filter
};

const BUCKET_BITS: u32 = 10;

/// A hash table of the anchors. The hash covers an anchor's first three bytes, and ignores case.
/// Each bucket is a linked list of anchor numbers. Anchors are numbered from 1, and 0 ends a list.
struct Buckets {
    /// For each bucket, the number of its first anchor.
    first: [u8; 1 << BUCKET_BITS],
    /// For each anchor, the number of the next anchor in the same bucket.
    next: [u8; 256],
}

const fn bucket_of(text: &[u8]) -> usize {
    // Setting the bit 0x20 turns an ASCII capital into lower case.
    hash([text[0] | 0x20, text[1] | 0x20, text[2] | 0x20, 0], BUCKET_BITS)
}

static BUCKETS: Buckets = {
    let (mut buckets, mut number) =
        (Buckets { first: [0; 1 << BUCKET_BITS], next: [0; 256] }, ANCHOR_COUNT);
    while number > 0 {
        let bucket = bucket_of(anchor(number - 1).0.as_bytes());
        buckets.next[number] = buckets.first[bucket];
        buckets.first[bucket] = number as u8;
        number -= 1;
    }
    buckets
};

#[inline(always)]
fn passes_filter(bytes: &[u8]) -> bool {
    FILTER[hash([bytes[0], bytes[1], bytes[2], bytes[3]], FILTER_BITS)]
}

/// The first position at or after `from` at which an anchor may start.
#[inline(always)]
pub(super) fn next_candidate(text: &[u8], mut from: usize) -> Option<usize> {
    // Eight positions share one check of the bounds. They take 11 bytes, because four bytes are
    // loaded at each position.
    let mut rest = &text[from..];
    while let Some(block) = rest.first_chunk::<11>() {
        for offset in 0..8 {
            if passes_filter(&block[offset..]) {
                return Some(from + offset);
            }
        }
        (from, rest) = (from + 8, &rest[8..]);
    }
    while !passes_filter(rest.get(..4)?) {
        (from, rest) = (from + 1, &rest[1..]);
    }
    Some(from)
}

/// The length and the rule of each anchor that `text` starts with. `text` must have at least four
/// bytes.
#[inline]
pub(super) fn anchors_at_start(text: &[u8]) -> impl Iterator<Item = (usize, Rule)> {
    let mut number = BUCKETS.first[bucket_of(text)];
    std::iter::from_fn(move || {
        while number != 0 {
            let (expected, rule) = anchor(usize::from(number) - 1);
            number = BUCKETS.next[usize::from(number)];
            let is_match = |actual_bytes: &[u8]| match rule {
                Rule::ApiKey(_) => actual_bytes.iter().eq(expected.as_bytes()),
                _ => actual_bytes.eq_ignore_ascii_case(expected.as_bytes()),
            };
            if text.get(..expected.len()).is_some_and(is_match) {
                return Some((expected.len(), rule));
            }
        }
        None
    })
}

#[cfg(test)]
pub(super) fn words() -> impl Iterator<Item = &'static str> {
    WORDS.iter().map(|(word, _)| *word)
}
