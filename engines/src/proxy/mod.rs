//! Which proxy a request goes through.

mod bypass;
mod check;
mod node;

use jarvis_registry::__private::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{Diagnostic, Environment, Location, Problem};
use serde::Serialize;
use url::{Position, Url};

use self::bypass::Entry;
pub(crate) use self::check::check;
pub use self::node::node_variables;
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
/// If `url` is not a URL, or the proxy that it needs is not valid: going direct instead could send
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
    let matching =
        entries(environment).filter_map(Entry::parse).filter(|entry| entry.matches(&url));
    match matching.map(|entry| entry.is_range()).min() {
        Some(false) => return direct(in_use(environment, NO), "the host is exempt"),
        Some(true) => {
            return direct(
                in_use(environment, NO),
                "the host is exempt by a CIDR range, which a Node child ignores",
            );
        }
        None => {}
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

pub(crate) fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| bypass::is_loopback(&url))
}

fn in_use(environment: &Environment, names: Names) -> Option<&'static str> {
    names.into_iter().find(|name| environment.is_set(name))
}

fn entries(environment: &Environment) -> impl Iterator<Item = &str> {
    let list = in_use(environment, NO).and_then(|name| environment.text(name)).unwrap_or_default();
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty())
}

fn read(environment: &Environment, variable: &'static str) -> Result<Address, Diagnostic> {
    let text = environment.text(variable).unwrap_or_default();
    let quotes = leftover_quotes(text);
    normalised(text).filter(|_| quotes.is_none()).map(Address::new).ok_or_else(|| {
        let cause = quotes.or_else(|| unexpanded_variable(text));
        let fix = cause.as_ref().and_then(Diagnostic::fix).unwrap_or(
            "write it as http://host:port, or with https, socks4, socks5 or socks5h; percent-encode `/`, `?` and `#` in a password",
        );
        Diagnostic::error(Problem::InvalidValue, "its value is not the URL of a proxy")
            .at(Location::variable(variable))
            .with_fix(fix)
    })
}

/// With its scheme, and without a path.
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
    let path = &url[Position::BeforePath..];
    // In `kim:1/x@proxy` and `http:/proxy` the real host is in what looks like a path.
    let is_host_in_path = path.contains('@')
        || (path.len() > 1 && url.port().is_none() && (rest == text || path.starts_with("//")));
    (url.has_host() && !is_host_in_path)
        .then(|| format!("{scheme}://{}", &url[Position::BeforeUsername..Position::AfterPort]))
}
