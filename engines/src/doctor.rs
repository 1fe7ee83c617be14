//! What `doctor` checks beyond the declarations.

use std::collections::HashSet;

use jarvis_registry::{Diagnostic, Snapshot};

use crate::{agent_loop, headers, model, policy_rules, provider, proxy, service};

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let findings = [
        model::check(snapshot),
        provider::check(snapshot),
        policy_rules::check(snapshot),
        service::check(snapshot),
        headers::check(snapshot),
        agent_loop::check(snapshot),
        proxy::check(snapshot.environment()),
    ];
    // The default model is checked twice: as the one in use, and as one of the tables.
    let mut seen = HashSet::new();
    findings.into_iter().flatten().filter(|finding| seen.insert(finding.to_string())).collect()
}
