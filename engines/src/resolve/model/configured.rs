//! Reads a model from its table under `[models]`.

use jarvis_registry::user_text::quoted;
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot, Source};

use super::{Model, ModelSource, effort, model_provider};
use crate::domains::tables::CONFIG;
use crate::resolve::policy_rules::fix_for_refused_entry;
use crate::resolve::ranking::{strongest_first, strongest_text};
use crate::resolve::table_names;

pub(crate) fn model(
    snapshot: &Snapshot,
    alias: &str,
    source: ModelSource,
) -> Result<Model, Diagnostic> {
    let table = snapshot.merged(&CONFIG).get("models").and_then(|models| models.get(alias));
    let mut diagnostics = Vec::new();
    let provider = match table {
        Some(table) => model_provider::provider(snapshot, table, &mut diagnostics)?,
        None => {
            diagnostics.push(unknown_alias(snapshot, alias, source));
            None
        }
    };

    let entry = |key| table?.get(key);
    let model_id = strongest_text([entry("name"), entry("model")]).and_then(ConfigValue::text);
    // A key can be in the model's table and in its `overrides` table. The source with the higher
    // precedence wins. If one source sets both, the value in `overrides` wins.
    let values_by_precedence = |key| {
        let override_value = entry("overrides").and_then(|overrides| overrides.get(key));
        strongest_first([override_value, entry(key)]).into_iter()
    };
    let text = |key| values_by_precedence(key).find_map(ConfigValue::text);
    let size = |key| values_by_precedence(key).find_map(ConfigValue::integer);
    // Use only the list with the highest precedence. Lists are not combined.
    let capabilities = values_by_precedence("capabilities").take(1).flat_map(ConfigValue::items);
    let effort =
        effort::for_configured_model(snapshot, values_by_precedence("support_efforts").next());
    let default_effort = values_by_precedence("default_effort")
        .filter(|&value| effort::is_allowed_default(snapshot, value))
        .find_map(ConfigValue::text);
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
        thinking_effort: effort.or(default_effort.map(str::to_owned)),
        adaptive_thinking: values_by_precedence("adaptive_thinking").find_map(ConfigValue::boolean),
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
        Some(default_model) if !is_from_argument && default_model.source() != Source::Config => {
            default_model.location()
        }
        _ => config.location(),
    };
    let fix = fix_for_refused_entry(snapshot, "models", alias);
    Diagnostic::warning(Problem::UnknownName, format!("{name} matches no table under [models]"))
        .at(location)
        .with_fix(fix.as_deref().unwrap_or("correct the alias, or add its table"))
}
