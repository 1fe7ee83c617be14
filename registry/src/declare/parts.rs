//! Which optional parts a host has, for the commands' help.

use super::Host;

#[doc(hidden)]
impl Host {
    pub fn has_policy(&self) -> bool {
        self.policy.is_some()
    }

    pub fn has_projects(&self) -> bool {
        self.project.is_some()
    }

    pub fn has_manifests(&self) -> bool {
        self.manifests.is_some()
    }

    pub fn has_rollout(&self) -> bool {
        self.rollout_prefix.is_some()
    }
}
