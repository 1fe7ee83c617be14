//! The setting that turns usage reports off.

use jarvis_registry::{Accepts, setting};

use crate::{LEGACY, V2};

setting! {
    /// Stops the anonymous usage reports. If config.toml opts out, the variable cannot turn them
    /// back on.
    pub static DISABLED: bool = {
        env: "JARVIS_DISABLE_TELEMETRY",
        accepts: Accepts::OPT_OUT,
        config: "telemetry",
        project_opt_out: true,
        default: false,
        engines: [V2, LEGACY],
    };
}
