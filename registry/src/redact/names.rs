//! Which names stand for a credential.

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

/// A model's tokens are words, not credentials.
const MODEL_TOKENS: &[&str] = &["firsttoken", "lasttoken", "stoptoken", "eostoken"];

/// These count only as a whole last word: `oauth` and `OLDPWD` are no credentials.
const LAST_WORDS: &[&str] = &["auth", "pwd", "jwt", "bearer"];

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
    let mut letters = [0; TAIL];
    let mut start = TAIL;
    for byte in name.bytes().rev().filter(u8::is_ascii_alphabetic).take(TAIL) {
        start -= 1;
        letters[start] = byte.to_ascii_lowercase();
    }
    let letters = &letters[start..];
    let stem =
        QUALIFIERS.iter().find_map(|word| letters.strip_suffix(word.as_bytes())).unwrap_or(letters);
    let last_word = name.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);

    let ends_in = |letters: &[u8], endings: &[&str]| {
        endings.iter().any(|ending| letters.ends_with(ending.as_bytes()))
    };

    (ends_in(stem, ENDINGS) && !ends_in(stem, MODEL_TOKENS) && !name.ends_with("_per_token") && !name.ends_with("PerToken"))
        || stem.strip_suffix(b"key").is_some_and(|kind| ends_in(kind, KINDS_OF_KEY))
        || (name != "PWD" && LAST_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word)))
        || name == "pass"
        // In capitals these are variables, such as MAPS_KEY.
        || ["_KEY", "_PASS", "_PAT"].iter().any(|ending| name.ends_with(ending))
}
