//! The data in which one kind of layer differs from another.

use crate::declare::{Rule, Subject};
use crate::report::{Diagnostic, Problem, Severity};
use crate::source::{Credentials, Source};

/// How the fix for a broken policy begins.
pub(crate) const ASK_ADMINISTRATOR: &str = "ask your administrator to fix it: ";

#[derive(Debug)]
pub(crate) struct LayerKind {
    pub source: Source,
    pub may_set: MaySet,
    pub when_broken: WhenBroken,
    pub credentials: Credentials,
    pub writers: Writers,
    /// Whether the host reads the keys that nothing declares, through `Snapshot::config`.
    pub is_read_by_host: bool,
    /// The command that removes a flag's entry, if there is one.
    pub reset: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum MaySet {
    All,
    /// All but the home. It may also name a setting by its variable, under `[env]`.
    Locks,
    /// What is declared safe for a project.
    ProjectKeys,
}

/// In each case opt-outs count as taken, and a running process keeps the last good values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum WhenBroken {
    /// An invalid value breaks it too.
    NothingStarts,
    /// The host starts, unless it is strict. Commands that report or save values fail.
    Error,
    Warning,
}

/// Who alone should be able to write a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writers {
    /// Root. Every user must be able to read it.
    Administrator,
    /// The user, or root.
    User,
    /// That is the user's own business.
    Unchecked,
}

impl MaySet {
    pub fn allows(self, subject: Subject<'_>) -> bool {
        match self {
            Self::All => true,
            Self::Locks => !matches!(subject.rule(), Rule::Home),
            Self::ProjectKeys => subject.is_for_projects(),
        }
    }
}

impl LayerKind {
    /// A file that may set anything, and that costs only itself when it is broken.
    pub const fn optional_file(source: Source, writers: Writers) -> Self {
        Self {
            source,
            may_set: MaySet::All,
            when_broken: WhenBroken::Warning,
            credentials: Credentials::TRUSTED_FILE,
            writers,
            is_read_by_host: false,
            reset: None,
        }
    }

    /// What is reported for a layer that cannot be used because of `cause`.
    pub fn broken(&self, cause: &Diagnostic) -> Diagnostic {
        let (message, fix) = (cause.message(), cause.fix().unwrap_or_default());
        let report = match self.when_broken {
            WhenBroken::Error => return cause.clone(),
            WhenBroken::Warning => return cause.clone().with_severity(Severity::Warning),
            WhenBroken::NothingStarts => Diagnostic::error(
                Problem::BrokenPolicy,
                format!("the policy cannot be used: {message}"),
            ),
        };
        let report = report.with_fix(format!("{ASK_ADMINISTRATOR}{fix}"));
        match cause.location() {
            Some(place) => report.at(place.clone()),
            None => report,
        }
    }
}
