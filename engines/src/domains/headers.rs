//! The setting for extra HTTP headers.

use jarvis_registry::{Accepts, Secret, setting};

use crate::{LEGACY, V2};

setting! {
    /// Headers for every request to a model, with one `Name: Value` on each line. They are not
    /// meant for authentication. A provider's `custom_headers` take precedence over them.
    pub(crate) static CUSTOM_HEADERS: Option<Secret> = {
        env: "JARVIS_CODE_CUSTOM_HEADERS",
        accepts: Accepts::UNTRIMMED,
        engines: [V2, LEGACY],
    };
}
