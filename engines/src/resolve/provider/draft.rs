//! Builds a [`Provider`] from the config, in two steps.
//!
//! First we read a [`Draft`], which has no credentials yet. A model may then replace the draft's
//! URL, protocol or API key with the model's own value. The server is now known, and
//! [`Draft::finish`] adds the credentials that it may receive.

use jarvis_registry::user_text::{closest, masked_value, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Secret, Severity, Snapshot};

use super::{EndpointKeys, Protocol, Provider, provider_tables};
use crate::domains::tables::CONFIG;
use crate::resolve::header_rules::{self, Header, HeaderSource};
use crate::resolve::policy_rules::fix_for_refused_entry;
use crate::resolve::ranking::{is_lock_over, strongest_text};
use crate::resolve::{table_names, unread_url};
use crate::{Address, Sourced};

/// A provider whose credentials have not been added yet.
pub(crate) struct Draft<'a> {
    /// The provider so far. It has no API key or custom headers yet.
    pub provider: Provider,
    /// The value of `type`. If `type` is not set, the provider's name is used as the type.
    pub type_value: Option<ConfigValue<'a>>,
    /// The configured URL. An administrator's policy can lock the URL to a blank value. A blank
    /// value means that users may not set a URL.
    pub base_url: Option<ConfigValue<'a>>,
    /// The configured API key. A policy can lock the API key to a blank value too.
    pub api_key: Option<ConfigValue<'a>>,
    /// The config keys that decide which server gets the requests.
    pub endpoint: EndpointKeys<'a>,
    /// The error for a URL that the user meant to give, but that cannot be read.
    pub url_error: Option<Diagnostic>,
    table: Option<ConfigValue<'a>>,
}

impl<'a> Draft<'a> {
    /// Creates an empty draft, for a model that has its own URL and names no provider.
    pub fn unnamed(protocol: Protocol) -> Self {
        Self {
            provider: Provider::without_key(protocol, None),
            type_value: None,
            base_url: None,
            api_key: None,
            endpoint: EndpointKeys::default(),
            url_error: None,
            table: None,
        }
    }

    /// Reads the table `[providers.<name>]`.
    pub fn named(snapshot: &'a Snapshot, name: &str) -> Result<Self, Diagnostic> {
        let providers = snapshot.merged(&CONFIG).get("providers");
        let table = providers
            .and_then(|providers_table| providers_table.get(name))
            .ok_or_else(|| unknown_name_error(snapshot, name))?;
        let type_value = strongest_text([table.get("type")]);
        // Falling back to the provider's name would choose a server that the user did not.
        if let Some((_, invalid)) =
            table.ignored_entries().find(|(key, _)| key.eq_ignore_ascii_case("type"))
        {
            return Err(unknown_type_error(invalid, name));
        }
        let protocol = Protocol::named(type_value.and_then(ConfigValue::text).unwrap_or(name))
            .ok_or_else(|| unknown_type_error(table.get("type").unwrap_or(table), name))?;

        let env_entry = |name: &str| table.get("env")?.get(name);
        // A value can be set directly in the provider's table under `config_key`, or in the `env`
        // table under a name that depends on the protocol.
        let read_value = |config_key: &str, env_names: fn(Protocol) -> Vec<&'static str>| {
            let mut values = vec![table.get(config_key)];
            values.extend(env_names(protocol).into_iter().map(env_entry));
            // A policy may lock an `env` entry such as `OPENAI_API_KEY`. A user must not escape
            // that lock by changing `type`, so we also read the locked entries of all other
            // protocols.
            for value in Protocol::ALL.into_iter().flat_map(env_names).filter_map(env_entry) {
                if type_value.is_some_and(|type_value| is_lock_over(value, type_value)) {
                    values.push(Some(value));
                }
            }
            strongest_text(values)
        };
        let base_url = read_value("base_url", |protocol| vec![protocol.base_url_name()]);
        let api_key = read_value("api_key", |protocol| protocol.api_key_names().to_vec());
        let (mut project, mut location) = (None, None);
        if protocol == Protocol::VertexAi {
            project = read_value("project", |_| vec!["GOOGLE_CLOUD_PROJECT"]);
            location = read_value("location", |_| vec!["GOOGLE_CLOUD_LOCATION"]);
        }

        let url = base_url.and_then(ConfigValue::text);
        let is_from_base_url_key =
            url.is_some() && url == table.get("base_url").and_then(ConfigValue::text);
        let url_name = if is_from_base_url_key { "base_url" } else { protocol.base_url_name() };
        let mut endpoint = EndpointKeys::default().with(url_name, base_url);
        if !is_from_base_url_key {
            // Without `base_url`, the provider's `type` decides which `env` entry or default URL is
            // used.
            endpoint = endpoint.with("type", type_value);
        }
        // Google's SDK builds the server's name from the location. A location that is not a plain
        // region name, such as `example.com/`, could therefore send requests to any server.
        let has_unusual_location =
            location.and_then(ConfigValue::text).is_some_and(|text| !is_region(text));
        if url.is_none() && has_unusual_location {
            endpoint = endpoint.with("location", location);
        }

