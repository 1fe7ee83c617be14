//! A name in a text that may introduce a secret.

use std::ops::Range;

use super::extent::text_before;
use super::names::{is_credential, may_be_credential};
use super::values::{is_one_of, looks_like_password, looks_random, starts_with_reference};

pub(super) struct Name<'a> {
    pub text: &'a str,
    /// The text just before the name.
    pub before: &'a str,
    /// Whether the name surely belongs to a credential. If not, only a value that looks generated
    /// is a secret.
    pub is_certain: bool,
    pub is_in_query: bool,
}

impl<'a> Name<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Option<Self> {
        let (name, before) = (&text[range.clone()], text_before(text, range.start));
        let is_in_query =
            ["?", "&", "&amp;", "\\u0026", "%26", "%3F"].iter().any(|mark| before.ends_with(mark));
        let signs_url = is_in_query
            && name.rsplit('-').next().is_some_and(|last| is_one_of(last, &["sig", "signature"]));
        // As in "API key".
        let is_kind_of_key = name.eq_ignore_ascii_case("key")
            && (is_in_query
                || before.strip_suffix([' ', '.']).is_some_and(|rest| {
                    let kind = rest.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
                    is_credential(&text[range.start - (before.len() - kind)..range.end])
                }));
        // GitLab's feature flags take it as their only credential. Elsewhere it names a machine.
        let is_gitlab_id = is_in_query && name.eq_ignore_ascii_case("instance_id");
        let is_certain = signs_url || is_gitlab_id || is_kind_of_key || is_credential(name);
        let is_possible =
            || may_be_credential(name) || (is_in_query && is_one_of(name, &["appid", "code"]));
        (is_certain || is_possible()).then_some(Self {
            text: name,
            before,
            is_certain,
            is_in_query,
        })
    }

    pub fn contains(&self, part: &str) -> bool {
        self.text.as_bytes().windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes()))
    }

    #[inline]
    pub fn ends_with(&self, ending: &str) -> bool {
        let start = self.text.len().saturating_sub(ending.len());
        self.text[start..].eq_ignore_ascii_case(ending)
    }

    pub fn is_password(&self) -> bool {
        self.is_certain && ["password", "passwd", "passphrase"].iter().any(|it| self.ends_with(it))
    }

    /// Whether `word` looks like a secret of this kind. This stricter test is for places where the
    /// syntax alone does not say that a value follows.
    pub fn looks_like_secret(&self, word: &str) -> bool {
        if self.is_password() { looks_like_password(word) } else { looks_random(word) }
    }

    /// Whether `word` is a secret, in a place where the syntax says that it is this name's value.
    pub fn accepts(&self, word: &str) -> bool {
        if self.is_certain { !starts_with_reference(word) } else { looks_random(word) }
    }
}
