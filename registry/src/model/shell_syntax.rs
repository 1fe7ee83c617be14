//! Warning about shell syntax that is left in a value. No shell interprets a value that comes from
//! a config file or from `docker --env-file`.

use super::{Diagnostic, Problem};
use crate::text::is_variable;

/// Returns a warning if the value `text` starts and ends with a quote. This happens when a program
/// such as `docker --env-file` reads a line that was meant for a shell.
///
/// The warning has no location. Add a location with [`Diagnostic::at`].
pub fn leftover_quotes(text: &str) -> Option<Diagnostic> {
    let is_wrapped_in = |quote: char| {
        let inside = text.trim().strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        inside.is_some_and(|inside| !inside.contains(quote))
    };
    if !is_wrapped_in('"') && !is_wrapped_in('\'') {
        return None;
    }
    let warning =
        Diagnostic::warning(Problem::InvalidValue, "the quotes around this value are part of it")
            .with_fix("remove the quotes from the value (`docker --env-file` keeps them)");
    Some(warning)
}

/// Returns a warning if the value `text` has an unexpanded environment variable. `${NAME}` and
/// `{env:NAME}` count anywhere in the value. `$NAME` and `%NAME%` count only as the whole value or as its first path
/// component.
///
/// The warning has no location. Add a location with [`Diagnostic::at`].
pub fn unexpanded_variable(text: &str) -> Option<Diagnostic> {
    let has_braced_variable = text.split("${").skip(1).any(|rest| {
        // The name may be followed by a default, as in `${NAME:-x}`.
        let inside = rest.split_once('}').and_then(|(inside, _)| inside.split(':').next());
        inside.is_some_and(is_variable)
    });
    let first_component = text.split(['/', '\\']).next().unwrap_or_default();
    let name = first_component
        .strip_prefix('$')
        .or_else(|| first_component.strip_prefix('%')?.strip_suffix('%'));
    // A name with lower-case letters is not counted, because `$ecret` is more likely a password
    // than a variable.
    let is_bare_variable =
        name.is_some_and(|name| is_variable(name) && !name.contains(char::is_lowercase));
    let has_env_reference = text
        .split("{env:")
        .skip(1)
        .any(|rest| rest.split_once('}').is_some_and(|(name, _)| is_variable(name)));
    if !has_braced_variable && !is_bare_variable && !has_env_reference {
        return None;
    }
    let form = if has_env_reference { "{env:NAME}" } else { "${NAME}" };
    let message =
        format!("this value has a variable such as `{form}` in it, which is not expanded");
    let fix = format!("write the real value in place of `{form}`, since nothing expands it");
    Some(Diagnostic::warning(Problem::InvalidValue, message).with_fix(fix))
}
