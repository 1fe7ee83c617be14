//! The HTTP headers of requests to a model.

mod check;

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use jarvis_registry::{
    Accepts, ConfigValue, Diagnostic, Location, Problem, Secret, Snapshot, setting,
};
use serde::Serialize;

pub(crate) use self::check::{check, check_table};
use crate::provider::{Protocol, Provider};
use crate::{LEGACY, V2};

const AUTHORIZATION: &str = "Authorization";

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

/// One header.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Header {
    /// Its name, in the case that it was given in.
    pub name: String,
    /// Its value.
    pub value: Secret,
    /// Who set it.
    pub source: HeaderSource,
}

/// Who sets a header, from the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HeaderSource {
    /// `JARVIS_CODE_CUSTOM_HEADERS`.
    Env,
    /// The host's `User-Agent` and `X-Msh-*`.
    Identity,
    /// The provider's `custom_headers`.
    Config,
}

/// Merges the variable's headers, the host's `identity` headers and the provider's, by exact name.
pub fn for_request(
    snapshot: &Snapshot,
    provider: Option<&Provider>,
    request: Request,
    identity: &[(&str, &str)],
) -> Headers {
    let mut diagnostics = Vec::new();
    let mut merged = BTreeMap::new();
    let mut add = |headers: BTreeMap<String, Secret>, source| {
        merged.extend(
            headers.into_iter().map(|(name, value)| (name.clone(), Header { name, value, source })),
        );
    };
    add(in_variable(snapshot, &mut diagnostics), HeaderSource::Env);
    let identity = identity.iter().filter_map(|(name, value)| {
        validated(name, value, "an identity header", None, &mut diagnostics)
    });
    add(identity.collect(), HeaderSource::Identity);
    if let Some(provider) = provider {
        add(provider.custom_headers.clone(), HeaderSource::Config);
        diagnostics.extend_from_slice(&provider.diagnostics);
    }

    if request == Request::Models {
        merged.remove(AUTHORIZATION);
    }
    let protocol = provider.map_or(Protocol::Kimi, |provider| provider.protocol);
    let uses_bearer_token =
        matches!(protocol, Protocol::Kimi | Protocol::OpenAi | Protocol::OpenAiResponses);
    let replaces_bearer_token = uses_bearer_token && merged.contains_key(AUTHORIZATION);
    Headers { headers: merged.into_values().collect(), replaces_bearer_token, diagnostics }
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

/// A `custom_headers` table.
pub(crate) fn in_table(
    table: Option<ConfigValue<'_>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<String, Secret> {
    let headers = table.into_iter().flat_map(ConfigValue::entries).filter_map(|(name, value)| {
        if !value.is_text() {
            let warning = Diagnostic::warning(
                Problem::InvalidValue,
                "a header's value is not text, so it is dropped",
            );
            diagnostics.push(warning.at(value.location()).with_fix("put it in quotes"));
            return None;
        }
        validated(
            name,
            value.text().unwrap_or_default(),
            "a header",
            Some(value.location()),
            diagnostics,
        )
    });
    headers.collect()
}

/// A warning names neither part, since a bad name is often a secret on the wrong side of the colon.
fn validated(
    name: &str,
    value: &str,
    subject: &str,
    place: Option<Location>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(String, Secret)> {
    let (name, value) = (name.trim(), value.trim());
    let mut warn = |cause: &str, fix: &str| {
        let warning =
            Diagnostic::warning(Problem::InvalidValue, format!("{subject} {cause}")).with_fix(fix);
        diagnostics.push(match &place {
            Some(place) => warning.at(place.clone()),
            None => warning,
        });
    };
    if HeaderName::try_from(name).is_err() {
        warn(
            "has a name that HTTP forbids, so it is dropped",
            "use only ASCII letters, digits and `-` in the name",
        );
        return None;
    }
    if HeaderValue::from_bytes(value.as_bytes()).is_err() {
        warn(
            "has a value that HTTP forbids, so it is dropped",
            "remove the control characters from the value",
        );
        return None;
    }
    if name != AUTHORIZATION && name.eq_ignore_ascii_case(AUTHORIZATION) {
        warn(
            &format!("is `{name}`, which joins the real `{AUTHORIZATION}` and may break requests"),
            "remove it, or spell it `Authorization` to replace the bearer token",
        );
    }
    Some((name.to_owned(), Secret::new(value)))
}
