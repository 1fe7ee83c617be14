//! A name that was found in a text and may belong to a credential, such as `api_key` in
//! `api_key=abc`.

use std::ops::Range;

use super::names::{is_credential, may_be_credential};
use super::scan::{is_name_char, text_before};
use super::values::{is_one_of, looks_like_password, looks_random, starts_with_placeholder};

pub(super) struct CredentialName<'a> {
    pub text: &'a str,
    /// The text just before the name.
    pub before: &'a str,
    /// Whether the name certainly belongs to a credential. If this is false, only a value that
    /// looks randomly generated counts as a secret.
    pub is_surely_credential: bool,
    /// Whether the name is a parameter in a URL's query.
    pub is_in_query: bool,
}

impl<'a> CredentialName<'a> {
    /// Examines the name at `range` in `text`. Returns `None` if the name cannot be a credential's
    /// name.
    pub fn new(text: &'a str, range: Range<usize>) -> Option<Self> {
        let (name, before) = (&text[range.clone()], text_before(text, range.start));
        let is_in_query =
            ["?", "&", "&amp;", "\\u0026", "%26", "%3F"].iter().any(|mark| before.ends_with(mark));
        let is_url_signature = is_in_query
            && name.rsplit('-').next().is_some_and(|last| is_one_of(last, &["sig", "signature"]));
        // The name `key` is a credential in two places: in a URL's query, and after a word such as
        // "API".
        let is_secret_key = name.eq_ignore_ascii_case("key")
            && (is_in_query || is_credential_with_previous_word(text, range));
        // In a URL, `instance_id` is the credential for GitLab's feature flags. Outside a URL,
        // `instance_id` names a machine.
        let is_gitlab_id = is_in_query && name.eq_ignore_ascii_case("instance_id");
        let is_surely_credential =
            is_url_signature || is_gitlab_id || is_secret_key || is_credential(name);
        if is_surely_credential
            || may_be_credential(name)
            || (is_in_query && is_one_of(name, &["appid", "code"]))
        {
            Some(Self { text: name, before, is_surely_credential, is_in_query })
        } else {
            None
        }
    }

    /// Whether the name contains `part`, ignoring case.
    pub fn contains(&self, part: &str) -> bool {
        self.text
            .as_bytes()
            .windows(part.len())
            .any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
    }

    /// Whether the name ends with `ending`, ignoring case.
    #[inline]
    pub fn ends_with(&self, ending: &str) -> bool {
        let start = self.text.len().saturating_sub(ending.len());
        self.text[start..].eq_ignore_ascii_case(ending)
    }

    pub fn is_password(&self) -> bool {
        self.is_surely_credential
            && ["password", "passwd", "passphrase"].iter().any(|word| self.ends_with(word))
    }

    /// Whether `word` looks like the kind of secret that this name describes: a password, or else
    /// an API key. This check is strict. Use it when `word` might be unrelated to the name, as in a
    /// sentence.
    pub fn looks_like_secret(&self, word: &str) -> bool {
        if self.is_password() { looks_like_password(word) } else { looks_random(word) }
    }

    /// Whether `word` should be masked. Use this check when the syntax shows that `word` is the
    /// name's value.
    pub fn accepts_as_value(&self, word: &str) -> bool {
        if self.is_surely_credential { !starts_with_placeholder(word) } else { looks_random(word) }
    }
}

/// Whether the name at `range` and the word before it together make a credential's name.
fn is_credential_with_previous_word(text: &str, range: Range<usize>) -> bool {
    let before = text_before(text, range.start);
    let Some(up_to_separator) = before.strip_suffix([' ', '.']) else { return false };
    let before_word = up_to_separator.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let word_start = range.start - (before.len() - before_word.len());
    is_credential(&text[word_start..range.end])
}

/// Whether `argument` is a secret because it follows `option` in a list, as in `["--token", "abc"]`.
pub(crate) fn is_secret_argument(option: &str, argument: &str) -> bool {
    option.starts_with('-')
        && option.chars().all(is_name_char)
        && !argument.starts_with("--")
        && CredentialName::new(option, 0..option.len())
            .is_some_and(|name| option_takes(&name, argument))
}

/// Whether `word` is the secret value of the option before it.
pub(super) fn option_takes(option: &CredentialName<'_>, word: &str) -> bool {
    // Options with these prefixes usually take no value, or only name a credential that is kept
    // elsewhere.
    let is_switch = ["--no-", "--with-", "--ask-", "--show-", "--use-"]
        .iter()
        .any(|prefix| option.text.starts_with(prefix));
    if is_switch { looks_random(word) } else { option.accepts_as_value(word) }
}
