//! Fetching, caching and evaluating a publisher's rules. It is all behind the cargo feature `rollout`.
//!
//! Only `fetch` uses the network. Everything else reads the cache.

mod attempts;
mod cache;
mod check;
mod client;
mod decider;
mod features;
mod fetch;
mod installation;
mod kept;
mod refresh;
mod results;
mod rules;
mod time;
mod version;

pub(crate) use self::check::{Audience, check_file, made_up_context};
pub(crate) use self::client::{Client, Settings, SourceSettings};
pub(crate) use self::installation::{FileName, FromFile};
pub(crate) use self::refresh::Attempt;
pub use self::refresh::Refreshed;
