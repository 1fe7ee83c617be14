//! Roll-outs and kill switches: a publisher's rules, and what they decide for this installation.
//!
//! Only `fetch` uses the network. Everything else reads the cache.

#[cfg(feature = "rollout")]
mod cache;
#[cfg(feature = "rollout")]
mod fetch;
#[cfg(feature = "rollout")]
mod installation;
#[cfg(feature = "rollout")]
mod load;
#[cfg(feature = "rollout")]
pub(crate) mod refresh;
#[cfg(feature = "rollout")]
mod rules;
#[cfg_attr(not(feature = "rollout"), allow(dead_code))]
mod status;

pub(crate) use self::status::HostContext;
pub use self::status::{RolloutDecision, RolloutFailure, RolloutStatus, VersionSource};
#[cfg(feature = "rollout")]
pub(crate) use self::{
    installation::FromFile,
    load::{Settings, load},
};
