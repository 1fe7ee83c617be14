//! Getting the roll-out rules from a URL or a file. The rules are evaluated locally, so the request
//! sends neither the installation's id nor the installation's properties.
//!
//! The proxy is chosen again for each redirect, and a SOCKS5 proxy looks up the server's name
//! itself. A user and password in the URL are percent-decoded, and sent as Basic authorization
//! unless there is a token.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;
use tracing::{Dispatch, dispatcher};
use ureq::http::{HeaderValue, Response, StatusCode, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};
use url::Url;

use super::options;
use crate::declare::Host;
use crate::environment::Environment;
use crate::files;
use crate::model::{Diagnostic, Location, Problem};
use crate::proxy;
use crate::redact::{Secret, masked_value};

pub(super) const MAX_BYTES: u64 = 8 << 20;
/// The time limit for a whole fetch. Keep it below `attempts::MAX_DURATION`: after that long,
/// another process may take over the lock on the attempts file. The unit tests wait less.
const TIMEOUT: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 8 });
const MAX_REDIRECTS: usize = 10;
const TRY_LATER: &str = "try again later, or tell the publisher of the rules";
const CHECK_NETWORK: &str = "check the network, the proxy variables and `rollout.url`";
const CHECK_CERTIFICATES: &str = "check `rollout.url`; if its certificate is from your company's own \
    authority, add that to the system's certificates, or on Linux name its file in SSL_CERT_FILE";

pub(crate) struct Request<'a> {
    pub token: Option<&'a Secret>,
    /// The program that fetches the rules.
    pub program: &'a Host,
    pub environment: &'a Environment,
}

pub(super) enum Answer {
    Rules { bytes: Vec<u8>, etag: Option<String> },
    NotModified,
}

/// Gets the rules from `address`, which is a URL or the path of a file. With an `etag`, the server
/// may answer that the rules have not changed.
pub(super) fn fetch(
    address: &str,
    etag: Option<&str>,
    request: &Request<'_>,
) -> Result<Answer, Diagnostic> {
    let Some(url) = options::parse_secure_url(address) else {
        return read_file(Path::new(address));
    };
    // At `trace`, ureq logs every byte that it sends, the token among them, in pieces that no mask
    // can recognise. Without a subscriber on this thread, those lines reach none of the host's layers.
    dispatcher::with_default(&Dispatch::none(), || download(&url, etag, request))
}

fn download(url: &Uri, etag: Option<&str>, request: &Request<'_>) -> Result<Answer, Diagnostic> {
    let mut response = follow_redirects(url, etag, request)?;
    let status_error =
        |fix| fetch_error(&format!("the server answered {}", response.status()), fix);
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_MODIFIED if etag.is_some() => return Ok(Answer::NotModified),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            return Err(status_error(
                "check `rollout.token`; the token is not sent after a redirect, and a stored token \
                 is sent only if `rollout.url` is stored too",
            ));
        }
        StatusCode::NOT_FOUND => {
            return Err(status_error(
                "set `rollout.url` to the full URL, which for Unleash ends in /api/client/features",
            ));
        }
        _ => return Err(status_error(TRY_LATER)),
    }
    let etag = response
        .headers()
        .get(header::ETAG)
        .and_then(|value| Some(value.to_str().ok()?.to_owned()));
    // Limit the size ourselves, because ureq's limit counts only the compressed bytes.
    let mut bytes = Vec::new();
    response
        .body_mut()
        .as_reader()
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| describe_request_error(error.into()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(fetch_error(
            &format!("the rules are larger than the limit of {} MiB", MAX_BYTES >> 20),
            TRY_LATER,
        ));
    }
    Ok(Answer::Rules { bytes, etag })
}

fn read_file(path: &Path) -> Result<Answer, Diagnostic> {
    let fix = "check `rollout.url`: a URL starts with https://, and anything else is a path";
    match files::read_limited(path, MAX_BYTES) {
        Ok(Some(bytes)) => Ok(Answer::Rules { bytes, etag: None }),
        Ok(None) => Err(fetch_error("there is no such file", fix)),
        Err(error) => Err(fetch_error(&error.to_string(), fix)),
    }
}

