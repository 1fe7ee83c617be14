//! The settings of a host that has roll-outs.

use std::net::IpAddr;

use ureq::http::Uri;

use super::{Host, Rule};

pub(crate) struct RolloutOption {
    suffix: &'static str,
    pub key: &'static str,
    pub doc: &'static str,
    pub rule: Rule,
}

pub(crate) const URL: RolloutOption = RolloutOption {
    suffix: "URL",
    key: "rollout.url",
    doc: "Where the rules for roll-outs and kill switches are. With none, nothing is fetched.",
    rule: Rule::Parsed("an https URL, an http URL on loopback, or a path", address),
};
pub(crate) const TOKEN: RolloutOption = RolloutOption {
    suffix: "TOKEN",
    key: "rollout.token",
    doc: "The `Authorization` header for the roll-out rules.",
    rule: Rule::Text,
};
pub(crate) const ID: RolloutOption = RolloutOption {
    suffix: "ID",
    key: "rollout.id",
    doc: "The id that roll-outs see, in place of the random one.",
    rule: Rule::Text,
};
pub(crate) const ENABLED: RolloutOption = RolloutOption {
    suffix: "ENABLED",
    key: "rollout.enabled",
    doc: "Whether roll-outs and kill switches apply. It has nothing to do with telemetry.",
    rule: Rule::Boolean,
};
pub(crate) const ALL: [RolloutOption; 4] = [URL, TOKEN, ID, ENABLED];

impl RolloutOption {
    pub fn variable(&self, host: &Host) -> Option<String> {
        Some(format!("{}_{}", host.rollout_prefix?, self.suffix))
    }
}

fn address(text: &str) -> Option<String> {
    let is_valid = !text.contains("://") || as_url(text).is_some();
    is_valid.then(|| text.to_owned())
}

/// `None` for a path, and for a URL that may not be used.
pub(crate) fn as_url(text: &str) -> Option<Uri> {
    text.parse().ok().filter(is_private)
}

/// Whether nobody on the way can read the token or change the rules.
pub(crate) fn is_private(url: &Uri) -> bool {
    match url.scheme_str() {
        Some("https") => url.host().is_some_and(|host| !host.is_empty()),
        Some("http") => is_loopback(url),
        _ => false,
    }
}

pub(crate) fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
