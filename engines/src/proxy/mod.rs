//! Which proxy a request goes through.

mod check;
mod no_proxy;
mod node;
mod other;

use jarvis_registry::__private::proxy::{self as rules, Choice, Reason};
use jarvis_registry::{Diagnostic, Environment};
use serde::Serialize;
use url::Url;

pub(crate) use self::check::check;
pub use self::node::node_variables;
pub use self::other::other_variables;
use crate::Address;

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
    let Choice { proxy, variable, reason } = rules::choose(environment, url)?;
    let reason = match reason {
        Reason::Loopback => "loopback is always direct",
        Reason::Exempt => "the host is exempt",
        Reason::ExemptByRange => "the host is exempt by a CIDR range, which a Node child ignores",
        Reason::NoneSet => "no proxy is set for the scheme",
        Reason::OwnProxy => "the scheme has its own proxy",
        Reason::AllProxy => "the scheme has no proxy of its own",
    };
    Ok(Connection { proxy: proxy.map(|url| Address::new(url.expose())), variable, reason })
}

pub(crate) fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| rules::is_loopback(&url))
}
