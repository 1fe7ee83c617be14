//! Fetching, caching and evaluating roll-out rules. A program's publisher serves the rules to turn
//! flags on gradually, or to force a flag off with a kill switch. The module needs the cargo
//! feature `rollout`.
//!
//! Only the module `fetch` uses the network. Start-up reads the rules from the cache.

mod attempts;
mod cache;
mod check;
mod client;
mod decider;
mod fetch;
mod installation;
mod last_good;
mod loaded;
mod names;
mod reader;
mod refresh;
mod results;
mod rules;
mod time;
mod version;

pub(crate) use self::check::{Audience, check_file, made_up_context};
pub(crate) use self::client::{Client, Settings};
pub(crate) use self::refresh::Attempt;
pub use self::refresh::Refreshed;
