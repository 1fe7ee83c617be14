//! Works out the HTTP headers for a request to a model.
//!
//! A header that HTTP forbids is dropped with a warning. One spelt `Authorization` replaces the
//! bearer token of the protocols that have one, and that name in another case gets a warning. The
//! request that lists the models leaves it out.

use std::collections::BTreeMap;

use jarvis_registry::user_text::is_credential;
use jarvis_registry::{Diagnostic, Location, Problem, Secret, Snapshot, Source};
use serde::Serialize;

use crate::Sourced;
use crate::domains::headers::CUSTOM_HEADERS;
use crate::resolve::header_rules::{
    AUTHORIZATION, USER_AGENT, check_name, enforce_locks, validated,
};
pub use crate::resolve::header_rules::{Header, HeaderSource};
use crate::resolve::provider::{Protocol, Provider};

/// The kind of request that the headers are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// A chat completion.
    Chat,
    /// A request for the list of models, at `/models`.
    Models,
}

/// The headers to add to a request.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Headers {
    /// The headers, sorted by name.
    pub headers: Vec<Header>,
    /// Whether `headers` has an `Authorization` header that must be sent instead of the usual
    /// bearer token.
    pub replaces_bearer_token: bool,
    /// Warnings about headers that were dropped, or that may break the request.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Returns the headers for a request to `provider`.
///
/// Three lists are merged: the headers in `JARVIS_CODE_CUSTOM_HEADERS`, then `identity` (Jarvis's
/// own headers, such as `User-Agent`), and then the provider's `custom_headers`. If two headers
/// have exactly the same name, the header from the later list wins.
///
/// A header that an administrator's policy sets is an exception. Only `identity` can replace such a
/// header. Other custom headers with that name (ignoring case) are dropped.
pub fn for_request(
    snapshot: &Snapshot,
    provider: Option<&Provider>,
    request: Request,
    identity: &[(&str, &str)],
) -> Headers {
    let mut diagnostics = Vec::new();
    // A later header replaces an earlier one with the same name.
    let mut all_headers = sendable_env_headers(snapshot, provider, &mut diagnostics);
    for (name, value) in identity {
        if let Some((name, value)) =
            validated(name, value, "an identity header", None, &mut diagnostics)
        {
            all_headers.push(Header { name, value, source: HeaderSource::Identity });
        }
    }
    if let Some(provider) = provider {
        for (name, value) in provider.custom_headers.clone() {
            let source = provider.header_sources.get(&name).copied().unwrap_or(Source::Config);
            all_headers.push(Header { name, value, source: HeaderSource::Configured(source) });
        }
        diagnostics.extend_from_slice(&provider.diagnostics);
    }
    enforce_locks(
        &mut all_headers,
        provider.is_some_and(|provider| provider.has_locked_key),
        &mut diagnostics,
    );
    let mut headers_by_name =
        BTreeMap::from_iter(all_headers.into_iter().map(|header| (header.name.clone(), header)));

    if request == Request::Models {
        headers_by_name.remove(AUTHORIZATION);
    }
    let protocol = provider.map_or(Protocol::Kimi, |provider| provider.protocol);
    let uses_bearer_token =
        matches!(protocol, Protocol::Kimi | Protocol::OpenAi | Protocol::OpenAiResponses);
    let replaces_bearer_token = uses_bearer_token && headers_by_name.contains_key(AUTHORIZATION);
    Headers { headers: headers_by_name.into_values().collect(), replaces_bearer_token, diagnostics }
}

/// Returns the headers of `JARVIS_CODE_CUSTOM_HEADERS` that may be sent to `provider`.
fn sendable_env_headers(
    snapshot: &Snapshot,
    provider: Option<&Provider>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Header> {
    let Some(Sourced { source, .. }) = Sourced::from_setting(snapshot, &CUSTOM_HEADERS) else {
        return Vec::new();
    };
    // A policy file can set this variable. The headers are then stored credentials, so they must
    // not go to a URL that was chosen for this run only.
    let explanation = snapshot.explain_setting(CUSTOM_HEADERS.info());
    if explanation.is_some_and(|explanation| explanation.is_stored())
        && provider.is_some_and(|provider| !provider.may_receive_stored)
    {
        let message = format!(
            "the headers from {} are not sent, since the endpoint is not a stored one",
            source.phrase()
        );
        let warning = Diagnostic::warning(Problem::Overridden, message);
        diagnostics.push(warning.with_fix("set the endpoint in config.toml"));
        return Vec::new();
    }
    // A policy's other headers, such as a team's name, must also reach the endpoints that users choose.
    let withholds_credentials = provider.is_some_and(|own| !own.may_receive_env_credentials);
    let mut headers = Vec::new();
    for (name, value) in parse_env_headers(snapshot, diagnostics) {
        if withholds_credentials && is_credential(&name) {
            let message = format!(
                "the policy's header `{name}` is not sent, since the policy did not choose the endpoint"
            );
            let warning = Diagnostic::warning(Problem::Overridden, message);
            diagnostics
                .push(warning.with_fix("ask your administrator to set the URL in the policy"));
        } else {
            headers.push(Header { name, value, source: HeaderSource::Configured(source) });
        }
    }
    headers
}

fn parse_env_headers(
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<String, Secret> {
    let Some(text) = snapshot.get(&CUSTOM_HEADERS) else {
        return BTreeMap::new();
    };
    let mut headers = BTreeMap::new();
    for (index, line) in text.expose().lines().enumerate() {
        let Some((name, value)) = line.split_once(':') else { continue };
        if name.trim().is_empty() {
            continue;
        }
        let subject = format!("the header on line {}", index + 1);
        let location = Location::variable(CUSTOM_HEADERS.info().name());
        if let Some((name, value)) = validated(name, value, &subject, Some(location), diagnostics) {
            headers.insert(name, value);
        }
    }
    headers
}

/// Finds mistakes in `JARVIS_CODE_CUSTOM_HEADERS`.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let headers = parse_env_headers(snapshot, &mut findings);
    let location = Location::variable(CUSTOM_HEADERS.info().name());
    for name in headers.keys() {
        if let Some(warning) = check_name(name) {
            findings.push(warning.at(location.clone()));
        }
    }
    if headers.contains_key(USER_AGENT) {
        let message = format!("`{USER_AGENT}` is ignored here: Jarvis's own wins");
        let fix = "set it in the provider's `custom_headers`, or set `identity.slug`";
        findings.push(Diagnostic::note(Problem::Overridden, message).at(location).with_fix(fix));
    }
    findings
}
