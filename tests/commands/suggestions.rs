//! What is suggested for a name that no flag or setting has.

use crate::support::Sandbox;

#[test]
fn each_command_gives_the_advice_that_works() {
    let sandbox = Sandbox::new();
    for (name, advice, wrong) in [
        ("JARVIS_API_KEY", "[providers", "BRAVE"),
        ("JARVIS_CODE_API_KEY", "[providers]", "did you mean"),
        ("JARVIS_BASE_URL", "[providers", "did you mean"),
        ("JARVIS_TOKEN", "[providers]", "did you mean"),
        ("JARVIS_MODEL", "JARVIS_MODEL_NAME", "VISUAL"),
        ("JARVIS_CODE_MODEL", "JARVIS_MODEL_NAME", "JARVIS_CODE_HOME"),
        ("JARVIS_MCP_TIMEOUT_MS", "JARVIS_MCP_TOOL_TIMEOUT_MS", "SUBAGENT"),
        ("JARVIS_MCP_TIMEOUT_MS", "JARVIS_MCP_STARTUP_TIMEOUT_MS", "SUBAGENT"),
        ("JARVIS_MODEL_TOP_K", "JARVIS_MODEL_TOP_K", "TOP_P"),
        ("JARVIS_TELEMETRY", "JARVIS_DISABLE_TELEMETRY=1", "did you mean"),
        ("JARVIS_CODE_MODE", "JARVIS_CODE_MODE", "JARVIS_CODE_HOME"),
    ] {
        sandbox.run_with(&[(name, "x")], "doctor").prints(advice).hides(wrong);
        sandbox.run(&format!("get {name}")).exits(2).warns(advice).hides(wrong);
    }
    sandbox.run("reset mcp.tool_timeout_ms").exits(2).warns("`jarvis-flags unset`");
    sandbox.run("set providers.kimi.api_key x").exits(2).warns("api_key -`").hides("brave");
    sandbox.run("set model big").exits(2).warns("`default_model`").hides("`models`");
    sandbox.run("get providers..api_key").exits(2).warns("a dotted key").hides("brave");
}
