//! Gives advice for names that users often try but that Jarvis does not have.
//!
//! For an unknown name, the registry normally suggests the most similar known name. For the names
//! in this file, that suggestion would be an unrelated setting.

use crate::resolve::names::normalised;

/// Returns the fix to show for `name`, an unknown config key or environment variable. Returns
/// `None` if there is no special advice.
pub(crate) fn for_unknown(name: &str) -> Option<&'static str> {
    let name = normalised(name);
    let table = name.split('.').next().unwrap_or_default();
    if ["providers", "models", "default_model", "active_search_provider"].contains(&table) {
        return Some("write it as a dotted key, such as `providers.NAME.base_url`");
    }
    let name = name.trim_start_matches("jarvis_").trim_start_matches("code_");
    let vendors =
        ["kimi_", "moonshot_", "anthropic_", "openai_", "google_", "gemini_", "vertexai_"];
    match vendors.iter().find_map(|vendor| name.strip_prefix(vendor)).unwrap_or(name) {
        "api_key" | "apikey" | "key" | "token" | "api_token" | "auth_token" => {
            Some("a provider's key is `api_key` in its table under [providers] in config.toml")
        }
        "base_url" | "url" | "api_url" | "api_base" | "api_base_url" | "endpoint" => {
            Some("a provider's URL is `base_url` in its table under [providers] in config.toml")
        }
        "model" | "model_id" | "default_model" => Some(
            "did you mean `JARVIS_MODEL_NAME`? The usual model is `default_model` in config.toml",
        ),
        // The most similar name could have the opposite meaning, so we spell out how to opt out.
        "telemetry" | "enable_telemetry" | "telemetry_enabled" | "disable_telemetry" => Some(
            "to opt out, put `telemetry = false` at the top of config.toml, or set JARVIS_DISABLE_TELEMETRY=1",
        ),
        _ => None,
    }
}
