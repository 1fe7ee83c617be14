//! Flags that have been removed from the program.

use super::{Engine, Host, Site};
use crate::model::{Diagnostic, Problem, Severity};
use crate::text::{are_valid_ids, is_variable};

/// The record of a removed flag, as declared by `removed_flag!`.
#[doc(hidden)]
#[derive(Debug)]
pub struct RemovedFlag {
    pub(crate) id: &'static str,
    pub(crate) env: Option<&'static str>,
    pub(crate) engines: &'static [&'static Engine],
    /// The explanation for a user who still sets the flag.
    note: &'static str,
    pub(crate) site: Site,
}

impl RemovedFlag {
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
}

#[doc(hidden)]
impl RemovedFlagFields {
    pub const NONE: Self = Self { id: None, env: None, engines: None, note: None };

    /// Checks the fields and builds the record. This runs in the initialiser of a `static`, so each
    /// panic is a compile error.
    #[track_caller]
    pub const fn declare(self, site: Site) -> RemovedFlag {
        let id = self.id.expect("removed_flag! needs `id: \"...\"`");
        let engines = self.engines.expect("removed_flag! needs `engines: [...]`");
        assert!(are_valid_ids(id, &[]), "`id` takes ASCII letters, digits, `_` and inner `-`");
        if let Some(env) = self.env {
            assert!(is_variable(env), "`env` must match [A-Za-z_][A-Za-z0-9_]*");
        }
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        RemovedFlag {
            id,
            env: self.env,
            engines,
            note: self.note.expect("removed_flag! needs `note: \"...\"`"),
            site,
        }
    }
}
