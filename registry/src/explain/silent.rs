//! Which rows an explanation for people leaves out.

use crate::model::Source;
use crate::resolve::{Reason, Row, Status};

impl Row {
    /// Whether the source has nothing to say: it sets no value, and nothing stands in its way.
    pub fn is_silent(&self) -> bool {
        if !matches!(self.status, Status::Unset) {
            return false;
        }
        match &self.reason {
            Reason::Remote(status, flag, _) if self.source == Source::Rollout => {
                let is_broken = status.decision(flag).is_some_and(|it| !it.broken.is_empty());
                !(status.paused || status.kills_only || is_broken)
            }
            Reason::Given
            | Reason::Engine(..)
            | Reason::Prerequisite(_)
            | Reason::NeedsFlag(_)
            | Reason::NeedsSetting(_)
            | Reason::Requires(..)
            | Reason::Implies(_)
            | Reason::ImpliedBy(_)
            | Reason::Listed
            | Reason::MasterSwitch(_)
            | Reason::Stage(_)
            | Reason::Remote(..)
            | Reason::Fallback(_) => true,
            _ => false,
        }
    }
}