/// Sends the request and follows redirects. ureq can follow redirects itself, but it would use the
/// first URL's proxy for every request, and would not let us check each new URL first.
fn follow_redirects(
    url: &Uri,
    etag: Option<&str>,
    request: &Request<'_>,
) -> Result<Response<Body>, Diagnostic> {
    let deadline = Instant::now() + TIMEOUT;
    let (mut url, credentials) = split_credentials(url)?;
    let mut authorization = authorization(request.token, credentials)?;
    for _ in 0..=MAX_REDIRECTS {
        let proxy = proxy_for(&url, request)?;
        let time_left = deadline.saturating_duration_since(Instant::now());
        let mut call = agent(request.program, proxy, time_left)
            .get(&url)
            .header(header::ACCEPT, "application/json");
        // Only the first request carries the credentials, since a redirect may lead to any host.
        if let Some(value) = authorization.take() {
            call = call.header(header::AUTHORIZATION, value);
        }
        if let Some(etag) = etag {
            call = call.header(header::IF_NONE_MATCH, etag);
        }
        let response = call.call().map_err(describe_request_error)?;
        let status = response.status();
        let is_redirect = status.is_redirection() && status != StatusCode::NOT_MODIFIED;
        match response.headers().get(header::LOCATION) {
            Some(location) if is_redirect => url = redirect_target(&url, location.as_bytes())?,
            _ => return Ok(response),
        }
    }
    Err(fetch_error(&format!("the server redirects more than {MAX_REDIRECTS} times"), TRY_LATER))
}

/// The URL that a redirect from `from` leads to. Fails unless the new URL is safe to request. An
/// https URL is safe. A plain http URL is safe only if it points to this machine and `from` is
/// plain http too.
fn redirect_target(from: &Uri, location: &[u8]) -> Result<Uri, Diagnostic> {
    let resolve = || {
        let url = Url::parse(&from.to_string()).ok()?.join(str::from_utf8(location).ok()?).ok()?;
        url.as_str().parse::<Uri>().ok()
    };
    let cause = match resolve() {
        Some(url) if url.scheme_str() == Some("http") && from.scheme_str() == Some("https") => {
            "the server redirects to plain http"
        }
        Some(url) if options::is_secure(&url) => return Ok(split_credentials(&url)?.0),
        Some(url) if url.scheme_str() == Some("http") => "the server redirects to plain http",
        _ => "the server redirects to something that is not an https URL",
    };
    Err(fetch_error(cause, TRY_LATER))
}

/// Removes `user:password@` from a URL. Returns the remaining URL and the credentials. We send the
/// credentials ourselves, because ureq would not percent-decode them.
fn split_credentials(url: &Uri) -> Result<(Uri, Option<&str>), Diagnostic> {
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let Some((credentials, host)) = authority.rsplit_once('@') else {
        return Ok((url.clone(), None));
    };
    let without_credentials = url.to_string().replacen(authority, host, 1).parse();
    Ok((
        without_credentials
            .map_err(|_| fetch_error("the URL's host is not valid", CHECK_NETWORK))?,
        Some(credentials),
    ))
}

/// The value of the `Authorization` header: the token if there is one, or else the URL's user name
/// and password.
fn authorization(
    token: Option<&Secret>,
    credentials: Option<&str>,
) -> Result<Option<HeaderValue>, Diagnostic> {
    let text = match (token, credentials) {
        (Some(token), _) => token.expose().to_owned(),
        (None, Some(credentials)) => {
            let (name, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            let decoded: Vec<u8> = percent_decode_str(&format!("{name}:{password}")).collect();
            format!("Basic {}", BASE64_STANDARD.encode(decoded))
        }
        (None, None) => return Ok(None),
    };
    let mut value = HeaderValue::from_str(&text).map_err(|_| {
        fetch_error(
            "`rollout.token` contains a character that is not allowed in an HTTP header",
            "set it again",
        )
    })?;
    value.set_sensitive(true);
    Ok(Some(value))
}

fn proxy_for(url: &Uri, request: &Request<'_>) -> Result<Option<Proxy>, Diagnostic> {
    if options::is_loopback(url) {
        return Ok(None);
    }
    let choice =
        proxy::choose(request.environment, &url.to_string()).map_err(with_variable_name)?;
    let Some(proxy) = choice.proxy else { return Ok(None) };
    let mut proxy = proxy.expose().to_owned();
    // A machine that needs a proxy may have no DNS of its own. The scheme `socks5h` makes ureq
    // leave the name lookup to the SOCKS proxy.
    if let Some((scheme, rest)) = proxy.split_once("://")
        && matches!(scheme.to_ascii_lowercase().as_str(), "socks" | "socks5")
    {
        proxy = format!("socks5h://{rest}");
    }
    Proxy::new(&proxy).map(Some).map_err(describe_request_error)
}

/// Moves the name of the faulty environment variable from the error's location into its message,
/// because the cache stores only the message.
fn with_variable_name(error: Diagnostic) -> Diagnostic {
    match error.location().and_then(Location::variable_name) {
        Some(name) => fetch_error(
            &format!("{name}: {}", error.message()),
            error.fix().unwrap_or(CHECK_NETWORK),
        ),
        None => error,
    }
}

fn agent(host: &Host, proxy: Option<Proxy>, time_left: Duration) -> Agent {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is far quicker to build"
    )]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(time_left))
        .user_agent(host.name());
    config.build().new_agent()
}

