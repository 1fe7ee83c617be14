//! The names that belong to the embedding program.

use std::panic;
use std::path::{Path, PathBuf};
use std::{fmt, ptr};

use super::Site;
use crate::environment::Environment;
use crate::report::{Diagnostic, Problem};
use crate::resolve::Snapshot;

/// Describes the program that embeds the registry: its engines, its home and its variables.
///
/// ```
/// use jarvis_registry::{Engine, Host};
///
/// static MAIN: Engine = Engine::new("main");
/// static HOST: Host = Host::new("acme", &[&MAIN])
///     .home("ACME_HOME", ".acme")
///     .master_switch("ACME_EXPERIMENTAL")
///     .log_prefix("ACME_LOG");
/// ```
#[derive(Debug)]
pub struct Host {
    name: &'static str,
    engines: &'static [&'static Engine],
    pub(crate) home: Option<Home>,
    pub(crate) config_file: &'static str,
    pub(crate) flags_table: &'static str,
    pub(crate) master_switch: Option<&'static str>,
    pub(crate) log_prefix: Option<&'static str>,
    pub(crate) variable_prefix: Option<&'static str>,
    /// The one place where a declaration names a type from further on, in `resolve`.
    pub(crate) check: Option<fn(&Snapshot) -> Vec<Diagnostic>>,
    pub(crate) site: Site,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Home {
    pub variable: &'static str,
    pub folder: &'static str,
}

const USER_HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

impl Host {
    /// A host whose log is `<name>.log`. The first engine is the default one.
    ///
    /// # Panics
    /// If `engines` is empty, which in a `static` is a compile error.
    #[track_caller]
    pub const fn new(name: &'static str, engines: &'static [&'static Engine]) -> Self {
        assert!(!engines.is_empty(), "a host needs at least one engine");
        let caller = panic::Location::caller();
        let site = Site { file: caller.file(), line: caller.line() };
        Self {
            name,
            engines,
            home: None,
            config_file: "config.toml",
            flags_table: "experimental",
            master_switch: None,
            log_prefix: None,
            variable_prefix: None,
            check: None,
            site,
        }
    }

    /// Keeps config.toml and the logs in the folder that `variable` names, else in `~/<folder>`.
    #[must_use]
    pub const fn home(mut self, variable: &'static str, folder: &'static str) -> Self {
        self.home = Some(Home { variable, folder });
        self
    }

    /// Names the variable that turns every flag on.
    #[must_use]
    pub const fn master_switch(mut self, variable: &'static str) -> Self {
        self.master_switch = Some(variable);
        self
    }

    /// Reads the log options from `<prefix>_LEVEL`, `<prefix>_GLOBAL_MAX_BYTES`,
    /// `<prefix>_GLOBAL_FILES`, `<prefix>_SESSION_MAX_BYTES` and `<prefix>_SESSION_FILES`.
    #[must_use]
    pub const fn log_prefix(mut self, prefix: &'static str) -> Self {
        self.log_prefix = Some(prefix);
        self
    }

    /// Has [`Snapshot::check`] report each variable that starts with `prefix` and that nothing declares.
    #[must_use]
    pub const fn variable_prefix(mut self, prefix: &'static str) -> Self {
        self.variable_prefix = Some(prefix);
        self
    }

    /// Adds the host's own findings to [`Snapshot::check`]. An error among them is fatal.
    #[must_use]
    pub const fn check(mut self, check: fn(&Snapshot) -> Vec<Diagnostic>) -> Self {
        self.check = Some(check);
        self
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The program's engines, the default one first.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// The variables of the master switch and of the engines.
    pub(crate) fn switches(&self) -> impl Iterator<Item = &'static str> {
        self.master_switch.into_iter().chain(self.engines.iter().filter_map(|engine| engine.switch))
    }

    pub(crate) fn owns_any(&self, engines: &[&Engine]) -> bool {
        engines.iter().any(|engine| self.engines.contains(engine))
    }

    /// Absolute, so that a later change of directory does not move it.
    pub(crate) fn home_in(&self, environment: &Environment) -> Result<PathBuf, Diagnostic> {
        let no_home = |fix: &str| {
            Diagnostic::error(
                Problem::Missing,
                "there is no home folder for config.toml and the logs",
            )
            .with_fix(fix)
        };
        let home = self.home.ok_or_else(|| no_home("give the host a home with `Host::home`"))?;
        let in_user_home = |rest: &Path| Some(environment.path(USER_HOME)?.join(rest));
        let path = match environment.path(home.variable) {
            // No shell expands the tilde in quotes, in an env file or in a service unit.
            Some(path) => path.strip_prefix("~").map_or(Some(path.clone()), in_user_home),
            None => in_user_home(Path::new(home.folder)),
        };
        path.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
            no_home(&format!("set {USER_HOME}, or set {} to a full path", home.variable))
        })
    }
}

/// One way that a host can run. Declare it as a `static`: an engine equals only itself.
#[derive(Debug)]
pub struct Engine {
    name: &'static str,
    pub(crate) switch: Option<&'static str>,
}

impl Engine {
    /// An engine that users know as `name`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, switch: None }
    }

    /// Runs this engine, in place of the default one, when `variable` is true.
    #[must_use]
    pub const fn selected_by(mut self, variable: &'static str) -> Self {
        self.switch = Some(variable);
        self
    }

    /// The name that users know.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Engine {}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// Something that a flag needs and only the host can check, such as a login.
/// Declare it as a `static`. It counts as met until the host reports otherwise.
#[derive(Debug)]
pub struct Prerequisite {
    name: &'static str,
}

impl Prerequisite {
    /// `name` completes the sentence "This flag needs ...".
    pub const fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// What is needed.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Prerequisite {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Prerequisite {}

impl fmt::Display for Prerequisite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
