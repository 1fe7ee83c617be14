//! Builds a [`Provider`] from the config, in two steps.
//!
//! First we read a [`Draft`], which has no credentials yet. A model may then replace the draft's
//! URL, protocol or API key with the model's own value. The server is now known, and
//! [`Draft::finish`] adds the credentials that it may receive.

use jarvis_registry::user_text::{masked_value, quoted};
use jarvis_registry::{
    ConfigValue, Diagnostic, KeyExplanation, Problem, Row, Secret, Severity, Snapshot,
};

use super::{EndpointKeys, Protocol, Provider};
use crate::domains::tables::CONFIG;
use crate::resolve::header_rules::{self, Header, HeaderSource};
use crate::resolve::keys::{self, UNNAMED, fix_for_refused_entry};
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
    /// The name of the variable with the API key. A provider never has both.
    pub api_key_env: Option<ConfigValue<'a>>,
    /// The config keys that decide which server gets the requests.
    pub endpoint: EndpointKeys,
    /// The error for a URL that the user meant to give, but that cannot be read.
    pub url_error: Option<Diagnostic>,
    /// The provider's `base_url`, with the rules that bind the URL in use.
    pub url_key: KeyExplanation,
    table: Option<ConfigValue<'a>>,
}

impl<'a> Draft<'a> {
    /// Creates an empty draft, for a model that has its own URL and names no provider.
    pub fn unnamed(snapshot: &Snapshot, protocol: Protocol) -> Result<Self, Diagnostic> {
        Ok(Self {
            provider: Provider::without_key(protocol, None),
            type_value: None,
            base_url: None,
            api_key: None,
            api_key_env: None,
            endpoint: EndpointKeys::default(),
            url_error: None,
            url_key: keys::explain(snapshot, &["providers", UNNAMED, "base_url"])?,
            table: None,
        })
    }

    /// Reads the table `[providers.<name>]`.
    pub fn named(snapshot: &'a Snapshot, name: &str) -> Result<Self, Diagnostic> {
        let providers = snapshot.merged(&CONFIG).get("providers");
        let table = providers
            .and_then(|providers_table| providers_table.get(name))
            .ok_or_else(|| unknown_name_error(snapshot, name))?;
        // A blank value is not set, unless a policy forbids any other with it.
        let value =
            |key| table.get(key).filter(|own| own.text().is_some() || own.source().is_lock());
        let explain = |key| keys::explain(snapshot, &["providers", name, key]);
        let (type_key, url_key) = (explain("type")?, explain("base_url")?);
        let protocol = read_protocol(table, name, &type_key)?;
        let base_url = value("base_url");
        let mut provider = Provider::without_key(protocol, base_url.and_then(sourced_address));
        provider.name = Some(name.to_owned());
        let api_key = explain("api_key")?;
        let locks_key = |row: &Row| api_key.is_locked() && row.value().is_some();
        provider.has_locked_key =
            api_key.winner().is_some_and(locks_key) || api_key.rule().is_some();
        if protocol == Protocol::VertexAi {
            let text = |key| table.get(key)?.text().map(str::to_owned);
            (provider.project, provider.location) = (text("project"), text("location"));
        }

        let mut endpoint = EndpointKeys::default().with("base_url", &url_key);
        // The type decides which name in `env`, or which default, gives the URL.
        if url_key.value().is_none()
            || url_key.winner().is_some_and(|row| row.other_name().is_some())
        {
            endpoint = endpoint.with("type", &type_key);
        }
        // Google's SDK builds the server's name from the location. A location that is not a plain
        // region name, such as `example.com/`, could therefore send requests to any server.
        if url_key.value().is_none()
            && provider.location.as_deref().is_some_and(|text| !is_region(text))
        {
            let location = explain("location")?;
            if let Some(rule) = url_key.rule().filter(|_| !location.is_locked()) {
                return Err(keys::not_allowed("a `location` that is no region", &url_key, &rule));
            }
            endpoint = endpoint.with("location", &location);
        }
        if protocol.is_google() {
            // The environment variable should hold a file's path. But some users set it to the
            // file's contents, which include a private key. So we mask the value.
            let path = snapshot.environment().path("GOOGLE_APPLICATION_CREDENTIALS");
            provider.google_application_credentials =
                path.map(|path| masked_value(&path.to_string_lossy()));
        }
        Ok(Self {
            provider,
            type_value: value("type"),
            base_url,
            api_key: value("api_key"),
            api_key_env: value("api_key_env"),
            endpoint,
            url_error: unread_url::in_table(table, base_url).or(url_key.ensure_as_asked().err()),
            url_key,
            table: Some(table),
        })
    }

