//! The results of a publisher's roll-out rules, and where the rules came from.
//!
//! The program's publisher uses the rules to set flags remotely. A *roll-out* turns a flag on for
//! some installations. A *kill switch* turns a flag off.
//!
//! The results are an input of resolution, so these types exist even without the cargo feature
//! `rollout`. Snapshots then hold none.

#![cfg_attr(not(all(feature = "rollout", feature = "watch")), allow(dead_code))]

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize, Serializer};

use crate::declare::{Flag, Host};
use crate::model::{Diagnostic, Problem};
use crate::redact::Secret;
use crate::text::{folded, is_same_name};

/// An installation's properties, keyed by name. Rules can test these properties.
pub(crate) type Context = BTreeMap<String, String>;

/// The cause of a [`RolloutDecision`]'s broken feature that is the user's to mend, not the publisher's.
pub(crate) const NO_LASTING_ID: &str = "it needs an id, and this installation cannot save one";

/// The version and the properties that the running program adds to the [`Context`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HostContext {
    pub version: Option<String>,
    pub properties: Context,
    /// The version to use if the host has not recorded its version. The host never sets this field.
    /// It is for a separate tool that shares the host's home folder.
    #[serde(skip)]
    pub fallback_version: Option<&'static str>,
}

/// The state of roll-outs in one snapshot. The serialized form of this struct is the output of
/// `rollout status --json`.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RolloutStatus {
    /// Where the rules come from, with any secret masked.
    pub url: Option<String>,
    /// False if the user or the administrator has turned roll-outs off.
    pub enabled: bool,
    /// True while the setting `rollout.enabled` is not valid. While roll-outs are
    /// paused, nothing is fetched, and only the cached kill switches apply.
    pub paused: bool,
    /// True if only the kill switches apply, because `rollout.kills_only` is on. This is also true
    /// while that setting is not valid.
    pub kills_only: bool,
    /// When a fetch last succeeded, whether or not the rules had changed.
    #[serde(serialize_with = "serialize_optional_time")]
    pub last_success: Option<SystemTime>,
    /// The last fetch that failed. The failure may be older than `last_success`.
    pub last_failure: Option<RolloutFailure>,
    /// How many fetches in a row were interrupted, for example by an exit or a crash.
    pub unfinished_attempts: u32,
    /// The id of this installation, or `None` if no URL has been set yet.
    pub id: Option<String>,
    /// The program version that the rules are tested against.
    pub version: Option<String>,
    /// Where `version` came from.
    pub version_source: Option<VersionSource>,
    /// All the properties that the rules can test, with secrets masked. The properties are never
    /// sent anywhere.
    pub context: BTreeMap<String, String>,
    /// The decision for each flag that the rules cover, sorted by id.
    pub decisions: Vec<RolloutDecision>,
    /// Where the rules are fetched from and cached. This is `None` while roll-outs are not in use.
    #[serde(skip)]
    pub(crate) target: Option<Target>,
    #[serde(skip)]
    pub(crate) warnings: Vec<Diagnostic>,
    /// Why this process could not save the fetched rules to the cache.
    #[serde(skip)]
    pub(crate) save_error: Option<Diagnostic>,
}

/// Everything that is needed to fetch the rules and to cache them.
#[derive(Clone)]
pub(crate) struct Target {
    /// The URL or the absolute path of the rules. The address is a secret, because a URL may
    /// contain a password.
    pub address: Secret,
    pub token: Option<Secret>,
    pub cache: CachePaths,
    /// The file that stores the installation's id and the host's version.
    pub installation: PathBuf,
    /// False if the id is made up anew at each start, because it cannot be saved.
    pub has_lasting_id: bool,
    /// The properties that the rules test. They may hold a secret, so `Debug` leaves them out.
    pub context: Context,
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target").field("cache", &self.cache).finish_non_exhaustive()
    }
}

/// The files that cache the rules from one URL.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CachePaths {
    /// The rules that were fetched from this URL with this token.
    pub rules: PathBuf,
    /// The record of recent attempts to fetch.
    pub attempts: PathBuf,
    /// The rules from this URL in the cache's format 1, which does not tell tokens apart.
    pub format_1_rules: PathBuf,
}

impl CachePaths {
    /// The files to watch. The registry must reload when one of them changes.
    pub fn watched(&self) -> [&PathBuf; 2] {
        [&self.rules, &self.attempts]
    }
}

/// A fetch that failed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RolloutFailure {
    /// When the fetch failed.
    #[serde(serialize_with = "serialize_time")]
    pub at: SystemTime,
    /// Why the fetch failed.
    pub cause: String,
}

