//! How a change reaches a host that is already running.

mod events;
mod half_written;
pub mod toggles_and_subscribers;
mod watcher;
