//! Which names stand for a credential.

/// A name that ends in one of these, separators and case aside, is a credential's.
const ENDINGS: &[&str] = &[
    "token",
    "secret",
    "secrets",
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "authorization",
    "cookie",
    "cookies",
    "credential",
    "credentials",
    "apikey",
    "apikeys",
    "accesskey",
    "accountkey",
    "authkey",
    "clientkey",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "privatekey",
    "secretkey",
    "sessionkey",
    "signingkey",
    "subscriptionkey",
    "accesstokens",
    "refreshtokens",
    "apitokens",
    "authtokens",
    "dbpass",
    "userpass",
    "smtppass",
];

/// These count only as a whole last word: `oauth` and `OLDPWD` are no credentials.
const LAST_WORDS: &[&str] = &["auth", "pwd", "jwt", "bearer"];

/// These may follow a credential's name and still mean the credential.
const QUALIFIERS: &[&str] =
    &["value", "header", "hash", "base", "raw", "str", "string", "new", "old", "confirmation"];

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

    ENDINGS.iter().any(|ending| stem.ends_with(ending.as_bytes()))
        || (last_word != "PWD" && LAST_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word)))
        // In capitals these are variables, such as STRIPE_KEY; `cache_key` is an ordinary field.
        || ["_KEY", "_PASS", "_PAT"].iter().any(|ending| name.ends_with(ending))
}
