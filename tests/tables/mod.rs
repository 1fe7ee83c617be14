//! Tables that a host reads into its own serde types.

mod commands;
mod declared_keys;
mod merging;
mod properties;
