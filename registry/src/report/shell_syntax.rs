//! Shell syntax in a value that no shell has read: a file's, or one from `docker --env-file`.

use super::{Diagnostic, Problem};
use crate::text::is_variable;

/// Returns a warning if the value `text` starts and ends with a quote. That happens when a line
/// written for a shell is read by something else, such as `docker --env-file`.
///
/// The warning has no location. Add one with [`Diagnostic::at`].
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

/// Returns a warning if the value `text` refers to a variable that no shell has expanded: it
/// contains `${NAME}`, or the whole value or its first path component is `$NAME` or `%NAME%`.
///
/// The warning has no location. Add one with [`Diagnostic::at`].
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
