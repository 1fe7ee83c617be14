//! Settings for signing in with OAuth.

use jarvis_registry::{Prerequisite, setting};

use crate::{LEGACY, V2};

/// The prerequisite that the user is logged in to Jarvis's managed service. Jarvis must report whether
/// it is met, with `Registry::set_prerequisite`, at start-up and after each login and logout.
pub static MANAGED_LOGIN: Prerequisite = Prerequisite::new("managed OAuth login");

const DEFAULT_HOST: &str = "https://auth.kimi.com";

setting! {
    /// The OAuth server, for a self-hosted or test set-up.
    pub static OAUTH_HOST: String = {
        env: "JARVIS_CODE_OAUTH_HOST",
        default: DEFAULT_HOST,
        engines: [V2, LEGACY],
        fallback: SHARED_OAUTH_HOST,
    };

    /// The OAuth server, when `JARVIS_CODE_OAUTH_HOST` names none.
    static SHARED_OAUTH_HOST: String = {
        env: "JARVIS_OAUTH_HOST",
        default: DEFAULT_HOST,
        engines: [V2, LEGACY],
    };

    /// The managed API that an OAuth login opens. A provider with an API key has its own
    /// `base_url`.
    pub static MANAGED_BASE_URL: String = {
        env: "JARVIS_CODE_BASE_URL",
        default: "https://api.kimi.com/coding/v1",
        engines: [V2, LEGACY],
    };
}
