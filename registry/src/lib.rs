//! A feature-flag registry for a command-line tool to embed.
//!
//! Each part of a program declares its flags beside its own code. A [`Registry`] collects them,
//! resolves them from the environment and config.toml, says why each value is what it is, and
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
//! # Design
//!
//! - Handles hold metadata and a registry holds values. With no global registry, nothing can be
//!   read before it is resolved, and tests run in parallel.
//! - A catalog belongs to a [`Host`], and takes the declarations that name one of its engines.
//!   The linker drops a crate that nothing mentions, so link a plugin with `use plugin as _;`.
//! - Problems are data. The crate prints nothing, and returns [`Diagnostic`]s.

mod builder;
mod catalog;
mod check;
mod clashes;
mod config;
mod diagnostic;
mod environment;
mod explanation;
mod files;
mod flag;
mod host;
mod layer;
mod lifecycle;
mod location;
pub mod logs;
mod macros;
mod names;
mod redact;
mod registry;
mod resolve;
mod secret;
mod setting;
mod snapshot;
mod subscribers;
mod text;
#[cfg(feature = "watch")]
mod watch;

pub use builder::Builder;
pub use catalog::Catalog;
pub use config::{ConfigValue, Toggle};
pub use diagnostic::{Diagnostic, Problem, Severity};
pub use environment::Environment;
pub use explanation::Explanation;
pub use flag::Flag;
pub use host::{Engine, Host, Prerequisite};
pub use layer::{Layer, Source};
pub use lifecycle::assert_no_overdue_flags;
pub use location::Location;
pub use registry::{Registry, Saved};
pub use secret::Secret;
pub use setting::{Accepts, Setting, SettingExplanation, SettingInfo, SettingType, Value};
pub use snapshot::Snapshot;
pub use subscribers::{Change, Subscription};
#[cfg(feature = "watch")]
pub use watch::Watcher;

/// For the macros and this project's other crates. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::catalog::Declared;
    pub use crate::files::{
        FolderLock, Obstacle, create_private_folder, follow_links, is_mount_point, read_limited,
        replace,
    };
    pub use crate::flag::{FlagFields, Site};
    pub use crate::lifecycle::{Tombstone, TombstoneFields};
    pub use crate::names::{closest, folded, is_slip, is_variable};
    pub use crate::redact::{MASK, is_credential, masked_value};
    pub use crate::setting::SettingFields;
    pub use crate::text::{needs_escape, printable, quoted};
}
