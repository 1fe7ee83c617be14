//! What a publisher's rules decide, and where they came from. Without the cargo feature `rollout`
//! these types still exist, and no snapshot has any.

mod simulation;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize, Serializer};

pub use self::simulation::{FlagShare, Simulation};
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
    /// True if experiments are refused, so that only kills apply. It is also true while
    /// `rollout.kills_only` is not valid or cannot be read.
    pub kills_only: bool,
    /// When the rules were last fetched, or found unchanged.
    #[serde(serialize_with = "optional_time")]
    pub last_success: Option<SystemTime>,
    /// The last fetch that failed, which may be before the last success.
    pub last_failure: Option<RolloutFailure>,
    /// How many attempts to fetch in a row were cut short, as by an exit or a crash.
    pub unfinished_attempts: u32,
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
    /// Why the rules that this process has fetched are only in its memory.
    #[serde(skip)]
    pub(crate) save_error: Option<Diagnostic>,
}

#[derive(Debug, Clone)]
pub(crate) struct Target {
    /// The URL or the absolute path, which may hold a password.
    pub address: Secret,
    pub token: Token,
    pub cache: CachePaths,
    /// The file with the id and the host's version.
    pub installation: PathBuf,
    /// Stands for the context and the flags that the decisions are for.
    pub key: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Token {
    /// What is sent.
    pub value: Option<Secret>,
    /// False if a file that cannot be read may hold another.
    pub is_known: bool,
    /// False if it is given for this run alone, in place of the one that the home has stored.
    pub is_usual: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CachePaths {
    /// The rules of this URL and this token.
    pub rules: PathBuf,
    pub attempts: PathBuf,
    /// The rules of this URL that version 0.1.1 reads.
    pub shared: PathBuf,
}

impl CachePaths {
    /// The files whose change calls for a reload.
    pub fn watched(&self) -> [&PathBuf; 3] {
        [&self.rules, &self.attempts, &self.shared]
    }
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
    /// Why it is killed: the kill's description, as one printable line of at most 200 characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The names of those features whose rules are not understood. Such a kill keeps its last
    /// result, and any other feature gives nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    /// What is wrong with each of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
}

impl RolloutStatus {
    pub(crate) fn decision(&self, flag: &Flag) -> Option<&RolloutDecision> {
        let position =
            self.decisions.binary_search_by(|decision| decision.flag.as_str().cmp(flag.id()));
        self.decisions.get(position.ok()?)
    }

    /// Completes "the rules ...".
    pub(crate) fn origin(&self) -> String {
        let when = match self.last_success {
            Some(time) => format!("fetched {}", humantime::format_rfc3339_seconds(time)),
            None if self.decisions.is_empty() => "not fetched yet".to_owned(),
            None => "as last fetched with any token".to_owned(),
        };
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

    /// For a command, whose fetch is of no use unless it is saved.
    #[doc(hidden)]
    pub fn ensure_saved(&self) -> Result<(), Diagnostic> {
        self.save_error.clone().map_or(Ok(()), Err)
    }

    /// What is worth telling when the user asks, though not at each start.
    #[doc(hidden)]
    pub fn findings(&self, host: &Host) -> Vec<Diagnostic> {
        let mut notes = Vec::new();
        for decision in &self.decisions {
            for (name, cause) in decision.broken.iter().zip(&decision.causes) {
                let effect = match decision.killed {
                    Some(true) if name.ends_with(".kill") => "the kill stays in force",
                    _ => "it is ignored",
                };
                let message =
                    format!("the rule for `{name}` cannot be compiled, so {effect}: {cause}");
                let note = Diagnostic::note(Problem::InvalidValue, message);
                notes.push(note.with_fix("tell the publisher of the rules"));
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
        if let Some(message) = self.staleness() {
            notes.push(Diagnostic::note(Problem::Missing, message).with_fix(&refresh));
        }
        notes
    }

    fn staleness(&self) -> Option<String> {
        const WEEK: Duration = Duration::from_secs(7 * 86_400);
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

fn time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_seconds(*time))
}

fn optional_time<S: Serializer>(at: &Option<SystemTime>, serializer: S) -> Result<S::Ok, S::Error> {
    match at {
        Some(at) => time(at, serializer),
        None => serializer.serialize_none(),
    }
}
