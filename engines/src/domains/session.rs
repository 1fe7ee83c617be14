//! Flags for sessions.

use jarvis_registry::flag;

use crate::domains::auth::MANAGED_LOGIN;
use crate::{LEGACY, V2};

flag! {
    /// Has a model write each session's title.
    pub static AUTO_SESSION_TITLE = {
        id: "auto_session_title",
        title: "Automatic session titles",
        env: "JARVIS_CODE_EXPERIMENTAL_AUTO_SESSION_TITLE",
        default: false,
        engines: [V2, LEGACY],
        remote: true,
        prerequisite: MANAGED_LOGIN,
    };
}
