//! Reporting problems to the user: what is wrong, where it is, and what the user may have meant.

mod diagnostic;
mod location;
mod shell_syntax;
mod suggest;

pub(crate) use self::diagnostic::FixKind;
pub use self::diagnostic::{Diagnostic, Problem, Severity};
pub use self::location::Location;
pub use self::shell_syntax::{leftover_quotes, unexpanded_variable};
pub(crate) use self::suggest::{all_closest, did_you_mean};
pub use self::suggest::{closest, is_typo};

/// Builds the warning for a user who still uses a former name. `is_former_in_effect` is false if
/// the current name is set too. The current name then takes precedence.
pub(crate) fn renamed(former: &str, current: &str, is_former_in_effect: bool) -> Diagnostic {
    let (message, fix) = if is_former_in_effect {
        (
            format!("`{former}` is deprecated; it is now `{current}`"),
            format!("rename it to `{current}`"),
        )
    } else {
        (format!("`{former}` is deprecated, and `{current}` wins over it"), "remove it".to_owned())
    };
    Diagnostic::warning(Problem::Deprecated, message).with_fix(fix)
}
