//! Says which proxy a request goes through, and passes the proxies on to child processes.
//!
//! [`jarvis_registry::proxy`] makes the decisions. This module returns the results in the form that
//! `jarvis-flags resolve proxy` prints.

pub(crate) use jarvis_registry::proxy::check;
use jarvis_registry::proxy::{self, Reason};
use jarvis_registry::{Diagnostic, Environment, Secret};
use serde::Serialize;

use crate::Address;

/// How a request reaches a URL: through a proxy, or directly.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Connection {
    /// The proxy's URL, or `None` for a direct connection.
    pub proxy: Option<Address>,
    /// The environment variable that decided the connection, or `None` if no variable did.
    pub variable: Option<&'static str>,
    /// The reason for the decision, as a phrase for users.
    pub reason: &'static str,
}

/// Chooses the proxy for `url`. The proxy comes from the environment variable for the URL's scheme,
/// such as `HTTPS_PROXY`, or else from `ALL_PROXY`. A loopback host, or a host in `NO_PROXY`, is
/// reached directly.
///
/// # Errors
/// Fails if `url` is not a URL, or if the variable that names its proxy is invalid. We do not fall
/// back to a direct connection, because that would bypass the user's proxy.
pub fn for_url(environment: &Environment, url: &str) -> Result<Connection, Diagnostic> {
    let choice = proxy::choose(environment, url)?;
    Ok(Connection {
        proxy: choice.proxy.as_ref().map(to_address),
        variable: choice.variable,
        reason: choice.reason.description(),
    })
}

/// Returns the environment variables that make a Node.js child process use the same proxies. Set
/// each variable that has a value, and remove each variable that has `None`.
///
/// These variables can make other programs fail. For other programs, use [`other_variables`].
/// [`proxy::node_variables`] lists what Node does not support.
pub fn node_variables(environment: &Environment) -> Vec<(&'static str, Option<Address>)> {
    with_addresses(proxy::node_variables(environment))
}

/// Like [`node_variables`], for any other child process, such as Python or curl.
/// [`proxy::other_variables`] lists the entries of `NO_PROXY` that are left out.
pub fn other_variables(environment: &Environment) -> Vec<(&'static str, Option<Address>)> {
    with_addresses(proxy::other_variables(environment))
}

/// Whether `url` is on this machine.
pub(crate) fn is_loopback(url: &str) -> bool {
    proxy::choose(&Environment::default(), url)
        .is_ok_and(|choice| choice.reason == Reason::Loopback)
}

fn with_addresses(
    variables: Vec<(&'static str, Option<Secret>)>,
) -> Vec<(&'static str, Option<Address>)> {
    variables.into_iter().map(|(name, value)| (name, value.as_ref().map(to_address))).collect()
}

/// A `Secret` is masked completely when it is printed. An `Address` masks only its password.
fn to_address(url: &Secret) -> Address {
    Address::new(url.expose())
}
