//! The running registry.
//!
//! | Part | Job |
//! |---|---|
//! | `builder`, `registry` | what a host calls |
//! | `check` | checking one file before it ships, apart from this machine's own |
//! | `state/` | the current snapshots, and how a change reaches them all; it has the order of the locks |
//! | `saving/` | changes to the user's file, to a project's and to its trust |
//! | `events/`, `watch` | telling subscribers of a change, and hearing of one on the disk |
//! | `logging/` | starting the logs, what the registry logs, and the secrets that the logs mask |
//! | `rollout/` | following a publisher's rules |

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
pub use self::saving::{Destination, Saved, SavedValue};
#[cfg(feature = "watch")]
pub use self::watch::Watcher;
