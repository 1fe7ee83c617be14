//! The declaration macros.

/// Declares a flag and registers it with every host that owns one of its engines.
///
/// ```
/// # use jarvis_registry::{Engine, flag};
/// # static MAIN: Engine = Engine::new("main");
/// flag! {
///     /// Renders pages on the graphics card.
///     pub static FAST_RENDER = {
///         id: "fast-render",
///         title: "Fast rendering",
///         env: "ACME_FAST_RENDER",
///         default: false,
///         engines: [MAIN],
///     };
/// }
/// ```
///
/// The doc comment is the description that users see. The fields come in any order.
///
/// | Field | Needed | Value |
/// |---|---|---|
/// | `id` | yes | The key under `[experimental]`: ASCII letters, digits, `-` and `_` |
/// | `title` | yes | A few words for a list |
/// | `env` | yes | The flag's own variable |
/// | `default` | yes | `true` or `false` |
/// | `engines` | yes | The [`Engine`](crate::Engine)s that have the feature |
/// | `restart` | | `true` if a change waits for the next start |
/// | `prerequisite` | | A [`Prerequisite`](crate::Prerequisite) |
#[macro_export]
macro_rules! flag {
    ($($(#[doc = $doc:expr])* $vis:vis static $name:ident = { $($fields:tt)* };)+) => {$(
        $(#[doc = $doc])*
        $vis static $name: $crate::Flag = $crate::__private::FlagFields::declare(
            $crate::__fields!(FlagFields {} $($fields)*),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::Declared::Flag(&$name));
    )+};
    ($($other:tt)*) => {
        compile_error!(
            "expected a doc comment, then `pub static NAME = { id: \"...\", title: \"...\", \
             env: \"...\", default: false, engines: [ENGINE] };`"
        );
    };
}

/// Turns `name: value` pairs into a struct literal, so that rustc itself reports a field that is
/// misspelt, repeated or of the wrong type.
#[doc(hidden)]
#[macro_export]
macro_rules! __fields {
    ($fields:ident { $($done:tt)* }) => {
        $crate::__private::$fields { $($done)* ..$crate::__private::$fields::NONE }
    };
    ($fields:ident { $($done:tt)* } engines: [$($engine:path),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* engines: Some(&[$(&$engine),*]), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } prerequisite: $handle:path $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* prerequisite: Some(&$handle), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } $name:ident: [$($item:expr),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* $name: Some(&[$($item),*]), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } $name:ident: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* $name: Some($value), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } $($other:tt)*) => {
        compile_error!(concat!(
            "expected fields as `name: value`, separated by commas, at: ",
            stringify!($($other)*)
        ))
    };
}
