//! A model from its table under `[models]`.

use jarvis_registry::user_text::quoted;
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot, Source};

use super::{Model, ModelSource, effort, served_by};
use crate::policy_rules::fix_for_refused_entry;
use crate::ranking::{strongest_first, strongest_text};
use crate::table_names;
use crate::tables::CONFIG;

pub(super) fn model(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Model {
    let table = snapshot.merged(&CONFIG).get("models").and_then(|models| models.get(alias));
    let mut diagnostics = Vec::new();
    if table.is_none() {
        diagnostics.push(unknown_alias(snapshot, alias, source));
    }
    let provider = table.and_then(|table| served_by::provider(snapshot, table, &mut diagnostics));

    let own = |key| table?.get(key);
    let id = strongest_text([own("name"), own("model")]).and_then(ConfigValue::text);
    // Within one source the override comes first, and then the model's own value.
    let values = |key| {
        let overridden = own("overrides").and_then(|overrides| overrides.get(key));
        strongest_first([overridden, own(key)]).into_iter()
    };
    let text = |key| values(key).find_map(ConfigValue::text);
    let mut size = |key| {
        for value in values(key) {
            match value.integer() {
                Some(size) => return Some(size),
                // A policy's values have been checked, so this one is blank.
                None if value.source().is_lock() => {}
                None => diagnostics.push(invalid_size(key, value)),
            }
        }
        None
    };
    let (max_context_size, max_output_size) = (size("max_context_size"), size("max_output_size"));
    let capabilities = values("capabilities").take(1).flat_map(ConfigValue::items);
    let effort = effort::for_configured(snapshot, values("support_efforts").next());
    let default_effort = values("default_effort")
        .filter(|&value| effort::is_allowed_default(snapshot, value))
        .find_map(ConfigValue::text);
    Model {
        source,
        alias: Some(alias.to_owned()),
        model: id.map(str::to_owned),
        display_name: text("display_name").or(id).map(str::to_owned),
        provider,
        max_context_size,
        capabilities: capabilities.filter_map(ConfigValue::text).map(str::to_owned).collect(),
        max_output_size,
        reasoning_key: text("reasoning_key").map(str::to_owned),
        thinking_effort: effort.or(default_effort.map(str::to_owned)),
        adaptive_thinking: values("adaptive_thinking").find_map(ConfigValue::boolean),
        diagnostics,
    }
}

fn invalid_size(key: &str, value: ConfigValue<'_>) -> Diagnostic {
    Diagnostic::warning(Problem::InvalidValue, format!("`{key}` is not valid, so it is ignored"))
        .at(value.location())
        .with_fix("set it to a number of tokens, in digits")
}

fn unknown_alias(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Diagnostic {
    let config = snapshot.merged(&CONFIG);
    if let Some(warning) = table_names::split_name(config, "models", alias) {
        return warning;
    }
    // A diagnostic never quotes a value from a file.
    let (name, place) = match config.get("default_model") {
        _ if source == ModelSource::Argument => (quoted(alias), config),
        Some(default) if default.source() != Source::Config => {
            ("`default_model`".to_owned(), default)
        }
        _ => ("`default_model`".to_owned(), config),
    };
    let fix = fix_for_refused_entry(snapshot, "models", alias);
    Diagnostic::warning(Problem::UnknownName, format!("{name} matches no table under [models]"))
        .at(place.location())
        .with_fix(fix.as_deref().unwrap_or("correct the alias, or add its table"))
}
