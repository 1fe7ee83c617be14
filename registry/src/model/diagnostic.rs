//! [`Diagnostic`]: a report that says what is wrong, where, and how to fix it.

use std::path::Path;
use std::{fmt, io};

use serde::Serialize;

use super::Location;
use crate::files::Obstacle;
use crate::redact::masked_value;
use crate::text::printable;

/// A warning, a note or an error. It is also the error type of this crate.
///
/// Its text is safe to print: it holds no control character, no line of a file and no secret. The
/// text may name config keys and paths, but never quotes a value that was rejected.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, PartialEq, Eq, Serialize)]
struct Parts {
    severity: Severity,
    problem: Problem,
    key: Option<String>,
    location: Option<Location>,
    message: String,
    fix: Option<String>,
    #[serde(skip)]
    fix_kind: FixKind,
}

/// Says how to reword a fix when we know an environment variable's origin. An origin, such as a
/// shell hook, keeps setting the variable. So "unset it" would not help.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FixKind {
    /// The fix does not mention removing the variable. A note about the origin is added to the fix.
    Plain,
    /// The fix is "unset it" followed by `rest`. The origin's advice replaces "unset it".
    Unset { rest: &'static str },
    /// The fix already takes the origin into account, and stays as it is.
    NamesOrigin,
}

/// How serious a [`Diagnostic`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is wrong, but the user may want to know.
    Note,
    /// Something was ignored, or may not do what the user expects.
    Warning,
    /// Something could not be done.
    Error,
}

/// The kind of a [`Diagnostic`], for programs to match on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Problem {
    /// Two declarations conflict, or a flag or setting is used with a registry that does not have
    /// it.
    Declaration,
    /// config.toml cannot be read or does not parse.
    BrokenConfig,
    /// Saved data is damaged, or its encryption key is lost.
    BrokenStore,
    /// An environment variable, a config key or an argument has a value that is not allowed.
    InvalidValue,
    /// A name matches nothing that is declared, or is in the wrong place.
    UnknownName,
    /// A former name is in use, or a deprecated flag is turned on.
    Deprecated,
    /// A flag that was removed is still set.
    Removed,
    /// Two spellings of one name have different values, or a name is also used for something else.
    Conflict,
    /// A value has no effect, because a source with higher precedence overrides it.
    Overridden,
    /// Something that is needed is not set.
    Missing,
    /// A file cannot be read, written, locked or watched.
    Io,
    /// A secret is stored where other people can read it.
    Exposed,
    /// The process already has a global `tracing` subscriber.
    LogsAlreadyStarted,
    /// The administrator's policy cannot be read, or holds a value that is not valid.
    BrokenPolicy,
    /// A project has its own config file, and the user has not trusted the project.
    Untrusted,
    /// An internal flag is turned on.
    Internal,
    /// The roll-out rules cannot be fetched, or the server's answer is not a valid set of rules.
    Fetch,
    /// A flag is off, although the program needs it or the user has turned it on.
    Off,
}

impl Diagnostic {
    fn new(severity: Severity, problem: Problem, message: &str) -> Self {
        let message = printable(message);
        Self(Box::new(Parts {
            severity,
            problem,
            key: None,
            location: None,
            message,
            fix: None,
            fix_kind: FixKind::Plain,
        }))
    }

    /// Creates a diagnostic with [`Severity::Note`].
    pub fn note(problem: Problem, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Note, problem, message.as_ref())
    }

    /// Creates a diagnostic with [`Severity::Warning`].
    pub fn warning(problem: Problem, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Warning, problem, message.as_ref())
    }

    /// Creates a diagnostic with [`Severity::Error`].
    pub fn error(problem: Problem, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Error, problem, message.as_ref())
    }

    /// Creates an error that reads "`path`: cannot `action`: `error`". The fix is chosen by the
    /// kind of `error`.
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let fix = match error.kind() {
            Unsupported if Obstacle::of(error).is_some() => {
                "move the home to a local disk, or mount it with locks (on NFS, `local_lock=flock`)"
            }
            PermissionDenied if Obstacle::of(error).is_some() => {
                "make that folder yours and writable (`chmod u+w`), or move the home to one that is"
            }
            PermissionDenied => "check the owner and permissions of the file and its folder",
            ReadOnlyFilesystem => "mount it for writing, or move it to a writable file system",
            StorageFull | QuotaExceeded => "free some disk space",
            TimedOut => "resume or end the process that holds the lock",
            NotADirectory | AlreadyExists => "a file stands where a folder is needed; move it away",
            _ => "check what is at that path",
        };
        Self::error(Problem::Io, format!("cannot {action}: {error}"))
            .at(Location::file(path))
            .with_fix(fix)
    }

    /// Sets where the problem is.
    #[must_use]
    pub fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    /// Sets the [key](Self::key) that the problem is about.
    #[must_use]
    pub fn about(mut self, key: impl AsRef<str>) -> Self {
        self.0.key = Some(printable(&masked_value(key.as_ref())));
        self
    }

    /// Turns the error for a value into a warning that says what happens instead.
    #[doc(hidden)]
    #[must_use]
    pub fn with_effect(mut self, effect: &str) -> Self {
        self.0.message += &format!(", so {effect}");
        self.with_severity(Severity::Warning)
    }

    /// Turns the error for a value into the warning that the value is ignored.
    pub(crate) fn into_ignored(self) -> Self {
        self.with_effect("it is ignored")
    }

    /// Takes over the fix and the key of `other`, which has found what the user meant.
    pub(crate) fn with_advice_of(mut self, other: &Self) -> Self {
        self.0.fix = other.0.fix.clone().or(self.0.fix);
        self.0.key = other.0.key.clone().or(self.0.key);
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub(crate) fn without_location(mut self) -> Self {
        self.0.location = None;
        self
    }

    /// Sets the advice on how to fix the problem.
    #[must_use]
    pub fn with_fix(self, fix: impl AsRef<str>) -> Self {
        self.with_fix_of_kind(fix, FixKind::Plain)
    }

    pub(crate) fn with_fix_of_kind(mut self, fix: impl AsRef<str>, kind: FixKind) -> Self {
        (self.0.fix, self.0.fix_kind) = (Some(printable(fix.as_ref())), kind);
        self
    }

    /// Sets the fix to "unset it" followed by `rest`, for a problem with an environment variable.
    pub(crate) fn with_unset_fix(self, rest: &'static str) -> Self {
        self.with_fix_of_kind(format!("unset it{rest}"), FixKind::Unset { rest })
    }

    pub(crate) fn fix_kind(&self) -> FixKind {
        self.0.fix_kind
    }

    /// Changes the severity.
    #[must_use]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// How serious the problem is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The kind of problem.
    pub fn problem(&self) -> Problem {
        self.0.problem
    }

    /// What is wrong, without the location or the fix.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The flag, setting or table key that the problem is about, as its dotted config key. A flag's is
    /// like `experimental.tower`, and a setting that has no key goes by its variable. For a misspelt
    /// name it is the key that was probably meant. A problem with a whole file has none.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// Where the problem is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// How to fix the problem.
    pub fn fix(&self) -> Option<&str> {
        self.0.fix.as_deref()
    }
}

/// Writes one line: `location: message (fix: ...)`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(self.message())?;
        if let Some(fix) = self.fix() {
            write!(f, " (fix: {fix})")?;
        }
        Ok(())
    }
}

/// Writes the same line as `Display`, because users see the `Debug` output when `main` returns an
/// error.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}
