//! Resolution: a pure function of the catalog and the open sources.

mod check;
mod explanation;
mod json;
mod key_trail;
mod relevance;
mod resolver;
mod setting_explanation;
mod snapshot;
mod table_keys;
mod tables;
mod trail;

pub use self::explanation::Explanation;
pub use self::json::{FlagRow, SettingRow};
#[cfg(feature = "rollout")]
pub(crate) use self::resolver::resolve_early;
pub(crate) use self::resolver::{resolve, resolve_session};
pub use self::setting_explanation::SettingExplanation;
pub use self::snapshot::Snapshot;
pub use self::table_keys::{KeyExplanation, TableLeaf};
pub(crate) use self::tables::TableState;
