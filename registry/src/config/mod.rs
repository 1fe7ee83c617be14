//! config.toml: reading it as people write it, and changing one entry at a time.

mod document;
mod edit;
pub(crate) mod flags_table;
mod limits;
mod splice;
mod store;
mod table;
mod typed;
mod value;

pub(crate) use document::{Document, Item, Node};
pub use edit::Toggle;
pub(crate) use store::Store;
pub(crate) use table::Table;
pub use value::ConfigValue;
