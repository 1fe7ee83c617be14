//! The HTTP headers of requests to a model.

use std::collections::BTreeMap;

use jarvis_registry::{Accepts, Diagnostic, Location, Problem, Secret, Snapshot, Source, setting};
use serde::Serialize;

use crate::header_rules::{AUTHORIZATION, USER_AGENT, check_name, enforce_locks, validated};
pub use crate::header_rules::{Header, HeaderSource};
use crate::provider::{Protocol, Provider};
use crate::{LEGACY, Sourced, V2};

setting! {
    /// Headers for every request to a model, one `Name: Value` a line. They are not meant for
    /// authentication, and a provider's `custom_headers` beats them.
    static CUSTOM_HEADERS: Option<Secret> = {
        env: "JARVIS_CODE_CUSTOM_HEADERS",
        accepts: Accepts::UNTRIMMED,
        engines: [V2, LEGACY],
    };
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// A completion.
    Chat,
    /// The listing at `/models`.
    Models,
}

/// The headers to add to a request.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Headers {
    /// Sorted by name.
    pub headers: Vec<Header>,
    /// Whether an `Authorization` among them takes the place of the generated bearer token.
    pub replaces_bearer_token: bool,
    /// Headers that were dropped, or that may break the request.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Merges the variable's headers, the host's `identity` headers and the provider's, by exact name.
/// A header that the policy sets is replaced only by the host, and hides other cases of its name.
pub fn for_request(
    snapshot: &Snapshot,
    provider: Option<&Provider>,
    request: Request,
    identity: &[(&str, &str)],
) -> Headers {
    let mut diagnostics = Vec::new();
    // The weakest comes first.
    let mut all = from_variable(snapshot, provider, &mut diagnostics);
    for (name, value) in identity {
        if let Some((name, value)) =
            validated(name, value, "an identity header", None, &mut diagnostics)
        {
            all.push(Header { name, value, source: HeaderSource::Identity });
        }
    }
    if let Some(provider) = provider {
        for (name, value) in provider.custom_headers.clone() {
            let source = provider.header_sources.get(&name).copied().unwrap_or(Source::Config);
            all.push(Header { name, value, source: HeaderSource::of(source) });
        }
        diagnostics.extend_from_slice(&provider.diagnostics);
    }
    let api_key = provider.and_then(|provider| provider.api_key.as_ref());
    enforce_locks(&mut all, api_key, &mut diagnostics);
    let mut merged = BTreeMap::from_iter(all.into_iter().map(|own| (own.name.clone(), own)));

    if request == Request::Models {
        merged.remove(AUTHORIZATION);
    }
    let protocol = provider.map_or(Protocol::Kimi, |provider| provider.protocol);
    let uses_bearer_token =
        matches!(protocol, Protocol::Kimi | Protocol::OpenAi | Protocol::OpenAiResponses);
    let replaces_bearer_token = uses_bearer_token && merged.contains_key(AUTHORIZATION);
    Headers { headers: merged.into_values().collect(), replaces_bearer_token, diagnostics }
}

/// A policy may set the variable, and then its headers are stored ones.
fn from_variable(
    snapshot: &Snapshot,
    provider: Option<&Provider>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Header> {
    let Some(Sourced { source, .. }) = Sourced::of(snapshot, &CUSTOM_HEADERS) else {
        return Vec::new();
    };
    let state = snapshot.explain_setting(CUSTOM_HEADERS.info());
    if state.is_some_and(|state| state.is_stored())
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
    let source = HeaderSource::of(source);
    let headers = in_variable(snapshot, diagnostics).into_iter();
    headers.map(|(name, value)| Header { name, value, source }).collect()
}

fn in_variable(snapshot: &Snapshot, diagnostics: &mut Vec<Diagnostic>) -> BTreeMap<String, Secret> {
    let Some(text) = snapshot.get(&CUSTOM_HEADERS) else {
        return BTreeMap::new();
    };
    let headers = text.expose().lines().zip(1..).filter_map(|(line, number)| {
        let (name, value) = line.split_once(':').filter(|(name, _)| !name.trim().is_empty())?;
        let place = Location::variable(CUSTOM_HEADERS.info().env());
        validated(name, value, &format!("the header on line {number}"), Some(place), diagnostics)
    });
    headers.collect()
}

/// The headers in the variable.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let headers = in_variable(snapshot, &mut found);
    let hidden = headers.contains_key(USER_AGENT).then(|| {
        Diagnostic::note(
            Problem::Overridden,
            format!("`{USER_AGENT}` is ignored here: Jarvis's own wins"),
        )
        .with_fix("set it in the provider's `custom_headers`, or set `identity.slug`")
    });
    let findings = headers.keys().filter_map(|name| check_name(name)).chain(hidden);
    found.extend(
        findings.map(|finding| finding.at(Location::variable(CUSTOM_HEADERS.info().env()))),
    );
    found
}
