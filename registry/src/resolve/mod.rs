//! Resolution: computing the value of every flag, setting and table, with the reasons for each
//! value. Resolution is a pure function of the declarations and the sources. The sources have
//! already read their files.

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
