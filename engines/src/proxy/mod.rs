//! Which proxy a request goes through.

mod bypass;

use jarvis_registry::{Diagnostic, Environment, Location, Problem, Severity};
use serde::Serialize;
use url::{Position, Url};

use crate::Address;

/// A variable's two spellings. The lower-case one wins.
type Names = [&'static str; 2];
const HTTP: Names = ["http_proxy", "HTTP_PROXY"];
const HTTPS: Names = ["https_proxy", "HTTPS_PROXY"];
const ALL: Names = ["all_proxy", "ALL_PROXY"];
const NO: Names = ["no_proxy", "NO_PROXY"];

/// The way to a URL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Connection {
    /// `None` is a direct connection.
    pub proxy: Option<Address>,
    /// The variable that decided, if one did.
    pub variable: Option<&'static str>,
    /// Why, in words.
    pub reason: &'static str,
}

/// The scheme's proxy, else `ALL_PROXY`, unless the host is loopback or is in `NO_PROXY`.
///
/// # Errors
/// If `url` is none, or the proxy that it needs is not valid: going direct instead could send
/// traffic where the user does not want it.
pub fn for_url(environment: &Environment, url: &str) -> Result<Connection, Diagnostic> {
    let direct = |variable, reason| Ok(Connection { proxy: None, variable, reason });
    let url = Url::parse(url.trim()).ok().filter(Url::has_host).ok_or_else(|| {
        Diagnostic::error(Problem::InvalidValue, "that is not a URL with a host")
            .with_fix("write it as in https://example.com/path")
    })?;
    if bypass::is_loopback(&url) {
        return direct(None, "loopback is always direct");
    }
    if let Some(variable) = in_use(environment, NO)
        && entries(environment).any(|entry| bypass::matches(entry, &url))
    {
        return direct(Some(variable), "the host is exempt");
    }
    let own = match url.scheme() {
        "http" | "ws" => in_use(environment, HTTP),
        "https" | "wss" => in_use(environment, HTTPS),
        _ => None,
    };
    let Some(variable) = own.or_else(|| in_use(environment, ALL)) else {
        return direct(None, "no proxy is set for the scheme");
    };
    let reason = if own.is_some() {
        "the scheme has its own proxy"
    } else {
        "the scheme has no proxy of its own"
    };
    Ok(Connection { proxy: Some(read(environment, variable)?), variable: Some(variable), reason })
}

/// The variables that make a Node child use the same proxies: each to set, or to remove if it is
/// `None`. Node has no SOCKS, so with only that, or no proxy, there are none.
pub fn node_variables(environment: &Environment) -> Vec<(&'static str, Option<Address>)> {
    let usable = |names| {
        let proxy = read(environment, in_use(environment, names)?).ok();
        proxy.filter(|proxy| proxy.expose().starts_with("http"))
    };
    let [http, https] = [HTTP, HTTPS]
        .map(|names| usable(if in_use(environment, names).is_some() { names } else { ALL }));
    if http.is_none() && https.is_none() {
        return Vec::new();
    }
    // Node compares an IPv6 host without its brackets.
    let mut exempt: Vec<_> = entries(environment)
        .map(|entry| if entry.ends_with(']') { entry.trim_matches(['[', ']']) } else { entry })
        .collect();
    for loopback in ["localhost", "127.0.0.1", "::1"] {
        exempt.extend((!exempt.contains(&loopback)).then_some(loopback));
    }
    let exempt =
        Some(Address::new(if exempt.contains(&"*") { "*".to_owned() } else { exempt.join(",") }));
    let pairs = [(HTTP, http), (HTTPS, https), (NO, exempt), (ALL, None)];
    let both_spellings =
        pairs.into_iter().flat_map(|(names, value)| names.map(|name| (name, value.clone())));
    [("NODE_USE_ENV_PROXY", Some(Address::new("1")))].into_iter().chain(both_spellings).collect()
}

pub(crate) fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| bypass::is_loopback(&url))
}

pub(crate) fn check(environment: &Environment) -> Vec<Diagnostic> {
    let errors = [HTTP, HTTPS, ALL]
        .into_iter()
        .filter_map(|names| read(environment, in_use(environment, names)?).err());
    // It stops only the requests that need it.
    errors.map(|error| error.with_severity(Severity::Warning)).collect()
}

fn in_use(environment: &Environment, names: Names) -> Option<&'static str> {
    names.into_iter().find(|name| environment.is_set(name))
}

fn entries(environment: &Environment) -> impl Iterator<Item = &str> {
    let list = in_use(environment, NO).and_then(|name| environment.text(name)).unwrap_or_default();
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty())
}

fn read(environment: &Environment, variable: &'static str) -> Result<Address, Diagnostic> {
    environment.text(variable).and_then(normalised).map(Address::new).ok_or_else(|| {
        Diagnostic::error(Problem::InvalidValue, "its value is not the URL of a proxy")
            .at(Location::variable(variable))
            .with_fix("write it as http://host:port, or with https, socks4, socks5 or socks5h; percent-encode `/`, `?` and `#` in a password")
    })
}

fn normalised(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "socks" => "socks5".to_owned(),
        known @ ("http" | "https" | "socks4" | "socks4a" | "socks5" | "socks5h") => {
            known.to_owned()
        }
        _ => return None,
    };
    // Under a scheme that has no default port, the parser keeps a `:80` that was typed.
    let url = Url::parse(&format!("proxy://{rest}")).ok()?;
    let is_bare = url.has_host() && matches!(&url[Position::BeforePath..], "" | "/");
    is_bare.then(|| format!("{scheme}://{}", &url[Position::BeforeUsername..Position::AfterPort]))
}
