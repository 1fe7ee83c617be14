//! Judging whether the text after a credential's name is a secret. The text may instead be prose,
//! source code or a placeholder.

use super::scan::{is_name_char, skip_while};

/// Values that configure something and are not secrets, as in `auth=none`.
#[rustfmt::skip]
const SETTING_WORDS: &[&str] = &[
    "basic", "bearer", "disabled", "enabled", "false", "include", "inherit", "keychain", "keyring",
    "missing", "nil", "no", "none", "null", "oauth", "oauth2", "off", "omit", "on", "optional",
    "present", "required", "same-origin", "true", "undefined", "unset", "yes",
];

/// Words that often follow a credential's name in an error message or a help text.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "a", "access", "an", "and", "are", "argument", "as", "at", "attempt", "auth", "bad", "can", "cannot",
    "check", "could", "denied", "does", "empty", "end", "env", "eof", "error", "expected",
    "expired", "failed", "file", "flag", "for", "found", "from", "has", "header", "http", "if",
    "in", "incorrect", "instead", "invalid", "io", "is", "it", "must", "network", "not", "of", "ok",
    "or", "please", "read", "request", "revoked", "run", "scheme", "see", "server", "set", "status",
    "success", "that", "the", "this", "timeout", "to", "token", "tokens", "too", "try", "unable",
    "unauthorized", "unknown", "use", "valid", "was", "when", "will", "with", "write", "wrong", "you", "your",
];

/// Common names of types. A type may follow a credential's name in source code, as in
/// `token: String`.
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "String", "string", "str", "bytes", "bool", "boolean", "int", "number", "any", "char", "u8",
    "u32", "u64", "usize", "i32", "i64", "Option", "Optional", "Vec", "Box", "Arc", "Cow", "impl",
];

/// Prefixes that mark a placeholder in code or in a template. A placeholder refers to a secret that
/// is kept elsewhere.
#[rustfmt::skip]
const PLACEHOLDER_STARTS: &[&str] = &[
    "${", "$(", "{{", "process.env", "os.environ", "os.getenv", "os.Getenv", "env::var", "std::env",
    "env(", "getenv(", "System.getenv", "ENV[", "self.", "this.", "config.", "settings.", "args.",
    "var.", "await ", "***", super::MASK,
];

/// Whether `word` is in `words`, ignoring case.
#[inline]
pub(super) fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|listed_word| word.eq_ignore_ascii_case(listed_word))
}

pub(super) fn is_setting_word(word: &str) -> bool {
    is_one_of(word, SETTING_WORDS)
}

pub(super) fn is_common_word(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ':', '!', '?']);
    is_setting_word(word) || is_one_of(word, COMMON_WORDS)
}

/// Whether `word` looks like English. The word must be a common word, have an ending such as "-ing"
/// or "-ion", or be an error's name.
pub(super) fn is_prose(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ':']);
    is_common_word(word)
        || ["Error", "Exception", "Found", "Denied"].iter().any(|ending| word.ends_with(ending))
        || (word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && word.starts_with(char::is_alphabetic)
            && ["ed", "ing", "ion", "able", "ly"].iter().any(|ending| word.ends_with(ending)))
}

/// Whether `text` starts with a type's name, as after the colon in `fn f(token: &str)`.
pub(super) fn starts_with_type(text: &str) -> bool {
    let type_text = text.trim_start_matches(['&', '*']);
    let (word, rest) = type_text.split_at(skip_while(type_text, 0, is_name_char));
    let is_letters = word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !looks_random(word);
    // `MySecretKey` could be a type or a secret. It counts as a type only before punctuation such
    // as `,` or `)`.
    let is_before_punctuation = rest.trim_start_matches(' ').starts_with([',', ')', ';', '}', '=']);
    let endings = ["Token", "String", "Key", "Str", "Kind", "Config"];
    let is_type_name = is_letters
        && word.starts_with(char::is_uppercase)
        && (rest.starts_with('<')
            || (is_before_punctuation && endings.iter().any(|ending| word.ends_with(ending))));
    let is_borrowed =
        text.starts_with('&') && is_letters && !rest.starts_with(';') && !word.is_empty();
    (TYPES.contains(&word) || is_type_name || is_borrowed)
        && !rest.starts_with('(')
        && !rest.starts_with(" {")
}

