//! Declares the keys of config.toml that are not settings, such as the tables of providers and
//! models. The user chooses the names of those tables.
//!
//! Jarvis can read these keys with `snapshot.merged(&CONFIG)`, for example to list the models or to
//! read `secondary_model.models`. For a URL or a credential, Jarvis must instead use
//! [`model::choose`](crate::model::choose), [`provider::named`](crate::provider::named) or the
//! module [`service`](crate::service). Those functions enforce the administrator's policy. They
//! also keep a saved API key from going to the wrong server.

use jarvis_registry::ValueKind::{Any, Boolean, List, Text, UserFileOnly};
use jarvis_registry::{Accepts, SettingEnum, TableKey, table};

use crate::domains::model::{ALIAS, EFFORT};
use crate::provider::Protocol;
use crate::{LEGACY, V2};

#[derive(Debug, Clone, Copy, PartialEq)]
enum SearchProvider {
    Brave,
    Moonshot,
}

impl SettingEnum for SearchProvider {
    const VALUES: &[(&str, Self)] = &[
        ("brave", Self::Brave),
        ("moonshot", Self::Moonshot),
        ("moonshot_search", Self::Moonshot),
    ];
}

const KIMI: &[&str] = &["kimi"];
const ANTHROPIC: &[&str] = &["anthropic"];
const OPENAI: &[&str] = &["openai", "openai_responses"];
const GEMINI: &[&str] = &["google-genai"];
const VERTEX: &[&str] = &["vertexai"];
const GOOGLE: &[&str] = &["google-genai", "vertexai"];

const URL: &str = "providers.*.base_url";
const API_KEY: &str = "providers.*.api_key";

/// The name that `key` has in the `env` table of a provider of one of `types`.
const fn in_env(name: &'static str, key: &'static str, types: &'static [&'static str]) -> TableKey {
    TableKey::same_as(name, key).when("type", types)
}

