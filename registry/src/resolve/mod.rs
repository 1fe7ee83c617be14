//! Resolution: computing the value of every flag, setting and table, with the reasons for it. It is
//! a pure function of the declarations and of the sources, whose files have already been read.

mod check;
mod explanation;
mod json;
mod key_explanation;
mod key_trail;
mod last_valid;
mod relevance;
mod resolver;
mod setting_explanation;
mod snapshot;
mod table_keys;
mod tables;
mod trail;

pub use self::explanation::Explanation;
pub use self::json::{FlagRow, SettingRow};
pub use self::key_explanation::KeyExplanation;
#[cfg(feature = "rollout")]
pub(crate) use self::resolver::resolve_early;
pub(crate) use self::resolver::{resolve, resolve_session};
pub use self::setting_explanation::SettingExplanation;
pub use self::snapshot::Snapshot;
pub use self::table_keys::TableLeaf;
pub(crate) use self::tables::TableState;