        let mut provider = Provider::without_key(protocol, base_url.and_then(sourced_address));
        provider.name = Some(name.to_owned());
        provider.project = project.and_then(ConfigValue::text).map(str::to_owned);
        provider.location = location.and_then(ConfigValue::text).map(str::to_owned);
        if protocol.is_google() {
            // The environment variable should hold a file's path. But some users set it to the
            // file's contents, which include a private key. So we mask the value.
            let path = snapshot.environment().path("GOOGLE_APPLICATION_CREDENTIALS");
            provider.google_application_credentials =
                path.map(|path| masked_value(&path.to_string_lossy()));
        }
        let url_error = unread_url::in_table(table, base_url);
        Ok(Self {
            provider,
            type_value,
            base_url,
            api_key,
            endpoint,
            url_error,
            table: Some(table),
        })
    }

    /// Adds the credentials that the chosen server may receive. Returns the provider, and a warning
    /// for each credential that was withheld. The provider's `diagnostics` has those warnings too.
    /// Fails if it is in doubt which server the user meant.
    pub fn finish(self, snapshot: &Snapshot) -> Result<(Provider, Vec<Diagnostic>), Diagnostic> {
        if let Some(error) = self.url_error {
            return Err(error);
        }
        let Self { mut provider, endpoint, .. } = self;
        let entry = |key| self.table?.get(key);
        let mut withheld_warnings = Vec::new();
        if let Some(key) = self.api_key.filter(|key| key.text().is_some()) {
            match endpoint.warning_if_withheld("key", key) {
                Some(warning) => withheld_warnings.push(warning),
                None => provider.api_key = sourced_api_key(key),
            }
        }
        let mut headers = Vec::new();
        for (name, header) in
            header_rules::read_table(entry("custom_headers"), &mut provider.diagnostics)
        {
            if let Some(warning) = endpoint.warning_if_withheld("header", header.entry) {
                withheld_warnings.push(warning);
                continue;
            }
            let source = header.entry.source();
            provider.header_sources.insert(name.clone(), source);
            headers.push(Header {
                name,
                value: header.value,
                source: HeaderSource::Configured(source),
            });
        }
        header_rules::enforce_locks(
            &mut headers,
            provider.api_key.as_ref(),
            &mut provider.diagnostics,
        );
        provider.custom_headers =
            headers.into_iter().map(|header| (header.name, header.value)).collect();
        // `oauth` holds only the name of a login. The token itself always belongs to the user. So
        // we check it as if it were in the user's config file.
        if let Some(warning) = endpoint.warning_if_withheld("login", snapshot.config()) {
            provider.may_receive_stored = false;
            if let Some(oauth) = entry("oauth") {
                withheld_warnings.push(warning.at(oauth.location()));
            }
        }
        provider.diagnostics.extend_from_slice(&withheld_warnings);
        Ok((provider, withheld_warnings))
    }
}

pub(crate) fn sourced_address(url: ConfigValue<'_>) -> Option<Sourced<Address>> {
    Some(Sourced::new(Address::new(url.text()?), url.source()))
}

pub(crate) fn sourced_api_key(api_key: ConfigValue<'_>) -> Option<Sourced<Secret>> {
    Some(Sourced::new(Secret::new(api_key.text()?), api_key.source()))
}

fn is_region(location: &str) -> bool {
    location.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn unknown_name_error(snapshot: &Snapshot, name: &str) -> Diagnostic {
    if let Some(warning) =
        table_names::split_name_warning(snapshot.merged(&CONFIG), "providers", name)
    {
        return warning.with_severity(Severity::Error);
    }
    let similar_name = closest(name, provider_tables(snapshot).map(|(name, _)| name));
    let fix = match (fix_for_refused_entry(snapshot, "providers", name), similar_name) {
        (Some(fix), _) => fix,
        (None, Some(similar_name)) => format!("did you mean {}?", quoted(similar_name)),
        (None, None) => "add its table under [providers]".to_owned(),
    };
    Diagnostic::error(Problem::UnknownName, format!("no provider is called {}", quoted(name)))
        .at(snapshot.config().location())
        .with_fix(fix)
}

fn unknown_type_error(culprit: ConfigValue<'_>, name: &str) -> Diagnostic {
    let message = format!("the provider {} has no known `type`", quoted(name));
    Diagnostic::error(Problem::InvalidValue, message)
        .at(culprit.location())
        .with_fix(format!("set `type` to {}", Protocol::choices()))
}
