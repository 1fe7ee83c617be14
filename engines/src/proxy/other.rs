//! The proxy variables for a child that is not Node, such as Python or curl.

use std::net::IpAddr;

use jarvis_registry::__private::proxy::{ALL, Entry, HTTP, HTTPS, Hosts, NO, in_use, read};
use jarvis_registry::Environment;

use super::no_proxy::no_proxy;
use crate::Address;

/// The variables that make a child other than Node use the same proxies, in the form of
/// [`node_variables`](super::node_variables). With no proxy there are none.
///
/// Python's httpx cannot start if `NO_PROXY` has an IPv6 range, or an IPv6 address with a port. So
/// those are left out, and the child uses the proxy for a host that only such an entry exempts.
pub fn other_variables(environment: &Environment) -> Vec<(&'static str, Option<Address>)> {
    let mut values = Vec::new();
    for names in [HTTP, HTTPS, ALL] {
        // Some programs, such as Python's urllib, do not read `ALL_PROXY`.
        let Some(variable) = in_use(environment, names).or(in_use(environment, ALL)) else {
            continue;
        };
        // One that is not valid stays as it is, since the child would go direct without it.
        if let Ok(proxy) = read(environment, variable) {
            values.push((names, Address::new(proxy.expose())));
        }
    }
    if values.is_empty() {
        return Vec::new();
    }
    values.push((NO, Address::new(no_proxy(environment, spellings))));
    let both_spellings = |(names, value): ([&'static str; 2], Address)| {
        names.map(|name| (name, Some(value.clone())))
    };
    values.into_iter().flat_map(both_spellings).collect()
}

fn spellings(text: &str) -> Vec<String> {
    let Some(Entry { hosts, port }) = Entry::parse(text) else {
        // It may mean something to the child, but httpx fails on what looks like a bad port.
        return if text.contains([':', '[']) { Vec::new() } else { vec![text.to_owned()] };
    };
    let host = match hosts {
        Hosts::Range(range) if range.addr().is_ipv6() => return Vec::new(),
        Hosts::Address(IpAddr::V6(_)) if port.is_some() => return Vec::new(),
        Hosts::All => "*".to_owned(),
        Hosts::Range(range) => range.to_string(),
        Hosts::Address(address) => address.to_string(),
        Hosts::Domain(domain) => domain,
    };
    vec![match port {
        Some(port) => format!("{host}:{port}"),
        None => host,
    }]
}
