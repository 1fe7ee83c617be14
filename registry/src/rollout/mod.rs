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
mod fetching;
mod installation;
mod last_good;
mod loaded;
mod names;
mod options;
mod publisher;
mod reader;
mod refresh;
mod refresher;
mod results;
mod rules;
mod settings;
mod time;
mod version;

use self::client::Settings;
use self::refresh::Attempt;
pub use self::refresh::Refreshed;
pub use self::refresher::{RefreshOptions, Refresher};
use crate::load::Context;
use crate::redact::{MASK, is_credential, masked_value};

/// A copy of `context` that is safe to show.
fn masked_context(context: &Context) -> Context {
    let mask = |(name, value): (&String, &String)| {
        (name.clone(), if is_credential(name) { MASK.to_owned() } else { masked_value(value) })
    };
    context.iter().map(mask).collect()
}
