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
/// The doc comment is the description that users see. The fields come in any order. Put a
/// `#[cfg]` on the macro call itself. For a flag that is not known until run time, see
/// [`RuntimeFlag`](crate::RuntimeFlag) and [`Host::manifests`](crate::Host::manifests).
///
/// | Field | Needed | Value |
/// |---|---|---|
/// | `id` | yes | The key under `[experimental]`: ASCII letters, digits, `-` and `_` |
/// | `title` | yes | A few words for a list |
/// | `default` | yes | `true` or `false` |
/// | `engines` | yes | The [`Engine`](crate::Engine)s that have the feature |
/// | `env` | | The flag's own variable; without one, [`child_variables`](crate::Snapshot::child_variables) cannot pass it on |
/// | `stage` | | `internal`, `experimental` (the default), `beta`, `stable` or `deprecated`: see [`Stage`](crate::Stage) |
/// | `requires` | | Flags of the same host that must be on for it to be on, as in `[OTHER]`; they are never turned on for it |
/// | `restart` | | `true` if a change waits for the next start |
/// | `project` | | `false` if a project's file may not set it |
/// | `remote` | | `true` if the publisher's rules may roll it out and switch it off |
/// | `prerequisite` | | A [`Prerequisite`](crate::Prerequisite) |
/// | `former_ids` | | Earlier ids, which keep working with a warning |
/// | `former_env` | | Earlier variables, likewise; needs `env` |
/// | `expires` | | `"YYYY-MM-DD"`, for [`assert_no_overdue_flags`](crate::assert_no_overdue_flags) |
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

