//! Model providers. Their credentials come from config.toml, never from the shell.

mod check;
mod protocol;

use std::collections::BTreeMap;

use jarvis_registry::__private::{closest, masked_value, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Secret, Severity, Snapshot, Source};
use serde::Serialize;

pub(crate) use self::check::check;
pub use self::protocol::Protocol;
use crate::{Address, Sourced, headers, table_names};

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
    /// Its own headers. [`headers::for_request`] gives all that a request gets.
    pub custom_headers: BTreeMap<String, Secret>,
    /// The Google Cloud project, for Vertex AI.
    pub project: Option<String>,
    /// The Google Cloud location, for Vertex AI.
    pub location: Option<String>,
    /// The shell's `GOOGLE_APPLICATION_CREDENTIALS`, which Google's SDK reads for itself.
    pub google_application_credentials: Option<String>,
    /// Headers that were dropped.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The provider `[providers.<name>]`: its own keys, then its `env` table, then the defaults.
///
/// # Errors
/// If there is no such table, or it has no known `type`.
pub fn named(snapshot: &Snapshot, name: &str) -> Result<Provider, Diagnostic> {
    let table = table(snapshot, name).ok_or_else(|| {
        if let Some(warning) = table_names::split_name(snapshot.config(), "providers", name) {
            return warning.with_severity(Severity::Error);
        }
        let fix = match closest(name, tables(snapshot).map(|(name, _)| name)) {
            Some(meant) => format!("did you mean {}?", quoted(meant)),
            None => "add its table under [providers]".to_owned(),
        };
        Diagnostic::error(Problem::UnknownName, format!("no provider is called {}", quoted(name)))
            .at(snapshot.config().location())
            .with_fix(fix)
    })?;
    let protocol = Protocol::named(table.get("type").and_then(ConfigValue::text).unwrap_or(name))
        .ok_or_else(|| {
        Diagnostic::error(
            Problem::InvalidValue,
            format!("the provider {} has no known `type`", quoted(name)),
        )
        .at(table.get("type").unwrap_or(table).location())
        .with_fix(format!("set `type` to {}", Protocol::choices()))
    })?;

    let read = |key: &str, env_names: &[&str]| {
        let in_env_table = env_names.iter().map(|name| table.get("env")?.get(name));
        [table.get(key)].into_iter().chain(in_env_table).find_map(|value| value?.text())
    };
    let vertex = |key, env_name| {
        read(key, &[env_name]).filter(|_| protocol == Protocol::VertexAi).map(str::to_owned)
    };
    let credentials_file = snapshot
        .environment()
        .path("GOOGLE_APPLICATION_CREDENTIALS")
        .filter(|_| protocol.is_google());
    let base_url = read("base_url", &[protocol.base_url_name()]);
    let mut diagnostics = Vec::new();
    Ok(Provider {
        name: Some(name.to_owned()),
        api_key: read("api_key", protocol.api_key_names())
            .map(|key| Sourced::new(Secret::new(key), Source::Config)),
        custom_headers: headers::in_table(table.get("custom_headers"), &mut diagnostics),
        project: vertex("project", "GOOGLE_CLOUD_PROJECT"),
        location: vertex("location", "GOOGLE_CLOUD_LOCATION"),
        // People paste the file's contents, private key and all, in place of its path.
        google_application_credentials: credentials_file
            .map(|path| masked_value(&path.to_string_lossy())),
        diagnostics,
        ..Provider::without_key(
            protocol,
            base_url.map(|url| Sourced::new(Address::new(url), Source::Config)),
        )
    })
}

impl Provider {
    pub(crate) fn temporary(
        protocol: Protocol,
        api_key: Sourced<Secret>,
        base_url: Option<Sourced<Address>>,
    ) -> Self {
        Self { api_key: Some(api_key), ..Self::without_key(protocol, base_url) }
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
        }
    }
}

fn table<'a>(snapshot: &'a Snapshot, name: &str) -> Option<ConfigValue<'a>> {
    snapshot.config().get("providers")?.get(name)
}

fn tables(snapshot: &Snapshot) -> impl Iterator<Item = (&str, ConfigValue<'_>)> {
    snapshot.config().get("providers").into_iter().flat_map(ConfigValue::entries)
}
