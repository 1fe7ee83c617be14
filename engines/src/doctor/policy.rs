//! Finds where a policy's list of models does not do what it seems to.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot};

use crate::domains::tables::CONFIG;
use crate::resolve::keys::{self, UNNAMED};

pub(super) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let Ok(default_model) = keys::explain(snapshot, &["default_model"]) else { return Vec::new() };
    if default_model.list_rule().is_none() {
        return Vec::new();
    }
    let models = snapshot.merged(&CONFIG).get("models").into_iter().flat_map(ConfigValue::entries);
    let mut findings = Vec::new();
    for (alias, table) in models.filter(|(_, table)| table.source().is_lock()) {
        let finding = if !default_model.allows(alias) {
            let message = "the rule for `default_model` does not list this model";
            Diagnostic::note(Problem::Conflict, message)
                .with_fix("list its alias there, if users may choose it")
        } else if has_free_endpoint(snapshot, alias) == Ok(true) {
            let message = "the rule for `default_model` lists this model, but users can send it to any server";
            Diagnostic::warning(Problem::Conflict, message)
                .with_fix("set its `provider` in the policy, and that provider's `base_url`")
        } else {
            continue;
        };
        findings.push(finding.at(table.location()));
    }
    findings
}

/// Whether no lock and no rule limits where the requests of the model `alias` go.
fn has_free_endpoint(snapshot: &Snapshot, alias: &str) -> Result<bool, Diagnostic> {
    let provider = keys::explain(snapshot, &["models", alias, "provider"])?;
    let name = provider.value().filter(|_| provider.is_locked()).map(|name| name.exposed());
    let url =
        keys::explain(snapshot, &["providers", name.as_deref().unwrap_or(UNNAMED), "base_url"])?;
    let is_held = keys::explain(snapshot, &["models", alias, "base_url"])?.is_locked()
        || url.is_locked()
        || url.rule().is_some()
        || (name.is_none() && provider.rule().is_some());
    Ok(!is_held)
}