/// Declares a typed setting and registers it with every host that owns one of its engines.
///
/// ```
/// # use jarvis_registry::{Accepts, Engine, Host, Registry, setting};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// setting! {
///     /// How many pages are rendered at once.
///     pub static WORKERS: u64 = {
///         env: "ACME_WORKERS",
///         accepts: Accepts::range(1, 64),
///         config: "render.workers",
///         default: 4,
///         engines: [MAIN],
///     };
/// }
///
/// let registry = Registry::builder(&HOST).config_text("[render]\nworkers = 8").build()?;
/// assert_eq!(registry.get(&WORKERS), 8);
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
///
/// [`Source`](crate::Source) gives the order of the variable, the key and the rest; blank is unset.
/// [`SettingType`](crate::SettingType) lists the types, durations, sizes, paths and lists among them,
/// and how to write the `default` of each. A host adds its own with
/// [`SettingEnum`](crate::SettingEnum) or [`CustomType`](crate::CustomType). `Option<Secret>` makes
/// a setting secret. A variable that the host reads for itself needs no declaration: list it in
/// [`Host::own_variables`](crate::Host::own_variables), so that `doctor` knows it.
///
/// | Field | Needed | Value |
/// |---|---|---|
/// | `env` | unless it has `config` | The variable; without one, messages and logs call the setting by its key |
/// | `engines` | yes | The [`Engine`](crate::Engine)s that read it; under another it has its default |
/// | `default` | unless the type is an `Option` | The value when nothing sets it |
/// | `accepts` | | An [`Accepts`](crate::Accepts), if not every value of the type is valid |
/// | `unit` | | The [`Unit`](crate::Unit) of a whole number, so that `set` takes `2m` or `10MB` for it |
/// | `config` | unless it has `env` | The dotted key in config.toml, without which `set` cannot save it |
/// | `fatal` | | `true` if an invalid value stops start-up; otherwise it is ignored with a warning |
/// | `project` | | `true` if a trusted project's file may set its key |
/// | `project_opt_out` | | For an [opt-out](crate::Accepts::OPT_OUT), in place of `project`: `true` if that file may opt out, but never in |
/// | `former_env` | | Earlier variables, which keep working with a warning; needs `env` |
/// | `former_config` | | Earlier config keys, likewise; one may be the entry of a flag that is gone |
/// | `needs_flag` | | A flag that must be on for it to be read |
/// | `needs_setting` | | A setting that must have a value for it to be read |
/// | `fallback` | | A setting whose value, if the user gave one, stands in for this one's |
#[macro_export]
macro_rules! setting {
    ($($(#[doc = $doc:expr])* $vis:vis static $name:ident: $type:ty = { $($fields:tt)* };)+) => {$(
        $(#[doc = $doc])*
        $vis static $name: $crate::Setting<$type> = $crate::__private::SettingFields::<$type>::declare(
            $crate::__fields!(SettingFields {} $($fields)*),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::Declared::Setting($name.info()));
    )+};
    ($($other:tt)*) => {
        compile_error!(
            "expected a doc comment, then `pub static NAME: TYPE = { env: \"...\", default: ..., \
             engines: [ENGINE] };`"
        );
    };
}

/// Declares a table: the merge of every source at one key, read into a serde type of the host's.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry, table};
/// # use std::collections::BTreeMap;
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// #[derive(serde::Deserialize)]
/// struct Server {
///     command: String,
///     timeout: Option<u64>,
/// }
///
/// table! {
///     /// The servers to start, by name.
///     static SERVERS: BTreeMap<String, Server> = {
///         config: "servers",
///         engines: [MAIN],
///         project: ["*.timeout"],
///         defined_by: ["*.command"],
///     };
/// }
///
/// let registry = Registry::builder(&HOST)
///     .config_text("[servers.docs]\ncommand = 'serve'")
///     .policy_text("company", "servers.docs.timeout = 5")
///     .build()?;
/// let docs = &registry.table(&SERVERS)["docs"];
/// assert_eq!((docs.command.as_str(), docs.timeout), ("serve", Some(5)));
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
///
/// The type needs only `DeserializeOwned + Send + Sync`. Tables merge by key, and arrays and single
/// values replace. No invalid value is dropped: [`build`](crate::Builder::build) fails instead. The
/// type never sees the flags' table, the library's own tables, or a setting's key or variable.
///
/// A pattern is a dotted key from the table down, with or without `config` before it, in which `*` is any one name. It covers all below it.
///
/// | Field | Needed | Value |
/// |---|---|---|
/// | `config` | yes | The dotted key in config.toml, or `""` for the rest of the file |
/// | `engines` | yes | [`Engine`](crate::Engine)s of its host; it is read whichever of the host's is running |
/// | `env_prefix` | | With `"ACME_"`, `ACME_SYNC__RECORDS` sets `sync.records` |
/// | `project` | | Patterns of the keys that a trusted project may set; never a secret |
/// | `secrets` | | Patterns of the keys that are secrets, beside those with a credential's name |
/// | `defined_by` | | Patterns of the keys that say what an entry is. A source that changes one starts the entry anew, and an entry with none is left out |
/// | `schema` | | A function that gives its JSON Schema as text, for the `schema` command |
/// | `keys` | without a type | Each key as a pattern, with its [`ValueKind`](crate::ValueKind) |
///
/// Without a type, as in `static PROVIDERS = { config: "providers", keys: [("*.url", ValueKind::Text)], .. }`,
/// the table is read with [`Snapshot::merged`](crate::Snapshot::merged). Its keys are then read in any
/// case, and only a policy's invalid value is fatal.
#[macro_export]
macro_rules! table {
    () => {};
    ($(#[doc = $doc:expr])* $vis:vis static $name:ident: $type:ty = { $($fields:tt)* }; $($rest:tt)*) => {
        $(#[doc = $doc])*
        $vis static $name: $crate::Table<$type> = $crate::__private::TableFields::declare::<$type>(
            $crate::__fields!(TableFields {} $($fields)*),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::DeclaredTable($name.info()));
        $crate::table! { $($rest)* }
    };
    ($(#[doc = $doc:expr])* $vis:vis static $name:ident = { $($fields:tt)* }; $($rest:tt)*) => {
        $(#[doc = $doc])*
        $vis static $name: $crate::Table<$crate::Untyped> = $crate::__private::TableFields::declare_untyped(
            $crate::__fields!(TableFields {} $($fields)*),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::DeclaredTable($name.info()));
        $crate::table! { $($rest)* }
    };
    ($($other:tt)*) => {
        compile_error!(
            "expected a doc comment, then `pub static NAME: TYPE = { config: \"...\", engines: [ENGINE] };`"
        );
    };
}

/// Records a flag that is gone. Whoever still sets it gets the note, and no other
/// declaration can take its id or variable. `env` may be left out.
///
/// ```
/// # use jarvis_registry::{Engine, removed_flag};
/// # static MAIN: Engine = Engine::new("main");
/// removed_flag!(id: "tabs", env: "ACME_TABS", engines: [MAIN], note: "tabs are always on now");
/// ```
#[macro_export]
macro_rules! removed_flag {
    ($($fields:tt)*) => {
        const _: () = {
            static REMOVED: $crate::__private::RemovedFlag = $crate::__private::RemovedFlagFields::declare(
                $crate::__fields!(RemovedFlagFields {} $($fields)*),
                $crate::__private::Site { file: file!(), line: line!() },
            );
            $crate::__private::inventory::submit!($crate::__private::Declared::RemovedFlag(&REMOVED));
        };
    };
}

/// Turns `name: value` pairs into a struct literal, so that rustc itself reports a field that is
/// misspelt, repeated or of the wrong type.
#[doc(hidden)]
#[macro_export]
macro_rules! __fields {
    ($fields:ident { $($done:tt)* }) => {
        #[allow(clippy::needless_update)]
        $crate::__private::$fields { $($done)* ..$crate::__private::$fields::NONE }
    };
    ($fields:ident { $($done:tt)* } engines: [$($engine:path),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* engines: Some(&[$(&$engine),*]), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } requires: [$($flag:path),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* requires: Some(&[$(&$flag),*]), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } stage: $word:ident $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* stage: Some($crate::__private::stages::$word), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } default: [$($item:expr),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* default: Some(&(&[$($item),*] as &[&str])), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } default: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* default: Some(&$value), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } prerequisite: $value:path $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* prerequisite: Some(&$value), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } needs_flag: $value:path $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* needs_flag: Some(&$value), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } needs_setting: $value:path $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* needs_setting: Some($value.info()), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } fallback: $value:path $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* fallback: Some($value.info()), } $($($rest)*)?)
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
