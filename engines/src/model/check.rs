//! Mistakes in `default_model` and in the models' tables.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Severity, Snapshot};

use super::{ModelSource, choose, configured};
use crate::tables::CONFIG;
use crate::{credentials, table_names};

/// These say which model it is and where, so `overrides` cannot change them.
const FIXED_KEYS: [&str; 6] = ["provider", "model", "name", "protocol", "base_url", "api_key"];

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = default_model(snapshot);
    for (alias, table) in
        snapshot.merged(&CONFIG).get("models").into_iter().flat_map(ConfigValue::entries)
    {
        found.extend(table_names::split_names("models", alias, table));
        found.extend(credentials::check_table(table));
        found.extend(configured::model(snapshot, alias, ModelSource::Argument).diagnostics);
        found.extend(FIXED_KEYS.into_iter().filter_map(|key| {
            let value = table.get("overrides")?.get(key)?;
            let warning = Diagnostic::warning(
                Problem::UnknownName,
                format!("`{key}` is ignored under `overrides`"),
            );
            Some(warning.at(value.location()).with_fix("move it to the model's own table"))
        }));
    }
    found
}

fn default_model(snapshot: &Snapshot) -> Vec<Diagnostic> {
    match (choose(snapshot, None), snapshot.merged(&CONFIG).get("default_model")) {
        (Ok(model), Some(default)) if model.alias.is_none() => {
            let note = Diagnostic::note(
                Problem::Overridden,
                "`default_model` is hidden by JARVIS_MODEL_NAME",
            );
            vec![note.at(default.location())]
        }
        (Ok(model), _) => {
            // A login will add the models to a file that has none.
            let has_models = snapshot.merged(&CONFIG).get("models").is_some();
            let severity = if has_models { Severity::Warning } else { Severity::Note };
            model.diagnostics.into_iter().map(|finding| finding.with_severity(severity)).collect()
        }
        _ => Vec::new(),
    }
}
