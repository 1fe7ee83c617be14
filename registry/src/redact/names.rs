//! Which names stand for a credential.

use super::values::is_one_of;

/// A name that ends in one of these, separators and case aside, is a credential's.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "token", "secret", "secrets", "password", "passwords", "passwd", "passphrase", "authorization",
    "cookie", "cookies", "credential", "credentials", "apikeys", "accesstokens", "refreshtokens",
    "apitokens", "authtokens", "dbpass", "userpass", "smtppass",
];

/// So is one that ends in one of these and `key`. `cache_key` is an ordinary field.
#[rustfmt::skip]
const KINDS_OF_KEY: &[&str] = &[
    "api", "access", "account", "auth", "client", "encryption", "license", "master", "private",
    "secret", "session", "signing", "subscription", "anthropic", "azure", "brave", "gemini", "google",
    "kimi", "moonshot", "openai", "stripe",
];

/// A model's or a parser's tokens are words, and the others mark a place in a list or a task.
#[rustfmt::skip]
const OTHER_TOKENS: &[&str] = &[
    "firsttoken", "lasttoken", "stoptoken", "eostoken", "bostoken", "padtoken", "unktoken",
    "unexpectedtoken", "nexttoken", "pagetoken", "paginationtoken", "continuationtoken",
    "progresstoken", "canceltoken", "cancellationtoken",
];

/// Keys that find or order things, and those that are meant to be seen.
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "cachekey", "sortkey", "partitionkey", "foreignkey", "idempotencykey", "publickey", "pubkey",
    "objectkey", "rowkey", "routingkey", "hotkey", "hostkey", "projectkey", "issuekey",
];

/// After a credential's name, these make it the name of a fact about the credential.
#[rustfmt::skip]
const FACTS: &[&str] = &[
    "id", "ids", "name", "path", "file", "dir", "url", "uri", "endpoint", "type", "env", "arn",
    "version", "fingerprint", "digest", "sha", "commit", "ref",
];

/// These count only as a whole last word: `oauth` and `OLDPWD` are no credentials.
const LAST_WORDS: &[&str] = &["auth", "pwd", "pw", "jwt", "bearer"];

/// These may follow a credential's name and still mean the credential.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "value", "header", "hash", "base", "raw", "str", "string", "new", "old", "confirmation", "prod",
    "production", "staging", "dev", "test", "live", "local", "ci", "backup", "primary", "secondary",
];

/// Only a name's end matters.
const TAIL: usize = 40;

/// Whether a field, key or variable called `name` holds a credential. The name's end decides, so
/// `refresh_token` does, while `max_tokens` and `token_count` do not.
pub fn is_credential(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    // Most credentials in text have one of these names and no more.
    if is_one_of(name, &["authorization", "token", "password", "api_key"]) {
        return true;
    }
    let mut buffer = [0; TAIL];
    let letters = last_letters(name, &mut buffer);
    let stem = QUALIFIERS.iter().find_map(|word| without(letters, word)).unwrap_or(letters);
    let last_word = || name.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);
    let is_rate = name.ends_with("_per_token") || name.ends_with("PerToken");

    (ends_in(stem, ENDINGS) && !ends_in(stem, OTHER_TOKENS) && !is_rate)
        || stem.strip_suffix(b"key").is_some_and(|kind| ends_in(kind, KINDS_OF_KEY))
        || (name != "PWD" && is_one_of(last_word(), LAST_WORDS))
        || name == "pass"
        // In capitals these are variables, such as MAPS_KEY.
        || (["_KEY", "_PASS", "_PAT"].iter().any(|ending| name.ends_with(ending))
            && !ends_in(stem, OTHER_KEYS))
}

/// Whether `name` is a credential's if its value looks generated, as `maps_key` and
/// `GITHUB_TOKEN_READONLY` are.
pub(crate) fn may_be_credential(name: &str) -> bool {
    const PARTS: [&[u8]; 7] =
        [b"token", b"secret", b"passw", b"apikey", b"credential", b"keydata", b"privatekey"];
    let mut buffer = [0; TAIL];
    let letters = last_letters(name, &mut buffer);
    let has = |part: &&[u8]| letters.windows(part.len()).any(|window| window == *part);
    (ends_in(letters, &["key", "keys", "pass", "pat"]) || PARTS.iter().any(has))
        && ![FACTS, OTHER_KEYS, OTHER_TOKENS].iter().any(|endings| ends_in(letters, endings))
}

/// In small letters, without separators or digits.
fn last_letters<'a>(name: &str, buffer: &'a mut [u8; TAIL]) -> &'a [u8] {
    let mut start = TAIL;
    for byte in name.bytes().rev().filter(u8::is_ascii_alphabetic).take(TAIL) {
        start -= 1;
        buffer[start] = byte.to_ascii_lowercase();
    }
    &buffer[start..]
}

/// The last letter is compared first, since it rules out most endings.
#[inline(always)]
fn without<'a>(letters: &'a [u8], ending: &str) -> Option<&'a [u8]> {
    (letters.last() == ending.as_bytes().last()).then(|| letters.strip_suffix(ending.as_bytes()))?
}

#[inline(always)]
fn ends_in(letters: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| without(letters, ending).is_some())
}
