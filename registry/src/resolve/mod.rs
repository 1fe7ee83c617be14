//! Resolution: working out the value of every flag, setting and table, with the reasons for it. It
//! is a pure function of the declarations and of what was loaded.
//!
//! Each source adds [`Row`]s for a key, and `decide` applies the policy's rules and picks the winner.
//! A table is merged key by key, and asks the same `decide`.

mod advice;
mod changes;
mod decide;
mod endpoints;
mod engine;
mod entry_names;
mod explanation;
mod flag;
mod permission;
mod publisher;
mod resolver;
mod review;
mod row;
mod simulation;
mod snapshot;
mod sources;
mod tables;

pub(crate) use self::advice::{Step, kill_reason, overridden};
pub use self::changes::KeyChange;
pub(crate) use self::engine::RunningEngine;
pub(crate) use self::entry_names::EntryName;
pub use self::explanation::{KeyExplanation, SettingExplanation};
pub use self::flag::Explanation;
pub(crate) use self::publisher::Publisher;
#[cfg(feature = "rollout")]
pub(crate) use self::resolver::resolve_early;
pub(crate) use self::resolver::{resolve, resolve_session};
pub use self::row::Row;
pub(crate) use self::row::{Reason, Status, own_choice, winner};
pub use self::simulation::{FlagShare, Simulation};
pub use self::snapshot::Snapshot;
pub(crate) use self::tables::TableState;
