//! Settings for images, and for the model that reads them.

use jarvis_registry::{Accepts, Unit, setting};

use crate::domains::model::{ALIAS, EFFORT};
use crate::{LEGACY, V2};

setting! {
    /// Images are scaled down until their longer side fits this many pixels.
    pub static MAX_EDGE_PX: u64 = {
        env: "JARVIS_IMAGE_MAX_EDGE_PX",
        accepts: Accepts::POSITIVE,
        config: "image.max_edge_px",
        default: 2000,
        engines: [V2, LEGACY],
    };

    /// How many bytes an image may take when the model opens it with `ReadMediaFile`.
    pub static READ_BYTE_BUDGET: u64 = {
        env: "JARVIS_IMAGE_READ_BYTE_BUDGET",
        accepts: Accepts::POSITIVE,
        unit: Unit::Bytes,
        config: "image.read_byte_budget",
        default: 262_144,
        engines: [V2, LEGACY],
    };

    /// The alias, under `[models]`, of the model for images, screenshots and video.
    pub static VISUAL_MODEL: Option<String> = {
        env: "JARVIS_VISUAL_MODEL",
        accepts: ALIAS,
        config: "visual_model.model",
        limited_by: "default_model",
        engines: [V2],
    };

    /// The visual model's thinking effort, such as `low`.
    pub static VISUAL_EFFORT: Option<String> = {
        env: "JARVIS_VISUAL_EFFORT",
        accepts: EFFORT,
        config: "visual_model.default_effort",
        limited_by: "thinking.effort",
        engines: [V2, LEGACY],
    };
}
