//! Settings for the web services that the `WebSearch` and `FetchURL` tools call.
//!
//! They are private, because reading a URL and its API key separately could send the key to the
//! wrong server.

use jarvis_registry::{Accepts, Secret, setting};

use crate::{LEGACY, V2};

setting! {
    /// The URL of the web search API. Setting it turns search on. If the URL comes from the
    /// environment variable, it does not receive the credentials or headers that are saved in
    /// config.toml.
    pub(crate) static SEARCH_URL: Option<String> = {
        env: "JARVIS_WEB_SEARCH_BASE_URL",
        accepts: Accepts::URL,
        config: "services.moonshot_search.base_url",
        engines: [V2, LEGACY],
    };

    /// The key for the web search API. A key from the environment variable also replaces the OAuth
    /// login.
    pub(crate) static SEARCH_KEY: Option<Secret> = {
        env: "JARVIS_WEB_SEARCH_API_KEY",
        config: "services.moonshot_search.api_key",
        engines: [V2, LEGACY],
    };

    /// The URL of the API that fetches pages. Without it, Jarvis tries the managed service and then
    /// fetches the page directly. If the URL comes from the environment variable, it does not
    /// receive the credentials or headers that are saved in config.toml.
    pub(crate) static FETCH_URL: Option<String> = {
        env: "JARVIS_WEB_FETCH_BASE_URL",
        accepts: Accepts::URL,
        config: "services.moonshot_fetch.base_url",
        engines: [V2, LEGACY],
    };

    /// The key for the fetch API. A key from the environment variable also replaces the OAuth
    /// login.
    pub(crate) static FETCH_KEY: Option<Secret> = {
        env: "JARVIS_WEB_FETCH_API_KEY",
        config: "services.moonshot_fetch.api_key",
        engines: [V2, LEGACY],
    };

    /// The URL of the Brave Search API. If the URL comes from the environment variable, it does not
    /// receive the credentials or headers that are saved in config.toml.
    pub(crate) static BRAVE_URL: Option<String> = {
        env: "JARVIS_BRAVE_BASE_URL",
        accepts: Accepts::URL,
        config: "services.brave.base_url",
        engines: [V2],
    };

    /// The key for Brave Search, which is used only with `active_search_provider = "brave"`.
    pub(crate) static BRAVE_KEY: Option<Secret> = {
        env: "JARVIS_BRAVE_API_KEY",
        config: "services.brave.api_key",
        engines: [V2],
    };
}
