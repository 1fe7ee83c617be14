//! The commands and panels of the flag registry, for a host to embed.
//!
//! They run inside the host's own binary, because only there can `inventory` find the flags and
//! settings that the host declares.
//!
//! ```
//! use clap::Parser;
//! use jarvis_registry::{Engine, Host};
//!
//! static MAIN: Engine = Engine::new("main");
//! static HOST: Host = Host::new("acme", &[&MAIN]);
//!
//! #[derive(Parser)]
//! enum Acme {
//!     /// Show and change feature flags
//!     Flags(jarvis_flags::Commands),
//! }
//!
//! let Acme::Flags(commands) = Acme::parse_from(["acme", "flags", "list"]);
//! assert_eq!(commands.run(&HOST), std::process::ExitCode::SUCCESS);
//! ```

mod commands;
mod completions;
mod console;
mod fit;
#[cfg(feature = "jarvis")]
#[doc(hidden)]
pub mod jarvis;
mod overrides;
pub mod panel;
mod table;
mod wording;

pub use commands::Commands;
pub use completions::Completions;
pub use fit::{fit_help, parse};
pub use overrides::OverrideArgs;
/// The version of `ratatui` that the panels are drawn with.
pub use ratatui;
