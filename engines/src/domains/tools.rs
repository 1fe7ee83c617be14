//! Flags for the tools that the model can call.

use jarvis_registry::flag;

use crate::LEGACY;

flag! {
    /// Sends an MCP tool's schema only when the model asks for it.
    pub static TOOL_SELECT = {
        id: "tool-select",
        title: "Tools on demand",
        env: "JARVIS_CODE_EXPERIMENTAL_TOOL_SELECT",
        default: false,
        engines: [LEGACY],
        remote: true,
    };
}
