//! Declares the flags and settings of Jarvis Code, with one module for each area of the product.
//!
//! [`HOST`] describes Jarvis to the registry. Jarvis has two engines, [`V2`] and [`LEGACY`], which
//! are two implementations of its agent. Each flag and setting lists the engines that support it.
//!
//! ```
//! use jarvis_engines::{HOST, mcp, tower::TOWER};
//! use jarvis_registry::Registry;
//!
//! // Jarvis itself calls `Registry::load(&HOST)`.
//! let registry = Registry::builder(&HOST).flag(&TOWER, true).build()?;
//! assert!(registry.enabled(&TOWER));
//! assert_eq!(registry.get(&mcp::TOOL_TIMEOUT_MS), 60_000);
//! # Ok::<(), jarvis_registry::Diagnostic>(())
//! ```
//!
//! Some values are worked out from several environment variables and config keys. These functions
//! return such values, and never use the network: [`model::choose`], [`provider::named`],
//! [`service::search`], [`headers::for_request`], [`proxy::for_url`] and [`system::detect`].
//!
//! The module [`tables`] declares the config tables for providers, models and services. The module
//! [`workspace`] stores environment variables for one project.
//!
//! # Cargo features
//!
//! The only feature is `rollout`, which is off by default. With it, Jarvis's publisher can remotely
//! turn a flag on for some users, or turn it off.

mod address;
mod doctor;
mod domains;
mod resolve;
pub mod workspace;

use jarvis_registry::{Engine, Host};

pub use self::address::Address;
pub use self::domains::{
    agent_loop, auth, background, identity, image, mcp, persistence, plugins, search, server,
    session, subagent, tables, telemetry, tools, tower, tui, update,
};
pub use self::resolve::sourced::Sourced;
pub use self::resolve::{headers, provider, proxy, service};

/// The flag and the settings for models, and the choice of the model for a run.
pub mod model {
    pub use crate::domains::model::*;
    pub use crate::resolve::model::{Model, ModelSource, choose};
}

/// The user's editor, terminal, desktop and tools, as environment variables show them.
pub mod system {
    pub use crate::domains::system::SHELL_PATH;
    pub use crate::resolve::system::{GraphicalSession, System, detect};
}

/// The default engine, `agent-core-v2`.
pub static V2: Engine = Engine::new("v2");

/// The older engine, `agent-core`.
pub static LEGACY: Engine = Engine::new("legacy").selected_by("JARVIS_CODE_LEGACY_FLAG");

/// Describes Jarvis Code to the registry: its engines, files, environment variables and checks.
pub static HOST: Host = {
    let host = Host::new("jarvis-code", &[&V2, &LEGACY])
        .home("JARVIS_CODE_HOME", ".jarvis-code")
        .master_switch("JARVIS_CODE_EXPERIMENTAL_FLAG")
        .log_prefix("JARVIS_LOG")
        .log_table()
        .variable_prefix("JARVIS_")
        .policy("jarvis-code")
        .system_defaults()
        .drop_ins("config.d")
        .project(".jarvis-code")
        .manifests("flags.d", "JARVIS_CODE_EXPERIMENTAL_")
        .command("jarvis-flags")
        .variable_origins(workspace::origins::find)
        .name_advice(doctor::name_advice::for_unknown)
        .check(resolve::model::check_temporary)
        .doctor_check(doctor::check);
    #[cfg(feature = "rollout")]
    let host = host.rollout("JARVIS_ROLLOUT");
    host
};
