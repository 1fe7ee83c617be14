//! Anchors: the words and prefixes at which a rule looks closer.
//!
//! Every three bytes of a text are hashed into a table that is built at compile time, so the
//! number of anchors costs neither start-up nor a line anything.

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

/// These match in any case. A key's prefix does not.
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
    ("_pat", Rule::Name),
    ("sig", Rule::Name),
    ("appid", Rule::Name),
    ("code=", Rule::Name),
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
    ("htpasswd", Rule::Program),
    ("-u ", Rule::UserOption),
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
const SLOT_BITS: u32 = 14;

const fn anchor(index: usize) -> (&'static str, Rule) {
    if index < WORDS.len() {
        return WORDS[index];
    }
    let (prefix, shortest) = KEYS[index - WORDS.len()];
    (prefix, Rule::Key(shortest))
}

/// Ignores case. The factor's low byte is zero, which shifts the fourth byte out.
#[inline(always)]
const fn slot(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) | 0x20_2020).wrapping_mul(0x9e37_7900) >> (32 - SLOT_BITS)) as usize
}

/// Lists of the anchors that share a slot. Anchors count from 1, and 0 ends a list.
struct Table {
    first: [u8; 1 << SLOT_BITS],
    next: [u8; 256],
}

static TABLE: Table = {
    let mut table = Table { first: [0; 1 << SLOT_BITS], next: [0; 256] };
    let mut number = COUNT;
    while number > 0 {
        let text = anchor(number - 1).0.as_bytes();
        let slot = slot([text[0], text[1], text[2], 0]);
        table.next[number] = table.first[slot];
        table.first[slot] = number as u8;
        number -= 1;
    }
    table
};

/// Calls `visit` with the start, the length and the rule of each anchor, from left to right.
#[inline]
pub(super) fn for_each(text: &[u8], mut visit: impl FnMut(usize, usize, Rule)) {
    let mut probe = |at: usize, bytes: &[u8]| {
        let number = TABLE.first[slot([bytes[0], bytes[1], bytes[2], bytes[3]])];
        if number != 0 {
            confirm(text, at, number, &mut visit);
        }
    };
    let mut at = 0;
    // A block of a known size is unrolled, and needs no checks of its bounds.
    while let Some(block) = text[at..].first_chunk::<11>() {
        for offset in 0..8 {
            probe(at + offset, &block[offset..]);
        }
        at += 8;
    }
    for (offset, bytes) in text[at..].windows(4).enumerate() {
        probe(at + offset, bytes);
    }
}

#[cold]
#[inline(never)]
fn confirm(text: &[u8], at: usize, mut number: u8, visit: &mut impl FnMut(usize, usize, Rule)) {
    while number != 0 {
        let (expected, rule) = anchor(usize::from(number) - 1);
        let matches = text.get(at..at + expected.len()).is_some_and(|found| {
            found.eq_ignore_ascii_case(expected.as_bytes())
                && (!matches!(rule, Rule::Key(_)) || found == expected.as_bytes())
        });
        if matches {
            visit(at, expected.len(), rule);
        }
        number = TABLE.next[usize::from(number)];
    }
}

#[cfg(test)]
pub(super) fn words() -> impl Iterator<Item = &'static str> {
    WORDS.iter().map(|(word, _)| *word)
}
