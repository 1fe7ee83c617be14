//! The flag and the settings for models.

use std::num::NonZeroU64;

use jarvis_registry::{Accepts, flag, setting};

use crate::{LEGACY, V2};

/// The name of a model's table.
pub(crate) const ALIAS: Accepts<String> = Accepts::entry_of("models");

/// Each model has efforts of its own, so any word is one.
pub(crate) const EFFORT: Accepts<String> =
    Accepts::parsed("an effort, such as low or high", |text| Some(text.to_lowercase()));

flag! {
    /// Gives subagents models of their own, apart from the main agent's.
    pub static SECONDARY_MODEL = {
        id: "secondary-model",
        title: "Secondary model",
        env: "JARVIS_CODE_EXPERIMENTAL_SECONDARY_MODEL",
        default: false,
        engines: [V2, LEGACY],
        remote: true,
    };
}

setting! {
    /// The alias, under `[models]`, of the model that new subagents get.
    pub static SECONDARY_ALIAS: Option<String> = {
        env: "JARVIS_SECONDARY_MODEL",
        accepts: ALIAS,
        config: "secondary_model.model",
        limited_by: "default_model",
        engines: [LEGACY],
        needs_flag: SECONDARY_MODEL,
    };

    /// The secondary model's thinking effort, such as `low`.
    pub static SECONDARY_EFFORT: Option<String> = {
        env: "JARVIS_SECONDARY_EFFORT",
        accepts: EFFORT,
        config: "secondary_model.default_effort",
        limited_by: "thinking.effort",
        engines: [LEGACY],
        needs_flag: SECONDARY_MODEL,
        needs_setting: SECONDARY_ALIAS,
    };

    /// The most tokens that a kimi provider may generate in one step.
    pub static MAX_COMPLETION_TOKENS: Option<NonZeroU64> = {
        env: "JARVIS_MODEL_MAX_COMPLETION_TOKENS",
        accepts: Accepts::NEGATIVE_TOO,
        engines: [V2, LEGACY],
    };

    /// The sampling temperature for every model of a kimi provider.
    pub static TEMPERATURE: Option<f64> = {
        env: "JARVIS_MODEL_TEMPERATURE",
        engines: [V2, LEGACY],
    };

    /// The `top_p` for every model of a kimi provider.
    pub static TOP_P: Option<f64> = {
        env: "JARVIS_MODEL_TOP_P",
        engines: [V2, LEGACY],
    };

    /// The thinking effort for a kimi provider while thinking is on, even if the model does not list
    /// it as supported. A temporary model takes it too, and needs low, medium, high, xhigh or max.
    pub static THINKING_EFFORT: Option<String> = {
        env: "JARVIS_MODEL_THINKING_EFFORT",
        accepts: EFFORT,
        engines: [V2, LEGACY],
    };

    /// How much earlier thinking a kimi or anthropic provider is asked to keep, while thinking is
    /// on.
    pub static THINKING_KEEP: Option<String> = {
        env: "JARVIS_MODEL_THINKING_KEEP",
        accepts: Accepts::text_or_off(&["false", "0", "no", "off", "none", "null"]),
        config: "thinking.keep",
        default: "all",
        engines: [V2, LEGACY],
    };
}
