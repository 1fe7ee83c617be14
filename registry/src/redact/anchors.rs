//! Anchors: the words and prefixes at which a rule starts to look for a secret.
//!
//! Every three bytes of a text are hashed and looked up in a table that is built at compile time.
//! So more anchors make neither start-up nor logging slower.

use super::keys::KEYS;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Part of a name that may be a credential's.
    Name,
    Bearer,
    Basic,
    /// A program that takes a secret as an argument.
    Program,
    UserOption,
    /// What follows is a secret if it looks generated.
    RandomArgument,
    SqlPassword,
    UrlPassword,
    OracleLogin,
    GoLogin,
    Webhook,
    TelegramToken,
    PrivateKey,
    /// A well-known key, with at least this many characters after its prefix.
    Key(usize),
}

/// These match in small letters, in capitals, or with a capital first. A key's prefix is exact.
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
    // This is the end of `instance_id`. Its start would match far more words.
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
    ("-p ", Rule::RandomArgument),
    ("--body ", Rule::RandomArgument),
    ("SecureString ", Rule::RandomArgument),
    ("-a ", Rule::UserOption),
    ("--user ", Rule::UserOption),
    ("identified ", Rule::SqlPassword),
    ("://", Rule::UrlPassword),
    (":\\/\\/", Rule::UrlPassword),
    ("oracle:", Rule::OracleLogin),
    ("@tcp(", Rule::GoLogin),
    ("hooks.slack.com/", Rule::Webhook),
    ("hooks.zapier.com/", Rule::Webhook),
    ("/api/webhooks/", Rule::Webhook),
    ("webhook.office.com/", Rule::Webhook),
    (":AA", Rule::TelegramToken),
    ("BEGIN ", Rule::PrivateKey),
];

const COUNT: usize = WORDS.len() + KEYS.len();
const _: () = assert!(COUNT < 256, "an anchor's number must fit in a byte");

const fn anchor(index: usize) -> (&'static str, Rule) {
    if index < WORDS.len() {
        return WORDS[index];
    }
    let (prefix, min_len) = KEYS[index - WORDS.len()];
    (prefix, Rule::Key(min_len))
}

/// A hash of three bytes. The factor's low byte is zero, which shifts the fourth one out.
#[inline(always)]
const fn hash(bytes: [u8; 4], bits: u32) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_7900) >> (32 - bits)) as usize
}

const FILTER_BITS: u32 = 14;

/// Whether an anchor may start with the three bytes that have this hash.
static FILTER: [bool; 1 << FILTER_BITS] = {
    let (mut filter, mut index) = ([false; 1 << FILTER_BITS], 0);
    while index < COUNT {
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

const LIST_BITS: u32 = 10;

/// Linked lists of the anchors whose first three bytes have the same hash, ignoring case. Anchors
/// are numbered from 1, and 0 ends a list.
struct Lists {
    first: [u8; 1 << LIST_BITS],
    next: [u8; 256],
}

const fn list_of(text: &[u8]) -> usize {
    hash([text[0] | 0x20, text[1] | 0x20, text[2] | 0x20, 0], LIST_BITS)
}

static LISTS: Lists = {
    let (mut lists, mut number) = (Lists { first: [0; 1 << LIST_BITS], next: [0; 256] }, COUNT);
    while number > 0 {
        let list = list_of(anchor(number - 1).0.as_bytes());
        lists.next[number] = lists.first[list];
        lists.first[list] = number as u8;
        number -= 1;
    }
    lists
};

#[inline(always)]
fn passes(bytes: &[u8]) -> bool {
    FILTER[hash([bytes[0], bytes[1], bytes[2], bytes[3]], FILTER_BITS)]
}

/// Returns one bit for each of eight positions, set if it passes the filter. Usually none passes,
/// and that case takes only one branch.
#[inline(always)]
fn passing(block: &[u8; 11]) -> u32 {
    let any = (0..8).fold(false, |any, offset| any | passes(&block[offset..]));
    if any { candidate_positions(block) } else { 0 }
}

#[inline(never)]
fn candidate_positions(block: &[u8; 11]) -> u32 {
    let mut bits = 0;
    for offset in (0..8).rev() {
        bits = bits * 2 + u32::from(passes(&block[offset..]));
    }
    bits
}

/// The first position from `from` at which an anchor may start.
#[inline(always)]
pub(super) fn next_candidate(text: &[u8], mut from: usize) -> Option<usize> {
    let first = |from, bits: u32| (bits != 0).then(|| from + bits.trailing_zeros() as usize);
    while let Some(block) = text[from..].first_chunk() {
        if let Some(at) = first(from, passing(block)) {
            return Some(at);
        }
        from += 8;
    }
    if let Some(block) = text.last_chunk() {
        // The last block overlaps positions that were checked already, so their bits are shifted
        // out.
        return first(from, passing(block) >> (from + block.len() - text.len()));
    }
    while !passes(text.get(from..from + 4)?) {
        from += 1;
    }
    Some(from)
}

/// The length and the rule of each anchor that starts `text`, which has at least four bytes.
#[inline]
pub(super) fn at_start(text: &[u8]) -> impl Iterator<Item = (usize, Rule)> {
    let mut number = LISTS.first[list_of(text)];
    std::iter::from_fn(move || {
        while number != 0 {
            let (expected, rule) = anchor(usize::from(number) - 1);
            number = LISTS.next[usize::from(number)];
            let is_same = |found: &[u8]| match rule {
                Rule::Key(_) => found.iter().eq(expected.as_bytes()),
                _ => found.eq_ignore_ascii_case(expected.as_bytes()),
            };
            if text.get(..expected.len()).is_some_and(is_same) {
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
