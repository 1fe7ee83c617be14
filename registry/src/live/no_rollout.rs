//! Replaces `rollout/` when the cargo feature `rollout` is off. The functions here do nothing.

use crate::load::{Inputs, Layers};
use crate::model::Diagnostic;
use crate::resolve::Snapshot;

pub(super) fn context_warnings(_: &Snapshot) -> Vec<Diagnostic> {
    Vec::new()
}

#[derive(Default)]
pub(super) struct Rollouts {}

impl Rollouts {
    pub fn add_decisions(&self, _: &mut Inputs, _: &std::sync::Arc<Layers>) {}

    pub fn save_installation(&self) -> bool {
        false
    }

    pub fn record_changes(&self, _old: &Snapshot, _new: &Snapshot) {}
}