    /// Leaves out the provider's API key, in either form.
    pub fn drop_api_key(&mut self) {
        (self.api_key, self.api_key_env) = (None, None);
    }

    /// Adds the credentials that the chosen server may receive. Returns the provider, and a warning
    /// for each credential that was withheld. The provider's `diagnostics` has those warnings too.
    /// Fails if it is in doubt which server the user meant, or if the policy does not allow it.
    pub fn finish(self, snapshot: &Snapshot) -> Result<(Provider, Vec<Diagnostic>), Diagnostic> {
        if let Some(error) = self.url_error {
            return Err(error);
        }
        let Self { mut provider, endpoint, .. } = self;
        provider.ensure_default_url_is_allowed(&self.url_key).map_err(|error| {
            match self.table {
                Some(table) => error.at(table.location()),
                None => error,
            }
        })?;
        let entry = |key| self.table?.get(key);
        let mut withheld_warnings = Vec::new();
        if let Some(key) = self.api_key.filter(|key| key.text().is_some()) {
            match endpoint.warning_if_withheld("key", key) {
                Some(warning) => withheld_warnings.push(warning),
                None => provider.api_key = sourced_api_key(key),
            }
        }
        if let Some((variable, name)) = self.api_key_env.and_then(|own| Some((own, own.text()?))) {
            // The variable's value belongs to the user, whoever names the variable.
            let owners = [variable, snapshot.config()];
            match owners.into_iter().find_map(|owner| endpoint.warning_if_withheld("key", owner)) {
                Some(warning) => withheld_warnings.push(warning.at(variable.location())),
                None => {
                    provider.api_key_env = Some(Sourced::new(name.to_owned(), variable.source()))
                }
            }
        }
        let mut headers = Vec::new();
        for (name, header) in
            header_rules::read_table(entry("custom_headers"), &mut provider.diagnostics)
        {
            if let Some(warning) = endpoint.warning_if_header_withheld(&name, header.entry) {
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
            provider.has_locked_key,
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
        provider.may_receive_env_credentials = endpoint.may_receive_env_credentials(snapshot);
        provider.diagnostics.extend_from_slice(&withheld_warnings);
        Ok((provider, withheld_warnings))
    }
}

/// The protocol of the provider `name`. A `type` that cannot be used is an error, since falling back
/// to the name would choose a server that the user did not.
fn read_protocol(
    table: ConfigValue<'_>,
    name: &str,
    type_key: &KeyExplanation,
) -> Result<Protocol, Diagnostic> {
    match (type_key.ensure_as_asked(), keys::ignored(table, "type")) {
        (Err(error), Some(invalid)) if error.problem() == Problem::InvalidValue => {
            return Err(unknown_type_error(invalid, name));
        }
        (result, _) => result?,
    }
    let given = table.get("type").and_then(ConfigValue::text);
    let protocol =
        Protocol::named(given.unwrap_or(name)).ok_or_else(|| unknown_type_error(table, name))?;
    match type_key.list_rule() {
        Some(rule) if given.is_none() && !type_key.allows(name) => {
            let subject = format!("the type that {} has by its name", quoted(name));
            Err(keys::not_allowed(&subject, type_key, &rule).at(table.location()))
        }
        _ => Ok(protocol),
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
    let fix = fix_for_refused_entry(snapshot, "providers", name)
        .or_else(|| table_names::similar_name(snapshot.merged(&CONFIG), "providers", name))
        .unwrap_or("add its table under [providers]".to_owned());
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