fn describe_request_error(error: ureq::Error) -> Diagnostic {
    match error {
        ureq::Error::Timeout(_) => fetch_error(
            &format!("the server did not finish answering within {} s", TIMEOUT.as_secs()),
            CHECK_NETWORK,
        ),
        ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            fetch_error("the answer is cut off", CHECK_NETWORK)
        }
        ureq::Error::Io(error)
            if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) =>
        {
            fetch_error(&error.to_string(), CHECK_CERTIFICATES)
        }
        ureq::Error::Rustls(error) => fetch_error(&error.to_string(), CHECK_CERTIFICATES),
        ureq::Error::Io(error) => fetch_error(&error.to_string(), CHECK_NETWORK),
        other_error => fetch_error(&other_error.to_string(), CHECK_NETWORK),
    }
}

pub(super) fn invalid_rules_error(cause: String) -> Diagnostic {
    fetch_error(&cause, "check that `rollout.url` leads to Unleash's client-features JSON")
}

fn fetch_error(cause: &str, fix: &str) -> Diagnostic {
    Diagnostic::error(Problem::Fetch, masked_value(cause)).with_fix(fix)
}

/// These tests call private functions, because a real connection would need a DNS name or a
/// certificate.
#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;
    use crate::declare::Engine;

    static MAIN: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&MAIN]);

    #[test]
    fn hosts_listed_in_no_proxy_match_by_subdomain_and_ip_range() {
        let variables = [("HTTPS_PROXY", "proxy.test:1"), ("NO_PROXY", "corp.test, 192.0.2.0/24")];
        let request = Request {
            token: None,
            program: &HOST,
            environment: &Environment::from_iter(variables),
        };
        let is_direct = |url| proxy_for(&Uri::from_static(url), &request).unwrap().is_none();
        assert!(is_direct("https://rules.corp.test/a") && is_direct("https://192.0.2.9/a"));
        assert!(!is_direct("https://notcorp.test/a"));
    }

    #[test]
    fn redirect_from_https_to_http_is_refused_even_on_loopback() {
        let from = Uri::from_static("https://rules.test/a/b");
        assert_eq!(redirect_target(&from, b"//cdn.test/c").unwrap(), "https://cdn.test/c");
        let error = redirect_target(&from, b"http://127.0.0.1/c").unwrap_err();
        assert_eq!(error.message(), "the server redirects to plain http");
    }

    #[track_caller]
    fn assert_times_out(server: &TcpListener) {
        let url = format!("http://{}/", server.local_addr().unwrap());
        let request = Request { token: None, program: &HOST, environment: &Environment::default() };
        let error = fetch(&url, None, &request).err().unwrap();
        assert!(error.message().contains("within 1 s"), "{error}");
    }

    #[test]
    fn a_fetch_gives_up_on_a_silent_server() {
        assert_times_out(&TcpListener::bind("127.0.0.1:0").unwrap());
    }

    #[test]
    fn all_the_redirects_share_one_time_limit() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let same_server = server.try_clone().unwrap();
        thread::spawn(move || {
            for mut stream in same_server.incoming().flatten() {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                thread::sleep(TIMEOUT / 4);
                let _ = stream.write_all(b"HTTP/1.0 302 Found\r\nLocation: /\r\n\r\n");
            }
        });
        assert_times_out(&server);
    }
}
