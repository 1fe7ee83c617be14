//! Feature flags, typed settings and config tables for a command-line tool.
//!
//! Each part of a program declares its flags beside its own code. A [`Registry`] collects them,
//! resolves them from an ordered list of [`Source`]s, says why each value is what it is, and
//! starts the [`logs`].
//!
//! ```
//! use jarvis_registry::{Engine, Host, Registry, Source, flag};
//!
//! static MAIN: Engine = Engine::new("main");
//! static HOST: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme");
//!
//! flag! {
//!     /// Renders pages on the graphics card.
//!     pub static FAST_RENDER = {
//!         id: "fast-render",
//!         title: "Fast rendering",
//!         env: "ACME_FAST_RENDER",
//!         default: false,
//!         engines: [MAIN],
//!     };
//! }
//!
//! // A program calls `Registry::load(&HOST)`; the builder reads only what it is given.
//! let registry = Registry::builder(&HOST).variable("ACME_FAST_RENDER", "on").build()?;
//! assert!(registry.enabled(&FAST_RENDER));
//! assert_eq!(registry.explain(&FAST_RENDER).unwrap().source(), Source::Env);
//! # Ok::<(), jarvis_registry::Diagnostic>(())
//! ```
//!
//! # Flags, settings and tables
//!
//! | Macro | Declares | Read it with |
//! |---|---|---|
//! | [`flag!`] | a feature that is on or off | [`Registry::enabled`] |
//! | [`setting!`] | one value with a type, such as a timeout or a URL | [`Registry::get`] |
//! | [`table!`] | a part of the config file, or all of it, as a serde type of yours | [`Registry::table`] |
//!
//! All three get their values from the same sources, such as an administrator's policy, a variable,
//! a project's file and the user's file. Each value can be explained, saved and locked.
//!
//! A [`Host`] describes your program, and chooses which sources it has. A [`Builder`] gives a
//! registry its inputs. A [`Snapshot`] holds every value at one moment. The crate `jarvis-flags`
//! has commands and a panel that you can add to your program.
//!
//! # Cargo features
//!
//! Only `logs` is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `logs` | the module `logs`, and the scanner that finds secrets by their shape. Without it, only declared secrets, credentials' names and a URL's password are masked |
//! | `watch` | `Registry::watch`, which reloads the values when a file changes |
//! | `proxy` | the module `proxy`, which chooses a proxy from `HTTPS_PROXY`, `NO_PROXY` and similar variables |
//! | `rollout` | roll-outs and kill switches from Unleash's rules, with a TLS client; it includes `logs` and `proxy` |
//!
//! # Design
//!
//! - A declaration only describes a flag or a setting, and a registry holds the values. There is no
//!   global registry, so code cannot read an unresolved value, and tests can run in parallel.
//! - A registry takes only the declarations that name one of its host's [`Engine`]s. The linker
//!   drops a crate that nothing mentions, so link a plugin with `use plugin as _;`.
//! - The crate prints nothing. It returns each warning and error as a [`Diagnostic`].

// Some helpers serve only the logs. The default build still reports what is really unused.
#![cfg_attr(not(feature = "logs"), allow(unused))]

// Each module uses only the modules that are declared before it; `tests/layout.rs` checks that.
mod redact;

mod text;

mod files;

mod model;

mod environment;

#[cfg(feature = "proxy")]
pub mod proxy;

mod toml;

mod typed;

mod declare;

mod load;

mod resolve;

mod explain;

mod doctor;

#[cfg(feature = "logs")]
pub mod logs;

mod live;

mod explore;

#[cfg(feature = "rollout")]
mod rollout;

pub use self::toml::ConfigValue;
/// A number of bytes, as the type of a setting.
pub use bytesize::ByteSize;
pub use declare::{
    Accepts, Catalog, CustomType, Declaration, Engine, FileKind, Flag, Host, Prerequisite,
    RuntimeFlag, Setting, SettingEnum, SettingInfo, SettingType, Stage, Table, TableInfo, TableKey,
    Unit, Untyped, ValueKind, assert_flags_match, assert_no_overdue_flags,
};
pub use environment::{Environment, VariableOrigin};
pub use explore::Exploration;
#[cfg(feature = "watch")]
pub use live::Watcher;
pub use live::{
    Builder, Change, CheckReport, Destination, Event, Registry, Saved, SavedValue, Subscription,
    TableChange, Toggle,
};
pub use load::{
    Layer, Overrides, Project, ProjectContents, RolloutDecision, RolloutFailure, RolloutStatus,
    VersionSource,
};
#[cfg(feature = "logs")]
pub use logs::Actor;
pub use model::{Diagnostic, Location, Problem, Severity, Source, Value};
pub use redact::Secret;
pub use resolve::{
    Explanation, FlagShare, KeyChange, KeyExplanation, Row, SettingExplanation, Simulation,
    Snapshot,
};
#[cfg(feature = "rollout")]
pub use rollout::{RefreshOptions, Refreshed, Refresher};

/// Checks text that a user wrote, and makes it safe to print.
///
/// The registry uses these functions for its own diagnostics. A host can use them in its
/// [checks](Host::check) and its commands.
///
/// ```
/// use jarvis_registry::user_text::{closest, masked_value, quoted};
///
/// assert_eq!(closest("sepai", ["dark", "sepia"]), Some("sepia"));
/// assert_eq!(quoted("two\nlines"), r"`two\nlines`");
/// assert_eq!(masked_value("https://kim:hunter2@example.com"), "https://kim:[REDACTED]@example.com");
/// ```
pub mod user_text {
    pub use crate::model::{closest, is_typo, leftover_quotes, unexpanded_variable};
    pub use crate::redact::{MASK, is_credential, masked_value};
    pub use crate::text::{
        ShellQuoting, needs_escape, parse_duration, printable, quoted, shell_word,
    };
}

/// Recognises repositories and git worktrees as the search for a [`Project`] does, for a host that
/// keeps other things for each repository.
pub mod repository {
    pub use crate::load::{Worktree, is_repository};
}

/// For the macros, and for Jarvis's workspace store, which saves files as the registry does.
/// It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::declare::{
        Declared, FlagFields, KeyForm, RemovedFlag, RemovedFlagFields, SettingFields, Site,
        TableFields, stages,
    };
    pub use crate::files::{FolderLock, create_private_folder, read_limited, replace};
}
