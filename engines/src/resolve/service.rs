//! Works out how to reach the web services that the `WebSearch` and `FetchURL` tools call.
//!
//! A stored credential is a credential that is saved in a file. Such a credential must not be sent
//! to a URL that comes from the environment, the command line or a session. The functions of this
//! module enforce that rule.
//!
//! A key from a variable replaces the stored key and OAuth, unless the policy sets them. The
//! managed login also goes to a service that `JARVIS_CODE_BASE_URL` names. Fetch with no URL tries
//! the managed service, and then the page itself.

use std::collections::BTreeMap;

use jarvis_registry::{
    ConfigValue, Diagnostic, Location, Problem, Secret, Setting, Severity, Snapshot, Source,
};
use serde::Serialize;

use crate::domains::auth::{MANAGED_BASE_URL, MANAGED_LOGIN};
use crate::domains::service::{BRAVE_KEY, BRAVE_URL, FETCH_KEY, FETCH_URL, SEARCH_KEY, SEARCH_URL};
use crate::domains::tables::CONFIG;
use crate::resolve::{header_rules, keys, unread_url};
use crate::{Address, Sourced, V2};

const URL_IS_REFUSED: &str = "the policy does not allow its base URL";
const KEEP_STORED_URL_FIX: &str = "leave the base URL as it is stored";

/// How to reach a service.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Service {
    /// The name of the service's table under `[services]`.
    pub name: &'static str,
    /// Whether the service can be used.
    pub enabled: bool,
    /// The reason why the service is disabled, or `None` if the service is enabled.
    pub reason: Option<&'static str>,
    /// The ways to reach the service, in the order in which to try them.
    pub routes: Vec<Route>,
    /// The URL of the service's API. If it is `None` for Brave, the Brave client uses its default
    /// URL.
    pub base_url: Option<Sourced<Address>>,
    /// The API key to send to `base_url`.
    pub api_key: Option<Sourced<Secret>>,
    /// Whether the user's stored OAuth login may be sent to `base_url`.
    pub oauth: bool,
    /// The custom headers to send to `base_url`.
    pub custom_headers: BTreeMap<String, Secret>,
    /// A note or a warning for each stored credential that was withheld from `base_url`. If the
    /// URL is misspelt or is not text, this has an error, and the service is disabled.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// One way to carry out a search or a fetch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Route {
    /// Call the API at the service's `base_url`.
    Endpoint,
    /// Call Jarvis's managed service, with the user's OAuth login.
    ManagedOauth,
    /// Fetch the page directly from this machine.
    Direct,
}

/// Returns the service for the `WebSearch` tool: Brave if it is the active search provider, and
/// otherwise Moonshot's search.
pub fn search(snapshot: &Snapshot) -> Service {
    if snapshot.engine() == &V2 && is_brave_active(snapshot) {
        brave(snapshot)
    } else {
        moonshot_search(snapshot)
    }
}

/// Returns Moonshot's search service, whether or not it is the active search provider.
pub fn moonshot_search(snapshot: &Snapshot) -> Service {
    let service = read_service(snapshot, "moonshot_search", &SEARCH_URL, &SEARCH_KEY);
    if service.base_url.is_some() { service } else { service.disabled("it has no base URL") }
}

/// Returns the Brave Search service. It is disabled unless it is the active search provider.
pub fn brave(snapshot: &Snapshot) -> Service {
    let service = read_service(snapshot, "brave", &BRAVE_URL, &BRAVE_KEY);
    if snapshot.engine() != &V2 {
        service.disabled("it needs the v2 engine")
    } else if !is_brave_active(snapshot) {
        service.disabled("config.toml needs `active_search_provider = \"brave\"`")
    } else if let Some(error) = default_url_error(snapshot, &service, &BRAVE_URL) {
        service.refused(error)
    } else if service.api_key.is_none() {
        service.disabled("it has no API key")
    } else {
        service
    }
}

