//! Choosing the proxy for a URL.

use url::Url;

use super::bypass::{Entry, is_loopback};
use super::variables::{
    ALL_PROXY, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, no_proxy_entries, read_proxy_url, spelling_in_use,
};
use crate::environment::Environment;
use crate::model::{Diagnostic, Problem};
use crate::redact::Secret;

/// How a request reaches a URL: through a proxy, or directly.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Choice {
    /// The proxy's URL, or `None` for a direct connection. The URL is a secret because it may hold
    /// a password.
    pub proxy: Option<Secret>,
    /// The environment variable that decided the choice, or `None` if no variable did.
    pub variable: Option<&'static str>,
    /// Why this proxy, or a direct connection, was chosen.
    pub reason: Reason,
}

/// Why a URL is reached through a proxy, or directly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The host is this machine.
    Loopback,
    /// `NO_PROXY` names the host.
    Exempt,
    /// Only a CIDR range in `NO_PROXY` covers the host.
    ExemptByRange,
    /// Neither the environment variable for the URL's scheme nor `ALL_PROXY` is set.
    NotConfigured,
    /// The variable for the URL's scheme, such as `HTTPS_PROXY`, is set.
    SchemeProxy,
    /// Only `ALL_PROXY` is set.
    AllProxy,
}

impl Reason {
    /// Returns the reason as a phrase for users, such as "loopback is always direct".
    pub fn description(self) -> &'static str {
        match self {
            Self::Loopback => "loopback is always direct",
            Self::Exempt => "the host is exempt",
            Self::ExemptByRange => "the host is exempt by a CIDR range, which a Node child ignores",
            Self::NotConfigured => "no proxy is set for the scheme",
            Self::SchemeProxy => "the scheme has its own proxy",
            Self::AllProxy => "the scheme has no proxy of its own",
        }
    }
}

/// Chooses the proxy for `url`: the proxy for the URL's scheme, such as `HTTPS_PROXY`, or else
/// `ALL_PROXY`. A loopback host, or a host in `NO_PROXY`, is reached directly.
///
/// # Errors
/// Fails if `url` is not a URL, or if the variable that names its proxy is invalid. There is no
/// fallback to a direct connection, because the user may not want traffic to bypass the proxy.
pub fn choose(environment: &Environment, url: &str) -> Result<Choice, Diagnostic> {
    let direct = |variable, reason| Ok(Choice { proxy: None, variable, reason });
    let url = Url::parse(url.trim()).ok().filter(Url::has_host).ok_or_else(|| {
        Diagnostic::error(Problem::InvalidValue, "that is not a URL with a host")
            .with_fix("write it as in https://example.com/path")
    })?;
    if is_loopback(&url) {
        return direct(None, Reason::Loopback);
    }
    let matching_entries: Vec<_> = no_proxy_entries(environment)
        .filter_map(Entry::parse)
        .filter(|entry| entry.matches(&url))
        .collect();
    if !matching_entries.is_empty() {
        let only_ranges = matching_entries.iter().all(Entry::is_range);
        let reason = if only_ranges { Reason::ExemptByRange } else { Reason::Exempt };
        return direct(spelling_in_use(environment, NO_PROXY), reason);
    }
    let scheme_variable = match url.scheme() {
        "http" | "ws" => spelling_in_use(environment, HTTP_PROXY),
        "https" | "wss" => spelling_in_use(environment, HTTPS_PROXY),
        _ => None,
    };
    let (variable, reason) = match (scheme_variable, spelling_in_use(environment, ALL_PROXY)) {
        (Some(variable), _) => (variable, Reason::SchemeProxy),
        (None, Some(variable)) => (variable, Reason::AllProxy),
        (None, None) => return direct(None, Reason::NotConfigured),
    };
    Ok(Choice {
        proxy: Some(read_proxy_url(environment, variable)?),
        variable: Some(variable),
        reason,
    })
}
