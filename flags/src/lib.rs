//! The commands and panels of the flag registry, for a host to embed. A host is a program that uses
//! the registry.
//!
//! The commands run inside the host's own binary, because only there can the `inventory` crate find
//! the flags and settings that the host declares.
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
//!
//! | To | Use |
//! |---|---|
//! | let users list, explain and change flags, settings and the keys of tables | [`Commands`] |
//! | take `--enable`, `--disable` and `--set` for one run | [`OverrideArgs`] |
//! | print a completion script for a shell | [`Completions`] |
//! | hide from the help the commands that your host does not need | [`parse`] or [`hide_unused_commands`] |
//! | show the panel of flags in your own interface | [`panel`] |
//!
//! # Cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `rollout` | the commands `rollout` and `check rules`, and the registry's feature `rollout` |
//! | `jarvis` (default) | the `jarvis-flags` program for Jarvis Code, the panel of workspace variables, and everything that the `rollout` feature adds |
//!
//! Any other host should set `default-features = false`.

mod commands;
mod completions;
mod console;
mod fit;
mod help;
#[cfg(feature = "jarvis")]
#[doc(hidden)]
pub mod jarvis;
mod overrides;
pub mod panel;
mod table;
mod usage_errors;
mod wording;

pub use commands::Commands;
pub use completions::Completions;
pub use fit::{hide_unused_commands, parse};
pub use overrides::OverrideArgs;
/// The version of `ratatui` that the panels are drawn with.
pub use ratatui;