/// The error if `service` would do without a URL, although the policy lists the ones that it may use.
fn default_url_error(
    snapshot: &Snapshot,
    service: &Service,
    url: &Setting<Option<String>>,
) -> Option<Diagnostic> {
    let url = snapshot.explain_setting(url.info())?;
    let rule = url.list_rule().filter(|_| service.enabled && service.base_url.is_none())?;
    Some(keys::not_allowed(&format!("{} without a base URL", service.name), url, &rule))
}

/// Returns the service for the `FetchURL` tool.
pub fn fetch(snapshot: &Snapshot) -> Service {
    let service = read_service(snapshot, "moonshot_fetch", &FETCH_URL, &FETCH_KEY);
    if let Some(error) = default_url_error(snapshot, &service, &FETCH_URL) {
        return service.refused(error);
    }
    if service.base_url.is_some() || !service.enabled {
        return service;
    }
    // The user logged in to the URL in `JARVIS_CODE_BASE_URL`, so that URL may receive the login. A
    // URL from the command line or a session was chosen after the login, and must not receive the
    // login.
    let url_may_receive_login = snapshot
        .explain_setting(MANAGED_BASE_URL.info())
        .is_some_and(|url| url.source() == Source::Env || url.may_receive_stored_credentials());
    let routes = if snapshot.is_met(&MANAGED_LOGIN) && url_may_receive_login {
        vec![Route::ManagedOauth, Route::Direct]
    } else {
        vec![Route::Direct]
    };
    Service { name: service.name, enabled: true, routes, ..Service::default() }
}

impl Service {
    /// Disables the service. If it is already disabled, the first reason stays.
    fn disabled(self, reason: &'static str) -> Self {
        Self { enabled: false, reason: self.reason.or(Some(reason)), routes: Vec::new(), ..self }
    }

    /// Disables the service because of the policy's `error`, and drops its credentials.
    fn refused(self, error: Diagnostic) -> Self {
        Self { name: self.name, diagnostics: vec![error], ..Self::default() }
            .disabled(URL_IS_REFUSED)
    }

    /// Records that a stored credential is not sent. `noun` names the credential in the message,
    /// such as "key".
    fn report_withheld(&mut self, noun: &str, fix: &str) {
        let Some(url) = &self.base_url else { return };
        let message = format!(
            "{} does not get its stored {noun}, since {} chose its base URL",
            self.name,
            url.source.phrase()
        );
        // The environment variables for the URLs exist so that users can try another server without
        // sending stored credentials. The user expects the credential to be left out, so the
        // finding is only a note.
        let severity = if url.source == Source::Env { Severity::Note } else { Severity::Warning };
        let finding = Diagnostic::note(Problem::Overridden, message).with_fix(fix);
        self.diagnostics.push(finding.with_severity(severity));
    }
}

fn is_brave_active(snapshot: &Snapshot) -> bool {
    snapshot.merged(&CONFIG).get("active_search_provider").and_then(ConfigValue::text)
        == Some("brave")
}

