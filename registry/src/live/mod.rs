//! The running registry.
//!
//! | Part | Job |
//! |---|---|
//! | `builder/`, `registry` | `Builder` and `Registry`, which the host program uses directly |
//! | `check` | checking a single file before that file is deployed |
//! | `state/` | the current snapshots, how a change is published, and the order in which locks are taken |
//! | `saving/` | saving to the user's or a project's config file, and trusting projects |
//! | `events/`, `watch/` | telling subscribers of a change, and noticing when a file changes |
//! | `logging/` | starting the logs, logging the registry's own events, and collecting the secrets to mask |
//! | `rollout/` | fetching and applying roll-out rules, which let the program's publisher set flags remotely |

mod builder;
mod check;
mod events;
mod logging;
mod registry;
#[cfg_attr(not(feature = "rollout"), path = "no_rollout.rs")]
mod rollout;
mod saving;
mod state;
#[cfg(feature = "watch")]
mod watch;

pub use self::builder::Builder;
pub use self::check::CheckReport;
use self::events::Subscribers;
pub use self::events::{Change, Event, KeyChange, Subscription, TableChange};
pub use self::logging::Actor;
use self::logging::record;
pub use self::registry::Registry;
#[cfg(feature = "rollout")]
pub use self::rollout::{RefreshOptions, Refresher};
pub use self::saving::{Destination, Saved, SavedValue, Toggle};
#[cfg(feature = "watch")]
pub use self::watch::Watcher;
