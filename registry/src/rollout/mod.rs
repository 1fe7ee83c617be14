//! Fetching, caching and evaluating roll-out rules. A program's publisher serves the rules to turn
//! flags on gradually, or to force a flag off with a kill switch. The module needs the cargo
//! feature `rollout`.
//!
//! Only the module `fetch` uses the network. Start-up reads the rules from the cache.
//!
//! | When | What happens |
//! |---|---|
//! | a fetch succeeds | the next is due in 15 minutes, give or take a tenth; the home's other processes see the result within a second |
//! | fetches fail | the waits are 15, 30 and then 60 minutes |
//! | an attempt is cut short, as by a crash | the next start tries again at once, up to three times |
//! | the process that is fetching is stopped | another takes over within 10 s |
//! | the home cannot be written | the process keeps the rules and its id in memory, warns once, and never waits; each start fetches |
//! | the cache is deleted or damaged | a running process keeps its rules, and a new one has none |
//! | `rollout.enabled` is not valid | the user may have refused, so nothing is fetched and only cached kills apply |
//! | a config file is broken | a running process goes on fetching with its last good settings |
//!
//! The kept rules are evaluated again at each attempt, and at a start with another id, context or
//! version. So a rule by date takes effect offline too.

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
