//! The running registry: building it, changing it, and hearing of its changes.

mod actor;
mod builder;
mod event;
mod logging;
mod published;
mod record;
mod registry;
#[cfg_attr(not(feature = "rollout"), path = "no_rollout.rs")]
mod rollout;
mod saving;
mod saving_settings;
mod secrets;
mod shared;
mod subscribers;
#[cfg(feature = "watch")]
mod watch;

pub use self::actor::Actor;
pub use self::builder::Builder;
pub use self::event::{Change, Event};
pub use self::registry::Registry;
#[cfg(feature = "rollout")]
pub use self::rollout::{RefreshOptions, Refresher};
pub use self::saving::Saved;
pub use self::saving_settings::SavedValue;
pub(crate) use self::subscribers::Subscribers;
pub use self::subscribers::Subscription;
#[cfg(feature = "watch")]
pub use self::watch::Watcher;
