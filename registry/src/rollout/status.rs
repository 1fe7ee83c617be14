//! What the rules decide, and where they came from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize, Serializer};

use crate::declare::{Flag, Host};
use crate::redact::Secret;
use crate::report::{Diagnostic, Problem};

/// The names and values that rules can test.
pub(crate) type Context = BTreeMap<String, String>;

/// What the running program adds to the context.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HostContext {
    pub version: Option<String>,
    pub properties: Context,
    /// For a companion tool, when no host has recorded a version.
    #[serde(skip)]
    pub fallback_version: Option<&'static str>,
}

/// The state of roll-outs in one snapshot. It serializes as `rollout status --json`.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RolloutStatus {
    /// Where the rules come from, with any secret masked.
    pub url: Option<String>,
    /// False if the user or the administrator has turned roll-outs off.
    pub enabled: bool,
    /// True while that cannot be read. Nothing is fetched then, and only cached kills apply.
    pub paused: bool,
    /// When the rules were last fetched, or found unchanged.
    #[serde(serialize_with = "optional_time")]
    pub last_success: Option<SystemTime>,
    /// The last fetch that failed, which may be before the last success.
    pub last_failure: Option<RolloutFailure>,
    /// The installation's id. There is none until there is a URL.
    pub id: Option<String>,
    /// The version that the rules see.
    pub version: Option<String>,
    /// Whose version that is.
    pub version_source: Option<VersionSource>,
    /// All that the rules see. It never leaves the machine.
    pub context: BTreeMap<String, String>,
    /// One for each flag that the rules cover, sorted by id.
    pub decisions: Vec<RolloutDecision>,
    /// Set while the rules apply.
    #[serde(skip)]
    pub(crate) target: Option<Target>,
    #[serde(skip)]
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Debug, Clone)]
pub(crate) struct Target {
    /// The URL or the absolute path, which may hold a password.
    pub address: Secret,
    pub cache: PathBuf,
    /// The file with the id and the host's version.
    pub installation: PathBuf,
    /// Stands for the context and the flags that the decisions are for.
    pub key: String,
}

/// A fetch that failed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RolloutFailure {
    /// When.
    #[serde(serialize_with = "time")]
    pub at: SystemTime,
    /// Why.
    pub cause: String,
}

/// Whose version the rules see.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum VersionSource {
    /// This program is the host, and gave it.
    Host,
    /// The host recorded it when it last started.
    Recorded,
    /// No host has recorded one, so it is this tool's own.
    Own,
}

/// What the rules say of one flag. A stronger source may still decide it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RolloutDecision {
    /// The flag's id.
    pub flag: String,
    /// What the feature with that id gives, if there is one.
    pub rollout: Option<bool>,
    /// What the feature `<id>.kill` gives, if there is one.
    pub killed: Option<bool>,
    /// The names of those features whose rules cannot be compiled, and so give nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
}

impl RolloutStatus {
    pub(crate) fn decision(&self, flag: &Flag) -> Option<&RolloutDecision> {
        let position =
            self.decisions.binary_search_by(|decision| decision.flag.as_str().cmp(flag.id()));
        self.decisions.get(position.ok()?)
    }

    /// Completes "the rules ...".
    pub(crate) fn origin(&self) -> String {
        let when = self
            .last_success
            .map_or("not fetched yet".to_owned(), |time| format!("fetched {}", Self::ago(time)));
        format!("from {}, {when}", self.url.as_deref().unwrap_or_default())
    }

    /// Such as "5 minutes ago".
    #[doc(hidden)]
    pub fn ago(time: SystemTime) -> String {
        let seconds = time.elapsed().unwrap_or_default().as_secs();
        let (count, unit) = match seconds {
            ..60 => (seconds, "second"),
            60..3600 => (seconds / 60, "minute"),
            3600..86_400 => (seconds / 3600, "hour"),
            _ => (seconds / 86_400, "day"),
        };
        format!("{count} {unit}{} ago", if count == 1 { "" } else { "s" })
    }

    /// What is worth telling when the user asks, though not at each start.
    #[doc(hidden)]
    pub fn findings(&self, host: &Host) -> Vec<Diagnostic> {
        const WEEK: Duration = Duration::from_secs(7 * 86_400);
        let broken = self.decisions.iter().flat_map(|decision| &decision.broken).map(|name| {
            let message = format!("the rule for `{name}` cannot be compiled, so it is ignored");
            Diagnostic::note(Problem::InvalidValue, message)
                .with_fix("tell the publisher of the rules")
        });
        let is_stale =
            self.last_success.is_none_or(|time| time.elapsed().is_ok_and(|age| age > WEEK));
        let stale = (is_stale && self.target.is_some()).then(|| {
            let age = if self.last_success.is_some() { "more than a week old" } else { "missing" };
            let failure =
                self.last_failure.as_ref().filter(|last| Some(last.at) > self.last_success);
            let cause = failure.map(|last| format!("; the last fetch failed: {}", last.cause));
            Diagnostic::note(
                Problem::Missing,
                format!(
                    "the roll-out rules are {age}: {}{}",
                    self.origin(),
                    cause.unwrap_or_default()
                ),
            )
            .with_fix(format!("run `{}`", host.command_line("rollout refresh")))
        });
        broken.chain(stale).collect()
    }
}

fn time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_seconds(*time))
}

fn optional_time<S: Serializer>(at: &Option<SystemTime>, serializer: S) -> Result<S::Ok, S::Error> {
    match at {
        Some(at) => time(at, serializer),
        None => serializer.serialize_none(),
    }
}
