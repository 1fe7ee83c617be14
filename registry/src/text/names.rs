//! Checking the names of flags, settings and environment variables, and comparing them.

/// Normalises a name for comparison. It makes the name lower case, and replaces `-` with `_`.
pub fn folded(name: &str) -> String {
    let mut folded = name.replace('-', "_");
    folded.make_ascii_lowercase();
    folded
}

/// Whether two names are equal, ignoring case and the difference between `-` and `_`.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && compare_folded(a, b).is_eq()
}

/// Compares two names as their [`folded`] forms would compare, without allocating.
pub(crate) fn compare_folded(a: &str, b: &str) -> std::cmp::Ordering {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    a.bytes().map(fold).cmp(b.bytes().map(fold))
}

/// Does what `unwrap_or_default` does, which a `const fn` cannot call.
pub(crate) const fn or_empty(names: Option<&'static [&'static str]>) -> &'static [&'static str] {
    match names {
        Some(names) => names,
        None => &[],
    }
}

/// Whether `first` and each of `others` is a valid id. An id is made of ASCII letters, digits, `_`
/// and `-`, and does not start with `-`.
pub(crate) const fn are_ids(first: &str, others: &[&str]) -> bool {
    is_identifier(first.as_bytes(), true)
        && match others {
            [next, rest @ ..] => are_ids(next, rest),
            [] => true,
        }
}

/// Checks the environment variables that a flag or a setting declares: `env`, and its `former`
/// names. Returns `env`, or `""` if there is none.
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
