//! What everything else speaks of: keys, values, their sources and origins, and diagnostics.

mod diagnostic;
mod key;
pub(crate) mod list;
mod location;
mod origin;
mod reads;
mod shell_syntax;
mod source;
mod suggest;
mod value;

pub(crate) use self::diagnostic::FixKind;
pub use self::diagnostic::{Diagnostic, Problem, Severity};
pub(crate) use self::key::{ANY_NAME, Key, name_to_toml};
pub use self::location::Location;
pub(crate) use self::origin::{Origin, Undo, line_number};
pub(crate) use self::reads::{Asked, CodePlace, FirstReads};
pub use self::shell_syntax::{leftover_quotes, unexpanded_variable};
pub use self::source::Source;
pub(crate) use self::suggest::{all_closest, did_you_mean};
pub use self::suggest::{closest, is_typo};
pub use self::value::Value;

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
