//! Hosts that go past the proxy.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

/// In lower case, without brackets or a trailing dot.
fn plain(host: &str) -> String {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    match Host::parse(host) {
        Ok(Host::Domain(ascii)) => ascii,
        _ => host.to_ascii_lowercase(),
    }
}

fn host_of(url: &Url) -> (String, Option<IpAddr>) {
    let host = plain(url.host_str().unwrap_or_default());
    let address = host.parse().ok().map(|address: IpAddr| address.to_canonical());
    (host, address)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let (host, address) = host_of(url);
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_some_and(|address| address.is_loopback())
}

/// Whether one entry of `NO_PROXY` covers `url`.
pub(super) fn matches(entry: &str, url: &Url) -> bool {
    let (host, address) = host_of(url);
    if let Ok(network) = entry.replace(['[', ']'], "").parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        // The colons of an IPv6 address are no port's.
        Some((name, port)) if name.ends_with(']') || !name.contains(':') => {
            if port.parse().ok() != url.port_or_known_default() {
                return false;
            }
            name
        }
        _ => entry,
    };
    if name == "*" {
        return true;
    }
    let name = plain(name.trim_start_matches("*.").trim_start_matches('.'));
    match address {
        Some(address) => name.parse() == Ok(address),
        None => host.strip_suffix(&name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
    }
}
