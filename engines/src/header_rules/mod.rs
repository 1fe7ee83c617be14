//! Represents one HTTP header, and validates the headers that users configure.
//!
//! Providers, services and the module `headers` all build on this module.

mod check;
mod locks;

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Secret, Source};
use serde::Serialize;

pub(crate) use self::check::{check_name, check_table};
pub(crate) use self::locks::enforce_locks;

pub(crate) const AUTHORIZATION: &str = "Authorization";
pub(crate) const USER_AGENT: &str = "User-Agent";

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
pub(crate) fn validated(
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
