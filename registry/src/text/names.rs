//! Which names are valid, and when two are the same.

/// The form in which names are compared: case and `-`/`_` make no difference.
pub fn folded(name: &str) -> String {
    let mut folded = name.replace('-', "_");
    folded.make_ascii_lowercase();
    folded
}

pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && compare_folded(a, b).is_eq()
}

/// Orders names as their [`folded`] forms would.
pub(crate) fn compare_folded(a: &str, b: &str) -> std::cmp::Ordering {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    a.bytes().map(fold).cmp(b.bytes().map(fold))
}

pub(crate) const fn or_empty(names: Option<&'static [&'static str]>) -> &'static [&'static str] {
    match names {
        Some(names) => names,
        None => &[],
    }
}

pub(crate) const fn are_ids(first: &str, others: &[&str]) -> bool {
    is_word(first.as_bytes(), true)
        && match others {
            [next, rest @ ..] => are_ids(next, rest),
            [] => true,
        }
}

/// The `env` of a declaration, or `""` if it has none.
///
/// # Panics
/// If a name is not valid, which in a `static` is a compile error.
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
    is_word(text.as_bytes(), false) && !text.as_bytes()[0].is_ascii_digit()
}

const fn is_word(bytes: &[u8], with_dashes: bool) -> bool {
    let mut index = 0;
    while index < bytes.len() {
        let byte = bytes[index];
        // A leading dash would read as an option on a command line.
        let is_inner_dash = with_dashes && index > 0 && byte == b'-';
        if !(byte.is_ascii_alphanumeric() || byte == b'_' || is_inner_dash) {
            return false;
        }
        index += 1;
    }
    !bytes.is_empty()
}
