//! The settings that control roll-outs. A roll-out turns a flag on remotely, with rules that the
//! program's publisher provides. A kill switch is a rule that turns a flag off.

use std::net::IpAddr;

use ureq::http::Uri;

use super::publisher::Rollouts;
use crate::declare::{Host, HostOption, Type};

impl Host {
    /// Lets the program's publisher turn flags on or off remotely, with roll-out rules. Only flags
    /// that are declared `remote` are affected.
    ///
    /// This method adds the settings `rollout.url`, `rollout.token`, `rollout.id`,
    /// `rollout.enabled` and `rollout.kills_only`. The environment variables of these settings are
    /// `<prefix>_URL`, `<prefix>_TOKEN` and so on. Roll-outs need a [home](Self::home), and the
    /// cargo feature `rollout`.
    #[must_use]
    pub const fn rollout(mut self, prefix: &'static str) -> Self {
        self.rollout_prefix = Some(prefix);
        self.rollout_options = &[URL, TOKEN, ID, ENABLED, KILLS_ONLY];
        self.new_publisher = Some(|| Box::<Rollouts>::default());
        self
    }

    /// Sets the default of `rollout.url`, so that [roll-outs](Self::rollout) reach users who have
    /// configured nothing. Users and administrators can still change the URL, or turn roll-outs
    /// off.
    #[must_use]
    pub const fn rollout_url(mut self, url: &'static str) -> Self {
        self.rollout_url = Some(url);
        self
    }
}

/// The template for the options below. It describes a text option that is not secret and has no
/// default.
const PLAIN_TEXT_OPTION: HostOption = HostOption {
    key: "",
    doc: "",
    value_type: Type::Text,
    unit: None,
    default: None,
    is_secret: false,
};

pub(crate) const URL: HostOption = HostOption {
    key: "rollout.url",
    doc: "The URL or path of the rules for roll-outs and kill switches. If this is not set, no rules are fetched.",
    value_type: Type::Parsed(
        "an https URL, an http URL on loopback, or a path",
        parse_address,
        &[],
    ),
    ..PLAIN_TEXT_OPTION
};
pub(crate) const TOKEN: HostOption = HostOption {
    key: "rollout.token",
    doc: "The `Authorization` header for the roll-out rules.",
    is_secret: true,
    ..PLAIN_TEXT_OPTION
};
pub(crate) const ID: HostOption = HostOption {
    key: "rollout.id",
    doc: "The id that identifies this installation to roll-out rules. By default, a random id is used.",
    ..PLAIN_TEXT_OPTION
};
pub(crate) const ENABLED: HostOption = HostOption {
    key: "rollout.enabled",
    doc: "Whether roll-outs and kill switches apply. This setting is independent of telemetry.",
    value_type: Type::Boolean,
    default: Some(&true),
    ..PLAIN_TEXT_OPTION
};
pub(crate) const KILLS_ONLY: HostOption = HostOption {
    key: "rollout.kills_only",
    doc: "Ignores the publisher's roll-outs, but still applies the kill switches.",
    value_type: Type::Boolean,
    default: Some(&false),
    ..PLAIN_TEXT_OPTION
};

/// Accepts the address of the rules, which is either a path or a secure URL.
fn parse_address(text: &str) -> Option<String> {
    let is_path = !text.contains("://");
    if is_path || parse_secure_url(text).is_some() { Some(text.to_owned()) } else { None }
}

/// Parses `text` as a URL. Returns `None` for a path, and for a URL that is not secure.
pub(crate) fn parse_secure_url(text: &str) -> Option<Uri> {
    text.parse().ok().filter(is_secure)
}

/// Whether `url` uses HTTPS or stays on this machine. With such a URL, nobody on the network can
/// read the authorization token or change the rules.
pub(crate) fn is_secure(url: &Uri) -> bool {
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
