//! The API of `jarvis server`.

use jarvis_registry::{Accepts, Secret, setting};

use crate::{LEGACY, V2};

setting! {
    /// A password that the server accepts as well as its bearer token. Set one if it listens on
    /// more than loopback.
    pub static PASSWORD: Option<Secret> = {
        env: "JARVIS_CODE_PASSWORD",
        accepts: Accepts::UNTRIMMED,
        engines: [V2, LEGACY],
    };
}
