//! Deciding which hosts bypass the proxy: this machine, and the hosts in `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

/// Returns `host` in lower-case ASCII, without the brackets of an IPv6 address or a trailing dot.
fn normalised_host(host: &str) -> String {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    match Host::parse(host) {
        Ok(Host::Domain(ascii)) => ascii,
        _ => host.to_ascii_lowercase(),
    }
}

/// The normalised host of `url`, and also its IP address if the host is written as an address.
fn host_of(url: &Url) -> (String, Option<IpAddr>) {
    let host = normalised_host(url.host_str().unwrap_or_default());
    let address = host.parse().ok().map(|address: IpAddr| address.to_canonical());
    (host, address)
}

/// Whether `url` is on this machine.
pub(super) fn is_loopback(url: &Url) -> bool {
    let (host, address) = host_of(url);
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_some_and(|address| address.is_loopback())
}

/// One entry of `NO_PROXY`.
#[derive(Debug)]
pub(super) struct Entry {
    /// The hosts that are reached without a proxy.
    pub hosts: Hosts,
    /// The port that the entry is limited to, or `None` for every port.
    pub port: Option<u16>,
}

/// The hosts that an entry names.
#[derive(Debug)]
pub(super) enum Hosts {
    /// Every host, written as `*`.
    All,
    /// A CIDR range.
    Range(IpNet),
    /// One address.
    Address(IpAddr),
    /// A domain, with its subdomains.
    Domain(String),
}

impl Entry {
    /// Parses one entry. Returns `None` if the entry is not valid. An invalid entry matches no URL.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(range) = text.replace(['[', ']'], "").parse() {
            return Some(Self { hosts: Hosts::Range(range), port: None });
        }
        let (name, port) = match text.rsplit_once(':') {
            // The colons of a bare IPv6 address do not start a port.
            Some((name, port)) if name.ends_with(']') || !name.contains(':') => {
                (name, Some(port.parse().ok()?))
            }
            _ => (text, None),
        };
        let host = normalised_host(name.trim_start_matches("*.").trim_start_matches('.'));
        let hosts = match host.parse() {
            _ if name == "*" => Hosts::All,
            Ok(address) => Hosts::Address(address),
            Err(_) if is_domain(&host) => Hosts::Domain(host),
            Err(_) => return None,
        };
        Some(Self { hosts, port })
    }

    pub(super) fn is_range(&self) -> bool {
        matches!(self.hosts, Hosts::Range(_))
    }

    pub(super) fn matches(&self, url: &Url) -> bool {
        let (host, address) = host_of(url);
        let host_matches = match &self.hosts {
            Hosts::All => true,
            Hosts::Range(range) => address.is_some_and(|address| range.contains(&address)),
            Hosts::Address(entry_address) => address == Some(entry_address.to_canonical()),
            Hosts::Domain(domain) => {
                host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
        };
        host_matches && (self.port.is_none() || self.port == url.port_or_known_default())
    }
}

/// Whether `host` is a domain name. The URL parser rules out partial IP addresses such as
/// `192.168`. It allows `*` and `;` in a domain, so we also check the characters.
fn is_domain(host: &str) -> bool {
    matches!(Host::parse(host), Ok(Host::Domain(_)))
        && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
