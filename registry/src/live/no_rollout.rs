//! Takes the place of `rollout/` without the cargo feature `rollout`.

use crate::resolve::Snapshot;
use crate::source::{Inputs, Sources};

#[derive(Default)]
pub(super) struct Rollouts {}

impl Rollouts {
    pub fn add_decisions(&self, _: &mut Inputs, _: &mut Sources) {}

    pub fn save_installation(&self) -> bool {
        false
    }

    pub fn record_changes(&self, _old: &Snapshot, _new: &Snapshot) {}
}
