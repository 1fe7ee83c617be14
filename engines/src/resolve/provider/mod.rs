//! The providers that serve models, as configured under `[providers]`.
//!
//! A provider's credentials come from config files or a session. The shell's `OPENAI_API_KEY` and
//! the like are not read. Jarvis itself reads the variable that `api_key_env` names.
//!
//! A provider's `env` table can give its key and its URL under the names of its `type`. Within one
//! file `api_key` and `base_url` beat those, and `api_key_env` comes last.
//!
//! | `type` | Keys in the `env` table | Default base URL |
//! |---|---|---|
//! | `kimi` | `JARVIS_API_KEY`, `JARVIS_BASE_URL` | `https://api.moonshot.ai/v1` |
//! | `anthropic` | `ANTHROPIC_API_KEY`, `ANTHROPIC_BASE_URL` | the SDK's |
//! | `openai`, `openai_responses` | `OPENAI_API_KEY`, `OPENAI_BASE_URL` | `https://api.openai.com/v1` |
//! | `google-genai` | `GOOGLE_API_KEY`, `GOOGLE_GEMINI_BASE_URL` | the SDK's |
//! | `vertexai` | `VERTEXAI_API_KEY`, else `GOOGLE_API_KEY`; `GOOGLE_VERTEX_BASE_URL`, `GOOGLE_CLOUD_PROJECT`, `GOOGLE_CLOUD_LOCATION` | the SDK's |
//!
//! Across sources, case makes no difference to a name, and `-` is the same as `_`. Within one file
//! `[providers.Corp]` and `[providers.corp]` are two providers, unless another source names them
//! too.
//!
//! A stored credential is withheld if a variable, the command line or a session gives a key that
//! chooses the endpoint:
//!
//! | Key | Chooses the endpoint |
//! |---|---|
//! | a provider's or a model's `base_url` | when it is the URL in use |
//! | `type` | unless a `base_url` is in use |
//! | a model's `protocol` | between `google-genai` and `vertexai` with no URL |
//! | a model's `provider` | when it sends the model's key to a provider's URL, or the reverse |
//! | `location`, for Vertex AI with no URL | if it has more than letters, digits and `-` |

mod draft;
mod endpoint;
mod protocol;

use std::collections::BTreeMap;

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Secret, Snapshot, Source};
use serde::Serialize;

pub(crate) use self::draft::{Draft, sourced_address, sourced_api_key};
pub(crate) use self::endpoint::EndpointKeys;
pub use self::protocol::Protocol;
use crate::domains::tables::CONFIG;
use crate::resolve::keys;
use crate::{Address, Sourced};

/// A provider and its credentials.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Provider {
    /// The name of the provider's table under `[providers]`. It is `None` if the provider is
    /// defined by the `JARVIS_MODEL_*` variables, or by a model's own `base_url`.
    pub name: Option<String>,
    /// The API protocol that the provider speaks.
    #[serde(rename = "type")]
    pub protocol: Protocol,
    /// The API key.
    pub api_key: Option<Sourced<Secret>>,
    /// The name of the variable that holds the API key, if the provider has that in place of
    /// `api_key`. It is `None` if this provider's URL may not receive that key.
    pub api_key_env: Option<Sourced<String>>,
    /// The URL of the provider's API. If it is `None`, the protocol's SDK uses its default URL.
    pub base_url: Option<Sourced<Address>>,
    /// The headers from the provider's `custom_headers` table. To get all the headers for a
    /// request, call [`for_request`](crate::headers::for_request).
    pub custom_headers: BTreeMap<String, Secret>,
    /// The Google Cloud project, for Vertex AI.
    pub project: Option<String>,
    /// The Google Cloud location, for Vertex AI.
    pub location: Option<String>,
    /// The path in the environment variable `GOOGLE_APPLICATION_CREDENTIALS`, for display. Google's
    /// SDK reads that variable by itself.
    pub google_application_credentials: Option<String>,
    /// Warnings about headers that were dropped, and about credentials that were withheld.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    /// The source of each header in `custom_headers`, by the header's name.
    #[serde(skip)]
    pub(crate) header_sources: BTreeMap<String, Source>,
    /// Whether credentials that are saved in a file may be sent to `base_url`.
    #[serde(skip)]
    pub(crate) may_receive_stored: bool,
    /// Whether a credential in `JARVIS_CODE_CUSTOM_HEADERS` may be sent to `base_url`.
    #[serde(skip)]
    pub(crate) may_receive_env_credentials: bool,
    /// Whether a policy sets or limits the API key, so that no header may bring another.
    #[serde(skip)]
    pub(crate) has_locked_key: bool,
}

/// Reads the provider `[providers.<name>]`, merged from every source.
///
/// A saved API key or header is left out if the provider's URL [may not receive
/// it](Provider::may_receive_stored_credentials).
///
/// # Errors
/// Fails if there is no such table, if its `type` is not known, if its URL is misspelt or is not
/// valid, or if the policy does not allow its type or its URL.
pub fn named(snapshot: &Snapshot, name: &str) -> Result<Provider, Diagnostic> {
    let (provider, _) = Draft::named(snapshot, name)?.finish(snapshot)?;
    Ok(provider)
}

impl Provider {
    /// Whether credentials that the user has saved may be sent to this provider's URL. The answer
    /// is no if the URL was chosen by an environment variable, the command line, a session or a
    /// profile's file.
    ///
    /// Jarvis looks up some credentials by itself: the `oauth` login and Google's
    /// credentials. It must call this method before it sends any of them.
    pub fn may_receive_stored_credentials(&self) -> bool {
        self.may_receive_stored
    }

    /// Fails if the provider has its vendor's URL, although a rule for `url_key` lists only others.
    pub(crate) fn ensure_default_url_is_allowed(
        &self,
        url_key: &KeyExplanation,
    ) -> Result<(), Diagnostic> {
        let Some(rule) = url_key.list_rule().filter(|_| self.has_default_url()) else {
            return Ok(());
        };
        if self.base_url.as_ref().is_some_and(|url| url_key.allows(url.value.expose())) {
            return Ok(());
        }
        let subject = format!("the default URL of the type {}", self.protocol.name());
        Err(keys::not_allowed(&subject, url_key, &rule))
    }

    /// Whether requests go to the protocol's own vendor, because nobody has set a URL.
    pub(crate) fn has_default_url(&self) -> bool {
        self.base_url.as_ref().is_none_or(|url| url.source == Source::Default)
    }

    pub(crate) fn without_key(protocol: Protocol, base_url: Option<Sourced<Address>>) -> Self {
        let default = || {
            protocol.default_base_url().map(|url| Sourced::new(Address::new(url), Source::Default))
        };
        Self {
            name: None,
            protocol,
            api_key: None,
            api_key_env: None,
            base_url: base_url.or_else(default),
            custom_headers: BTreeMap::new(),
            project: None,
            location: None,
            google_application_credentials: None,
            diagnostics: Vec::new(),
            header_sources: BTreeMap::new(),
            may_receive_stored: true,
            may_receive_env_credentials: true,
            has_locked_key: false,
        }
    }
}

pub(crate) fn provider_tables(
    snapshot: &Snapshot,
) -> impl Iterator<Item = (&str, ConfigValue<'_>)> {
    snapshot.merged(&CONFIG).get("providers").into_iter().flat_map(ConfigValue::entries)
}
