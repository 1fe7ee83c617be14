//! Reads a model from its table under `[models]`.

use jarvis_registry::user_text::quoted;
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot};

use super::{Model, ModelSource, model_provider};
use crate::domains::tables::CONFIG;
use crate::resolve::keys::fix_for_refused_entry;
use crate::resolve::table_names;

pub(crate) fn model(
    snapshot: &Snapshot,
    alias: &str,
    source: ModelSource,
) -> Result<Model, Diagnostic> {
    let table = snapshot.merged(&CONFIG).get("models").and_then(|models| models.get(alias));
    let mut diagnostics = Vec::new();
    let provider = match table {
        Some(table) => model_provider::provider(snapshot, alias, table, &mut diagnostics)?,
        None => {
            diagnostics.push(unknown_alias(snapshot, alias, source));
            None
        }
    };

    let entry = |key| table?.get(key);
    let text = |key| entry(key).and_then(ConfigValue::text);
    let size = |key| entry(key).and_then(ConfigValue::integer);
    let model_id = text("model");
    let capabilities = entry("capabilities").into_iter().flat_map(ConfigValue::items);
    Ok(Model {
        source,
        alias: Some(alias.to_owned()),
        model: model_id.map(str::to_owned),
        display_name: text("display_name").or(model_id).map(str::to_owned),
        provider,
        max_context_size: size("max_context_size"),
        capabilities: capabilities.filter_map(ConfigValue::text).map(str::to_owned).collect(),
        max_output_size: size("max_output_size"),
        reasoning_key: text("reasoning_key").map(str::to_owned),
        thinking_enabled: None,
        thinking_effort: text("default_effort").map(str::to_owned),
        adaptive_thinking: entry("adaptive_thinking").and_then(ConfigValue::boolean),
        diagnostics,
    })
}

fn unknown_alias(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Diagnostic {
    let config = snapshot.merged(&CONFIG);
    if let Some(warning) = table_names::split_name_warning(config, "models", alias) {
        return warning;
    }
    // We quote the alias only if it comes from `-m`, because a diagnostic never quotes a value from
    // a file.
    let is_from_argument = source == ModelSource::Argument;
    let name = if is_from_argument { quoted(alias) } else { "`default_model`".to_owned() };
    let location = match config.get("default_model") {
        Some(default_model) if !is_from_argument => default_model.location(),
        _ => config.location(),
    };
    let fix = fix_for_refused_entry(snapshot, "models", alias)
        .or_else(|| table_names::similar_name(config, "models", alias));
    Diagnostic::warning(Problem::UnknownName, format!("{name} matches no table under [models]"))
        .at(location)
        .with_fix(fix.as_deref().unwrap_or("correct the alias, or add its table"))
}
