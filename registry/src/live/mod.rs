//! The running registry.
//!
//! | Part | Job |
//! |---|---|
//! | `builder/`, `registry` | `Builder` and `Registry`, which the host program uses directly |
//! | `check` | checking a single file before that file is deployed |
//! | `state/` | the current snapshots, how a change is published, and the order in which locks are taken |
//! | `saving/` | saving to the user's or a project's config file, and trusting projects |
//! | `events/`, `watch/` | telling subscribers of a change, and noticing when a file changes |
//! | `logs` | the methods that start and find the logs |

mod builder;
mod check;
mod events;
#[cfg(feature = "logs")]
mod logs;
mod registry;
mod saving;
mod state;
#[cfg(feature = "watch")]
mod watch;

pub use self::builder::Builder;
pub use self::check::CheckReport;
use self::events::Subscribers;
pub use self::events::{Change, Event, Subscription, TableChange};
pub use self::registry::Registry;
pub use self::saving::{Destination, Saved, SavedValue, Toggle};
#[cfg(feature = "watch")]
pub use self::watch::Watcher;
