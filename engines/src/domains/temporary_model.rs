//! The settings that define a temporary model. They are private, because only
//! [`model::choose`](crate::model::choose) applies the policy to them as a whole.

use jarvis_registry::{Accepts, Secret, setting};

use crate::{LEGACY, V2};

setting! {
    /// A model's id. Setting it makes a temporary model from the `JARVIS_MODEL_*` variables, which
    /// beats `default_model` but not `-m`.
    pub(crate) static NAME: Option<String> = {
        env: "JARVIS_MODEL_NAME",
        limited_by: "models.*.model",
        engines: [V2, LEGACY],
        fatal: true,
    };

    /// The temporary model's API key, which is required.
    pub(crate) static API_KEY: Option<Secret> = {
        env: "JARVIS_MODEL_API_KEY",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's protocol.
    pub(crate) static PROVIDER_TYPE: String = {
        env: "JARVIS_MODEL_PROVIDER_TYPE",
        accepts: Accepts::one_of(&["kimi", "anthropic", "openai"]),
        chooses_endpoint: true,
        default: "kimi",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The URL of the temporary model's API. Without it, the protocol's default URL is used.
    pub(crate) static BASE_URL: Option<String> = {
        env: "JARVIS_MODEL_BASE_URL",
        accepts: Accepts::URL,
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's context window, in tokens.
    pub(crate) static MAX_CONTEXT_SIZE: u64 = {
        env: "JARVIS_MODEL_MAX_CONTEXT_SIZE",
        limited_by: "models.*.max_context_size",
        accepts: Accepts::POSITIVE,
        default: 262_144,
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's capabilities, separated by commas. They add to those that Jarvis
    /// detects.
    pub(crate) static CAPABILITIES: String = {
        env: "JARVIS_MODEL_CAPABILITIES",
        default: "image_in,thinking",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The name that `/model` shows for the temporary model.
    pub(crate) static DISPLAY_NAME: Option<String> = {
        env: "JARVIS_MODEL_DISPLAY_NAME",
        limited_by: "models.*.display_name",
        engines: [V2, LEGACY],
        fallback: NAME,
        fatal: true,
        needs_setting: NAME,
    };

    /// The maximum number of tokens in one reply of a temporary anthropic model. It replaces the
    /// built-in limit.
    pub(crate) static MAX_OUTPUT_SIZE: Option<u64> = {
        env: "JARVIS_MODEL_MAX_OUTPUT_SIZE",
        limited_by: "models.*.max_output_size",
        accepts: Accepts::POSITIVE,
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The field in which a temporary openai model returns its reasoning, if detection gets it
    /// wrong.
    pub(crate) static REASONING_KEY: Option<String> = {
        env: "JARVIS_MODEL_REASONING_KEY",
        limited_by: "models.*.reasoning_key",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// Whether a temporary anthropic model decides by itself how much to think. Without a value,
    /// Jarvis works that out from the model's name.
    pub(crate) static ADAPTIVE_THINKING: Option<bool> = {
        env: "JARVIS_MODEL_ADAPTIVE_THINKING",
        limited_by: "models.*.adaptive_thinking",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };
}
