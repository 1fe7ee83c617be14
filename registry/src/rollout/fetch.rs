//! Getting the rules from a URL or a file. The request carries neither the id nor the context.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::{HeaderValue, StatusCode, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ResponseExt};

use crate::declare::{Host, rollout_options};
use crate::environment::Environment;
use crate::files;
use crate::redact::{Secret, masked_value};
use crate::report::{Diagnostic, Problem};

pub(super) const MOST_BYTES: u64 = 8 << 20;
/// Shorter than the wait for the cache's lock, which is held meanwhile.
const TIMEOUT: Duration = Duration::from_secs(8);
const TRY_LATER: &str = "try again later, or tell the publisher of the rules";
const CHECK_NETWORK: &str = "check the network, the proxy variables and `rollout.url`";
const CHECK_CERTIFICATES: &str = "check `rollout.url`; if its certificate is from your company's own \
    authority, add that to the system's certificates, or on Linux name its file in SSL_CERT_FILE";

pub(crate) struct Request<'a> {
    pub token: Option<&'a Secret>,
    pub host: &'a Host,
    pub environment: &'a Environment,
}

pub(super) enum Answer {
    Rules { bytes: Vec<u8>, etag: Option<String> },
    NotModified,
}

pub(super) fn fetch(
    address: &str,
    etag: Option<&str>,
    request: &Request<'_>,
) -> Result<Answer, Diagnostic> {
    let Some(url) = rollout_options::as_url(address) else {
        return read_file(Path::new(address));
    };
    let mut call = agent(&url, request)?.get(&url).header(header::ACCEPT, "application/json");
    if let Some(token) = request.token {
        let mut value = HeaderValue::from_str(token.expose()).map_err(|_| {
            failure("`rollout.token` holds a character that a header cannot", "set it again")
        })?;
        value.set_sensitive(true);
        call = call.header(header::AUTHORIZATION, value);
    }
    if let Some(etag) = etag {
        call = call.header(header::IF_NONE_MATCH, etag);
    }
    let mut response = call.call().map_err(from_ureq)?;
    if !response.get_redirect_history().unwrap_or_default().iter().all(rollout_options::is_private)
    {
        return Err(failure("the server redirects to plain http", TRY_LATER));
    }
    let answered = |fix| failure(&format!("the server answered {}", response.status()), fix);
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_MODIFIED if etag.is_some() => return Ok(Answer::NotModified),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            return Err(answered(
                "check `rollout.token`; it follows no redirect, and a stored one goes only to a stored URL",
            ));
        }
        StatusCode::NOT_FOUND => {
            return Err(answered(
                "set `rollout.url` to the full URL, which for Unleash ends in /api/client/features",
            ));
        }
        _ => return Err(answered(TRY_LATER)),
    }
    let etag = response
        .headers()
        .get(header::ETAG)
        .and_then(|value| Some(value.to_str().ok()?.to_owned()));
    // ureq's own limit counts bytes before they are decompressed.
    let mut bytes = Vec::new();
    response
        .body_mut()
        .as_reader()
        .take(MOST_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| from_ureq(error.into()))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(failure(
            &format!("they are larger than the limit of {} MiB", MOST_BYTES >> 20),
            TRY_LATER,
        ));
    }
    Ok(Answer::Rules { bytes, etag })
}

fn read_file(path: &Path) -> Result<Answer, Diagnostic> {
    let fix = "check `rollout.url`: a URL starts with https://, and anything else is a path";
    match files::read_limited(path, MOST_BYTES) {
        Ok(Some(bytes)) => Ok(Answer::Rules { bytes, etag: None }),
        Ok(None) => Err(failure("there is no such file", fix)),
        Err(error) => Err(failure(&error.to_string(), fix)),
    }
}

fn agent(url: &Uri, request: &Request<'_>) -> Result<Agent, Diagnostic> {
    let proxy = match request.host.rollout_proxy {
        _ if rollout_options::is_loopback(url) => None,
        None => Proxy::try_from_env(),
        Some(choose) => {
            let proxy = choose(request.environment, &url.to_string())?;
            proxy.map(|proxy| Proxy::new(&proxy)).transpose().map_err(from_ureq)?
        }
    };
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
        .https_only(url.scheme_str() == Some("https"))
        .redirect_auth_headers(RedirectAuthHeaders::Never)
        .save_redirect_history(true)
        .http_status_as_error(false)
        .timeout_global(Some(TIMEOUT))
        .user_agent(request.host.name());
    Ok(config.build().new_agent())
}

fn from_ureq(error: ureq::Error) -> Diagnostic {
    match error {
        ureq::Error::Timeout(_) => failure(
            &format!("there was no whole answer within {} s", TIMEOUT.as_secs()),
            CHECK_NETWORK,
        ),
        ureq::Error::RequireHttpsOnly(_) => {
            failure("the server redirects to plain http", TRY_LATER)
        }
        ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            failure("the answer is cut off", CHECK_NETWORK)
        }
        ureq::Error::Io(error)
            if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) =>
        {
            failure(&error.to_string(), CHECK_CERTIFICATES)
        }
        ureq::Error::Rustls(error) => failure(&error.to_string(), CHECK_CERTIFICATES),
        ureq::Error::Io(error) => failure(&error.to_string(), CHECK_NETWORK),
        other => failure(&other.to_string(), CHECK_NETWORK),
    }
}

pub(super) fn unusable(cause: String) -> Diagnostic {
    failure(&cause, "check that `rollout.url` leads to Unleash's client-features JSON")
}

fn failure(cause: &str, fix: &str) -> Diagnostic {
    Diagnostic::error(Problem::Fetch, masked_value(cause)).with_fix(fix)
}
