//! Checking the names of flags, settings and environment variables, and comparing them.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::iter;

/// Normalises a name for comparison: makes the name lower case, and replaces `-` with `_`.
pub fn folded(name: &str) -> String {
    let mut folded = name.replace('-', "_");
    folded.make_ascii_lowercase();
    folded
}

/// Whether two names are equal, ignoring case and the difference between `-` and `_`.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a == b || compare_folded(a, b).is_eq())
}

/// Compares two names as their [`folded`] forms would compare, without allocating.
pub(crate) fn compare_folded(a: &str, b: &str) -> std::cmp::Ordering {
    a.bytes().map(fold_byte).cmp(b.bytes().map(fold_byte))
}

fn fold_byte(byte: u8) -> u8 {
    if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() }
}

/// A name as the key of a hash map. Two names are equal if their [`folded`] forms are equal, but
/// those forms are never allocated.
#[derive(Debug)]
pub(crate) struct NameKey<'a>(Cow<'a, str>);

impl<'a> NameKey<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>) -> Self {
        Self(name.into())
    }
}

impl PartialEq for NameKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        is_same_name(&self.0, &other.0)
    }
}

impl Eq for NameKey<'_> {}

impl Hash for NameKey<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The block has a fixed size, so that the compiler can apply `fold_byte` to it with a few
        // vector instructions.
        const BLOCK_LEN: usize = 32;
        for bytes in self.0.as_bytes().chunks(BLOCK_LEN) {
            let mut block = [0; BLOCK_LEN];
            block[..bytes.len()].copy_from_slice(bytes);
            hasher.write(&block.map(fold_byte)[..bytes.len()]);
        }
    }
}

/// Splits a config key such as `a.b.c` at its dots. This is like `key.split('.')`, but faster for
/// short keys. The saving matters because every declared config key is split at start-up.
pub(crate) fn key_parts(key: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(key);
    iter::from_fn(move || {
        let text = rest.take()?;
        let Some(dot) = text.bytes().position(|byte| byte == b'.') else { return Some(text) };
        rest = Some(&text[dot + 1..]);
        Some(&text[..dot])
    })
}

/// Whether `key` is a valid config key: one or more ids, separated by dots. If `allows_wildcard` is
/// true, `*` is accepted in place of an id.
pub(crate) const fn is_dotted_key(key: &str, allows_wildcard: bool) -> bool {
    let mut rest = key.as_bytes();
    loop {
        let mut length = 0;
        while length < rest.len() && rest[length] != b'.' {
            length += 1;
        }
        let (name, after_name) = rest.split_at(length);
        let is_wildcard = allows_wildcard && matches!(name, b"*");
        if !is_wildcard && !is_identifier(name, true) {
            return false;
        }
        match after_name {
            [_dot, after_dot @ ..] => rest = after_dot,
            [] => return true,
        }
    }
}

/// Returns `names`, or an empty list for `None`. A `const fn` cannot call `unwrap_or_default`.
pub(crate) const fn or_empty(names: Option<&'static [&'static str]>) -> &'static [&'static str] {
    match names {
        Some(names) => names,
        None => &[],
    }
}

/// Whether `first` and each of `others` is a valid id. An id is made of ASCII letters, digits, `_`
/// and `-`, and does not start with `-`.
pub(crate) const fn are_valid_ids(first: &str, others: &[&str]) -> bool {
    is_identifier(first.as_bytes(), true)
        && match others {
            [next, rest @ ..] => are_valid_ids(next, rest),
            [] => true,
        }
}

/// Checks the variable names in a declaration. `env` is the current name, and `former` holds the
/// old names. Returns `env`, or `""` if `env` is `None`.
///
/// # Panics
/// If a name is not valid. In a `static`, that panic is a compile error.
#[track_caller]
pub(crate) const fn declared_variable(env: Option<&'static str>, former: &[&str]) -> &'static str {
    let Some(env) = env else {
        assert!(former.is_empty(), "`former_env` needs `env`, the name that replaces it");
        return "";
    };
    assert!(are_variables(env, former), "`env` and `former_env` must match [A-Za-z_][A-Za-z0-9_]*");
    env
}

const fn are_variables(first: &str, others: &[&str]) -> bool {
    is_variable(first)
        && match others {
            [next, rest @ ..] => are_variables(next, rest),
            [] => true,
        }
}

/// Whether a shell accepts `text` as the name of a variable: `[A-Za-z_][A-Za-z0-9_]*`.
pub const fn is_variable(text: &str) -> bool {
    is_identifier(text.as_bytes(), false) && !text.as_bytes()[0].is_ascii_digit()
}

const fn is_identifier(bytes: &[u8], allows_dashes: bool) -> bool {
    let mut index = 0;
    while index < bytes.len() {
        let byte = bytes[index];
        // A name must not start with a dash, because a command line would take it for an option.
        let is_inner_dash = allows_dashes && index > 0 && byte == b'-';
        if !(byte.is_ascii_alphanumeric() || byte == b'_' || is_inner_dash) {
            return false;
        }
        index += 1;
    }
    !bytes.is_empty()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_name_key_is_found_in_any_spelling_and_at_any_length() {
        for repeats in [1, 8, 9, 20] {
            let names = HashSet::from([NameKey::new("a-b_".repeat(repeats))]);
            assert!(names.contains(&NameKey::new("A_B-".repeat(repeats))));
            assert!(!names.contains(&NameKey::new("a-c_".repeat(repeats))));
        }
    }

    #[test]
    fn key_parts_and_is_dotted_key_agree_with_str_split() {
        for key in ["", ".", "a", "a.", ".a", "a..b", "a.b-c.d_e", "a.-b", "a.*.b", "a.**", "é.a"]
        {
            assert!(key_parts(key).eq(key.split('.')), "{key}");
            for allows_wildcard in [false, true] {
                let is_valid = |name| are_valid_ids(name, &[]) || (allows_wildcard && name == "*");
                let expected = key.split('.').all(is_valid);
                assert_eq!(is_dotted_key(key, allows_wildcard), expected, "{key}");
            }
        }
    }
}
