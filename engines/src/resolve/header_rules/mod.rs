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
pub(crate) use self::locks::{enforce_locks, may_receive_header};

pub(crate) const AUTHORIZATION: &str = "Authorization";
pub(crate) const USER_AGENT: &str = "User-Agent";

/// One HTTP header.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Header {
    /// The name, in its original letter case.
    pub name: String,
    /// The value. It is a secret because headers often carry credentials.
    pub value: Secret,
    /// Where the header comes from.
    pub source: HeaderSource,
}

/// Where a header comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeaderSource {
    /// Jarvis itself, which sets `User-Agent` and `X-Msh-*` to identify the client.
    Identity,
    /// The source that sets the header, in `custom_headers` or in `JARVIS_CODE_CUSTOM_HEADERS`.
    #[serde(untagged)]
    Configured(Source),
}

/// A valid entry of a `custom_headers` table.
pub(crate) struct TableHeader<'a> {
    pub value: Secret,
    /// The config entry that the header was read from. The entry gives the header's source and
    /// location.
    pub entry: ConfigValue<'a>,
}

/// Reads the valid headers of a `custom_headers` table, and adds a warning for each invalid header.
pub(crate) fn read_table<'a>(
    table: Option<ConfigValue<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<String, TableHeader<'a>> {
    let entries = || table.into_iter().flat_map(ConfigValue::entries);
    // Two sources may write one header's name differently, for example with spaces around the name.
    // The merged table has both entries, but HTTP sees one header. So we first find the entry with
    // the highest precedence for each header.
    let normalised = |name: &str| name.trim().to_ascii_lowercase();
    let mut winning_entries = BTreeMap::new();
    for (name, entry) in entries() {
        let best_so_far = winning_entries.entry(normalised(name)).or_insert(entry);
        if entry.beats(*best_so_far) {
            *best_so_far = entry;
        }
    }

    let mut headers = BTreeMap::new();
    for (name, entry) in entries() {
        if winning_entries[&normalised(name)].beats(entry) {
            continue;
        }
        if !entry.is_text() {
            let warning = Diagnostic::warning(
                Problem::InvalidValue,
                "a header's value is not text, so it is dropped",
            );
            diagnostics.push(warning.at(entry.location()).with_fix("put it in quotes"));
            continue;
        }
        let text = entry.text().unwrap_or_default();
        let location = Some(entry.location());
        if let Some((name, value)) = validated(name, text, "a header", location, diagnostics) {
            headers.insert(name, TableHeader { value, entry });
        }
    }
    headers
}

/// Returns the trimmed name and value if HTTP allows them. Otherwise adds a warning. `subject`
/// names the header in the warning, as in "the header on line 2".
///
/// The warning quotes neither the name nor the value, because an invalid name is often a secret
/// that was written on the wrong side of the colon.
pub(crate) fn validated(
    name: &str,
    value: &str,
    subject: &str,
    location: Option<Location>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(String, Secret)> {
    let (name, value) = (name.trim(), value.trim());
    let mut warn = |cause: &str, fix: &str| {
        let warning =
            Diagnostic::warning(Problem::InvalidValue, format!("{subject} {cause}")).with_fix(fix);
        diagnostics.push(match &location {
            Some(location) => warning.at(location.clone()),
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
