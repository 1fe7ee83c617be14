//! Subagents and swarms.

use jarvis_registry::flag;

use crate::{LEGACY, V2};

flag! {
    /// Lets a subagent start with a copy of its caller's conversation.
    pub static SUBAGENT_FORK = {
        id: "subagent-fork",
        title: "Subagent fork",
        env: "JARVIS_CODE_EXPERIMENTAL_SUBAGENT_FORK",
        default: false,
        engines: [V2, LEGACY],
    };
}