/// Whether `text` starts with a placeholder, which refers to a secret but is not the secret: a
/// variable such as `$TOKEN`, an expression in code or a template, or a hint such as `<your key>`.
pub(super) fn starts_with_placeholder(text: &str) -> bool {
    // Every placeholder has punctuation in its first eight characters, so this quickly rules out
    // most secrets.
    if skip_while(&text[..text.floor_char_boundary(8)], 0, is_name_char) == 8 {
        return false;
    }
    let is_variable = text.strip_prefix('$').is_some_and(|rest| {
        let name = &rest[..skip_while(rest, 0, is_name_char)];
        name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let is_hint = text.strip_prefix('<').is_some_and(|rest| {
        let end = skip_while(rest, 0, |c| c.is_ascii_alphabetic() || "_- ".contains(c));
        rest[end..].starts_with('>') && !looks_random(&rest[..end])
    });
    // The default in `${NAME:-default}` may be a real secret.
    let has_default =
        text.starts_with("${") && text[skip_while(text, 2, is_name_char)..].starts_with(':');
    is_variable
        || is_hint
        || (!has_default && PLACEHOLDER_STARTS.iter().any(|start| text.starts_with(start)))
}

/// Whether `word` is a version number. In a list of packages, a version follows a name such as
/// `cookie` or `jsonwebtoken`.
pub(super) fn is_version(word: &str) -> bool {
    let digits = word.trim_start_matches(['^', '~', '=', 'v']);
    digits.contains('.')
        && digits.split('.').all(|part| part.len() <= 3 && part.parse::<u16>().is_ok())
}

/// Whether `prefix:...@suffix` is a name and not `user:password@host`. Examples are
/// `mailto:kim@example.com`, and a model with its version, such as `vertex:claude-3@20240229`.
pub(super) fn is_name_with_at_sign(prefix: &str, suffix: &str) -> bool {
    let is_number = suffix.bytes().all(|byte| byte.is_ascii_digit());
    let is_date = is_number && suffix.len() == 8 && suffix.starts_with("20");
    let is_revision = is_number && suffix.len() == 3 && suffix.starts_with('0');
    // With four parts it is an IP address.
    let is_release = is_version(suffix) && suffix.split('.').count() < 4;
    is_one_of(prefix, &["acct", "mailto", "xmpp"])
        || is_date
        || is_revision
        || is_release
        || is_one_of(suffix, &["default", "latest"])
}

/// Counts the changes of character class in `word`: letter to digit, digit to letter, and lower
/// case to upper case. Random text has many such changes.
pub(super) fn class_changes(word: &str) -> usize {
    let is_class_change = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'0'..=b'9', next) => next.is_ascii_alphabetic(),
        (last, b'0'..=b'9') => last.is_ascii_alphabetic(),
        (last, next) => last.is_ascii_lowercase() && next.is_ascii_uppercase(),
    };
    word.as_bytes().windows(2).filter(is_class_change).count()
}

/// Whether `word` looks randomly generated. A UUID, a path or a URL does not count.
pub(crate) fn looks_random(word: &str) -> bool {
    let is_uuid = word.len() == 36 && word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    if word.len() < 10 || is_uuid || is_path(word) || word.contains([' ', '(']) {
        return false;
    }
    // Without digits the word may be a name in camel case, so we require twice as many class
    // changes.
    let chars_per_change = if word.contains(|c: char| c.is_ascii_digit()) { 8 } else { 4 };
    class_changes(word) >= 3.max(word.len().min(64) / chars_per_change)
}

/// Whether `word` could be a password. People choose passwords that are not random, so six
/// characters with a letter and a digit are enough.
pub(super) fn looks_like_password(word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    looks_random(word)
        || (word.len() >= 6
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_alphabetic)
            && !is_path(word)
            && !word.contains(['=', ' ', '(']))
}

fn is_path(word: &str) -> bool {
    word.starts_with(['/', '~', '.'])
        || word.contains("://")
        || word.contains(":\\")
        || (word.contains('/') && word.contains('.'))
}
