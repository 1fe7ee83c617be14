//! The properties that distinguish the kinds of config file: the user's, a project's, a policy and
//! so on.

use crate::declare::{Declaration, Type};
use crate::model::{Diagnostic, Problem, Severity, Source};

/// The first words of the suggested fix for a broken policy.
pub(crate) const ASK_ADMINISTRATOR: &str = "ask your administrator to fix it: ";

#[derive(Debug)]
pub(crate) struct LayerKind {
    pub source: Source,
    pub may_set: MaySet,
    /// Whether its secrets count as stored, and so go only to trusted endpoints.
    pub is_stored: bool,
    /// Whether its endpoints are trusted with stored secrets.
    pub may_receive_stored: bool,
    pub writers: Writers,
    /// Whether the program may read undeclared keys from this kind of file, through
    /// `Snapshot::config`.
    pub is_read_by_host: bool,
    /// The subcommand that removes a flag's entry from this kind of file, if there is one.
    pub reset: Option<&'static str>,
}

/// What a kind of file is allowed to set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum MaySet {
    All,
    /// What a policy may set: everything except the home folder. A policy may also name a setting
    /// by its environment variable, in the table `[env]`.
    Locks,
    /// Only what is declared safe for a project to set.
    ProjectKeys,
    /// Only a project's opt-outs. A nearer project's file hides the rest of such a file.
    ProjectOptOuts,
}

/// The users who should be able to write a file. `doctor` warns if any other user can write the
/// file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writers {
    /// Only root may write the file, but every user must be able to read it.
    Administrator,
    /// Only the user and root.
    User,
    /// The file's permissions are not checked.
    Unchecked,
}

impl MaySet {
    pub fn allows(self, declaration: &Declaration) -> bool {
        match self {
            Self::All => true,
            Self::Locks => !matches!(declaration.value_type, Type::Home),
            Self::ProjectKeys => declaration.is_for_projects(),
            Self::ProjectOptOuts => declaration.is_for_projects() && declaration.is_opt_out(),
        }
    }
}

impl LayerKind {
    /// A kind of file that may set anything that is declared.
    pub const fn plain(source: Source, writers: Writers) -> Self {
        Self {
            source,
            may_set: MaySet::All,
            is_stored: true,
            may_receive_stored: true,
            writers,
            is_read_by_host: false,
            reset: None,
        }
    }

    /// The diagnostic to report when a file of this kind cannot be used because of `cause`.
    pub fn broken(&self, cause: &Diagnostic) -> Diagnostic {
        if !self.source.is_lock() {
            return cause.clone().with_severity(Severity::Error);
        }
        let (message, fix) = (cause.message(), cause.fix().unwrap_or_default());
        let report = Diagnostic::error(
            Problem::BrokenPolicy,
            format!("the policy cannot be used: {message}"),
        );
        let report = report.with_advice_of(cause).with_fix(format!("{ASK_ADMINISTRATOR}{fix}"));
        match cause.location() {
            Some(place) => report.at(place.clone()),
            None => report,
        }
    }
}
