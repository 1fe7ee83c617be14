//! The places that a value can come from, and the facts about each.

use std::fmt;

use serde::Serialize;

/// A place that a value can come from. The variants are listed from the highest precedence
/// ("strongest") to the lowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// The running engine does not support the flag or setting.
    Engine,
    /// Something that the flag or setting needs is missing.
    Prerequisite,
    /// Another flag, which this flag requires, is off.
    Dependency,
    /// The administrator's policy. For a setting, the policy also takes precedence over `Engine`
    /// and `Prerequisite`.
    Policy,
    /// The overrides of one session.
    Session,
    /// The overrides of one run, such as `--enable`.
    CommandLine,
    /// An environment variable.
    Env,
    /// The program's publisher has turned the flag off with a kill switch.
    KillSwitch,
    /// The master switch, an environment variable that turns on every experimental and beta flag.
    MasterEnv,
    /// The user's own file in a trusted project, such as `config.local.toml`.
    Local,
    /// A trusted project's file.
    Project,
    /// A profile: a named set of values that the host has selected.
    Profile,
    /// The user's config file.
    Config,
    /// A drop-in: an extra config file in a folder inside the host's home.
    DropIn,
    /// The administrator's defaults, which users may change.
    System,
    /// Another flag, which is turned on and implies this flag.
    Implied,
    /// A gradual roll-out by the program's publisher.
    Rollout,
    /// The setting's fallback: another setting that supplies the value.
    Derived,
    /// A named set of defaults from the host, or else the default in the declaration.
    Default,
}

/// What a source does in resolution.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A requirement, such as the right engine. While it is not met, weaker sources are ignored.
    Condition,
    /// An administrator's decision, which no user can override.
    Lock,
    /// A value that somebody chose.
    Choice,
    /// A value that applies when nobody has made a choice.
    Default,
}

struct SourceInfo {
    source: Source,
    name: &'static str,
    phrase: &'static str,
    role: Role,
    /// Whether users easily overlook the source. The start-up log then lists all that it decides.
    is_logged: bool,
}

const LOGGED: bool = true;
const NOT_LOGGED: bool = false;

const fn info(
    source: Source,
    name: &'static str,
    phrase: &'static str,
    role: Role,
    is_logged: bool,
) -> SourceInfo {
    SourceInfo { source, name, phrase, role, is_logged }
}

/// One line for each variant of [`Source`], in the same order.
static SOURCES: [SourceInfo; 19] = [
    info(Source::Engine, "engine", "the engine", Role::Condition, NOT_LOGGED),
    info(Source::Prerequisite, "prerequisite", "its prerequisite", Role::Condition, NOT_LOGGED),
    info(Source::Dependency, "dependency", "a flag it needs", Role::Condition, NOT_LOGGED),
    info(Source::Policy, "policy", "the policy", Role::Lock, LOGGED),
    info(Source::Session, "session", "the session", Role::Choice, LOGGED),
    info(Source::CommandLine, "command-line", "the command line", Role::Choice, LOGGED),
    info(Source::Env, "env", "a variable", Role::Choice, NOT_LOGGED),
    info(Source::KillSwitch, "kill-switch", "a kill switch", Role::Choice, LOGGED),
    info(Source::MasterEnv, "master-env", "the master switch", Role::Choice, NOT_LOGGED),
    info(Source::Local, "local", "the local file", Role::Choice, LOGGED),
    info(Source::Project, "project", "the project", Role::Choice, LOGGED),
    info(Source::Profile, "profile", "a profile", Role::Choice, LOGGED),
    info(Source::Config, "config", "the config file", Role::Choice, NOT_LOGGED),
    info(Source::DropIn, "drop-in", "a drop-in", Role::Choice, LOGGED),
    info(Source::System, "system", "the system's file", Role::Choice, LOGGED),
    info(Source::Implied, "implied", "a flag that implies it", Role::Default, NOT_LOGGED),
    info(Source::Rollout, "rollout", "a roll-out", Role::Default, LOGGED),
    info(Source::Derived, "derived", "another setting", Role::Choice, NOT_LOGGED),
    info(Source::Default, "default", "its default", Role::Default, NOT_LOGGED),
];

impl Source {
    /// Every source, strongest first.
    pub fn all() -> impl Iterator<Item = Self> {
        SOURCES.iter().map(|info| info.source)
    }

    /// The source's place in the order. The strongest has 0.
    pub(crate) fn rank(self) -> usize {
        self as usize
    }

    fn info(self) -> &'static SourceInfo {
        &SOURCES[self.rank()]
    }

    /// Whether this source has higher precedence than `other`.
    pub fn beats(self, other: Self) -> bool {
        self.rank() < other.rank()
    }

    /// The source's name as it appears in command output, logs and JSON, such as `env`.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The source's name in a sentence, such as "a variable" in "this value is decided by a
    /// variable".
    pub fn phrase(self) -> &'static str {
        self.info().phrase
    }

    /// Whether somebody sets this source's values explicitly. Defaults, roll-outs, implied
    /// values and unmet conditions are not explicit.
    pub fn is_choice(self) -> bool {
        matches!(self.info().role, Role::Choice | Role::Lock)
    }

    /// Whether a value from this source is locked by an administrator, so that no user can override
    /// the value.
    pub fn is_lock(self) -> bool {
        self.info().role == Role::Lock
    }

    /// Whether the source is a file in a project, which needs trust and may set only some keys.
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Local | Self::Project)
    }

    pub(crate) fn is_condition(self) -> bool {
        self.info().role == Role::Condition
    }

    /// Whether the source's values hold for one run or one session.
    pub(crate) fn is_override(self) -> bool {
        matches!(self, Self::Session | Self::CommandLine)
    }

    pub(crate) fn is_logged(self) -> bool {
        self.info().is_logged
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_facts_stand_in_the_order_of_the_variants() {
        assert!(Source::all().map(Source::rank).eq(0..=Source::Default.rank()));
    }
}
