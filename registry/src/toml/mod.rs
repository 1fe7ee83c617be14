//! Reads TOML config files, and changes single keys in those files without disturbing the rest of
//! the text.

mod comments;
mod document;
mod edit;
mod file;
mod key;
mod limits;
mod splice;
mod store;
mod table;
mod to_toml;
mod tree;
mod value;

pub(crate) use self::document::{Document, Item, Node};
pub(crate) use self::edit::{Edit, NewValue, OnTable, apply};
pub(crate) use self::file::{ConfigFile, Save, link_to_nothing, save};
pub(crate) use self::key::{MAX_NAMES, parse_key};
pub(crate) use self::store::{EditFn, Store};
pub(crate) use self::table::Table;
pub(crate) use self::to_toml::string_to_toml;
pub(crate) use self::tree::{for_each_leaf, list_of_tables_fix, nested, retain_leaves};
pub use self::value::ConfigValue;
