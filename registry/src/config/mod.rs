//! Reads TOML config files, and changes single keys in those files without disturbing the rest of
//! the text.

mod comments;
mod document;
mod edit;
mod file;
mod limits;
mod manifest;
mod origin;
mod splice;
mod store;
mod table;
mod to_toml;
mod typed;
mod value;

pub(crate) use self::document::{Document, Item, Node};
pub use self::edit::Toggle;
pub(crate) use self::edit::{Edit, apply};
pub(crate) use self::file::{ConfigFile, Save, link_to_nothing, save};
pub(crate) use self::manifest::{read_checked_manifests, read_manifests};
pub(crate) use self::origin::{Origin, Place};
pub(crate) use self::store::{EditFn, Store};
pub(crate) use self::table::Table;
pub(crate) use self::to_toml::{key_to_toml, string_to_toml};
pub use self::value::ConfigValue;
