//! The diagnostic logs.

mod changes;
mod commands;
mod finding;
#[cfg(unix)]
mod forks;
mod format;
pub mod hosts;
pub mod options;
mod outages;
pub mod rotation;
mod secrets;
mod subscribers;
