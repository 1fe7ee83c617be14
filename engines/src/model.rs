//! Models and their options.

use jarvis_registry::flag;

use crate::{LEGACY, V2};

flag! {
    /// Gives subagents models of their own, apart from the main agent's.
    pub static SECONDARY_MODEL = {
        id: "secondary-model",
        title: "Secondary model",
        env: "JARVIS_CODE_EXPERIMENTAL_SECONDARY_MODEL",
        default: false,
        engines: [V2, LEGACY],
    };
}
