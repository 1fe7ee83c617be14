//! Deciding from a name, such as `api_key` or `max_tokens`, whether its value is a credential.

use super::values::is_one_of;

/// A name with one of these endings belongs to a credential. Separators and case are ignored.
#[rustfmt::skip]
const CREDENTIAL_ENDINGS: &[&str] = &[
    "token", "secret", "secrets", "password", "passwords", "passwd", "passphrase", "authorization",
    "cookie", "cookies", "credential", "credentials", "apikeys", "accesstokens", "refreshtokens",
    "apitokens", "authtokens", "dbpass", "userpass", "smtppass",
];

/// Words that make `key` a credential when they come just before it, as in `api_key`. Other names
/// that end in `key`, such as `cache_key`, are ordinary fields.
#[rustfmt::skip]
const KINDS_OF_KEY: &[&str] = &[
    "api", "access", "account", "auth", "client", "encryption", "license", "master", "private",
    "secret", "session", "signing", "subscription", "anthropic", "azure", "brave", "gemini", "google",
    "kimi", "moonshot", "openai", "stripe",
];

/// Names that end in `token` but do not hold a secret. Some name a unit of text in a language model
/// or a parser. The others mark a page of results or identify a task.
#[rustfmt::skip]
const HARMLESS_TOKENS: &[&str] = &[
    "firsttoken", "lasttoken", "stoptoken", "eostoken", "bostoken", "padtoken", "unktoken",
    "unexpectedtoken", "nexttoken", "pagetoken", "paginationtoken", "continuationtoken",
    "progresstoken", "canceltoken", "cancellationtoken",
];

/// Names that end in `key` but do not hold a secret. These keys are used to look up or sort things,
/// or are meant to be public.
#[rustfmt::skip]
const HARMLESS_KEYS: &[&str] = &[
    "cachekey", "sortkey", "partitionkey", "foreignkey", "idempotencykey", "publickey", "pubkey",
    "objectkey", "rowkey", "routingkey", "hotkey", "hostkey", "projectkey", "issuekey",
];

/// A name with one of these endings only describes a credential. For example, `token_file` holds a
/// path and not the token.
#[rustfmt::skip]
const METADATA_ENDINGS: &[&str] = &[
    "id", "ids", "name", "path", "file", "dir", "url", "uri", "endpoint", "type", "env", "arn",
    "version", "fingerprint", "digest", "sha", "commit", "ref",
];

/// A name belongs to a credential if its last word is in this list. Part of a word does not count,
/// so `oauth` and `OLDPWD` do not match.
const LAST_WORDS: &[&str] = &["auth", "pwd", "pw", "jwt", "bearer"];

/// Words that may be added to a credential's name without changing its meaning, as in
/// `API_KEY_PROD`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "value", "header", "hash", "base", "raw", "str", "string", "new", "old", "confirmation", "prod",
    "production", "staging", "dev", "test", "live", "local", "ci", "backup", "primary", "secondary",
];

/// How many letters at the end of a name are looked at.
const MAX_TAIL_LEN: usize = 40;

/// Whether a log field, a config key or an environment variable called `name` holds a credential.
/// The end of the name decides: `refresh_token` holds a credential, while `max_tokens` and
/// `token_count` do not.
pub fn is_credential(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    // This shortcut for the most common names saves about 3% of the instructions in the `log-mix`
    // benchmark, which logs a mix of typical events.
    if is_one_of(name, &["authorization", "token", "password", "api_key"]) {
        return true;
    }
    let mut buffer = [0; MAX_TAIL_LEN];
    let letters = last_letters(name, &mut buffer);
    let stem = QUALIFIERS.iter().find_map(|word| strip_ending(letters, word)).unwrap_or(letters);
    let last_word = || name.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);
    // As in `cost_per_token`.
    let is_rate = name.ends_with("_per_token") || name.ends_with("PerToken");

    (ends_with_any(stem, CREDENTIAL_ENDINGS) && !ends_with_any(stem, HARMLESS_TOKENS) && !is_rate)
        || stem.strip_suffix(b"key").is_some_and(|kind| ends_with_any(kind, KINDS_OF_KEY))
        || (name != "PWD" && is_one_of(last_word(), LAST_WORDS))
        || name == "pass"
        // In capitals, these endings mark environment variables that hold credentials, such as
        // `MAPS_KEY`.
        || (["_KEY", "_PASS", "_PAT"].iter().any(|ending| name.ends_with(ending))
            && !ends_with_any(stem, HARMLESS_KEYS))
}

/// Whether `name` might belong to a credential, like `maps_key` or `GITHUB_TOKEN_READONLY`. For
/// such a name, the caller masks the value only if the value looks randomly generated.
pub(crate) fn may_be_credential(name: &str) -> bool {
    const PARTS: [&[u8]; 7] =
        [b"token", b"secret", b"passw", b"apikey", b"credential", b"keydata", b"privatekey"];
    let mut buffer = [0; MAX_TAIL_LEN];
    let letters = last_letters(name, &mut buffer);
    let contains = |part: &&[u8]| letters.windows(part.len()).any(|window| window == *part);
    (ends_with_any(letters, &["key", "keys", "pass", "pat"]) || PARTS.iter().any(contains))
        && ![METADATA_ENDINGS, HARMLESS_KEYS, HARMLESS_TOKENS]
            .iter()
            .any(|endings| ends_with_any(letters, endings))
}

/// The last letters of `name` in lower case, without separators or digits.
fn last_letters<'a>(name: &str, buffer: &'a mut [u8; MAX_TAIL_LEN]) -> &'a [u8] {
    let mut start = MAX_TAIL_LEN;
    for byte in name.bytes().rev().filter(u8::is_ascii_alphabetic).take(MAX_TAIL_LEN) {
        start -= 1;
        buffer[start] = byte.to_ascii_lowercase();
    }
    &buffer[start..]
}

/// Strips `ending` from `letters`. The last letter is compared first, since it rules out most
/// endings.
#[inline(always)]
fn strip_ending<'a>(letters: &'a [u8], ending: &str) -> Option<&'a [u8]> {
    if letters.last() != ending.as_bytes().last() {
        return None;
    }
    letters.strip_suffix(ending.as_bytes())
}

#[inline(always)]
fn ends_with_any(letters: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| strip_ending(letters, ending).is_some())
}
