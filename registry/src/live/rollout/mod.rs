//! A running registry's roll-outs. `no_rollout.rs` takes this folder's place without the cargo feature.

mod check;
mod fetching;
mod refresher;
mod settings;

use std::sync::Arc;

pub use self::refresher::{RefreshOptions, Refresher};
pub(super) use self::settings::context_warnings;
use super::{Actor, Builder};
use crate::decisions::RolloutDecision;
use crate::logs::OWN_TARGET;
use crate::resolve::Snapshot;
use crate::rollout::Client;
use crate::source::{Inputs, SourceReader, Sources};

impl Builder {
    /// For a tool beside the host: the version to use if no host has recorded one.
    #[doc(hidden)]
    pub fn fallback_version(mut self, version: &'static str) -> Self {
        self.host_context.fallback_version = Some(version);
        self
    }

    /// Adds a property for roll-out rules to test. It beats one of `[rollout.context]`, and is
    /// recorded with the [version](Self::version).
    pub fn rollout_context(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.host_context.properties.insert(name.into(), value.into());
        self
    }
}

#[derive(Default)]
pub(super) struct Rollouts {
    client: Client,
}

impl Rollouts {
    /// Reads the cache that the settings lead to.
    pub fn add_decisions(&self, inputs: &mut Inputs, sources: &mut Sources) {
        let Ok(home) = &inputs.options.home else { return };
        let mut warnings = Vec::new();
        let Some(settings) = settings::read(inputs, sources, &mut warnings) else { return };
        let mut status = self.client.load(settings, home, &inputs.catalog);
        status.warnings.append(&mut warnings);
        inputs.rollout = Some(Arc::new(status));
        sources.rollout = Arc::new(SourceReader::open(inputs, None));
    }

    /// Returns whether the decisions must be read again. It may wait for the home's lock.
    pub fn save_installation(&self) -> bool {
        self.client.save_installation()
    }

    /// Logs each decision that changed, even where a stronger source hides it.
    pub fn record_changes(&self, old: &Snapshot, new: &Snapshot) {
        let (Some(before), Some(now)) = (old.rollout(), new.rollout()) else { return };
        let values = |decision: Option<&RolloutDecision>| match decision {
            Some(decision) => (decision.rollout, decision.killed == Some(true)),
            None => (None, false),
        };
        for flag in new.catalog().flags() {
            let (rollout, killed) = values(now.decision(flag));
            if values(before.decision(flag)) != (rollout, killed) {
                let (flag, from) = (flag.id(), now.url.as_deref());
                let Actor { program, user, pid } = Actor::current(new.environment());
                tracing::info!(target: OWN_TARGET, flag, rollout, killed, from, program, user, pid, "remote decision changed");
            }
        }
    }
}
