//! Settings for `jarvis server`.

use jarvis_registry::{Accepts, Secret, setting};

use crate::{LEGACY, V2};

setting! {
    /// Lets clients of `jarvis server` sign in with a password. The token keeps working.
    pub static PASSWORD: Option<Secret> = {
        env: "JARVIS_CODE_PASSWORD",
        accepts: Accepts::UNTRIMMED,
        engines: [V2, LEGACY],
    };
}
