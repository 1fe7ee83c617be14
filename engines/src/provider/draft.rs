//! A provider before it gets its credentials, which depend on the endpoint that is chosen in the end.

use jarvis_registry::user_text::{closest, masked_value, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Secret, Severity, Snapshot};

use super::{Endpoint, Protocol, Provider, tables};
use crate::header_rules::{self, Header, HeaderSource};
use crate::policy_rules::fix_for_refused_entry;
use crate::ranking::{is_lock_over, strongest_text};
use crate::tables::CONFIG;
use crate::{Address, Sourced, table_names};

/// A model may change its endpoint and its key.
pub(crate) struct Draft<'a> {
    /// It has no key and no headers yet.
    pub provider: Provider,
    /// Its `type`, unless that is left to its name.
    pub type_key: Option<ConfigValue<'a>>,
    /// This and `api_key` are blank if a policy locks them so.
    pub base_url: Option<ConfigValue<'a>>,
    pub api_key: Option<ConfigValue<'a>>,
    pub endpoint: Endpoint<'a>,
    table: Option<ConfigValue<'a>>,
}

impl<'a> Draft<'a> {
    /// For a model that names no provider.
    pub fn unnamed(protocol: Protocol) -> Self {
        Self {
            provider: Provider::without_key(protocol, None),
            type_key: None,
            base_url: None,
            api_key: None,
            endpoint: Endpoint::default(),
            table: None,
        }
    }

    pub fn named(snapshot: &'a Snapshot, name: &str) -> Result<Self, Diagnostic> {
        let providers = snapshot.merged(&CONFIG).get("providers");
        let table =
            providers.and_then(|all| all.get(name)).ok_or_else(|| unknown_name(snapshot, name))?;
        let type_key = strongest_text([table.get("type")]);
        let protocol = Protocol::named(type_key.and_then(ConfigValue::text).unwrap_or(name))
            .ok_or_else(|| unknown_type(table, name))?;

        let in_env = |name: &str| table.get("env")?.get(name);
        let read = |key: &str, env_names: fn(Protocol) -> Vec<&'static str>| {
            let mut values = vec![table.get(key)];
            values.extend(env_names(protocol).into_iter().map(in_env));
            // Another `type` reads other names, and must not get round a lock in that way.
            for value in Protocol::ALL.into_iter().flat_map(env_names).filter_map(in_env) {
                if type_key.is_some_and(|type_key| is_lock_over(value, type_key)) {
                    values.push(Some(value));
                }
            }
            strongest_text(values)
        };
        let base_url = read("base_url", |protocol| vec![protocol.base_url_name()]);
        let api_key = read("api_key", |protocol| protocol.api_key_names().to_vec());
        let (mut project, mut location) = (None, None);
        if protocol == Protocol::VertexAi {
            project = read("project", |_| vec!["GOOGLE_CLOUD_PROJECT"]);
            location = read("location", |_| vec!["GOOGLE_CLOUD_LOCATION"]);
        }

        let url = base_url.and_then(ConfigValue::text);
        let is_own_url = url.is_some() && url == table.get("base_url").and_then(ConfigValue::text);
        let url_name = if is_own_url { "base_url" } else { protocol.base_url_name() };
        let mut endpoint = Endpoint::default().chosen_by(url_name, base_url);
        if !is_own_url {
            // The type chooses the default server, and which URL of the `env` table is read.
            endpoint = endpoint.chosen_by("type", type_key);
        }
        // Google's SDK puts the location at the start of the server's name.
        if url.is_none() && !location.and_then(ConfigValue::text).is_none_or(is_region) {
            endpoint = endpoint.chosen_by("location", location);
        }

        let mut provider = Provider::without_key(protocol, base_url.and_then(sourced_address));
        provider.name = Some(name.to_owned());
        provider.project = project.and_then(ConfigValue::text).map(str::to_owned);
        provider.location = location.and_then(ConfigValue::text).map(str::to_owned);
        if protocol.is_google() {
            // People paste the file's contents, private key and all, in place of its path.
            let path = snapshot.environment().path("GOOGLE_APPLICATION_CREDENTIALS");
            provider.google_application_credentials =
                path.map(|path| masked_value(&path.to_string_lossy()));
        }
        Ok(Self { provider, type_key, base_url, api_key, endpoint, table: Some(table) })
    }

    /// Adds the credentials that its endpoint may be sent. It also returns a warning for each of the
    /// others, which are among the provider's diagnostics too.
    pub fn finish(self, snapshot: &Snapshot) -> (Provider, Vec<Diagnostic>) {
        let Self { mut provider, endpoint, .. } = self;
        let entry = |key| self.table?.get(key);
        let mut withheld = Vec::new();
        if let Some(key) = self.api_key.filter(|key| key.text().is_some()) {
            match endpoint.refusal("key", key) {
                Some(warning) => withheld.push(warning),
                None => provider.api_key = sourced_key(key),
            }
        }
        let (mut own, mut dropped) = (Vec::new(), Vec::new());
        for (name, header) in
            header_rules::in_table(entry("custom_headers"), &mut provider.diagnostics)
        {
            if let Some(warning) = endpoint.refusal("header", header.entry) {
                withheld.push(warning);
                continue;
            }
            let source = header.entry.source();
            provider.header_sources.insert(name.clone(), source);
            own.push(Header { name, value: header.value, source: HeaderSource::of(source) });
        }
        header_rules::enforce_locks(&mut own, provider.api_key.as_ref(), &mut dropped);
        provider.custom_headers = own.into_iter().map(|own| (own.name, own.value)).collect();
        provider.diagnostics.append(&mut dropped);
        // `oauth` only names a login. Whoever sets it, the login itself is stored by the user.
        if let Some(warning) = endpoint.refusal("login", snapshot.config()) {
            provider.may_receive_stored = false;
            withheld.extend(entry("oauth").map(|oauth| warning.at(oauth.location())));
        }
        provider.diagnostics.extend_from_slice(&withheld);
        (provider, withheld)
    }
}

pub(crate) fn sourced_address(url: ConfigValue<'_>) -> Option<Sourced<Address>> {
    Some(Sourced::new(Address::new(url.text()?), url.source()))
}

pub(crate) fn sourced_key(key: ConfigValue<'_>) -> Option<Sourced<Secret>> {
    Some(Sourced::new(Secret::new(key.text()?), key.source()))
}

fn is_region(location: &str) -> bool {
    location.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn unknown_name(snapshot: &Snapshot, name: &str) -> Diagnostic {
    if let Some(warning) = table_names::split_name(snapshot.merged(&CONFIG), "providers", name) {
        return warning.with_severity(Severity::Error);
    }
    let meant = closest(name, tables(snapshot).map(|(name, _)| name));
    let fix = match (fix_for_refused_entry(snapshot, "providers", name), meant) {
        (Some(fix), _) => fix,
        (None, Some(meant)) => format!("did you mean {}?", quoted(meant)),
        (None, None) => "add its table under [providers]".to_owned(),
    };
    Diagnostic::error(Problem::UnknownName, format!("no provider is called {}", quoted(name)))
        .at(snapshot.config().location())
        .with_fix(fix)
}

fn unknown_type(table: ConfigValue<'_>, name: &str) -> Diagnostic {
    let message = format!("the provider {} has no known `type`", quoted(name));
    Diagnostic::error(Problem::InvalidValue, message)
        .at(table.get("type").unwrap_or(table).location())
        .with_fix(format!("set `type` to {}", Protocol::choices()))
}
