//! Declared tables. A program declares a table of its configuration with `table!`, and then reads
//! the table as a whole. The library merges the table's values from all sources. The program reads
//! the result into its own serde type (a "typed" table), or key by key (an "untyped" table).

mod collection;
mod declaration;
mod deserializer;
mod error;
mod key;
mod limit;
mod lookup;
mod lost_secrets;
mod merge;
mod merger;
mod narrow;
mod pattern;
mod probe;
mod rules;
mod shape;
mod table_key;
mod unused;
mod validation;
mod values;
mod variables;

pub(crate) use self::collection::Tables;
pub(crate) use self::declaration::ErasedValue;
pub use self::declaration::{DeclaredTable, Table, TableFields, TableInfo, Untyped};
pub(crate) use self::key::{dotted, parse as parse_key};
pub(crate) use self::limit::{Allowed, RuleText, TableLimit, number_in};
pub(crate) use self::merge::{Merged, Part};
pub(crate) use self::narrow::{Narrowed, Refusal};
pub(crate) use self::pattern::{ANY_NAME, dotted_pattern};
pub(crate) use self::table_key::TableKey;
pub(crate) use self::unused::UnusedKey;
pub(crate) use self::values::{for_each_leaf, nested, retain_leaves};
