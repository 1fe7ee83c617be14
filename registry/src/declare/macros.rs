//! The declaration macros.

/// Declares a flag. The flag belongs to every host that has one of the flag's engines.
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
/// The doc comment is the description that users see. The fields may come in any order. To compile
/// a flag conditionally, put the `#[cfg]` on the macro call. For a flag that is not known until run
/// time, see [`RuntimeFlag`](crate::RuntimeFlag) and [`Host::manifests`](crate::Host::manifests).
///
/// | Field | Required | Value |
/// |---|---|---|
/// | `id` | yes | The key under `[experimental]`: ASCII letters, digits, `-` and `_` |
/// | `default` | yes | `true` or `false` |
/// | `engines` | yes | The [`Engine`](crate::Engine)s that support the feature |
/// | `title` | | A short title for the panel and for messages. The default is the id |
/// | `env` | | The flag's own environment variable. If the flag has no variable, [`child_variables`](crate::Snapshot::child_variables) cannot pass the flag to a child process |
/// | `stage` | | `internal`, `experimental` (the default), `beta`, `stable` or `deprecated`: see [`Stage`](crate::Stage) |
/// | `requires` | | Other flags of the same host, as in `[OTHER]`. This flag is off while any of them is off. Turning this flag on does not turn them on |
/// | `implies` | | Like `requires`, but turning this flag on also turns them on, where nobody has chosen their values |
/// | `restart` | | `true` if a change takes effect only after the program restarts |
/// | `project` | | `false` if a project's config file may not set the flag |
/// | `remote` | | `true` if the program's publisher may turn the flag on or off with roll-out rules |
/// | `prerequisite` | | A [`Prerequisite`](crate::Prerequisite) that must be met for the flag to be on |
/// | `former_ids` | | Former ids, which keep working with a warning |
/// | `former_env` | | Former environment variables, which keep working with a warning; needs `env` |
/// | `since` | | The version that introduced the flag, as in `"1.4"` |
/// | `link` | | The address of a page about the feature, such as its tracking issue |
/// | `expires` | | The date by which the flag should be removed, as `"YYYY-MM-DD"`: see [`assert_no_overdue_flags`](crate::assert_no_overdue_flags) |
#[macro_export]
macro_rules! flag {
    ($($(#[doc = $doc:expr])* $vis:vis static $name:ident = { $($fields:tt)* };)+) => {$(
        $(#[doc = $doc])*
        $vis static $name: $crate::Flag = $crate::__private::FlagFields::declare(
            $crate::__fields!(FlagFields {} $($fields)*),
            Some(stringify!($name)),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::Declared::Flag(&$name));
    )+};
    ($($other:tt)*) => {
        compile_error!(
            "expected a doc comment, then `pub static NAME = { id: \"...\", env: \"...\", \
             default: false, engines: [ENGINE] };`"
        );
    };
}

/// Declares a typed setting. The setting belongs to every host that has one of the setting's
/// engines.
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
/// When several sources set a value, [`Source`](crate::Source) says which one wins. A blank value
/// counts as not set.
///
/// [`SettingType`](crate::SettingType) lists the supported types, which include durations, sizes,
/// paths and lists, and shows how to write a `default` for each. A host can add its own types with
/// [`SettingEnum`](crate::SettingEnum) or [`CustomType`](crate::CustomType). The type
/// `Option<Secret>` makes a setting secret.
///
/// If the host reads an environment variable directly, the variable needs no declaration. List the
/// variable in [`Host::own_variables`](crate::Host::own_variables), so that the `doctor` command
/// does not report it as unknown.
///
/// | Field | Required | Value |
/// |---|---|---|
/// | `env` | unless it has `config` | The environment variable. If the setting has no variable, messages and logs name the setting by its config key |
/// | `engines` | yes | The [`Engine`](crate::Engine)s that read the setting. While any other engine runs, the setting has its default |
/// | `default` | unless the type is an `Option` | The value to use when no source sets the setting |
/// | `accepts` | | An [`Accepts`](crate::Accepts), if not every value of the type is valid |
/// | `unit` | | The [`Unit`](crate::Unit) of a whole number. The `set` command then also accepts values such as `2m` or `10MB` |
/// | `config` | unless it has `env` | The dotted key in config.toml. If the setting has no key, the `set` command cannot save the setting |
/// | `fatal` | | `true` if an invalid value stops start-up; otherwise it is ignored with a warning |
/// | `project` | | `true` if a trusted project's config file may set the setting |
/// | `project_opt_out` | | `true` if a trusted project's config file may opt out but may not opt back in. This field is only for an [opt-out](crate::Accepts::OPT_OUT), and replaces `project` |
/// | `former_env` | | Former environment variables, which keep working with a warning; needs `env` |
/// | `also_env` | | Further environment variables that mean the same, and that count while `env` is not set; needs `env` |
/// | `limited_by` | | The key of another setting or of a table. A policy's rule on that key binds this setting too, unless the policy has a rule on this setting |
/// | `chooses_endpoint` | | `true` if the value decides which server gets a credential, as every [URL](crate::Accepts::URL) does. A rule then never puts another value in the place of one that it refuses |
/// | `stage` | | For a boolean that turns an unfinished feature on, its [`Stage`](crate::Stage). A policy's `stages` then bind it as they bind a flag |
/// | `former_config` | | Former config keys, which keep working with a warning. The key of a removed flag is allowed here |
/// | `needs_flag` | | A flag. This setting is read only while that flag is on |
/// | `needs_setting` | | Another setting. This setting is read only while the other setting has a value |
/// | `fallback` | | Another setting. If this setting is not set but the other one is, this setting takes the other's value |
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

/// Declares a table: a section of the config. The registry merges the table from every source, and
/// then deserializes it into a type of the host.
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
/// The type needs only `DeserializeOwned + Send + Sync`. Tables from different sources are merged
/// key by key. Arrays and single values are not merged: the source with the highest precedence
/// wins. An invalid value is never skipped: [`build`](crate::Builder::build) fails instead.
///
/// The type never receives the table of flags or this library's own tables. Nor does it receive the
/// keys and variables of declared settings.
///
/// Several fields take patterns. A pattern is a dotted key inside the table, in which `*` matches
/// any one name. A pattern may start with the table's own `config` key, but need not. If a pattern
/// matches a key, the pattern also covers every key nested inside that key.
///
/// | Field | Required | Value |
/// |---|---|---|
/// | `config` | yes | The dotted key in config.toml, or `""` for everything in the file that has no other declaration |
/// | `engines` | yes | [`Engine`](crate::Engine)s of the host that owns the table. The table is read under every engine of that host |
/// | `env_prefix` | | The prefix of the environment variables that set the table's keys. With `"ACME_"`, the variable `ACME_SYNC__RECORDS` sets `sync.records` |
/// | `project` | | Patterns of the keys that a trusted project may set. A project can never set a secret |
/// | `secrets` | | Patterns of the keys that are secrets. A key whose name looks like a credential is always a secret |
/// | `defined_by` | | Patterns of the keys that define an entry, such as a server's `command`. If a source changes such a key, the entry inherits nothing from sources of lower precedence. An entry that has none of these keys is left out |
/// | `schema` | | A function that returns the table's JSON Schema as text, for the `schema` command |
/// | `keys` | if the table has no type | A [`TableKey`](crate::TableKey) for each key, or a pair of its pattern and its [`ValueKind`](crate::ValueKind) |
///
/// A table may have no type, as in
/// `static PROVIDERS = { config: "providers", keys: [("*.url", ValueKind::Text)], .. }`. Read such
/// a table with [`Snapshot::merged`](crate::Snapshot::merged). The keys of an untyped table are not
/// case-sensitive. An invalid value stops start-up only if the value is in a policy.
///
/// # Merging a table that has a type
///
/// - Keys must match exactly, and blank text is kept. A source can replace a weaker one's key, but
///   only [`Overrides::unset`](crate::Overrides::unset) can remove it.
/// - Of two aliases of a field, or two variants of an enum, the stronger source's wins. Two aliases
///   in one file are an error. An alias is a key's only kind of former name.
/// - A single value converts when the type asks for another kind: `"20"` to a number, `"off"` to a
///   boolean. A boolean is never a number, and a date is text unless the type asks for the `toml`
///   crate's `Datetime`.
/// - The VALUE of `set`, or of a variable, is text where the type asks for text. Elsewhere it is
///   TOML if it can be. A variable's names match in any case, `_` matches `-`, and a map's new key
///   is taken in lower case.
/// - To add a `token` to an entry that a policy defines, a user repeats its `defined_by` keys. A
///   project may set such a key only if a `project` pattern names that very key.
/// - A value that a stronger source hides is not checked. When a reload brings an invalid value,
///   that file's last good version is merged.
///
/// The type's own defaults are not a source. `get` and `explain` cannot see them, and serde drops a
/// field's whole default once a source sets one key inside it. Give such a default with
/// [`Builder::defaults_text`](crate::Builder::defaults_text), and use
/// [`Builder::peek`](crate::Builder::peek) for a key that it depends on. To find the file that a
/// relative path is from, ask [`Snapshot::merged`](crate::Snapshot::merged).
///
/// With `schemars`, `schema` is `|| serde_json::to_string(&schemars::schema_for!(T)).unwrap()`.
/// Only its outermost `required` is removed, so an editor may ask for a key that another source
/// sets.
///
/// # Limits
///
/// A pattern that can match no key fails `build`, and so do two tables that overlap. In a command,
/// a flag's id wins over a table's key of the same name, unless the key is in quotes. `check` finds
/// only the first invalid value.
///
/// Under `flatten`, and in an untagged or internally tagged enum, serde hides the fields from the
/// library. There:
///
/// - Single values do not convert, and a variable matches a field with a `-` only if a file has
///   that key.
/// - Two aliases from different sources are an error, and a pattern must list each alias.
/// - An error names only the entry and its files.
/// - Only `doctor`, `set` and the check of a policy find a key that nothing reads. They are wrong
///   where a type swallows errors, as a flattened `Option` does.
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
        $crate::__private::inventory::submit!($crate::__private::Declared::Table($name.info()));
        $crate::table! { $($rest)* }
    };
    ($(#[doc = $doc:expr])* $vis:vis static $name:ident = { $($fields:tt)* }; $($rest:tt)*) => {
        $(#[doc = $doc])*
        $vis static $name: $crate::Table<$crate::Untyped> = $crate::__private::TableFields::declare_untyped(
            $crate::__fields!(TableFields {} $($fields)*),
            concat!($($doc, "\n"),*),
            $crate::__private::Site { file: file!(), line: line!() },
        );
        $crate::__private::inventory::submit!($crate::__private::Declared::Table($name.info()));
        $crate::table! { $($rest)* }
    };
    ($($other:tt)*) => {
        compile_error!(
            "expected a doc comment, then `pub static NAME: TYPE = { config: \"...\", engines: [ENGINE] };`"
        );
    };
}

/// Records a flag that has been removed, so that the files and scripts that name it keep working.
/// A user who still sets the flag gets a warning, and no other declaration may reuse its names.
///
/// ```
/// # use jarvis_registry::{Engine, removed_flag};
/// # static MAIN: Engine = Engine::new("main");
/// removed_flag!(id: "tabs", env: "ACME_TABS", engines: [MAIN], now: true, note: "tabs are standard");
/// ```
///
/// | Field | Required | Value |
/// |---|---|---|
/// | `id`, `engines` | yes | As in the flag's declaration |
/// | `note` | yes | What became of the feature. The warning shows it |
/// | `now` | | `true` if the feature has become standard. The commands `is-enabled` and `get` answer with it |
/// | `env`, `former_ids`, `former_env` | | As in the flag's declaration |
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
    ($fields:ident { $($done:tt)* } implies: [$($flag:path),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* implies: Some(&[$(&$flag),*]), } $($($rest)*)?)
    };
    ($fields:ident { $($done:tt)* } keys: [$($key:expr),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__fields!($fields { $($done)* keys: Some(const { &[$($crate::__private::KeyForm($key).declare()),*] }), } $($($rest)*)?)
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
