//! The HTTP headers of requests to a model.

mod check;
pub(crate) mod locks;

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use jarvis_registry::{
    Accepts, ConfigValue, Diagnostic, Location, Problem, Secret, Snapshot, Source, setting,
};
use serde::Serialize;

pub(crate) use self::check::{check, check_table};
use crate::provider::{Protocol, Provider};
use crate::{LEGACY, Sourced, V2};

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

/// Who sets a header: the host, or the source of `JARVIS_CODE_CUSTOM_HEADERS` or `custom_headers`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HeaderSource {
    /// The variable `JARVIS_CODE_CUSTOM_HEADERS`.
    Env,
    /// The host's `User-Agent` and `X-Msh-*`.
    Identity,
    /// The provider's `custom_headers` in config.toml.
    Config,
    /// The administrator's policy.
    Policy,
    /// The overrides of one session.
    Session,
    /// The overrides of one run, such as `--set`.
    CommandLine,
    /// A named layer that the host added.
    Profile,
    /// A file in the home's folder of drop-ins.
    DropIn,
    /// The administrator's defaults.
    System,
    /// The host's named defaults.
    Default,
}

impl HeaderSource {
    pub(crate) fn of(source: Source) -> Self {
        match source {
            Source::Policy => Self::Policy,
            Source::Session => Self::Session,
            Source::CommandLine => Self::CommandLine,
            Source::Env => Self::Env,
            Source::Profile => Self::Profile,
            Source::DropIn => Self::DropIn,
            Source::System => Self::System,
            Source::Default => Self::Default,
            _ => Self::Config,
        }
    }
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
    locks::enforce(&mut all, provider, &mut diagnostics);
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

/// A valid entry of a `custom_headers` table.
pub(crate) struct TableHeader<'a> {
    pub value: Secret,
    pub entry: ConfigValue<'a>,
}

/// A `custom_headers` table.
pub(crate) fn in_table<'a>(
    table: Option<ConfigValue<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<String, TableHeader<'a>> {
    // The merge keeps two names apart that differ in the spaces around them, and HTTP does not.
    let entries = || table.into_iter().flat_map(ConfigValue::entries);
    let id = |name: &str| name.trim().to_ascii_lowercase();
    let mut strongest = BTreeMap::new();
    for (name, entry) in entries() {
        let known = strongest.entry(id(name)).or_insert(entry);
        if entry.beats(*known) {
            *known = entry;
        }
    }

    let mut headers = BTreeMap::new();
    for (name, entry) in entries().filter(|&(name, entry)| !strongest[&id(name)].beats(entry)) {
        if !entry.is_text() {
            let warning = Diagnostic::warning(
                Problem::InvalidValue,
                "a header's value is not text, so it is dropped",
            );
            diagnostics.push(warning.at(entry.location()).with_fix("put it in quotes"));
            continue;
        }
        let (text, place) = (entry.text().unwrap_or_default(), Some(entry.location()));
        if let Some((name, value)) = validated(name, text, "a header", place, diagnostics) {
            headers.insert(name, TableHeader { value, entry });
        }
    }
    headers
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
