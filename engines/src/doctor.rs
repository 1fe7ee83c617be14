//! What `doctor` checks beyond the declarations.

use std::collections::HashSet;

use jarvis_registry::{Diagnostic, Snapshot};

use crate::{agent_loop, headers, model, provider, proxy, service};

/// The keys of config.toml that no setting declares; `*` is any name. A key that only the agent
/// reads needs a line here if it looks like a mistake for another.
pub(crate) const OTHER_KEYS: &[&str] = &[
    "default_model",
    "active_search_provider",
    "thinking.effort",
    "secondary_model.default_model",
    "secondary_model.models.*",
    "providers.*.type",
    "providers.*.api_key",
    "providers.*.api_key_env",
    "providers.*.base_url",
    "providers.*.project",
    "providers.*.location",
    "providers.*.default_model",
    "providers.*.env.*",
    "providers.*.oauth.*",
    "providers.*.custom_headers.*",
    "models.*.provider",
    "models.*.provider_id",
    "models.*.model",
    "models.*.name",
    "models.*.protocol",
    "models.*.base_url",
    "models.*.api_key",
    "models.*.max_context_size",
    "models.*.max_input_size",
    "models.*.max_output_size",
    "models.*.capabilities",
    "models.*.display_name",
    "models.*.reasoning_key",
    "models.*.adaptive_thinking",
    "models.*.default_effort",
    "models.*.support_efforts",
    "models.*.overrides.max_context_size",
    "models.*.overrides.max_input_size",
    "models.*.overrides.max_output_size",
    "models.*.overrides.capabilities",
    "models.*.overrides.display_name",
    "models.*.overrides.reasoning_key",
    "models.*.overrides.adaptive_thinking",
    "models.*.overrides.default_effort",
    "models.*.overrides.support_efforts",
    "services.active_search_provider",
    "services.brave.oauth.*",
    "services.brave.custom_headers.*",
    "services.moonshot_fetch.oauth.*",
    "services.moonshot_fetch.custom_headers.*",
    "services.moonshot_search.oauth.*",
    "services.moonshot_search.custom_headers.*",
    // The agent's own tables, in which a line added at the end of the file often lands.
    "hooks.*",
    "permission.rules.*",
    "task.*",
    "tools.*",
];

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let findings = [
        model::check(snapshot),
        provider::check(snapshot),
        service::check(snapshot),
        headers::check(snapshot),
        agent_loop::check(snapshot),
        proxy::check(snapshot.environment()),
    ];
    // The default model is checked twice: as the one in use, and as one of the tables.
    let mut seen = HashSet::new();
    findings.into_iter().flatten().filter(|finding| seen.insert(finding.to_string())).collect()
}