/// The origin of the program version. Roll-out rules can test that version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum VersionSource {
    /// This program is the host, and gave its own version.
    Host,
    /// This program is a separate tool, and uses the version that the host recorded at its last
    /// start.
    Recorded,
    /// This program is a separate tool, and uses its own version because the host has not recorded
    /// a version.
    Own,
}

/// What the rules decide for one flag. A stronger source may still override the decision.
///
/// A rules file calls each named rule a "feature". The feature `<id>` rolls the flag out, and the
/// feature `<id>.kill` is the flag's kill switch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RolloutDecision {
    /// The flag's id.
    pub flag: String,
    /// The result of the feature `<id>`, or `None` if the rules have no such feature.
    pub rollout: Option<bool>,
    /// The result of the kill switch `<id>.kill`, or `None` if the rules have no such feature.
    pub killed: Option<bool>,
    /// Why the kill switch turns the flag off. The text is the kill switch's description, as one
    /// printable line of at most 200 characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The names of this flag's broken features, which are those that decide nothing. A broken kill
    /// switch keeps its last good rule, and any other broken feature is ignored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    /// What is wrong with each feature in `broken`, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
}

impl RolloutStatus {
    pub(crate) fn decision(&self, flag: &Flag) -> Option<&RolloutDecision> {
        let search_result =
            self.decisions.binary_search_by(|decision| decision.flag.as_str().cmp(flag.id()));
        self.decisions.get(search_result.ok()?)
    }

    /// Says where the rules came from and when, in words that can follow "the rules".
    pub(crate) fn origin(&self) -> String {
        let when = match self.last_success {
            Some(time) => format!("fetched {}", humantime::format_rfc3339_seconds(time)),
            None if self.decisions.is_empty() => "not fetched yet".to_owned(),
            None => "as last fetched with any token".to_owned(),
        };
        format!("from {}, {when}", self.url.as_deref().unwrap_or_default())
    }

    /// Says how long ago `time` was, such as "5 minutes ago".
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

    /// Fails if the fetched rules could not be saved. A command exits right after the fetch, so
    /// unsaved rules would be lost.
    #[doc(hidden)]
    pub fn ensure_saved(&self) -> Result<(), Diagnostic> {
        self.save_error.clone().map_or(Ok(()), Err)
    }

    /// Notes about broken rules, interrupted fetches and old rules. The notes are shown when the
    /// user asks for a check, and not at every start.
    #[doc(hidden)]
    pub fn findings(&self, host: &Host) -> Vec<Diagnostic> {
        let mut notes = Vec::new();
        for decision in &self.decisions {
            for (name, cause) in decision.broken.iter().zip(&decision.causes) {
                let is_kill = folded(name).ends_with("kill") && !is_same_name(name, &decision.flag);
                let effect = match decision.killed {
                    Some(true) if is_kill => "the kill stays in force",
                    _ => "it is ignored",
                };
                let (state, fix) = match cause.as_str() {
                    NO_LASTING_ID => ("cannot be followed", "set `rollout.id`"),
                    _ => ("is not understood", "tell the publisher of the rules"),
                };
                let message = format!("the rule for `{name}` {state}, so {effect}: {cause}");
                notes.push(Diagnostic::note(Problem::InvalidValue, message).with_fix(fix));
            }
        }
        let refresh = format!("run `{}`", host.command_line("rollout refresh"));
        if self.unfinished_attempts > 0 {
            let message = format!(
                "{} to fetch the roll-out rules did not finish: the program ended or was stopped first",
                match self.unfinished_attempts {
                    1 => "the last attempt".to_owned(),
                    count => format!("the last {count} attempts"),
                }
            );
            notes.push(Diagnostic::note(Problem::Fetch, message).with_fix(&refresh));
        }
        if let Some(message) = self.stale_rules_message() {
            notes.push(Diagnostic::note(Problem::Missing, message).with_fix(&refresh));
        }
        notes
    }

    /// Returns a message if the rules are missing or more than a week old. Returns `None` if
    /// roll-outs are not in use.
    fn stale_rules_message(&self) -> Option<String> {
        const WEEK: Duration = Duration::from_secs(7 * 86_400);
        // Without a target, roll-outs are not in use.
        self.target.as_ref()?;
        let state = match self.last_success {
            None => "missing",
            Some(time) if time.elapsed().is_ok_and(|age| age > WEEK) => "more than a week old",
            Some(_) => return None,
        };
        let mut message = format!("the roll-out rules are {state}: {}", self.origin());
        if let Some(failure) = &self.last_failure
            && Some(failure.at) > self.last_success
        {
            message += &format!("; the last fetch failed: {}", failure.cause);
        }
        Some(message)
    }
}

fn serialize_time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_seconds(*time))
}

fn serialize_optional_time<S: Serializer>(
    at: &Option<SystemTime>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match at {
        Some(at) => serialize_time(at, serializer),
        None => serializer.serialize_none(),
    }
}
