//! The `doctor` command.

mod findings;
mod keys;
mod values;
