//! [`Publisher`]: what the registry needs from roll-outs. Only a host that has them links their code.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::{Simulation, Snapshot};
use crate::load::{Context, Inputs, Layers};
use crate::model::Diagnostic;

/// Follows the rules that the program's publisher serves.
pub(crate) trait Publisher: Any + Send + Sync {
    /// Finds the cached rules, and adds their decisions to `inputs`.
    fn add_decisions(&self, inputs: &mut Inputs, layers: &Arc<Layers>);

    /// Saves the installation's id and the host's version, if they have changed. Returns true if
    /// that changed the id or the warning about saving, and the decisions must be added again. The
    /// call may wait for the file lock on the home folder.
    fn save_installation(&self) -> bool;

    /// Logs each remote decision that changed, even if a stronger source overrides it.
    fn record_changes(&self, old: &Snapshot, new: &Snapshot);

    /// The warnings about `[rollout.context]`. A snapshot with a home already has them.
    fn context_warnings(&self, snapshot: &Snapshot) -> Vec<Diagnostic>;

    /// Checks the rules at `path` against the flags of `snapshot`, and simulates them on installations
    /// that have the properties in `context`.
    #[cfg_attr(not(feature = "rollout"), allow(dead_code))]
    fn check_rules(
        &self,
        snapshot: &Snapshot,
        path: &Path,
        context: Context,
    ) -> Result<(Vec<Diagnostic>, Option<Simulation>), Diagnostic>;
}
