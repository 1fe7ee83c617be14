//! Workspace variables.

mod commands;
#[cfg(unix)]
mod hooks;
mod panel;
#[cfg(unix)]
mod shells;
pub mod store;
