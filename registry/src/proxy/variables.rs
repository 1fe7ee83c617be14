//! Reading the environment variables that configure proxies.

use url::{Position, Url};

use crate::environment::Environment;
use crate::model::{Diagnostic, Location, Problem, leftover_quotes, unexpanded_variable};
use crate::redact::Secret;

/// A variable's name in lower case and in upper case. If both are set, the lower-case variable is
/// used.
pub(super) type Spellings = [&'static str; 2];
/// The proxy for http.
pub(super) const HTTP_PROXY: Spellings = ["http_proxy", "HTTP_PROXY"];
/// The proxy for https.
pub(super) const HTTPS_PROXY: Spellings = ["https_proxy", "HTTPS_PROXY"];
/// The proxy that is used when the variable for the URL's scheme is not set.
pub(super) const ALL_PROXY: Spellings = ["all_proxy", "ALL_PROXY"];
/// The hosts that are reached directly.
pub(super) const NO_PROXY: Spellings = ["no_proxy", "NO_PROXY"];

/// Returns the first of `names` that is set, if any is.
pub(super) fn spelling_in_use(environment: &Environment, names: Spellings) -> Option<&'static str> {
    names.into_iter().find(|name| environment.is_set(name))
}

/// The entries of `NO_PROXY`, as they are written.
pub(super) fn no_proxy_entries(environment: &Environment) -> impl Iterator<Item = &str> {
    let list = spelling_in_use(environment, NO_PROXY)
        .and_then(|name| environment.text(name))
        .unwrap_or_default();
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty())
}

/// The proxy's URL in `variable`. The URL is a secret because it may hold a password.
///
/// # Errors
/// If the value is not the URL of a proxy.
pub(super) fn read_proxy_url(
    environment: &Environment,
    variable: &'static str,
) -> Result<Secret, Diagnostic> {
    let text = environment.text(variable).unwrap_or_default();
    let quotes_warning = leftover_quotes(text);
    if quotes_warning.is_none()
        && let Some(url) = normalised_proxy_url(text)
    {
        return Ok(Secret::new(url));
    }
    let cause = quotes_warning.or_else(|| unexpanded_variable(text));
    let fix = cause.as_ref().and_then(Diagnostic::fix).unwrap_or(
        "write it as http://host:port, or with https, socks4, socks5 or socks5h; percent-encode `/`, `?` and `#` in a password",
    );
    Err(Diagnostic::error(Problem::InvalidValue, "its value is not the URL of a proxy")
        .at(Location::variable(variable))
        .with_fix(fix))
}

/// Normalises a proxy's URL: drops the path, and adds `http://` if the scheme is missing. Returns
/// `None` if `text` is not a proxy's URL.
pub(super) fn normalised_proxy_url(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "socks" => "socks5".to_owned(),
        supported_scheme @ ("http" | "https" | "socks4" | "socks4a" | "socks5" | "socks5h") => {
            supported_scheme.to_owned()
        }
        _ => return None,
    };
    // Parse with a made-up scheme. With `http`, the parser would drop an explicit `:80` as the
    // default port.
    let url = Url::parse(&format!("proxy://{rest}")).ok()?;
    let path = &url[Position::BeforePath..];
    // A mistyped URL may still parse, with the real host in its path. Examples are a `/` in the
    // password (`kim:1/x@proxy`) and a missing slash (`http:/proxy`).
    let has_no_scheme = rest == text;
    let is_host_in_path = path.contains('@')
        || (path.len() > 1 && url.port().is_none() && (has_no_scheme || path.starts_with("//")));
    if !url.has_host() || is_host_in_path {
        return None;
    }
    Some(format!("{scheme}://{}", &url[Position::BeforeUsername..Position::AfterPort]))
}
