//! Choosing the proxy for a URL.

use url::Url;

use super::bypass::{Entry, is_loopback};
use super::variables::{ALL, HTTP, HTTPS, NO, entries, in_use, read};
use crate::environment::Environment;
use crate::redact::Secret;
use crate::report::{Diagnostic, Problem};

/// The way to a URL.
#[derive(Debug)]
pub struct Choice {
    /// The proxy's URL, or `None` for a direct connection.
    pub proxy: Option<Secret>,
    /// The variable that decided, if one did.
    pub variable: Option<&'static str>,
    /// The rule that decided.
    pub reason: Reason,
}

/// Why a URL has its proxy, or has none.
#[derive(Debug, Clone, Copy)]
pub enum Reason {
    /// The host is this machine.
    Loopback,
    /// `NO_PROXY` names the host.
    Exempt,
    /// Only a CIDR range in `NO_PROXY` covers the host.
    ExemptByRange,
    /// Neither the scheme's variable nor `ALL_PROXY` is set.
    NoneSet,
    /// The scheme's own variable is set.
    OwnProxy,
    /// Only `ALL_PROXY` is set.
    AllProxy,
}

/// The scheme's proxy, else `ALL_PROXY`, unless the host is loopback or is in `NO_PROXY`.
///
/// # Errors
/// If `url` is not a URL, or the proxy that it needs is not valid: going direct instead could send
/// traffic where the user does not want it.
pub fn choose(environment: &Environment, url: &str) -> Result<Choice, Diagnostic> {
    let direct = |variable, reason| Ok(Choice { proxy: None, variable, reason });
    let url = Url::parse(url.trim()).ok().filter(Url::has_host).ok_or_else(|| {
        Diagnostic::error(Problem::InvalidValue, "that is not a URL with a host")
            .with_fix("write it as in https://example.com/path")
    })?;
    if is_loopback(&url) {
        return direct(None, Reason::Loopback);
    }
    let matching: Vec<_> =
        entries(environment).filter_map(Entry::parse).filter(|entry| entry.matches(&url)).collect();
    if !matching.is_empty() {
        let only_ranges = matching.iter().all(Entry::is_range);
        let reason = if only_ranges { Reason::ExemptByRange } else { Reason::Exempt };
        return direct(in_use(environment, NO), reason);
    }
    let own = match url.scheme() {
        "http" | "ws" => in_use(environment, HTTP),
        "https" | "wss" => in_use(environment, HTTPS),
        _ => None,
    };
    let (variable, reason) = match (own, in_use(environment, ALL)) {
        (Some(own), _) => (own, Reason::OwnProxy),
        (None, Some(all)) => (all, Reason::AllProxy),
        (None, None) => return direct(None, Reason::NoneSet),
    };
    Ok(Choice { proxy: Some(read(environment, variable)?), variable: Some(variable), reason })
}
