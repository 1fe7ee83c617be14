//! Collects Jarvis's own checks for the `doctor` command. The registry checks the declared flags
//! and settings by itself.

mod agent_loop;
mod credentials;
mod models;
pub(crate) mod name_advice;
mod policy;
mod providers;

use std::collections::HashSet;

use jarvis_registry::{Diagnostic, Problem, Snapshot};

use crate::resolve::{headers, proxy, service};

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let findings = [
        models::check(snapshot),
        providers::check(snapshot),
        policy::check(snapshot),
        service::check(snapshot),
        headers::check(snapshot),
        agent_loop::check(snapshot),
        proxy::check(snapshot.environment()),
    ];
    // Remove duplicates. For example, the default model is checked both as the model in use and as
    // one of the tables under `[models]`.
    let mut seen = HashSet::new();
    // The registry has reported each value that is not valid.
    let place = |finding: &Diagnostic| match finding.problem() {
        Problem::InvalidValue => finding.location().map(ToString::to_string),
        _ => None,
    };
    let invalid_values: HashSet<_> = snapshot.diagnostics().iter().filter_map(place).collect();
    let is_new =
        |finding: &Diagnostic| place(finding).is_none_or(|own| !invalid_values.contains(&own));
    findings
        .into_iter()
        .flatten()
        .filter(is_new)
        .filter(|finding| seen.insert(finding.to_string()))
        .collect()
}
