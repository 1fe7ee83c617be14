//! Connects a running registry to the rules.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::check::{Audience, check_file, made_up_context};
use super::client::Client;
use super::settings::{self, context_in};
use crate::live::{Builder, Registry};
use crate::load::{Context, Inputs, Layers, RolloutDecision};
use crate::logs::{Actor, OWN_TARGET};
use crate::model::Diagnostic;
use crate::resolve::{Publisher, Simulation, Snapshot};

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

impl Registry {
    /// Only a snapshot of a host with roll-outs has a target to fetch from, so find that first.
    pub(super) fn rollout_client(&self) -> &Client {
        let publisher = self.state.publisher.as_deref().map(|publisher| publisher as &dyn Any);
        let rollouts = publisher.and_then(|publisher| publisher.downcast_ref::<Rollouts>());
        &rollouts.expect("the host has roll-outs").client
    }
}

impl Publisher for Rollouts {
    fn add_decisions(&self, inputs: &mut Inputs, layers: &Arc<Layers>) {
        let Ok(home) = &inputs.options.home else { return };
        let mut warnings = Vec::new();
        let Some(settings) = settings::read(inputs, layers, &mut warnings) else { return };
        let mut status = self.client.load(settings, home, &inputs.catalog);
        status.warnings.append(&mut warnings);
        inputs.rollout = Some(Arc::new(status));
    }

    fn save_installation(&self) -> bool {
        self.client.save_installation()
    }

    fn record_changes(&self, old: &Snapshot, new: &Snapshot) {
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

    fn context_warnings(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        settings::read(&snapshot.inputs, &snapshot.layers, &mut warnings);
        warnings
    }

    fn check_rules(
        &self,
        snapshot: &Snapshot,
        path: &Path,
        context: Context,
    ) -> Result<(Vec<Diagnostic>, Option<Simulation>), Diagnostic> {
        let mut default_context = Context::new();
        // The weakest layer goes first, so that stronger layers overwrite its entries.
        for layer in Vec::from_iter(snapshot.layers()).into_iter().rev() {
            default_context.extend(context_in(layer, &mut Vec::new()));
        }
        let host_context = &snapshot.inputs.options.host_context;
        let audience = Audience {
            catalog: snapshot.catalog(),
            defaults: snapshot.flags.iter().map(|flag| flag.without_config().0).collect(),
            has_true_version: host_context.version.is_some() || context.contains_key("version"),
            context: made_up_context(
                snapshot.catalog().host(),
                default_context,
                host_context,
                context,
            )?,
        };
        Ok(check_file(path, &audience))
    }
}
