//! Shell syntax in a value that no shell has read: a file's, or one from `docker --env-file`.

use super::{Diagnostic, Problem};
use crate::text::is_variable;

/// A warning if `text` is in quotes.
pub fn leftover_quotes(text: &str) -> Option<Diagnostic> {
    let is_in = |quote: char| {
        let inside = text.trim().strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        inside.is_some_and(|inside| !inside.contains(quote))
    };
    (is_in('"') || is_in('\'')).then(|| {
        Diagnostic::warning(Problem::InvalidValue, "the quotes around this value are part of it")
            .with_fix("remove the quotes from the value (`docker --env-file` keeps them)")
    })
}

/// A warning if `text` has `${NAME}`, or if it or its first folder is `$NAME` or `%NAME%`.
pub fn unexpanded_variable(text: &str) -> Option<Diagnostic> {
    let has_braces = text.split("${").skip(1).any(|rest| {
        // The name may be followed by a default, as in `${NAME:-x}`.
        let inside = rest.split_once('}').and_then(|(inside, _)| inside.split(':').next());
        inside.is_some_and(is_variable)
    });
    let start = text.split(['/', '\\']).next().unwrap_or_default();
    let name = start.strip_prefix('$').or_else(|| start.strip_prefix('%')?.strip_suffix('%'));
    // A password may start with a dollar sign, and then has small letters too.
    let is_bare = name.is_some_and(|name| is_variable(name) && !name.contains(char::is_lowercase));
    (has_braces || is_bare).then(|| {
        Diagnostic::warning(
            Problem::InvalidValue,
            "this value has a variable such as `${NAME}` in it, which is not expanded",
        )
        .with_fix("write the real value in place of `${NAME}`, since nothing expands it")
    })
}
