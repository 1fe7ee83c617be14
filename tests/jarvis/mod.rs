//! Jarvis's own flags and settings, and the values that it works out from them.

mod checked_keys;
mod flags;
mod key_destinations;
mod layered_models;
mod models;
mod proxy;
mod resolve_command;
mod secrets;
mod settings;
mod thinking;
