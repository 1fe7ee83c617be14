//! Replaces `rollout/` when the cargo feature `rollout` is off. The functions here do nothing.

use crate::report::Diagnostic;
use crate::resolve::Snapshot;
use crate::source::{Inputs, Sources};

pub(super) fn context_warnings(_: &Snapshot) -> Vec<Diagnostic> {
    Vec::new()
}

#[derive(Default)]
pub(super) struct Rollouts {}

impl Rollouts {
    pub fn add_decisions(&self, _: &mut Inputs, _: &mut Sources) {}

    pub fn save_installation(&self) -> bool {
        false
    }

    pub fn record_changes(&self, _old: &Snapshot, _new: &Snapshot) {}
}
