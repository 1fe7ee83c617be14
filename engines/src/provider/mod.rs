//! Model providers. Their credentials come from files or a session, never from the shell.

mod check;
mod draft;
mod endpoint;
mod protocol;

use std::collections::BTreeMap;

use jarvis_registry::{ConfigValue, Diagnostic, Secret, Snapshot, Source};
use serde::Serialize;

pub(crate) use self::check::check;
pub(crate) use self::draft::{Draft, sourced_address, sourced_key};
pub(crate) use self::endpoint::Endpoint;
pub use self::protocol::Protocol;
use crate::tables::CONFIG;
use crate::{Address, Sourced};

/// A provider and its credentials.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Provider {
    /// Its table under `[providers]`. A temporary or stand-alone model's provider has none.
    pub name: Option<String>,
    /// How to talk to it.
    #[serde(rename = "type")]
    pub protocol: Protocol,
    /// Its key.
    pub api_key: Option<Sourced<Secret>>,
    /// `None` leaves it to the protocol's SDK.
    pub base_url: Option<Sourced<Address>>,
    /// Its own headers. [`for_request`](crate::headers::for_request) gives all that a request gets.
    pub custom_headers: BTreeMap<String, Secret>,
    /// The Google Cloud project, for Vertex AI.
    pub project: Option<String>,
    /// The Google Cloud location, for Vertex AI.
    pub location: Option<String>,
    /// The shell's `GOOGLE_APPLICATION_CREDENTIALS`, which Google's SDK reads for itself.
    pub google_application_credentials: Option<String>,
    /// Headers that were dropped, and credentials that its endpoint may not be sent.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub(crate) header_sources: BTreeMap<String, Source>,
    #[serde(skip)]
    pub(crate) may_receive_stored: bool,
}

/// The provider `[providers.<name>]`, from every source. Within one source its own keys come first,
/// then its `env` table. It has only the key and the headers that its endpoint may be sent.
///
/// # Errors
/// If there is no such table, or it has no known `type`.
pub fn named(snapshot: &Snapshot, name: &str) -> Result<Provider, Diagnostic> {
    let (provider, _) = Draft::named(snapshot, name)?.finish(snapshot);
    Ok(provider)
}

impl Provider {
    /// Whether its endpoint may be sent the credentials that the host finds by itself: the login that
    /// `oauth` names, the variable that `api_key_env` names, and Google's credentials. It may not if
    /// a variable, the command line, a session or a profile's file chose it.
    pub fn may_receive_stored_credentials(&self) -> bool {
        self.may_receive_stored
    }

    pub(crate) fn without_key(protocol: Protocol, base_url: Option<Sourced<Address>>) -> Self {
        let default = || {
            protocol.default_base_url().map(|url| Sourced::new(Address::new(url), Source::Default))
        };
        Self {
            name: None,
            protocol,
            api_key: None,
            base_url: base_url.or_else(default),
            custom_headers: BTreeMap::new(),
            project: None,
            location: None,
            google_application_credentials: None,
            diagnostics: Vec::new(),
            header_sources: BTreeMap::new(),
            may_receive_stored: true,
        }
    }
}

fn tables(snapshot: &Snapshot) -> impl Iterator<Item = (&str, ConfigValue<'_>)> {
    snapshot.merged(&CONFIG).get("providers").into_iter().flat_map(ConfigValue::entries)
}
