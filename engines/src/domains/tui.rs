//! Settings for the terminal interface.

use jarvis_registry::{Accepts, setting};

use crate::{LEGACY, V2};

setting! {
    /// Uses the experimental full-screen interface, with scrolling, mouse selection and search, in
    /// place of the inline one.
    pub static FULL_SCREEN: bool = {
        env: "JARVIS_CODE_TUI_FULL_SCREEN",
        accepts: Accepts::EXACTLY_ONE,
        default: false,
        stage: experimental,
        engines: [V2, LEGACY],
    };
}