/// Reads the service `[services.<name>]`, and keeps only the credentials that the service's URL may
/// receive.
fn read_service(
    snapshot: &Snapshot,
    name: &'static str,
    url: &Setting<Option<String>>,
    api_key_setting: &Setting<Option<Secret>>,
) -> Service {
    let mut service =
        Service { name, enabled: true, routes: vec![Route::Endpoint], ..Service::default() };
    let [Some(url_explanation), Some(key_explanation)] =
        [url.info(), api_key_setting.info()].map(|info| snapshot.explain_setting(info))
    else {
        return service;
    };
    let is_read = url.info().engines().contains(&snapshot.engine());
    if is_read
        && let Some(error) = unread_url::of_service(snapshot, name, url.info())
            .or(url_explanation.ensure_as_asked().err())
    {
        let is_refused = error.problem() == Problem::Overridden;
        service.diagnostics.push(error);
        return service.disabled(if is_refused {
            URL_IS_REFUSED
        } else {
            "its base URL cannot be read"
        });
    }
    service.base_url = Sourced::from_setting(snapshot, url)
        .map(|url| Sourced::new(Address::new(url.value), url.source));
    if key_explanation.may_be_sent_to(url_explanation) {
        service.api_key = Sourced::from_setting(snapshot, api_key_setting);
    } else if key_explanation.source().is_lock() {
        service.report_withheld("key", "leave the base URL to the policy, whose key it is");
    } else {
        service.report_withheld("key", &format!("set {} too", api_key_setting.info().name()));
    }
    if !is_read {
        return service;
    }

    let entry = |config_key| snapshot.merged(&CONFIG).get("services")?.get(name)?.get(config_key);
    let has_login = entry("oauth").is_some_and(|oauth: ConfigValue<'_>| {
        let is_set = oauth.entries().next().is_some() || oauth.text().is_some();
        // An API key that is given for this run replaces the login, unless a policy locks the
        // login.
        let is_replaced =
            is_given_for_this_run(snapshot, api_key_setting) && !oauth.source().is_lock();
        is_set && !is_replaced
    });
    // `oauth` holds only the name of a login. The login's token is always a stored credential, no
    // matter which source sets `oauth`.
    service.oauth = has_login && url_explanation.may_receive_stored_credentials();
    if has_login && !service.oauth {
        service.report_withheld("login", KEEP_STORED_URL_FIX);
    }
    let mut headers = header_rules::read_table(entry("custom_headers"), &mut Vec::new());
    let header_count = headers.len();
    headers.retain(|name, header| {
        header_rules::may_receive_header(url_explanation, name, header.entry)
    });
    if headers.len() < header_count {
        service.report_withheld("headers", KEEP_STORED_URL_FIX);
    }
    service.custom_headers =
        headers.into_iter().map(|(name, header)| (name, header.value)).collect();
    service
}

/// Whether the API key has a value that is not saved in a file, such as a value from an environment
/// variable or `--set`.
fn is_given_for_this_run(snapshot: &Snapshot, api_key_setting: &Setting<Option<Secret>>) -> bool {
    snapshot
        .explain_setting(api_key_setting.info())
        .is_some_and(|explanation| explanation.value().is_some() && !explanation.is_stored())
}

/// Finds mistakes in the tables under `[services]`, and API keys that are set but not used.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    if snapshot.engine() == &V2 && is_brave_active(snapshot) && snapshot.get(&BRAVE_KEY).is_none() {
        let message = "web search is off: Brave is the active provider, and it has no API key";
        let fix = "run `jarvis-flags set services.brave.api_key -`";
        findings.push(Diagnostic::warning(Problem::Missing, message).with_fix(fix));
    }
    // The merged config has only the services that this crate declares. We check the user's file as
    // well, because the file may configure other services that only the agent reads.
    let sections =
        [snapshot.config(), snapshot.merged(&CONFIG)].map(|config| config.get("services"));
    for (_, table) in sections.into_iter().flatten().flat_map(ConfigValue::entries) {
        header_rules::read_table(table.get("custom_headers"), &mut findings);
        findings.extend(header_rules::check_table(table));
    }
    for (service, api_key_setting) in [
        (moonshot_search(snapshot), &SEARCH_KEY),
        (fetch(snapshot), &FETCH_KEY),
        (brave(snapshot), &BRAVE_KEY),
    ] {
        for finding in service.diagnostics.iter().cloned() {
            // A withheld credential may be what the user wants, but an unread URL is not.
            let is_mistake = finding.severity() == Severity::Error;
            findings.push(finding.with_severity(if is_mistake {
                Severity::Warning
            } else {
                Severity::Note
            }));
        }
        if is_given_for_this_run(snapshot, api_key_setting)
            && !service.routes.contains(&Route::Endpoint)
        {
            let message = format!(
                "{} does not use this key: {}",
                service.name,
                service.reason.unwrap_or("it has no base URL")
            );
            findings.push(
                Diagnostic::note(Problem::Overridden, message)
                    .at(Location::variable(api_key_setting.info().name().to_owned())),
            );
        }
    }
    findings
}
