//! How a change reaches a host that is already running.

mod events;
pub mod toggles_and_subscribers;
mod watcher;
