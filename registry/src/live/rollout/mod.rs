//! Connects a running registry to roll-out rules. The rules let the program's publisher turn flags
//! on or off remotely. When the cargo feature `rollout` is off, `no_rollout.rs` replaces this
//! folder.

mod check;
mod fetching;
mod refresher;
mod settings;

use std::sync::Arc;

pub use self::refresher::{RefreshOptions, Refresher};
pub(super) use self::settings::context_warnings;
use super::{Actor, Builder};
use crate::decisions::RolloutDecision;
use crate::load::{Inputs, Layers};
use crate::logs::OWN_TARGET;
use crate::resolve::Snapshot;
use crate::rollout::Client;

impl Builder {
    /// Sets the version that the rules see if the host has not recorded its own. This method is for
    /// a separate tool that shares the host's home folder.
    #[doc(hidden)]
    pub fn fallback_version(mut self, version: &'static str) -> Self {
        self.host_context.fallback_version = Some(version);
        self
    }

    /// Adds a property that roll-out rules can test. This property overrides a property of the same
    /// name in the config's `[rollout.context]`. Like the [version](Self::version), the property is
    /// recorded in the home folder.
    pub fn rollout_context(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.host_context.properties.insert(name.into(), value.into());
        self
    }
}

/// The roll-out state that a registry keeps between reloads.
#[derive(Default)]
pub(super) struct Rollouts {
    client: Client,
}

impl Rollouts {
    /// Uses the roll-out settings to find the cached rules, and adds the rules' decisions to
    /// `inputs`.
    pub fn add_decisions(&self, inputs: &mut Inputs, layers: &Arc<Layers>) {
        let Ok(home) = &inputs.options.home else { return };
        let mut warnings = Vec::new();
        let Some(settings) = settings::read(inputs, layers, &mut warnings) else { return };
        let mut status = self.client.load(settings, home, &inputs.catalog);
        status.warnings.append(&mut warnings);
        inputs.rollout = Some(Arc::new(status));
    }

    /// Saves the installation's id and the host's version, if they have changed. Returns true if
    /// saving changed the id or the warning about saving. The caller must then read the decisions
    /// again. The call may wait for the file lock on the home folder.
    pub fn save_installation(&self) -> bool {
        self.client.save_installation()
    }

    /// Logs each remote decision that changed, even if a stronger source overrides that decision.
    pub fn record_changes(&self, old: &Snapshot, new: &Snapshot) {
        let (Some(old_status), Some(new_status)) = (old.rollout(), new.rollout()) else { return };
        let rollout_and_killed = |decision: Option<&RolloutDecision>| match decision {
            Some(decision) => (decision.rollout, decision.killed == Some(true)),
            None => (None, false),
        };
        for flag in new.catalog().flags() {
            let (rollout, killed) = rollout_and_killed(new_status.decision(flag));
            if rollout_and_killed(old_status.decision(flag)) != (rollout, killed) {
                let (flag, from) = (flag.id(), new_status.url.as_deref());
                let Actor { program, user, pid } = Actor::current(new.environment());
                tracing::info!(target: OWN_TARGET, flag, rollout, killed, from, program, user, pid, "remote decision changed");
            }
        }
    }
}
