//! Collects Jarvis's own checks for the `doctor` command. The registry checks the declared flags
//! and settings by itself.

mod agent_loop;
mod credentials;
mod models;
pub(crate) mod name_advice;
mod providers;

use std::collections::HashSet;

use jarvis_registry::{Diagnostic, Snapshot};

use crate::resolve::{headers, policy_rules, proxy, service};

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let findings = [
        models::check(snapshot),
        providers::check(snapshot),
        policy_rules::check(snapshot),
        service::check(snapshot),
        headers::check(snapshot),
        agent_loop::check(snapshot),
        proxy::check(snapshot.environment()),
    ];
    // Remove duplicates. For example, the default model is checked both as the model in use and as
    // one of the tables under `[models]`.
    let mut seen = HashSet::new();
    findings.into_iter().flatten().filter(|finding| seen.insert(finding.to_string())).collect()
}
