//! Tables that a host reads into its own serde types.

mod commands;
mod merging;
mod properties;
