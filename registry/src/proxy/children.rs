//! Builds the environment variables that tell a child process which proxies to use. Each kind of
//! child needs the values in a different form.

use std::collections::HashSet;
use std::net::IpAddr;

use super::bypass::{Entry, Hosts};
use super::variables::{
    ALL_PROXY, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, Spellings, no_proxy_entries, read_proxy_url,
    spelling_in_use,
};
use crate::environment::Environment;
use crate::redact::Secret;

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// Returns the variables that make a Node.js child process use the same proxies as [`choose`].
///
/// The caller should set each variable that is `Some`, and remove each variable that is `None`. The
/// list is empty if no proxy is set, or if the only proxy is a SOCKS proxy. Node does not support
/// SOCKS. Node also ignores CIDR ranges in `NO_PROXY`. So Node uses the proxy for a host unless
/// another kind of entry exempts it.
///
/// These variables can make other programs fail. For a program other than Node, use
/// [`other_variables`] instead.
///
/// [`choose`]: super::choose
pub fn node_variables(environment: &Environment) -> Vec<(&'static str, Option<Secret>)> {
    let proxy_for_nodejs = |variable| {
        let proxy = proxy_or_fallback(environment, variable)?;
        if proxy.expose().starts_with("http") { Some(proxy) } else { None }
    };
    let (http, https) = (proxy_for_nodejs(HTTP_PROXY), proxy_for_nodejs(HTTPS_PROXY));
    if http.is_none() && https.is_none() {
        return Vec::new();
    }
    let mut variables = vec![("NODE_USE_ENV_PROXY", Some(Secret::new("1")))];
    variables.extend(in_both_spellings(HTTP_PROXY, http));
    variables.extend(in_both_spellings(HTTPS_PROXY, https));
    variables
        .extend(in_both_spellings(NO_PROXY, Some(no_proxy_value(environment, entries_for_nodejs))));
    variables.extend(in_both_spellings(ALL_PROXY, None));
    variables
}

/// Like [`node_variables`], for any other child process, such as Python or curl.
///
/// The list is empty if no proxy is set. Python's httpx cannot start if `NO_PROXY` has an IPv6
/// range, or an IPv6 address with a port. So these entries are left out. If no other entry exempts
/// the host, the child uses the proxy for that host.
pub fn other_variables(environment: &Environment) -> Vec<(&'static str, Option<Secret>)> {
    let mut variables = Vec::new();
    for variable in [HTTP_PROXY, HTTPS_PROXY, ALL_PROXY] {
        // An invalid value is left as it is. If we removed it, the child would bypass the proxy.
        if let Some(proxy) = proxy_or_fallback(environment, variable) {
            variables.extend(in_both_spellings(variable, Some(proxy)));
        }
    }
    if !variables.is_empty() {
        let exempt_hosts = no_proxy_value(environment, entries_for_other_programs);
        variables.extend(in_both_spellings(NO_PROXY, Some(exempt_hosts)));
    }
    variables
}

/// Returns the proxy in `variable`, or the proxy in `ALL_PROXY` if `variable` is not set. We apply
/// this fallback for the child because Node and Python's urllib do not read `ALL_PROXY`.
fn proxy_or_fallback(environment: &Environment, variable: Spellings) -> Option<Secret> {
    let name =
        spelling_in_use(environment, variable).or(spelling_in_use(environment, ALL_PROXY))?;
    read_proxy_url(environment, name).ok()
}

fn in_both_spellings(
    variable: Spellings,
    value: Option<Secret>,
) -> [(&'static str, Option<Secret>); 2] {
    variable.map(|name| (name, value.clone()))
}

/// Builds the child's `NO_PROXY` from the user's entries and the loopback hosts. `rewrite` turns
/// one entry into the entries that mean the same to the child.
fn no_proxy_value(environment: &Environment, rewrite: fn(&str) -> Vec<String>) -> Secret {
    let mut entries: Vec<_> =
        no_proxy_entries(environment).chain(LOOPBACK_HOSTS).flat_map(rewrite).collect();
    let mut seen_entries = HashSet::new();
    entries.retain(|entry| seen_entries.insert(entry.clone()));
    // Node's `fetch`, curl and urllib accept `*` only as the whole value.
    if seen_entries.contains("*") { Secret::new("*") } else { Secret::new(entries.join(",")) }
}

/// Node's `fetch` and `http.get` read `NO_PROXY` differently, so some entries are written twice.
fn entries_for_nodejs(text: &str) -> Vec<String> {
    // If we cannot parse an entry, we pass it on unchanged. The child may understand the entry.
    let Some(entry) = Entry::parse(text) else { return vec![text.to_owned()] };
    let hosts = match entry.hosts {
        Hosts::All => vec!["*".to_owned()],
        Hosts::Range(range) => vec![range.to_string()],
        Hosts::Address(IpAddr::V4(address)) => vec![address.to_string()],
        // `http.get` needs the address without brackets, and `fetch` needs it with them.
        Hosts::Address(IpAddr::V6(address)) => vec![address.to_string(), format!("[{address}]")],
        // `http.get` matches subdomains only if the entry starts with a dot.
        Hosts::Domain(domain) => vec![domain.clone(), format!(".{domain}")],
    };
    hosts.into_iter().map(|host| with_port(host, entry.port)).collect()
}

fn entries_for_other_programs(text: &str) -> Vec<String> {
    let Some(Entry { hosts, port }) = Entry::parse(text) else {
        // The child may understand an entry that we cannot parse, so we pass it on. But drop the
        // entry if it seems to have an invalid port, which makes Python's httpx fail.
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
    vec![with_port(host, port)]
}

fn with_port(host: String, port: Option<u16>) -> String {
    match port {
        Some(port) => format!("{host}:{port}"),
        None => host,
    }
}
