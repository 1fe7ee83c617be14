//! The web services behind the `WebSearch` and `FetchURL` tools.
//!
//! The settings are private: read one by one, they would let a stored key reach an endpoint that
//! the environment, the command line or a session chose.

use std::collections::BTreeMap;

use jarvis_registry::{
    ConfigValue, Diagnostic, Location, Problem, Secret, Setting, Severity, Snapshot, Source,
    setting,
};
use serde::Serialize;

use crate::auth::{MANAGED_BASE_URL, MANAGED_LOGIN};
use crate::names::normalised;
use crate::ranking::strongest_first;
use crate::tables::CONFIG;
use crate::{Address, LEGACY, Sourced, V2, headers};

const LEAVE_URL: &str = "leave the base URL as it is stored";

setting! {
    /// The web search API. It turns search on by itself. When the variable sets it, it is sent no
    /// credential or header from the file.
    static SEARCH_URL: Option<String> = {
        env: "JARVIS_WEB_SEARCH_BASE_URL",
        config: "services.moonshot_search.base_url",
        engines: [V2, LEGACY],
    };

    /// The web search API's key. The variable is used in place of OAuth too.
    static SEARCH_KEY: Option<Secret> = {
        env: "JARVIS_WEB_SEARCH_API_KEY",
        config: "services.moonshot_search.api_key",
        engines: [V2, LEGACY],
    };

    /// The API that fetches pages. With none, the managed service is tried, then the page itself.
    /// When the variable sets it, it is sent no credential or header from the file.
    static FETCH_URL: Option<String> = {
        env: "JARVIS_WEB_FETCH_BASE_URL",
        config: "services.moonshot_fetch.base_url",
        engines: [V2, LEGACY],
    };

    /// The fetch API's key. The variable is used in place of OAuth too.
    static FETCH_KEY: Option<Secret> = {
        env: "JARVIS_WEB_FETCH_API_KEY",
        config: "services.moonshot_fetch.api_key",
        engines: [V2, LEGACY],
    };

    /// The Brave Search API. When the variable sets it, it is sent no credential or header from the
    /// file.
    static BRAVE_URL: Option<String> = {
        env: "JARVIS_BRAVE_BASE_URL",
        config: "services.brave.base_url",
        engines: [V2],
    };

    /// The key for Brave Search, which is used only with `active_search_provider = "brave"`.
    static BRAVE_KEY: Option<Secret> = {
        env: "JARVIS_BRAVE_API_KEY",
        config: "services.brave.api_key",
        engines: [V2],
    };
}

/// How to reach a service.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Service {
    /// Its table under `[services]`.
    pub name: &'static str,
    /// Whether it can be used.
    pub enabled: bool,
    /// Why it cannot.
    pub reason: Option<&'static str>,
    /// The ways to try, in order.
    pub routes: Vec<Route>,
    /// `None` leaves Brave at its client's own default.
    pub base_url: Option<Sourced<Address>>,
    /// The key for the endpoint.
    pub api_key: Option<Sourced<Secret>>,
    /// Whether the stored OAuth credential may go to the endpoint.
    pub oauth: bool,
    /// The headers for the endpoint.
    pub custom_headers: BTreeMap<String, Secret>,
    /// The stored credentials that the endpoint may not be sent.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// One way to get a service's work done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Route {
    /// The service's own API.
    Endpoint,
    /// The managed service, under the user's login.
    ManagedOauth,
    /// A request from this machine.
    Direct,
}

/// The service behind `WebSearch`: Brave where it is the active one, else Moonshot's.
pub fn search(snapshot: &Snapshot) -> Service {
    if snapshot.engine() == &V2 && is_brave_active(snapshot) {
        brave(snapshot)
    } else {
        moonshot_search(snapshot)
    }
}

/// Moonshot's search, whether or not it is the active one.
pub fn moonshot_search(snapshot: &Snapshot) -> Service {
    let service = endpoint(snapshot, "moonshot_search", &SEARCH_URL, &SEARCH_KEY);
    if service.base_url.is_some() { service } else { service.disabled("it has no base URL") }
}

/// Brave Search.
pub fn brave(snapshot: &Snapshot) -> Service {
    let service = endpoint(snapshot, "brave", &BRAVE_URL, &BRAVE_KEY);
    match service.api_key {
        _ if snapshot.engine() != &V2 => service.disabled("it needs the v2 engine"),
        _ if !is_brave_active(snapshot) => {
            service.disabled("config.toml needs `active_search_provider = \"brave\"`")
        }
        None => service.disabled("it has no API key"),
        Some(_) => service,
    }
}

/// The service behind `FetchURL`.
pub fn fetch(snapshot: &Snapshot) -> Service {
    let service = endpoint(snapshot, "moonshot_fetch", &FETCH_URL, &FETCH_KEY);
    if service.base_url.is_some() {
        return service;
    }
    // The login was made to the URL in the variable. An override comes later, and must not get it.
    let is_login_url = snapshot
        .explain_setting(MANAGED_BASE_URL.info())
        .is_some_and(|url| url.source() == Source::Env || url.may_receive_stored_credentials());
    let managed = (snapshot.is_met(&MANAGED_LOGIN) && is_login_url).then_some(Route::ManagedOauth);
    let routes = managed.into_iter().chain([Route::Direct]).collect();
    Service { name: service.name, enabled: true, routes, ..Service::default() }
}

impl Service {
    fn disabled(self, reason: &'static str) -> Self {
        Self { enabled: false, reason: Some(reason), routes: Vec::new(), ..self }
    }

