//! Finds mistakes in `default_model` and in the tables under `[models]`.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Severity, Snapshot};

use crate::doctor::{credentials, providers};
use crate::domains::tables::CONFIG;
use crate::resolve::model::{ModelSource, choose, configured};
use crate::resolve::table_names;

/// These keys identify a model and its server, so the model's `overrides` table cannot change them.
const NON_OVERRIDABLE_KEYS: [&str; 6] =
    ["provider", "model", "name", "protocol", "base_url", "api_key"];

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = check_default_model(snapshot);
    for (alias, table) in
        snapshot.merged(&CONFIG).get("models").into_iter().flat_map(ConfigValue::entries)
    {
        findings.extend(table_names::split_name_warnings("models", alias, table));
        findings.extend(credentials::check_table(table));
        if !has_only_its_providers_endpoint(snapshot, table) {
            match configured::model(snapshot, alias, ModelSource::Argument) {
                Ok(model) => findings.extend(model.diagnostics),
                // This is only a warning, because the other models still work.
                Err(error) => findings.push(error.with_severity(Severity::Warning)),
            }
        }
        let Some(overrides) = table.get("overrides") else { continue };
        for key in NON_OVERRIDABLE_KEYS {
            if let Some(value) = overrides.get(key) {
                let message = format!("`{key}` is ignored under `overrides`");
                let warning = Diagnostic::warning(Problem::UnknownName, message);
                findings.push(
                    warning.at(value.location()).with_fix("move it to the model's own table"),
                );
            }
        }
    }
    findings
}

/// Whether the model adds nothing to a provider that exists. That provider is checked once, and not
/// again for each of its many models.
fn has_only_its_providers_endpoint(snapshot: &Snapshot, model: ConfigValue<'_>) -> bool {
    let provider =
        || snapshot.merged(&CONFIG).get("providers")?.get(model.get("provider")?.text()?);
    provider().is_some()
        && model.ignored_entries().next().is_none()
        && ["protocol", "base_url", "api_key"].iter().all(|key| model.get(key).is_none())
}

fn check_default_model(snapshot: &Snapshot) -> Vec<Diagnostic> {
    match (choose(snapshot, None), snapshot.merged(&CONFIG).get("default_model")) {
        // An alias is the name of a table under `[models]`. The only model without an alias is the
        // model that the `JARVIS_MODEL_*` environment variables define.
        (Ok(model), Some(default_model)) if model.alias.is_none() => {
            let note = Diagnostic::note(
                Problem::Overridden,
                "`default_model` is hidden by JARVIS_MODEL_NAME",
            );
            vec![note.at(default_model.location())]
        }
        (Ok(model), _) => {
            // It is normal to have no `[models]` before the first login, because logging in adds
            // the models.
            let has_models = snapshot.merged(&CONFIG).get("models").is_some();
            let severity = if has_models { Severity::Warning } else { Severity::Note };
            let mut findings = Vec::from_iter(model.diagnostics.into_iter().map(|finding| {
                let severity = severity.min(finding.severity());
                finding.with_severity(severity)
            }));
            findings.extend(model.provider.and_then(|own| providers::missing_key(snapshot, &own)));
            findings
        }
        // A refused value is only a note elsewhere, but this one leaves the user without a model.
        (Err(refusal), _) if refusal.problem() == Problem::Overridden => {
            let message = "the chosen model cannot be used, since the policy rules it out";
            let warning = Diagnostic::warning(Problem::Conflict, message);
            let command = snapshot.catalog().host().command_line("resolve model");
            let fix = format!("choose another, or run `{command}` to see the rule");
            vec![warning.at(snapshot.config().location()).with_fix(fix)]
        }
        _ => Vec::new(),
    }
}
