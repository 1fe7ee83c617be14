//! Settings for signing in with OAuth.

use jarvis_registry::{Accepts, Prerequisite, setting};

use crate::{LEGACY, V2};

/// The prerequisite that the user is logged in to Jarvis's managed service. Jarvis must call
/// `Registry::set_prerequisite` at start-up, and after each login and logout.
pub static MANAGED_LOGIN: Prerequisite = Prerequisite::new("managed OAuth login");

setting! {
    /// The OAuth server, for a self-hosted or test set-up.
    pub static OAUTH_HOST: String = {
        env: "JARVIS_CODE_OAUTH_HOST",
        also_env: ["JARVIS_OAUTH_HOST"],
        accepts: Accepts::URL,
        default: "https://auth.kimi.com",
        engines: [V2, LEGACY],
        fatal: true,
    };

    /// The URL of the managed API, which is used after an OAuth login. A provider with an API key
    /// uses its own `base_url` instead.
    pub static MANAGED_BASE_URL: String = {
        env: "JARVIS_CODE_BASE_URL",
        accepts: Accepts::URL,
        default: "https://api.kimi.com/coding/v1",
        engines: [V2, LEGACY],
        fatal: true,
    };
}
