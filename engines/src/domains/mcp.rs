//! Settings for MCP (Model Context Protocol) servers.

use jarvis_registry::{Accepts, Unit, setting};

use crate::{LEGACY, V2};

const TIMEOUT: Accepts<u64> = Accepts::range(1, i32::MAX as u64);

setting! {
    /// Milliseconds that an MCP server has to connect, unless mcp.json gives it a
    /// `startupTimeoutMs`.
    pub static STARTUP_TIMEOUT_MS: u64 = {
        env: "JARVIS_MCP_STARTUP_TIMEOUT_MS",
        accepts: TIMEOUT,
        unit: Unit::Milliseconds,
        config: "mcp.startup_timeout_ms",
        project: true,
        default: 30_000,
        engines: [V2, LEGACY],
    };

    /// Milliseconds that an MCP tool call may take, unless mcp.json gives its server a
    /// `toolTimeoutMs`.
    pub static TOOL_TIMEOUT_MS: u64 = {
        env: "JARVIS_MCP_TOOL_TIMEOUT_MS",
        accepts: TIMEOUT,
        unit: Unit::Milliseconds,
        config: "mcp.tool_timeout_ms",
        project: true,
        default: 60_000,
        engines: [V2, LEGACY],
    };
}
