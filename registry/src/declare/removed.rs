//! Flags that have been removed from the program.

use super::{Engine, Host, Site};
use crate::model::{Diagnostic, Problem, Severity};
use crate::text::{are_valid_ids, declared_variable, or_empty};

/// The record of a removed flag, as declared by `removed_flag!`.
#[doc(hidden)]
#[derive(Debug)]
pub struct RemovedFlag {
    pub(crate) id: &'static str,
    former_ids: &'static [&'static str],
    env: Option<&'static str>,
    former_env: &'static [&'static str],
    /// Whether the feature has become standard.
    pub(crate) now: bool,
    pub(crate) engines: &'static [&'static Engine],
    /// The explanation for a user who still sets the flag.
    note: &'static str,
    pub(crate) site: Site,
}

impl RemovedFlag {
    /// Every id that the flag has had, the last one first.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &'static str> {
        [self.id].into_iter().chain(self.former_ids.iter().copied())
    }

    /// Every variable that the flag has had, the last one first.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &'static str> {
        self.env.into_iter().chain(self.former_env.iter().copied())
    }

    /// The error for a user who names this flag in a command.
    pub(crate) fn error(&self, host: &Host) -> Diagnostic {
        let fix = format!("stop using it, and remove it from {} if it is there", host.config_file);
        self.warning(fix).with_severity(Severity::Error)
    }

    /// The warning for a user who still sets this flag.
    pub(crate) fn warning(&self, fix: impl AsRef<str>) -> Diagnostic {
        Diagnostic::warning(
            Problem::Removed,
            format!("the flag `{}` was removed: {}", self.id, self.note),
        )
        .with_fix(fix)
    }
}

/// The fields that were written in a call of `removed_flag!`. A field that was left out is `None`.
#[doc(hidden)]
#[derive(Debug)]
pub struct RemovedFlagFields {
    pub id: Option<&'static str>,
    pub env: Option<&'static str>,
    pub engines: Option<&'static [&'static Engine]>,
    pub note: Option<&'static str>,
    pub now: Option<bool>,
    pub former_ids: Option<&'static [&'static str]>,
    pub former_env: Option<&'static [&'static str]>,
}

#[doc(hidden)]
impl RemovedFlagFields {
    pub const NONE: Self = Self {
        id: None,
        env: None,
        engines: None,
        note: None,
        now: None,
        former_ids: None,
        former_env: None,
    };

    /// Checks the fields and builds the record. This runs in the initialiser of a `static`, so each
    /// panic is a compile error.
    #[track_caller]
    pub const fn declare(self, site: Site) -> RemovedFlag {
        let id = self.id.expect("removed_flag! needs `id: \"...\"`");
        let engines = self.engines.expect("removed_flag! needs `engines: [...]`");
        let (former_ids, former_env) = (or_empty(self.former_ids), or_empty(self.former_env));
        assert!(
            are_valid_ids(id, former_ids),
            "`id` and `former_ids` take ASCII letters, digits, `_` and inner `-`"
        );
        let env = declared_variable(self.env, former_env);
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        RemovedFlag {
            id,
            former_ids,
            env: if env.is_empty() { None } else { Some(env) },
            former_env,
            now: matches!(self.now, Some(true)),
            engines,
            note: self.note.expect("removed_flag! needs `note: \"...\"`"),
            site,
        }
    }
}
