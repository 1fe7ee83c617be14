//! Problems as data, where they are, and what the user may have meant.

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

/// The warning for a former name. It `is_used` unless the current name is set too.
pub(crate) fn renamed(former: &str, current: &str, is_used: bool) -> Diagnostic {
    let (message, fix) = if is_used {
        (
            format!("`{former}` is deprecated; it is now `{current}`"),
            format!("rename it to `{current}`"),
        )
    } else {
        (format!("`{former}` is deprecated, and `{current}` wins over it"), "remove it".to_owned())
    };
    Diagnostic::warning(Problem::Deprecated, message).with_fix(fix)
}
