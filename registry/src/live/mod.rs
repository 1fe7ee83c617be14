//! The running registry: building it, changing it, and hearing of its changes.

mod actor;
mod builder;
mod event;
mod logging;
mod published;
mod record;
#[cfg(feature = "rollout")]
mod refresher;
mod registry;
#[cfg(feature = "rollout")]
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
#[cfg(feature = "rollout")]
pub use self::refresher::Refresher;
pub use self::registry::Registry;
pub use self::saving::Saved;
pub use self::saving_settings::SavedValue;
pub(crate) use self::subscribers::Subscribers;
pub use self::subscribers::Subscription;
#[cfg(feature = "watch")]
pub use self::watch::Watcher;
