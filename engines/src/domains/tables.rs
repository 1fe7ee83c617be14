//! Declares the keys of config.toml that are not settings, such as the tables of providers and
//! models. The user chooses the names of those tables.
//!
//! Jarvis can read these keys with `snapshot.merged(&CONFIG)`, for example to list the models or to
//! read `secondary_model.models`. For a URL or a credential, Jarvis must instead use
//! [`model::choose`](crate::model::choose), [`provider::named`](crate::provider::named) or the
//! module [`service`](crate::service). Those functions enforce the administrator's policy. They
//! also keep a saved API key from going to the wrong server.

use jarvis_registry::ValueKind::{Any, Boolean, Integer, List, Text, UserFileOnly};
use jarvis_registry::table;

use crate::{LEGACY, V2};

table! {
    /// Providers, models, and the services' own tables.
    pub static CONFIG = {
        config: "",
        engines: [V2, LEGACY],
        project: ["default_model", "thinking.effort"],
        secrets: [
            "providers.*.custom_headers",
            "providers.*.env",
            "providers.*.oauth",
            "services.*.custom_headers",
            "services.*.oauth",
        ],
        keys: [
            ("default_model", Text),
            ("active_search_provider", Text),
            ("thinking.effort", Text),
            ("secondary_model.default_model", Text),
            ("secondary_model.models.*", Any),
            ("providers.*.type", Text),
            ("providers.*.api_key", Text),
            ("providers.*.api_key_env", Text),
            ("providers.*.base_url", Text),
            ("providers.*.project", Text),
            ("providers.*.location", Text),
            ("providers.*.default_model", Text),
            ("providers.*.env.*", Text),
            ("providers.*.oauth.*", Any),
            ("providers.*.custom_headers.*", Text),
            ("models.*.provider", Text),
            ("models.*.provider_id", Text),
            ("models.*.model", Text),
            ("models.*.name", Text),
            ("models.*.protocol", Text),
            ("models.*.base_url", Text),
            ("models.*.api_key", Text),
            ("models.*.max_context_size", Integer),
            ("models.*.max_input_size", Integer),
            ("models.*.max_output_size", Integer),
            ("models.*.capabilities", List),
            ("models.*.display_name", Text),
            ("models.*.reasoning_key", Text),
            ("models.*.adaptive_thinking", Boolean),
            ("models.*.default_effort", Text),
            ("models.*.support_efforts", List),
            ("models.*.overrides.max_context_size", Integer),
            ("models.*.overrides.max_input_size", Integer),
            ("models.*.overrides.max_output_size", Integer),
            ("models.*.overrides.capabilities", List),
            ("models.*.overrides.display_name", Text),
            ("models.*.overrides.reasoning_key", Text),
            ("models.*.overrides.adaptive_thinking", Boolean),
            ("models.*.overrides.default_effort", Text),
            ("models.*.overrides.support_efforts", List),
            ("services.active_search_provider", Text),
            ("services.brave.oauth.*", Any),
            ("services.brave.custom_headers.*", Text),
            ("services.moonshot_fetch.oauth.*", Any),
            ("services.moonshot_fetch.custom_headers.*", Text),
            ("services.moonshot_search.oauth.*", Any),
            ("services.moonshot_search.custom_headers.*", Text),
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