    fn report_withheld(&mut self, noun: &str, fix: &str) {
        let Some(url) = &self.base_url else { return };
        let message = format!(
            "{} does not get its stored {noun}, since {} chose its base URL",
            self.name,
            url.source.phrase()
        );
        // The variables are there to try another endpoint without the stored credentials.
        let severity = if url.source == Source::Env { Severity::Note } else { Severity::Warning };
        let finding = Diagnostic::note(Problem::Overridden, message).with_fix(fix);
        self.diagnostics.push(finding.with_severity(severity));
    }
}

fn active_search_provider(snapshot: &Snapshot) -> impl Iterator<Item = ConfigValue<'_>> {
    let config = snapshot.merged(&CONFIG);
    let tables = [Some(config), config.get("services")];
    strongest_first(tables.map(|table| table?.get("active_search_provider"))).into_iter()
}

fn is_brave_active(snapshot: &Snapshot) -> bool {
    let active = active_search_provider(snapshot).find_map(ConfigValue::text);
    active.is_some_and(|name| name.eq_ignore_ascii_case("brave"))
}

fn endpoint(
    snapshot: &Snapshot,
    name: &'static str,
    url: &Setting<Option<String>>,
    key: &Setting<Option<Secret>>,
) -> Service {
    let mut service =
        Service { name, enabled: true, routes: vec![Route::Endpoint], ..Service::default() };
    let [Some(url_state), Some(key_state)] =
        [url.info(), key.info()].map(|info| snapshot.explain_setting(info))
    else {
        return service;
    };
    service.base_url =
        Sourced::of(snapshot, url).map(|url| Sourced::new(Address::new(url.value), url.source));
    if key_state.may_be_sent_to(url_state) {
        service.api_key = Sourced::of(snapshot, key);
    } else if key_state.source().is_lock() {
        service.report_withheld("key", LEAVE_URL);
    } else {
        service.report_withheld("key", &format!("set {} too", key.info().env()));
    }
    if !url.info().engines().contains(&snapshot.engine()) {
        return service;
    }

    let entry = |key| snapshot.merged(&CONFIG).get("services")?.get(name)?.get(key);
    let has_login = entry("oauth").is_some_and(|oauth: ConfigValue<'_>| {
        let is_replaced = is_given_for_this_run(snapshot, key) && !oauth.source().is_lock();
        (oauth.entries().next().is_some() || oauth.text().is_some()) && !is_replaced
    });
    // `oauth` only names a login. Whoever sets it, the login itself is stored by the user.
    service.oauth = has_login && url_state.may_receive_stored_credentials();
    if has_login && !service.oauth {
        service.report_withheld("login", LEAVE_URL);
    }
    let mut headers = headers::in_table(entry("custom_headers"), &mut Vec::new());
    if headers.values().any(|header| !url_state.may_receive(header.entry)) {
        service.report_withheld("headers", LEAVE_URL);
        headers.retain(|_, header| url_state.may_receive(header.entry));
    }
    service.custom_headers = headers.into_iter().map(|(name, own)| (name, own.value)).collect();
    service
}

fn is_given_for_this_run(snapshot: &Snapshot, key: &Setting<Option<Secret>>) -> bool {
    snapshot
        .explain_setting(key.info())
        .is_some_and(|key| key.value().is_some() && !key.is_stored())
}

fn unknown_search_provider(value: ConfigValue<'_>) -> Option<Diagnostic> {
    let is_known = match value.text() {
        Some(name) => ["brave", "moonshot", "moonshot_search"].contains(&normalised(name).as_str()),
        None => value.is_text(),
    };
    (!is_known).then(|| {
        Diagnostic::warning(
            Problem::InvalidValue,
            "`active_search_provider` names no search service",
        )
        .at(value.location())
        .with_fix("set it to \"brave\", or remove it to use Moonshot's search")
    })
}

/// What is wrong in the services' tables, and keys that are set but not used.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found: Vec<_> =
        active_search_provider(snapshot).filter_map(unknown_search_provider).collect();
    if snapshot.engine() == &V2 && is_brave_active(snapshot) && snapshot.get(&BRAVE_KEY).is_none() {
        let message = "web search is off: Brave is the active provider, and it has no API key";
        let fix = "run `jarvis-flags set services.brave.api_key -`";
        found.push(Diagnostic::warning(Problem::Missing, message).with_fix(fix));
    }
    // Only the user's file has the services that the agent alone knows.
    let sections = [snapshot.config(), snapshot.merged(&CONFIG)].map(|all| all.get("services"));
    for (_, table) in sections.into_iter().flatten().flat_map(ConfigValue::entries) {
        headers::in_table(table.get("custom_headers"), &mut found);
        found.extend(headers::check_table(table));
    }
    for (service, key) in [
        (moonshot_search(snapshot), &SEARCH_KEY),
        (fetch(snapshot), &FETCH_KEY),
        (brave(snapshot), &BRAVE_KEY),
    ] {
        let withheld = service.diagnostics.iter().cloned();
        found.extend(withheld.map(|finding| finding.with_severity(Severity::Note)));
        if is_given_for_this_run(snapshot, key) && !service.routes.contains(&Route::Endpoint) {
            let message = format!(
                "{} does not use this key: {}",
                service.name,
                service.reason.unwrap_or("it has no base URL")
            );
            found.push(
                Diagnostic::note(Problem::Overridden, message)
                    .at(Location::variable(key.info().env().to_owned())),
            );
        }
    }
    found
}
