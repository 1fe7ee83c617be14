//! Settings for automatic updates.

use jarvis_registry::{Accepts, setting};

use crate::{LEGACY, V2};

setting! {
    /// Never looks for, installs or offers an update.
    pub static NO_AUTO_UPDATE: bool = {
        env: "JARVIS_CODE_NO_AUTO_UPDATE",
        accepts: Accepts::OPT_OUT,
        default: false,
        engines: [V2, LEGACY],
        former_env: ["JARVIS_CLI_NO_AUTO_UPDATE"],
    };
}
