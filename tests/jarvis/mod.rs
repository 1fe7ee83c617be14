//! Jarvis's own flags and settings, and the values that it works out from them.

mod flags;
mod key_destinations;
mod layered_models;
mod models;
mod proxy;
mod resolve_command;
mod secrets;
mod settings;
