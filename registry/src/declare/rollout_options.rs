//! The settings of a host that has roll-outs.

use std::net::IpAddr;

use ureq::http::Uri;

use super::{ChooseProxy, Host, PrefixedOption, Rule};

impl Host {
    /// Lets a publisher's rules roll out and switch off the flags that are declared `remote`. It
    /// adds the settings `rollout.url`, `token`, `id`, `enabled` and `kills_only`, whose variables
    /// are `<prefix>_URL` and so on. Needs a [home](Self::home), and the cargo feature `rollout`.
    #[must_use]
    pub const fn rollout(mut self, prefix: &'static str) -> Self {
        self.rollout_prefix = Some(prefix);
        self.rollout_options = &[URL, TOKEN, ID, ENABLED, KILLS_ONLY];
        self
    }

    /// Gives `rollout.url` a default, so that [roll-outs](Self::rollout) reach users who have set
    /// nothing up. Users and administrators can still replace it, or turn roll-outs off.
    #[must_use]
    pub const fn rollout_url(mut self, url: &'static str) -> Self {
        self.rollout_url = Some(url);
        self
    }

    /// Chooses the proxy for the rules as the host does for its own requests. It is asked again
    /// after each redirect. Otherwise `HTTPS_PROXY`, else `ALL_PROXY`, and `NO_PROXY` decide, from
    /// the registry's environment. Loopback is always direct.
    #[must_use]
    pub const fn rollout_proxy(mut self, choose: ChooseProxy) -> Self {
        self.rollout_proxy = Some(choose);
        self
    }
}

const TEXT: PrefixedOption = PrefixedOption {
    suffix: "",
    key: "",
    doc: "",
    rule: Rule::Text,
    default: None,
    is_secret: false,
};

pub(crate) const URL: PrefixedOption = PrefixedOption {
    suffix: "URL",
    key: "rollout.url",
    doc: "Where the rules for roll-outs and kill switches are. With none, nothing is fetched.",
    rule: Rule::Parsed("an https URL, an http URL on loopback, or a path", address),
    ..TEXT
};
pub(crate) const TOKEN: PrefixedOption = PrefixedOption {
    suffix: "TOKEN",
    key: "rollout.token",
    doc: "The `Authorization` header for the roll-out rules.",
    is_secret: true,
    ..TEXT
};
pub(crate) const ID: PrefixedOption = PrefixedOption {
    suffix: "ID",
    key: "rollout.id",
    doc: "The id that roll-outs see, in place of the random one.",
    ..TEXT
};
pub(crate) const ENABLED: PrefixedOption = PrefixedOption {
    suffix: "ENABLED",
    key: "rollout.enabled",
    doc: "Whether roll-outs and kill switches apply. It has nothing to do with telemetry.",
    rule: Rule::Boolean,
    default: Some(&true),
    ..TEXT
};
pub(crate) const KILLS_ONLY: PrefixedOption = PrefixedOption {
    suffix: "KILLS_ONLY",
    key: "rollout.kills_only",
    doc: "Refuses the publisher's experiments, and keeps the kill switches.",
    rule: Rule::Boolean,
    default: Some(&false),
    ..TEXT
};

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