table! {
    /// Providers, models, and the services' own tables.
    pub static CONFIG = {
        config: "",
        engines: [V2, LEGACY],
        project: ["default_model", "thinking.effort", "thinking.enabled"],
        secrets: [
            "providers.*.custom_headers",
            "providers.*.env",
            "providers.*.oauth",
            "services.*.custom_headers",
            "services.*.oauth",
        ],
        // Where one file has several names of a key, the first in this list wins.
        keys: [
            TableKey::accepting("default_model", ALIAS,
                "The model for a run, unless `-m` or `JARVIS_MODEL_NAME` chooses another."),
            TableKey::new("thinking.enabled", Boolean,
                "Whether the model thinks before it answers."),
            TableKey::accepting("thinking.effort", EFFORT,
                "How much the model thinks, if it supports that effort. `off` turns thinking off."),
            TableKey::accepting("secondary_model.default_model", ALIAS,
                "The model of the pool that a subagent gets if it asks for none.")
                .limited_by("default_model"),
            TableKey::accepting("secondary_model.models", ALIAS,
                "The pool of models for subagents, with a key for each.")
                .limited_by("default_model"),
            TableKey::new("secondary_model.models.*", Text,
                "What this model of the pool is good for."),

            TableKey::of::<Protocol>("providers.*.type",
                "The provider's protocol. Without it, the provider's name is taken as its type.")
                .chooses_endpoint(),
            TableKey::accepting(URL, Accepts::URL,
                "The URL of the provider's API. Without it, requests go to the vendor of its `type`."),
            in_env("providers.*.env.JARVIS_BASE_URL", URL, KIMI),
            in_env("providers.*.env.ANTHROPIC_BASE_URL", URL, ANTHROPIC),
            in_env("providers.*.env.OPENAI_BASE_URL", URL, OPENAI),
            in_env("providers.*.env.GOOGLE_GEMINI_BASE_URL", URL, GEMINI),
            in_env("providers.*.env.GOOGLE_VERTEX_BASE_URL", URL, VERTEX),
            TableKey::new(API_KEY, Text, "The provider's API key."),
            in_env("providers.*.env.JARVIS_API_KEY", API_KEY, KIMI),
            in_env("providers.*.env.ANTHROPIC_API_KEY", API_KEY, ANTHROPIC),
            in_env("providers.*.env.OPENAI_API_KEY", API_KEY, OPENAI),
            in_env("providers.*.env.VERTEXAI_API_KEY", API_KEY, VERTEX),
            in_env("providers.*.env.GOOGLE_API_KEY", API_KEY, GOOGLE),
            TableKey::new("providers.*.api_key_env", Text,
                "The name of the variable that holds the provider's API key.")
                .instead_of(API_KEY),
            TableKey::new("providers.*.project", Text, "The Google Cloud project, for Vertex AI."),
            in_env("providers.*.env.GOOGLE_CLOUD_PROJECT", "providers.*.project", VERTEX),
            TableKey::new("providers.*.location", Text, "The Google Cloud region, for Vertex AI."),
            in_env("providers.*.env.GOOGLE_CLOUD_LOCATION", "providers.*.location", VERTEX),
            TableKey::new("providers.*.default_model", Text,
                "The provider's usual model. It does not choose the model for a run."),
            TableKey::new("providers.*.env.*", Text,
                "A value under the name that the provider's SDK has for it."),
            TableKey::new("providers.*.oauth.*", Any, "The stored login that the provider gets."),
            TableKey::new("providers.*.custom_headers.*", Text,
                "A header for each request to the provider."),

            TableKey::same_as("models.*.provider_id", "models.*.provider"),
            TableKey::accepting("models.*.provider", Accepts::entry_of("providers"),
                "The provider that serves the model.").chooses_endpoint(),
            TableKey::same_as("models.*.name", "models.*.model"),
            TableKey::new("models.*.model", Text, "The model's id in the provider's API."),
            TableKey::of::<Protocol>("models.*.protocol",
                "The model's own protocol, in place of its provider's `type`."),
            TableKey::accepting("models.*.base_url", Accepts::URL,
                "The model's own URL, in place of its provider's. It needs `protocol`."),
            TableKey::new("models.*.api_key", Text,
                "The model's own API key, in place of its provider's."),
            TableKey::same_as("models.*.overrides.max_context_size", "models.*.max_context_size"),
            TableKey::accepting("models.*.max_context_size", Accepts::POSITIVE,
                "The model's context window, in tokens.").unlimited_if_unset(),
            TableKey::same_as("models.*.overrides.max_input_size", "models.*.max_input_size"),
            TableKey::accepting("models.*.max_input_size", Accepts::POSITIVE,
                "The most tokens in one request.").unlimited_if_unset(),
            TableKey::same_as("models.*.overrides.max_output_size", "models.*.max_output_size"),
            TableKey::accepting("models.*.max_output_size", Accepts::POSITIVE,
                "The most tokens in one reply.").unlimited_if_unset(),
            TableKey::same_as("models.*.overrides.capabilities", "models.*.capabilities"),
            TableKey::new("models.*.capabilities", List,
                "What the model can do, such as `image_in`, beside what Jarvis detects."),
            TableKey::same_as("models.*.overrides.display_name", "models.*.display_name"),
            TableKey::new("models.*.display_name", Text,
                "The name that Jarvis shows for the model."),
            TableKey::same_as("models.*.overrides.reasoning_key", "models.*.reasoning_key"),
            TableKey::new("models.*.reasoning_key", Text,
                "The field of a reply that holds the model's reasoning."),
            TableKey::same_as("models.*.overrides.adaptive_thinking", "models.*.adaptive_thinking"),
            TableKey::new("models.*.adaptive_thinking", Boolean,
                "Whether the model decides by itself how much to think."),
            TableKey::same_as("models.*.overrides.default_effort", "models.*.default_effort"),
            TableKey::accepting("models.*.default_effort", EFFORT,
                "The model's thinking effort, unless `thinking.effort` gives one that it supports.")
                .limited_by("thinking.effort"),
            TableKey::same_as("models.*.overrides.support_efforts", "models.*.support_efforts"),
            TableKey::new("models.*.support_efforts", List,
                "The thinking efforts that the model supports."),

            TableKey::of::<SearchProvider>("active_search_provider",
                "The service that searches the web. Without it, Moonshot's does."),
            TableKey::same_as("services.active_search_provider", "active_search_provider"),
            TableKey::new("services.brave.oauth.*", Any,
                "The stored login that Brave Search gets."),
            TableKey::new("services.brave.custom_headers.*", Text,
                "A header for each request to Brave Search."),
            TableKey::new("services.moonshot_fetch.oauth.*", Any,
                "The stored login that the fetch service gets."),
            TableKey::new("services.moonshot_fetch.custom_headers.*", Text,
                "A header for each request to the fetch service."),
            TableKey::new("services.moonshot_search.oauth.*", Any,
                "The stored login that Moonshot's search gets."),
            TableKey::new("services.moonshot_search.custom_headers.*", Text,
                "A header for each request to Moonshot's search."),

            // Only the agent reads the following tables. We list the tables so that `doctor` can
            // check their keys. A key that a user appends to config.toml often ends up in one of
            // these tables by mistake.
            ("hooks.*", UserFileOnly),
            ("permission.rules.*", UserFileOnly),
            ("task.*", UserFileOnly),
            ("tools.*", UserFileOnly),
        ],
    };
}
