//! Tables: the merge of every layer at one key, which a host reads as its own serde type or untyped.

mod collection;
mod declaration;
mod deserializer;
mod error;
mod key;
mod merge;
mod probe;
mod rules;
mod shape;
mod table_key;
mod unread;
mod values;
mod variables;

pub(crate) use self::collection::Tables;
pub(crate) use self::declaration::TypedValue;
pub use self::declaration::{DeclaredTable, Table, TableFields, TableInfo, Untyped};
pub(crate) use self::merge::{Merged, Part};
pub(crate) use self::table_key::TableKey;
pub(crate) use self::unread::UnreadKey;
pub(crate) use self::values::{for_each_leaf, nested, retain_leaves};
