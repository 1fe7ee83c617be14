//! The proxy variables for a Node child, whose `fetch` and `http.get` read `NO_PROXY` differently.

use std::net::IpAddr;

use jarvis_registry::__private::proxy::{ALL, Entry, HTTP, HTTPS, Hosts, NO, in_use, read};
use jarvis_registry::Environment;

use super::no_proxy::no_proxy;
use crate::Address;

/// The variables that make a Node child use the same proxies: each to set, or to remove if it is
/// `None`. Node has no SOCKS, so with only that, or no proxy, there are none. It has no CIDR ranges
/// either, so it uses the proxy for a host that only a range exempts.
///
/// They can make another child fail, so give that one [`other_variables`](super::other_variables).
pub fn node_variables(environment: &Environment) -> Vec<(&'static str, Option<Address>)> {
    let usable = |names| {
        let proxy = read(environment, in_use(environment, names)?).ok()?;
        proxy.expose().starts_with("http").then(|| Address::new(proxy.expose()))
    };
    let [http, https] = [HTTP, HTTPS]
        .map(|names| usable(if in_use(environment, names).is_some() { names } else { ALL }));
    if http.is_none() && https.is_none() {
        return Vec::new();
    }
    let exempt = Some(Address::new(no_proxy(environment, spellings)));
    let pairs = [(HTTP, http), (HTTPS, https), (NO, exempt), (ALL, None)];
    let both_spellings =
        pairs.into_iter().flat_map(|(names, value)| names.map(|name| (name, value.clone())));
    [("NODE_USE_ENV_PROXY", Some(Address::new("1")))].into_iter().chain(both_spellings).collect()
}

fn spellings(text: &str) -> Vec<String> {
    // An entry that means nothing here may mean something to the child.
    let Some(entry) = Entry::parse(text) else { return vec![text.to_owned()] };
    let hosts = match entry.hosts {
        Hosts::All => vec!["*".to_owned()],
        Hosts::Range(range) => vec![range.to_string()],
        Hosts::Address(IpAddr::V4(address)) => vec![address.to_string()],
        // `http.get` needs the first form, and `fetch` the second.
        Hosts::Address(IpAddr::V6(address)) => vec![address.to_string(), format!("[{address}]")],
        // `http.get` needs the dot for subdomains.
        Hosts::Domain(domain) => vec![domain.clone(), format!(".{domain}")],
    };
    let port = entry.port.map(|port| format!(":{port}")).unwrap_or_default();
    hosts.into_iter().map(|host| host + &port).collect()
}
