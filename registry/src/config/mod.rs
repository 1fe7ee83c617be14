//! config.toml: reading it as people write it, and changing one entry at a time.

mod document;
mod edit;
pub(crate) mod experimental;
mod splice;
mod store;
mod value;

pub(crate) use document::{Document, Item, Value};
pub use edit::Toggle;
pub(crate) use store::Store;
pub use value::ConfigValue;
