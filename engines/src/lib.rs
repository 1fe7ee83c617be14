//! The Jarvis Code host: its two engines, and a module for each domain's flags.
//!
//! ```
//! use jarvis_engines::{HOST, tower::TOWER};
//! use jarvis_registry::Registry;
//!
//! // Jarvis itself calls `Registry::load(&HOST)`.
//! let registry = Registry::builder(&HOST).variable("JARVIS_CODE_EXPERIMENTAL_FLAG", "1").build()?;
//! assert!(registry.enabled(&TOWER));
//! # Ok::<(), jarvis_registry::Diagnostic>(())
//! ```

pub mod auth;
pub mod model;
pub mod persistence;
pub mod search;
pub mod session;
pub mod subagent;
pub mod tools;
pub mod tower;

use jarvis_registry::{Engine, Host};

/// The default engine, `agent-core-v2`.
pub static V2: Engine = Engine::new("v2");

/// The earlier engine, `agent-core`.
pub static LEGACY: Engine = Engine::new("legacy").selected_by("JARVIS_CODE_LEGACY_FLAG");

/// Jarvis Code's names.
pub static HOST: Host = Host::new("jarvis-code", &[&V2, &LEGACY])
    .home("JARVIS_CODE_HOME", ".jarvis-code")
    .master_switch("JARVIS_CODE_EXPERIMENTAL_FLAG")
    .log_prefix("JARVIS_LOG");
